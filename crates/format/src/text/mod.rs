//! Results as plain text, for a suite's own output and for `cargo boxscore`.

mod facts;
mod figures;
mod phrases;
mod rows;
mod summary;
mod table;

pub use facts::{all_facts, facts, wasteful_lines};
pub use figures::{count, number, percent, range, share, size, sizes};
pub use phrases::{SAVED_ADVICE, one_line, remarks, saved_advice, time_spent};
pub use rows::Columns;
pub use table::{counts, lines, table, whole_table};
