//! Keeps boxscore's own allocations out of every count.
//!
//! All of boxscore's own data is behind a [`Lock`], inside an [`Own`] or in a thread's `Desk`.
//! Counting is paused while any of them is in use, so code that touches that data cannot forget to
//! pause.

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::counters::Counters;
use crate::os::local::local;

// `COUNTERS` points to `NO_SLOT` on a thread that has no counters yet, and to `PAUSED` while
// counting is paused. Both stay all zeros, which sends the hook down its slow path.
// SAFETY: all zeros is a valid `Counters`.
static NO_SLOT: Counters = unsafe { std::mem::zeroed() };
// SAFETY: all zeros is a valid `Counters`.
static PAUSED: Counters = unsafe { std::mem::zeroed() };

local! {
    /// This thread's counters. It is a pointer, since Rust 1.85 allows no reference here.
    static COUNTERS: *const Counters = &raw const NO_SLOT;
}

/// The counters for this thread's allocations and frees.
#[inline(always)]
pub(crate) fn counters() -> &'static Counters {
    // SAFETY: every pointer in `COUNTERS` comes from a `'static` reference.
    unsafe { &*COUNTERS.get() }
}

/// Sets the counters for this thread's allocations and frees. Must not be called while counting is
/// paused: that would end the pause, and dropping the `Paused` would restore the old counters.
pub(crate) fn count_into(counters: Option<&'static Counters>) {
    COUNTERS.set(counters.unwrap_or(&NO_SLOT));
}

/// Whether counting is paused on this thread, because it is running boxscore's own code.
#[inline(always)]
pub fn is_paused() -> bool {
    ptr::eq(counters(), &PAUSED)
}

/// A guard that pauses counting on this thread until it is dropped.
pub(crate) struct Paused {
    counters: *const Counters,
}

impl Paused {
    #[inline(always)]
    fn new() -> Paused {
        Paused {
            counters: COUNTERS.replace(&PAUSED),
        }
    }
}

impl Drop for Paused {
    #[inline(always)]
    fn drop(&mut self) {
        COUNTERS.set(self.counters);
    }
}

/// Runs boxscore's own work with counting paused. The work must not keep memory that is later freed
/// outside a pause, or that free would be counted.
#[inline(always)]
pub(crate) fn uncounted<T>(work: impl FnOnce(&Paused) -> T) -> T {
    work(&Paused::new())
}

/// A value whose memory belongs to boxscore and not to the measured code. Counting is paused while
/// the value is made, used and dropped.
pub struct Own<T>(ManuallyDrop<T>);

impl<T> Own<T> {
    /// Runs `make` with counting paused, and keeps its result.
    pub fn new(make: impl FnOnce() -> T) -> Own<T> {
        Own(ManuallyDrop::new(uncounted(|_| make())))
    }

    /// Runs `work` on the value, with counting paused. What `work` returns must own no heap memory,
    /// since the later free of that memory would be counted.
    pub fn with<'a, R>(&'a self, work: impl FnOnce(&'a T) -> R) -> R {
        uncounted(|_| work(&self.0))
    }
}

impl<T> Drop for Own<T> {
    fn drop(&mut self) {
        // SAFETY: the value is never used again.
        uncounted(|_| unsafe { ManuallyDrop::drop(&mut self.0) });
    }
}

/// A value that threads share. Counting is paused on a thread while it holds the lock.
#[derive(Default)]
pub(crate) struct Lock<T>(Mutex<T>);

pub(crate) struct Locked<'a, T> {
    // Declared first, so that the lock is released before counting resumes.
    guard: MutexGuard<'a, T>,
    _paused: Paused,
}

impl<T> Lock<T> {
    pub(crate) const fn new(value: T) -> Lock<T> {
        Lock(Mutex::new(value))
    }

    pub(crate) fn lock(&self) -> Locked<'_, T> {
        let _paused = Paused::new();
        // A lock may be taken while the measured code's panic unwinds, so poisoning is ignored.
        let guard = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Locked { guard, _paused }
    }
}

impl<T> Deref for Locked<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.guard
    }
}

impl<T> DerefMut for Locked<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.guard
    }
}
