//! Explains a comparison by its causes. It is worked out once, and every output renders it.
//!
//! `deltas` finds the sites that changed, `blame` picks a line for each with the help of a
//! [`Diff`], and `causes` gathers them by that line across scenarios.

mod blame;
mod block;
mod causes;
mod deltas;
mod diff;
mod digest;
mod explanation;
mod reasons;
mod rows;
mod source;
mod suspects;
mod table;
mod upgrades;

pub use block::{Block, Line, Size};
pub use diff::{Diff, FileVersions};
pub use explanation::{Context, Loosening, Review};
pub use rows::has_risen_at_changed_line;
pub(crate) use rows::rows_of;
pub use table::Table;
