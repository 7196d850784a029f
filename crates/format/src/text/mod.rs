//! Results as plain text, for a suite's own output and for `cargo boxscore`.

mod facts;
mod phrases;
mod rows;
mod summary;
mod table;

pub use crate::figure::number;
pub use facts::{all_facts, facts, wasteful_lines};
pub use phrases::{
    SAVED_ADVICE, count, one_line, percent, range, remarks, saved_advice, share, size, time_spent,
};
pub use rows::Columns;
pub use table::{counts, lines, table, whole_table};
