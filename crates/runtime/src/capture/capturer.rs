//! Captures the call stacks of one thread, with the fast unwinder or else with the system's.
//!
//! A stack is recognised by a 64-bit hash of its return addresses. Among a
//! million stacks, the chance that any two have the same hash is about 1 in 18 million.

use super::system;
#[cfg(tuned)]
use super::tuned;

/// Captures the stacks of one thread. When that thread ends, a later thread reuses the capturer.
#[derive(Default)]
pub(crate) struct Capturer {
    #[cfg(tuned)]
    tuned: Option<tuned::Unwinder>,
    system: Option<system::Unwinder>,
    is_frugal: bool,
}

impl Capturer {
    #[cfg(tuned)]
    #[cold]
    #[inline(never)]
    fn start(&mut self) -> &mut tuned::Unwinder {
        self.tuned.insert(tuned::Unwinder::new(self.is_frugal))
    }

    /// Does the slow work of a first capture now, and not in the middle of measured code.
    #[inline]
    pub(crate) fn warm_up(&mut self) {
        #[cfg(tuned)]
        if self.tuned.is_none() {
            self.capture();
        }
    }

    /// Captures the calling thread's stack, and returns the id of its innermost call in `CALLS`.
    /// Without the `stacks` feature the id is 0, so every allocation has the same, empty stack.
    #[inline(always)]
    pub(crate) fn capture(&mut self) -> u32 {
        if !cfg!(feature = "stacks") {
            return 0;
        }
        #[cfg(tuned)]
        {
            let tuned = match &mut self.tuned {
                Some(tuned) => tuned,
                None => self.start(),
            };
            if let Some(call) = tuned.capture() {
                return call;
            }
        }
        self.ask_the_system()
    }

    #[cold]
    #[inline(never)]
    fn ask_the_system(&mut self) -> u32 {
        let system = self.system.get_or_insert_with(system::Unwinder::new);
        system.capture(self.is_frugal)
    }

    /// Turns the memory-saving mode on or off. In that mode the capturer keeps only small caches,
    /// and unwinds every stack instead of trying to predict it.
    pub(crate) fn set_frugal(&mut self, is_frugal: bool) {
        if self.is_frugal != is_frugal {
            *self = Capturer {
                is_frugal,
                ..Capturer::default()
            };
        }
    }

    /// Forgets where this thread's stack lies, since another thread will reuse the capturer.
    pub(crate) fn forget_thread(&mut self) {
        #[cfg(tuned)]
        if let Some(tuned) = &mut self.tuned {
            tuned.forget_thread();
        }
    }
}
