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
mod rows;
mod source;
mod suspects;

pub use block::{Block, Line};
pub use diff::{Diff, FileVersions};
pub use explanation::{Context, Loosening, Review};
pub(crate) use rows::rows_of;
