//! Builds small programs with known answers, as the user's own target was built.
//!
//! They prove what boxscore takes from a toolchain or a harness, and that nobody promised to keep.

mod program;
pub mod types;

pub use program::{Probe, remembered};
