//! Results as plain text, for a suite's own output and for `cargo boxscore`.

mod facts;
mod phrases;
mod summary;
mod table;

pub use crate::figure::number;
pub use facts::{facts, wasteful_lines};
pub use phrases::{SAVED_ADVICE, count, one_line, percent, range, remarks, saved_advice, size};
pub use table::{counts, lines, table, whole_table};
