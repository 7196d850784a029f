//! Captures the current call stack, and gives each distinct stack a small number.

mod aside;
mod calls;
mod capturer;
#[cfg(tuned)]
mod chain;
#[cfg(tuned)]
mod guesses;
mod map;
#[cfg(all(test, tuned))]
mod model_tests;
#[cfg(tuned)]
mod processor;
#[cfg(tuned)]
mod rules;
mod system;
#[cfg(all(test, tuned))]
mod tests;
#[cfg(tuned)]
mod tuned;

pub(crate) use aside::note_uncounted;
pub use aside::record_aside;
#[cfg(glibc)]
pub(crate) use calls::refresh;
pub(crate) use calls::{CALLS, Calls, prepare, recording};
pub(crate) use capturer::Capturer;
