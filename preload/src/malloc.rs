//! The malloc family. Each function passes its call on, and tells the runtime.

use std::ffi::c_int;
use std::ptr;

use boxscore_runtime::malloc::{self as runtime, Content};

use crate::next::{SPARE, next};

type Block = *mut u8;

const ENOMEM: c_int = 12;

next! {
    MALLOC: c"malloc", fn(usize) -> Block;
    CALLOC: c"calloc", fn(usize, usize) -> Block;
    REALLOC: c"realloc", fn(Block, usize) -> Block;
    FREE: c"free", fn(Block);
    POSIX_MEMALIGN: c"posix_memalign", fn(*mut Block, usize, usize) -> c_int;
    ALIGNED_ALLOC: c"aligned_alloc", fn(usize, usize) -> Block;
    MEMALIGN: c"memalign", fn(usize, usize) -> Block;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn malloc(size: usize) -> Block {
    new_block(size, Content::Kept)
}

#[inline(always)]
fn new_block(size: usize, content: Content) -> Block {
    let Some(next) = MALLOC.get() else {
        return SPARE.take(size);
    };
    // SAFETY: any size may be asked for.
    runtime::allocated(unsafe { next(size) }, size, content)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn calloc(count: usize, size: usize) -> Block {
    let Some(next) = CALLOC.get() else {
        return SPARE.take(count.saturating_mul(size));
    };
    // SAFETY: the caller's arguments, unchanged.
    runtime::allocated(
        unsafe { next(count, size) },
        count.wrapping_mul(size),
        Content::Kept,
    )
}

#[unsafe(no_mangle)]
unsafe extern "C" fn realloc(block: Block, size: usize) -> Block {
    // SAFETY: the caller's arguments, unchanged.
    unsafe { resize(block, size, Content::Kept) }
}

#[inline(always)]
unsafe fn resize(block: Block, size: usize, content: Content) -> Block {
    if let Some(room) = SPARE.room_after(block) {
        // SAFETY: both blocks have at least that many bytes.
        unsafe {
            let moved = malloc(size);
            if !moved.is_null() {
                ptr::copy(block, moved, size.min(room));
            }
            return moved;
        }
    }
    let Some(next) = REALLOC.get() else {
        return ptr::null_mut();
    };
    if size == 0 {
        // That frees the block.
        runtime::freed(block);
    }
    let old_size = runtime::begin_move(block);
    // SAFETY: the caller's arguments, unchanged.
    runtime::end_move(block, old_size, unsafe { next(block, size) }, size, content)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn free(block: Block) {
    if block.is_null() || SPARE.room_after(block).is_some() {
        return;
    }
    runtime::freed(block);
    if let Some(next) = FREE.get() {
        // SAFETY: the caller's argument, unchanged.
        unsafe { next(block) }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_memalign(result: *mut Block, alignment: usize, size: usize) -> c_int {
    let Some(next) = POSIX_MEMALIGN.get() else {
        return ENOMEM;
    };
    // SAFETY: the caller's arguments, unchanged. On success, `result` has been written.
    unsafe {
        let error = next(result, alignment, size);
        if error == 0 {
            runtime::allocated(*result, size, Content::Kept);
        }
        error
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn aligned_alloc(alignment: usize, size: usize) -> Block {
    let Some(next) = ALIGNED_ALLOC.get() else {
        return ptr::null_mut();
    };
    // SAFETY: the caller's arguments, unchanged.
    runtime::allocated(unsafe { next(alignment, size) }, size, Content::Kept)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memalign(alignment: usize, size: usize) -> Block {
    let Some(next) = MEMALIGN.get() else {
        return ptr::null_mut();
    };
    // SAFETY: the caller's arguments, unchanged.
    runtime::allocated(unsafe { next(alignment, size) }, size, Content::Kept)
}

/// For the recorder that is linked into the program.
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
