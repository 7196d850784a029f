//! Which slot the current thread counts into, and how boxscore keeps its own work out of it.

use std::cell::Cell;
use std::marker::PhantomData;

use super::{Slot, exit};
use crate::ledger::{self, Tag};

/// Why a thread has no slot.
#[derive(Clone, Copy, PartialEq)]
enum Without {
    NotYet,
    Paused,
    /// As `Paused`, and the hook has run since.
    Probed,
    Exited,
}

// Const cells without destructors stay usable while other thread-locals are destroyed.
thread_local! {
    static SLOT: Cell<Option<&'static Slot>> = const { Cell::new(None) };
    static WITHOUT: Cell<Without> = const { Cell::new(Without::NotYet) };
}

#[inline(always)]
pub(super) fn slot() -> Option<&'static Slot> {
    SLOT.get()
}

/// The slot, if counting is all that an event needs.
#[inline(always)]
pub(super) fn unwatched_slot() -> Option<&'static Slot> {
    slot().filter(|slot| !slot.is_watched())
}

/// While this lives, the thread's allocations are boxscore's own and count nowhere.
pub(crate) struct Paused {
    slot: Option<&'static Slot>,
    without: Without,
    this_thread: PhantomData<*const ()>,
}

#[inline(always)]
pub(crate) fn pause() -> Paused {
    Paused { slot: SLOT.take(), without: WITHOUT.replace(Without::Paused), this_thread: PhantomData }
}

impl Drop for Paused {
    #[inline(always)]
    fn drop(&mut self) {
        SLOT.set(self.slot);
        WITHOUT.set(self.without);
    }
}

/// The thread's slot. After the thread's exit hook has run, it is lent only while this lives.
pub(crate) struct Attached {
    pub(crate) slot: &'static Slot,
    lent: bool,
    this_thread: PhantomData<*const ()>,
}

/// Gives the thread a slot if it has none. Returns `None` while paused.
#[inline(always)]
pub(crate) fn attach() -> Option<Attached> {
    match slot() {
        Some(slot) => Some(Attached { slot, lent: false, this_thread: PhantomData }),
        None => claim(&[]),
    }
}

/// Takes a slot, as a member of whatever `tags` name.
#[cold]
pub(super) fn claim(tags: &[Tag]) -> Option<Attached> {
    let without = WITHOUT.get();
    if matches!(without, Without::Paused | Without::Probed) {
        WITHOUT.set(Without::Probed);
        return None;
    }
    let paused = pause();
    let lent = without == Without::Exited || !exit::release_at_thread_exit();
    let slot = ledger::claim(tags);
    drop(paused);
    SLOT.set(Some(slot));
    Some(Attached { slot, lent, this_thread: PhantomData })
}

impl Drop for Attached {
    #[inline(always)]
    fn drop(&mut self) {
        if self.lent {
            release();
        }
    }
}

#[cold]
pub(super) fn release() {
    WITHOUT.set(Without::Exited);
    if let Some(slot) = SLOT.take() {
        let _paused = pause();
        ledger::release(slot);
    }
}

/// Whether the global allocator leads to the hook.
pub(crate) fn is_installed() -> bool {
    #[cfg(all(wraps_threads, intercepted))]
    super::spawn::keep_linked();
    let _paused = pause();
    drop(std::hint::black_box(Box::new(0u8)));
    // The optimiser assumes that allocating changes no other memory, so hide the read from it.
    std::hint::black_box(|| WITHOUT.with(|without| std::hint::black_box(without).get()))() == Without::Probed
}
