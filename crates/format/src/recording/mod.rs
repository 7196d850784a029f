//! The raw data that a measured process collects: its loaded objects, its call stacks as addresses,
//! and the allocation figures ("tallies") of each stack.
//!
//! A recording is temporary. It is needed only until its addresses have been resolved to symbols.

pub mod activity;
pub mod coverage;
pub mod file;
pub mod journal;
mod life;
mod raw;
pub mod roll;
mod sample;
pub mod snapshot;
mod stacks;
mod tally;
pub mod witness;

pub use life::{Life, Live};
pub use raw::{Mark, Marks, RawTally};
pub use sample::Sample;
pub use stacks::{Call, Object, Recording, Stack, Stamp};
pub use tally::{Tally, size_class};
