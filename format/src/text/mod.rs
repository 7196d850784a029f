//! Results as plain text, for a suite's own output and for `cargo boxscore`.

mod facts;
mod phrases;
mod summary;
mod table;

pub use crate::figure::number;
pub use facts::facts;
pub use phrases::{advice, count, leading_savings, one_line, range, remarks};
pub use table::{counts, lines, table, whole_table};
