//! Describes a heap snapshot in words, for both the terminal and the HTML report.

mod growth;
mod text;

pub use growth::growth;
pub use text::{FOR_THIS_WORKLOAD, effect, summary};
pub(crate) use text::{headline, knowledge, leading_types, notable};
