//! One lock for the parts of all books that threads share, so that a fork can take it.
//!
//! It is taken when a thread meets a stack for the first time, and when a
//! profile starts or ends.

use std::cell::UnsafeCell;

use crate::own::Lock;

pub(crate) static SHELF: Lock<()> = Lock::new(());

/// A value that the shelf's lock guards.
#[derive(Default)]
pub(super) struct Shelved<T>(UnsafeCell<T>);

// SAFETY: only `with` reaches the value, and it holds the lock.
unsafe impl<T: Send> Sync for Shelved<T> {}

impl<T> Shelved<T> {
    pub(super) const fn new(value: T) -> Shelved<T> {
        Shelved(UnsafeCell::new(value))
    }

    /// `work` must not open another shelved value: all share one lock, so that would deadlock.
    pub(super) fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let _shelf = SHELF.lock();
        // SAFETY: every call holds the lock.
        work(unsafe { &mut *self.0.get() })
    }
}
