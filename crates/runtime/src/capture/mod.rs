//! Turns the current call stack into a small number.

#[cfg(feature = "stacks")]
mod aside;
#[cfg(feature = "stacks")]
mod calls;
#[cfg(feature = "stacks")]
mod capturer;
#[cfg(all(tuned, feature = "stacks"))]
mod chain;
#[cfg(feature = "stacks")]
mod extract;
#[cfg(all(tuned, feature = "stacks"))]
mod guesses;
#[cfg(feature = "stacks")]
mod map;
#[cfg(all(test, tuned, feature = "stacks"))]
mod model_tests;
#[cfg(all(tuned, feature = "stacks"))]
mod processor;
#[cfg(all(tuned, feature = "stacks"))]
mod rules;
#[cfg(feature = "stacks")]
mod system;
#[cfg(all(test, tuned, feature = "stacks"))]
mod tests;
#[cfg(all(tuned, feature = "stacks"))]
mod tuned;

#[cfg(feature = "stacks")]
pub use aside::record_aside;
#[cfg(feature = "stacks")]
pub(crate) use {
    aside::note_uncounted,
    calls::{CALLS, Calls, prepare},
    capturer::Capturer,
    extract::recording,
};

#[cfg(all(glibc, feature = "stacks"))]
pub(crate) use calls::refresh;

/// Without the `stacks` feature, every allocation has the same, empty stack.
#[cfg(not(feature = "stacks"))]
#[derive(Default)]
pub(crate) struct Capturer {}

#[cfg(not(feature = "stacks"))]
impl Capturer {
    pub(crate) fn capture(&mut self) -> u32 {
        0
    }

    pub(crate) fn warm_up(&mut self) {}

    pub(crate) fn set_frugal(&mut self, _: bool) {}

    pub(crate) fn forget_thread(&mut self) {}
}

#[cfg(not(feature = "stacks"))]
pub(crate) fn prepare() {}

#[cfg(not(feature = "stacks"))]
pub(crate) fn note_uncounted(_: bool) {}
