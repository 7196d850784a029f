//! Results as plain text, for a suite's own output and for `cargo boxscore`.

mod phrases;
mod table;

pub use crate::figure::number;
pub use phrases::{advice, leading_savings, one_line, range, remarks};
pub use table::{counts, lines, table};
