//! Wrappers of `malloc` and its relatives. Each calls the real function, and reports the call to
//! boxscore's runtime.

use std::ffi::c_int;
use std::ptr;

use boxscore_runtime::malloc::{self as runtime, Content};

use crate::next::{SPARE, next};

type Block = *mut u8;

const ENOMEM: c_int = 12;

next! {
    fn malloc(usize) -> Block;
    fn calloc(usize, usize) -> Block;
    fn realloc(Block, usize) -> Block;
    fn free(Block);
    fn posix_memalign(*mut Block, usize, usize) -> c_int;
    fn aligned_alloc(usize, usize) -> Block;
    fn memalign(usize, usize) -> Block;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn malloc(size: usize) -> Block {
    new_block(size, Content::Kept)
}

#[inline(always)]
fn new_block(size: usize, content: Content) -> Block {
    let Some(next) = real::malloc() else {
        return SPARE.take(size);
    };
    // SAFETY: any size may be asked for.
    runtime::allocate(size, content, || unsafe { next(size) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn calloc(count: usize, size: usize) -> Block {
    let Some(next) = real::calloc() else {
        return SPARE.take(count.saturating_mul(size));
    };
    let bytes = count.wrapping_mul(size);
    // SAFETY: the caller's arguments, unchanged.
    runtime::allocate(bytes, Content::Kept, || unsafe { next(count, size) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn realloc(block: Block, size: usize) -> Block {
    // SAFETY: the caller's arguments, unchanged.
    unsafe { resize(block, size, Content::Kept) }
}

#[inline(always)]
unsafe fn resize(block: Block, size: usize, content: Content) -> Block {
    if let Some(room) = SPARE.room_after(block) {
        // SAFETY: both blocks have at least `size.min(room)` bytes.
        unsafe {
            let moved = malloc(size);
            if !moved.is_null() {
                ptr::copy(block, moved, size.min(room));
            }
            return moved;
        }
    }
    let Some(next) = real::realloc() else {
        return ptr::null_mut();
    };
    if size == 0 {
        // In glibc, a `realloc` to size 0 frees the block.
        runtime::free(block, || ());
    }
    // SAFETY: the caller's arguments, unchanged.
    runtime::resize(block, size, content, || unsafe { next(block, size) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn free(block: Block) {
    if block.is_null() || SPARE.room_after(block).is_some() {
        return;
    }
    if let Some(next) = real::free() {
        // SAFETY: the caller's argument, unchanged.
        runtime::free(block, || unsafe { next(block) });
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_memalign(result: *mut Block, alignment: usize, size: usize) -> c_int {
    let Some(next) = real::posix_memalign() else {
        return ENOMEM;
    };
    let mut error = 0;
    // SAFETY: the caller's arguments, unchanged. On success, `result` has been written.
    runtime::allocate(size, Content::Kept, || unsafe {
        error = next(result, alignment, size);
        if error == 0 { *result } else { ptr::null_mut() }
    });
    error
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aligned_alloc(alignment: usize, size: usize) -> Block {
    let Some(next) = real::aligned_alloc() else {
        return ptr::null_mut();
    };
    // SAFETY: the caller's arguments, unchanged.
    runtime::allocate(size, Content::Kept, || unsafe { next(alignment, size) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memalign(alignment: usize, size: usize) -> Block {
    let Some(next) = real::memalign() else {
        return ptr::null_mut();
    };
    // SAFETY: the caller's arguments, unchanged.
    runtime::allocate(size, Content::Kept, || unsafe { next(alignment, size) })
}

/// Lets a recorder that is linked into the program pass its events to this library's recording.
#[unsafe(no_mangle)]
static BOXSCORE_RECORDER_HOOKS: runtime::Hooks = {
    unsafe extern "C" fn blank_malloc(size: usize) -> Block {
        new_block(size, Content::Blank)
    }
    unsafe extern "C" fn blank_realloc(block: Block, size: usize) -> Block {
        // SAFETY: the caller's arguments, unchanged.
        unsafe { resize(block, size, Content::Blank) }
    }
    runtime::Hooks {
        malloc: Some(blank_malloc),
        realloc: Some(blank_realloc),
        ..runtime::Hooks::OWN
    }
};
