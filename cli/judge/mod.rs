//! Judges existing tests and benchmarks by one rule: a rise fails only when the same test,
//! under the same conditions, allocates more with the new code than with the old.

mod baseline;
mod cache;
mod earlier_tests;
mod runs;
mod setup;
mod splice;
mod trial;

pub use baseline::FirstLook;
pub use setup::Setup;
pub use trial::{Judged, Trial};
