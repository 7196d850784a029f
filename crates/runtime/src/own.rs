//! The one rule that keeps boxscore's own allocations out of every count.
//!
//! All that boxscore keeps is behind a [`Lock`], inside an [`Own`] or in a thread's `Desk`.
//! Counting is paused while any of them is in use, so no code can reach boxscore's memory and
//! forget to pause.

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::counters::Counters;
use crate::os::local::local;

// A thread with no counters points to `NO_SLOT`, and a paused thread to `PAUSED`. Both stay zero.
// SAFETY: all zeros is a valid `Counters`.
static NO_SLOT: Counters = unsafe { std::mem::zeroed() };
// SAFETY: all zeros is a valid `Counters`.
static PAUSED: Counters = unsafe { std::mem::zeroed() };

local! {
    /// This thread's counters. It is a pointer, since Rust 1.85 allows no reference here.
    static COUNTERS: *const Counters = &raw const NO_SLOT;
}

/// Where this thread's events are counted.
#[inline(always)]
pub(crate) fn counters() -> &'static Counters {
    // SAFETY: only references that last for ever are stored.
    unsafe { &*COUNTERS.get() }
}

/// Chooses where this thread's events are counted. Must not be called while paused, since that
/// would end the pause, and dropping the `Paused` would then undo the choice.
pub(crate) fn count_into(counters: Option<&'static Counters>) {
    COUNTERS.set(counters.unwrap_or(&NO_SLOT));
}

/// Whether counting is paused on this thread, because it is running boxscore's own code.
#[inline(always)]
pub fn is_paused() -> bool {
    ptr::eq(counters(), &PAUSED)
}

/// While this lives, the thread's allocations count nowhere.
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

/// A value of boxscore's own. Counting is paused while it is made, used and dropped.
pub struct Own<T>(ManuallyDrop<T>);

impl<T> Own<T> {
    /// Runs `make` with counting paused, and keeps its result.
    pub fn new(make: impl FnOnce() -> T) -> Own<T> {
        Own(ManuallyDrop::new(uncounted(|_| make())))
    }

    /// Uses the value. What `work` returns must own no memory, since freeing it would be counted.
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
