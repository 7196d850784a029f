//! All that a measured process knows: loaded objects, stacks of addresses, and tallies.
//!
//! A recording is not a stored format. It lasts only until its symbols are read.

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
