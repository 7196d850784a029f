//! A snapshot of the heap, in words that the terminal and the page share.

mod growth;
mod text;

pub use growth::growth;
pub use text::{FOR_THIS_WORKLOAD, effect, summary};
pub(crate) use text::{headline, knowledge, leading_types, notable};
