//! Allocates the recorder's own memory in a program that has its own global allocator, so that the
//! program's allocator never sees that memory.
//!
//! The blocks come from the system's allocator. std may free such a block at any time, even while
//! recording is on, so a table of addresses distinguishes these blocks from the program's. The
//! table takes no lock, since a fork could leave the lock held.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

/// A bucket of the hash table of addresses, which fills one cache line. When a bucket is full,
/// `next` links to an overflow bucket. No bucket is ever freed.
#[repr(align(64))]
struct Bucket {
    /// 0 marks a free cell.
    addresses: [AtomicUsize; 7],
    next: AtomicPtr<Bucket>,
}

const BUCKETS: usize = 512;

// SAFETY: all zeros is an empty bucket.
static TABLE: [Bucket; BUCKETS] = unsafe { std::mem::zeroed() };

fn buckets_of(block: *mut u8) -> impl Iterator<Item = &'static Bucket> {
    let hash = (block.addr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let first = &TABLE[(hash >> (u64::BITS - BUCKETS.ilog2())) as usize];
    // SAFETY: `next` is null, or a bucket that lasts for ever.
    std::iter::successors(Some(first), |bucket| unsafe {
        bucket.next.load(Acquire).as_ref()
    })
}

fn cells_of(block: *mut u8) -> impl Iterator<Item = &'static AtomicUsize> {
    buckets_of(block).flat_map(|bucket| &bucket.addresses)
}

/// Adds `block` to the table. Returns false if the table must grow and there is no memory.
fn remember(block: *mut u8) -> bool {
    let claim = |cell: &AtomicUsize| cell.compare_exchange(0, block.addr(), Relaxed, Relaxed);
    while !cells_of(block).any(|cell| claim(cell).is_ok()) {
        // SAFETY: a bucket's size is not zero.
        let new = unsafe { System.alloc_zeroed(Layout::new::<Bucket>()) }.cast::<Bucket>();
        if new.is_null() {
            return false;
        }
        let append = |last: &Bucket| last.next.compare_exchange(null_mut(), new, AcqRel, Acquire);
        while !buckets_of(block).any(|bucket| append(bucket).is_ok()) {}
    }
    true
}

/// The cell that holds `block`, or `None` if the block is the program's. A relaxed load is enough,
/// since a block is put in the table before any thread is handed it.
fn cell_of(block: *mut u8) -> Option<&'static AtomicUsize> {
    cells_of(block).find(|cell| cell.load(Relaxed) == block.addr())
}

#[inline]
pub(crate) fn is_own(block: *mut u8) -> bool {
    cell_of(block).is_some()
}

/// # Safety
///
/// The size of `layout` is not zero.
pub(crate) unsafe fn alloc(layout: Layout, is_zeroed: bool) -> *mut u8 {
    // SAFETY: the caller's promise. If the block is freed here, it has not been handed to anyone.
    unsafe {
        let block = if is_zeroed {
            System.alloc_zeroed(layout)
        } else {
            System.alloc(layout)
        };
        if !block.is_null() && !remember(block) {
            System.dealloc(block, layout);
            return null_mut();
        }
        block
    }
}

/// # Safety
///
/// `block` is from [`alloc`], with this layout.
pub(crate) unsafe fn free(block: *mut u8, layout: Layout) {
    // The cell is cleared first, since the program may be given this address after the free.
    if let Some(cell) = cell_of(block) {
        cell.store(0, Relaxed);
    }
    // SAFETY: the caller's promise.
    unsafe { System.dealloc(block, layout) }
}

/// # Safety
///
/// `block` is from `alloc`, with this layout, and `size` meets the requirements of
/// [`GlobalAlloc::realloc`].
pub(crate) unsafe fn resize(block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
    // SAFETY: the caller's promise, and both blocks have the bytes that are copied.
    unsafe {
        let resized = Layout::from_size_align_unchecked(size, layout.align());
        let moved = alloc(resized, false);
        if !moved.is_null() {
            moved.copy_from_nonoverlapping(block, size.min(layout.size()));
            free(block, layout);
        }
        moved
    }
}
