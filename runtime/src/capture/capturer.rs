//! One thread's means of capturing stacks.
//!
//! A stack is recognised by a 64-bit hash of its return addresses. Among a
//! million stacks, the chance that any two share one is about 1 in 18 million.

use super::portable;
#[cfg(tuned)]
use super::tuned;

/// It passes with its slot from thread to thread.
#[derive(Default)]
pub(crate) struct Capturer {
    #[cfg(tuned)]
    tuned: Option<tuned::Unwinder>,
    portable: Option<portable::Unwinder>,
    is_frugal: bool,
}

impl Capturer {
    /// Returns whether the tuned path is to be used.
    #[cfg(tuned)]
    #[cold]
    #[inline(never)]
    fn start(&mut self) -> bool {
        if !crate::os::process::is_portable() {
            self.tuned = Some(tuned::Unwinder::new(self.is_frugal));
        }
        self.tuned.is_some()
    }

    /// Does the slow work of a first capture now, and not in the middle of measured code.
    #[inline]
    pub(crate) fn warm_up(&mut self) {
        #[cfg(tuned)]
        if self.tuned.is_none() && self.portable.is_none() {
            self.capture();
        }
    }

    /// The number of the calling thread's innermost call.
    #[inline(always)]
    pub(crate) fn capture(&mut self) -> u32 {
        #[cfg(tuned)]
        if self.tuned.is_some() || self.start() {
            if let Some(tuned) = &mut self.tuned {
                if let Some(call) = tuned.capture() {
                    return call;
                }
            }
        }
        self.capture_portably()
    }

    #[cold]
    #[inline(never)]
    fn capture_portably(&mut self) -> u32 {
        self.portable
            .get_or_insert_with(portable::Unwinder::new)
            .capture(self.is_frugal)
    }

    /// A frugal one keeps caches of a fixed size, and shares what else it learns.
    pub(crate) fn set_frugal(&mut self, is_frugal: bool) {
        if self.is_frugal != is_frugal {
            *self = Capturer {
                is_frugal,
                ..Capturer::default()
            };
        }
    }

    /// The next thread may have another stack.
    pub(crate) fn forget_thread(&mut self) {
        #[cfg(tuned)]
        if let Some(tuned) = &mut self.tuned {
            tuned.forget_thread();
        }
    }
}
