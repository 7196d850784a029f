//! The global allocator for a program that has no `#[global_allocator]` of its own.

use std::alloc::{self, GlobalAlloc, Layout, System};
use std::hint::black_box;

use boxscore_runtime::hook::stay_a_call;
use boxscore_runtime::malloc::{self, Content, Hooks};

use crate::start;

/// Records each call and passes it to the system's allocator, which the program would have used
/// anyway. If boxscore's preloaded library is present, that library records instead. `Plain` then
/// only passes each call on, and its frame on the stack shows that the call came from Rust.
pub struct Plain;

// SAFETY: each method hands its arguments to its namesake in `System`, and returns that result.
unsafe impl GlobalAlloc for Plain {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is `System`'s. `stay_a_call` never runs its closure.
        unsafe {
            stay_a_call(|| alloc::alloc(layout));
            new_block(layout, false)
        }
    }

    #[inline(always)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is `System`'s. `stay_a_call` never runs its closure.
        unsafe {
            stay_a_call(|| alloc::alloc_zeroed(layout));
            new_block(layout, true)
        }
    }

    #[inline(always)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's contract is `System`'s. `stay_a_call` never runs its closure.
        unsafe {
            stay_a_call(|| alloc::realloc(block, layout, size));
            realloc(block, layout, size)
        }
    }

    #[inline(always)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is `System`'s. `stay_a_call` never runs its closure.
        unsafe {
            stay_a_call(|| alloc::dealloc(block, layout));
            free(block, layout)
        }
    }
}

/// The preloaded library's hooks. `None` if that library is absent, or if the block's alignment
/// would keep `System` from calling plain `malloc` or `realloc`.
#[inline(always)]
fn preloaded_for(size: usize, align: usize) -> Option<&'static Hooks> {
    const MALLOCS_ALIGNMENT: usize = 16;

    start::preloaded().filter(|_| align <= MALLOCS_ALIGNMENT && align <= size)
}

#[inline(never)]
unsafe fn new_block(layout: Layout, is_zeroed: bool) -> *mut u8 {
    start::note_call();
    let size = layout.size();
    // SAFETY: the caller's contract is the system allocator's.
    unsafe {
        match preloaded_for(size, layout.align()).and_then(|hooks| hooks.malloc) {
            _ if is_zeroed => malloc::allocate(size, Content::Kept, || System.alloc_zeroed(layout)),
            Some(malloc) => black_box(malloc(size)),
            None => malloc::allocate(size, Content::Blank, || System.alloc(layout)),
        }
    }
}

#[inline(never)]
unsafe fn realloc(block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
    if let Some(realloc) = preloaded_for(size, layout.align()).and_then(|hooks| hooks.realloc) {
        // SAFETY: `System` would make the same call of `realloc`.
        return black_box(unsafe { realloc(block, size) });
    }
    // SAFETY: the caller's contract is the system allocator's.
    let real = || unsafe { System.realloc(block, layout, size) };
    malloc::resize(block, size, Content::Blank, real)
}

#[inline(never)]
unsafe fn free(block: *mut u8, layout: Layout) {
    // SAFETY: the caller's contract is the system allocator's.
    malloc::free(block, || unsafe { System.dealloc(block, layout) });
}
