//! The allocator hook: everything that runs inside `alloc` and `dealloc`.
#![allow(unsafe_code)]

mod exit;
mod slot;
#[cfg(wraps_threads)]
mod spawn;
#[cfg(feature = "suite")]
pub(crate) mod startup;
pub(crate) mod thread;

use std::alloc::{GlobalAlloc, Layout, System};

use crate::{ledger, record};
#[cfg(feature = "sites")]
pub(crate) use slot::Owned;
pub(crate) use slot::Slot;

/// The counting allocator. Install it once in each test binary, example or program.
///
/// ```
/// #[global_allocator]
/// static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
/// ```
#[derive(Debug, Default)]
pub struct Alloc<A = System> {
    inner: A,
}

impl Alloc {
    /// Counts on top of the system allocator.
    pub const fn system() -> Self {
        Self::new(System)
    }
}

impl<A> Alloc<A> {
    /// Counts on top of another allocator, such as jemalloc or mimalloc.
    ///
    /// ```
    /// use std::alloc::System;
    ///
    /// #[global_allocator]
    /// static ALLOC: boxscore::Alloc<System> = boxscore::Alloc::new(System);
    /// ```
    pub const fn new(inner: A) -> Self {
        Self { inner }
    }
}

// SAFETY: each method hands its arguments to its namesake in `inner` and returns that result.
// The counting around the call never touches the block and never unwinds.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Alloc<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is the inner allocator's.
        allocated(unsafe { self.inner.alloc(layout) }, layout.size(), None)
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is the inner allocator's.
        allocated(unsafe { self.inner.alloc_zeroed(layout) }, layout.size(), None)
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // Once the old block is free another thread may be given its address, so look it up first.
        let watched = thread::unwatched_slot().is_none();
        if watched {
            off_the_hot_path(|_| record::begin_move(block.addr()));
        }
        // SAFETY: the caller's contract is the inner allocator's.
        let moved = unsafe { self.inner.realloc(block, layout, size) };
        if watched && moved.is_null() {
            off_the_hot_path(|_| record::cancel_move(block.addr()));
        }
        allocated(moved, size, Some(layout.size()))
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match thread::unwatched_slot() {
            Some(slot) => slot.count_free(layout.size()),
            // SAFETY: the caller's contract is the inner allocator's.
            None => return unsafe { self.dealloc_watched(block, layout) },
        }
        // SAFETY: the caller's contract is the inner allocator's.
        unsafe { self.inner.dealloc(block, layout) }
    }
}

impl<A: GlobalAlloc> Alloc<A> {
    /// A function of its own, so that the hot path saves no registers and ends in a jump.
    #[cold]
    #[inline(never)]
    unsafe fn dealloc_watched(&self, block: *mut u8, layout: Layout) {
        off_the_hot_path(|slot| {
            record::freed(block.addr(), layout.size());
            slot.count_free(layout.size());
        });
        // SAFETY: the caller's contract is the inner allocator's.
        unsafe { self.inner.dealloc(block, layout) }
    }
}

#[inline(always)]
fn allocated(block: *mut u8, size: usize, old_size: Option<usize>) -> *mut u8 {
    if block.is_null() {
        return block;
    }
    match thread::unwatched_slot() {
        Some(slot) if slot.count_alloc(size, old_size) <= slot.limit() => block,
        Some(_) => passed_limit(block),
        None => allocated_watched(block, size, old_size),
    }
}

#[cold]
#[inline(never)]
fn passed_limit(block: *mut u8) -> *mut u8 {
    off_the_hot_path(ledger::settle);
    block
}

#[cold]
#[inline(never)]
fn allocated_watched(block: *mut u8, size: usize, old_size: Option<usize>) -> *mut u8 {
    off_the_hot_path(|slot| {
        let net = slot.count_alloc(size, old_size);
        record::allocated(block.addr(), size, old_size, net);
        if net > slot.limit() {
            ledger::settle(slot);
        }
    });
    block
}

/// Runs `work` uncounted, on a slot that is up to date. Skips it for boxscore's own allocations.
#[inline(always)]
fn off_the_hot_path(work: impl FnOnce(&'static Slot)) {
    let Some(attached) = thread::attach() else { return };
    let _paused = thread::pause();
    if attached.slot.is_stale() {
        ledger::settle(attached.slot);
    }
    work(attached.slot);
}
