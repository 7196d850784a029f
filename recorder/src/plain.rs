//! The global allocator of a program that names none.

use std::alloc::{self, GlobalAlloc, Layout, System};

use boxscore_runtime::hook::stay_a_call;
use boxscore_runtime::malloc;

use crate::start;

/// The system's allocator, as such a program has it anyway. Under the preloaded library it only
/// passes each call on, since that sees `malloc`.
pub struct Plain;

// SAFETY: each method hands its arguments to its namesake in `System`, and returns that result.
unsafe impl GlobalAlloc for Plain {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract. The closures here never run.
        unsafe {
            stay_a_call(|| alloc::alloc(layout));
            new_block(layout, false)
        }
    }

    #[inline(always)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe {
            stay_a_call(|| alloc::alloc_zeroed(layout));
            new_block(layout, true)
        }
    }

    #[inline(always)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        unsafe {
            stay_a_call(|| alloc::realloc(block, layout, size));
            realloc(block, layout, size)
        }
    }

    #[inline(always)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe {
            stay_a_call(|| alloc::dealloc(block, layout));
            free(block, layout)
        }
    }
}

#[inline(never)]
unsafe fn new_block(layout: Layout, is_zeroed: bool) -> *mut u8 {
    start::note_call();
    // SAFETY: the caller's contract is the system allocator's, here and below.
    let block = unsafe {
        if is_zeroed {
            System.alloc_zeroed(layout)
        } else {
            System.alloc(layout)
        }
    };
    malloc::allocated(block, layout.size(), None)
}

#[inline(never)]
unsafe fn realloc(block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
    let old_size = malloc::begin_move(block);
    // SAFETY: as above.
    let moved = unsafe { System.realloc(block, layout, size) };
    malloc::end_move(block, old_size, moved, size)
}

#[inline(never)]
unsafe fn free(block: *mut u8, layout: Layout) {
    malloc::freed(block);
    // SAFETY: as above.
    unsafe { System.dealloc(block, layout) }
}
