//! One lock for the shared parts of all books (profiles). With a single lock, the fork handler can
//! take it, so that a child never inherits a book that is half changed.
//!
//! The lock is taken when a profile starts or ends, and when a thread first records a stack. It is
//! also taken for each sample, each journal event, and each free of a block from another book.

use std::cell::UnsafeCell;

use crate::own::Lock;

pub(crate) static SHELF: Lock<()> = Lock::new(());

/// A value that the lock `SHELF` guards.
#[derive(Default)]
pub(super) struct Shelved<T>(UnsafeCell<T>);

// SAFETY: only `with` reaches the value, and it holds the lock.
unsafe impl<T: Send> Sync for Shelved<T> {}

impl<T> Shelved<T> {
    pub(super) const fn new(value: T) -> Shelved<T> {
        Shelved(UnsafeCell::new(value))
    }

    /// Runs `work` on the value, with `SHELF` locked. `work` must not call `with` on any `Shelved`
    /// value: all share one lock, so that would deadlock.
    pub(super) fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let _shelf = SHELF.lock();
        // SAFETY: every call holds the lock.
        work(unsafe { &mut *self.0.get() })
    }
}
