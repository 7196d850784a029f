//! The least that any counting allocator must do: see whether an allocation failed.

use std::alloc::{GlobalAlloc, Layout, System};

struct NullCheck;

#[global_allocator]
static ALLOC: NullCheck = NullCheck;

#[inline(always)]
fn checked(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        failed(block)
    } else {
        block
    }
}

#[cold]
#[inline(never)]
fn failed(block: *mut u8) -> *mut u8 {
    std::hint::black_box(block)
}

// SAFETY: it forwards to `System`.
unsafe impl GlobalAlloc for NullCheck {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { System.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

fn main() {
    peers::time_under(|passes| passes());
}
