//! Wraps the global allocator of a program that declares its own `#[global_allocator]`.

use std::alloc::{GlobalAlloc, Layout};
use std::ptr::null_mut;

use boxscore_runtime::is_paused;
use boxscore_runtime::malloc::{Content, Hooks, in_allocator, is_in_allocator};

use crate::{own_blocks, start};

/// Records each call, and passes it to the program's own allocator. `cargo boxscore` makes this the
/// global allocator, by editing a copy of the file that has `#[global_allocator]`.
///
/// An allocator that keeps records, as boxscore's library does, may call the global allocator
/// itself. Those calls are passed on but not recorded, or they would be charged to the program's
/// line and type.
pub struct Wrapped(pub *const dyn GlobalAlloc);

// SAFETY: the pointer is to a static, which all threads share anyway.
unsafe impl Sync for Wrapped {}

impl Wrapped {
    /// Calls the program's allocator. If boxscore's preloaded library is present, its recording is
    /// paused meanwhile, so a block that the allocator gets from `malloc` is not counted twice.
    #[inline(always)]
    fn inner(&self, call: impl Fn(&dyn GlobalAlloc) -> *mut u8) -> *mut u8 {
        extern "C" fn run(work: *mut ()) {
            // SAFETY: `inner` passes a pointer to its closure `work`, which outlives this call.
            unsafe { (*work.cast::<&mut dyn FnMut()>())() }
        }
        // SAFETY: the pointer is to a static, which lasts for ever.
        let inner = unsafe { &*self.0 };
        let Some(hooks) = start::preloaded() else {
            return in_allocator(|| call(inner));
        };
        let mut block = null_mut();
        let mut work: &mut dyn FnMut() = &mut || block = call(inner);
        (hooks.paused)(run, (&raw mut work).cast());
        block
    }
}

#[inline(always)]
fn hooks() -> &'static Hooks {
    start::preloaded().unwrap_or(&Hooks::OWN)
}

// SAFETY: each method hands the program's arguments to its namesake in the inner allocator, and
// returns that result. A block of the recorder's own never reaches that allocator.
unsafe impl GlobalAlloc for Wrapped {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        start::note_call();
        if is_paused() {
            // SAFETY: the caller's contract.
            return unsafe { own_blocks::alloc(layout, false) };
        }
        if is_in_allocator() {
            // SAFETY: the caller's contract is the inner allocator's.
            return self.inner(|inner| unsafe { inner.alloc(layout) });
        }
        let timer = (hooks().before_allocating)();
        // SAFETY: the caller's contract is the inner allocator's.
        let block = self.inner(|inner| timer.allocating(|| unsafe { inner.alloc(layout) }));
        (hooks().allocated)(timer, block, layout.size(), Content::Blank)
    }

    #[inline(never)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if is_paused() {
            // SAFETY: the caller promises that the layout's size is not zero.
            return unsafe { own_blocks::alloc(layout, true) };
        }
        if is_in_allocator() {
            // SAFETY: the caller's contract is the inner allocator's.
            return self.inner(|inner| unsafe { inner.alloc_zeroed(layout) });
        }
        let timer = (hooks().before_allocating)();
        // SAFETY: the caller's contract is the inner allocator's.
        let block = self.inner(|inner| timer.allocating(|| unsafe { inner.alloc_zeroed(layout) }));
        (hooks().allocated)(timer, block, layout.size(), Content::Kept)
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's arguments go, unchanged, to the allocator that made the block.
        unsafe {
            if own_blocks::is_own(block) {
                return own_blocks::resize(block, layout, size);
            }
            if is_in_allocator() {
                // If the block was recorded, it is the allocator's from now on.
                let timer = (hooks().before_freeing)(block);
                let mut moved = null_mut();
                timer.freeing(|| moved = self.inner(|inner| inner.realloc(block, layout, size)));
                return moved;
            }
            let timer = (hooks().before_allocating)();
            let old_size = (hooks().begin_move)(block);
            let moved = self.inner(|inner| timer.allocating(|| inner.realloc(block, layout, size)));
            (hooks().end_move)(timer, block, old_size, moved, size, Content::Blank)
        }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's arguments go, unchanged, to the allocator that made the block.
        unsafe {
            if own_blocks::is_own(block) {
                return own_blocks::free(block, layout);
            }
            let timer = (hooks().before_freeing)(block);
            self.inner(|inner| {
                timer.freeing(|| inner.dealloc(block, layout));
                null_mut()
            });
        }
    }
}
