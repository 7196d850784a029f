//! One lock for the parts of all books that threads share, so that a fork can take it.
//!
//! It is taken when a thread meets a stack for the first time, and when a
//! profile starts or ends.

use crate::own::{Lock, Private};

pub(crate) static SHELF: Lock<()> = Lock::new(());

/// A value that the shelf's lock guards.
#[derive(Default)]
pub(super) struct Shelved<T>(Private<T>);

impl<T> Shelved<T> {
    pub(super) const fn new(value: T) -> Shelved<T> {
        Shelved(Private::new(value))
    }

    /// `work` must not open another shelved value: all share one lock, so that would deadlock.
    pub(super) fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let mut shelf = SHELF.lock();
        // SAFETY: every call holds the lock.
        unsafe { self.0.with(shelf.parts().1, work) }
    }
}
