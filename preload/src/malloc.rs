//! The functions that this library defines. Each passes its call on, and tells the runtime.

use std::ffi::{c_int, c_void};
use std::ptr;

use boxscore_runtime::{Own, malloc as runtime, program};

use crate::next::{Next, SPARE};

type Block = *mut u8;

const ENOMEM: c_int = 12;

macro_rules! next {
    ($($name:ident: $symbol:literal, fn($($argument:ty),*) $(-> $result:ty)?;)*) => {
        $(
            // SAFETY: the signatures are those of the C library's headers.
            static $name: Next<unsafe extern "C" fn($($argument),*) $(-> $result)?> = unsafe { Next::named($symbol) };
        )*

        fn look_all_up() {
            $($name.get();)*
        }
    };
}

next! {
    MALLOC: c"malloc", fn(usize) -> Block;
    CALLOC: c"calloc", fn(usize, usize) -> Block;
    REALLOC: c"realloc", fn(Block, usize) -> Block;
    FREE: c"free", fn(Block);
    POSIX_MEMALIGN: c"posix_memalign", fn(*mut Block, usize, usize) -> c_int;
    ALIGNED_ALLOC: c"aligned_alloc", fn(usize, usize) -> Block;
    MEMALIGN: c"memalign", fn(usize, usize) -> Block;
    GETATTR: c"pthread_getattr_np", fn(usize, *mut c_void) -> c_int;
}

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = start;

extern "C" fn start() {
    look_all_up();
    crate::seed::start();
    program::start_preloaded();
}

#[unsafe(no_mangle)]
unsafe extern "C" fn malloc(size: usize) -> Block {
    let Some(next) = MALLOC.get() else {
        return SPARE.take(size);
    };
    // SAFETY: the caller's arguments, unchanged.
    runtime::allocated(unsafe { next(size) }, size, None)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn calloc(count: usize, size: usize) -> Block {
    let Some(next) = CALLOC.get() else {
        return SPARE.take(count.saturating_mul(size));
    };
    // SAFETY: the caller's arguments, unchanged.
    runtime::allocated(unsafe { next(count, size) }, count.wrapping_mul(size), None)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn realloc(block: Block, size: usize) -> Block {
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
    runtime::end_move(block, old_size, unsafe { next(block, size) }, size)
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
            runtime::allocated(*result, size, None);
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
    runtime::allocated(unsafe { next(alignment, size) }, size, None)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memalign(alignment: usize, size: usize) -> Block {
    let Some(next) = MEMALIGN.get() else {
        return ptr::null_mut();
    };
    // SAFETY: the caller's arguments, unchanged.
    runtime::allocated(unsafe { next(alignment, size) }, size, None)
}

/// It allocates while it holds the thread's lock, which the unwinder would ask
/// for again. So that allocation goes unrecorded.
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_getattr_np(thread: usize, attributes: *mut c_void) -> c_int {
    let Some(next) = GETATTR.get() else {
        return ENOMEM;
    };
    // SAFETY: the caller's arguments, unchanged.
    Own::new(|| unsafe { next(thread, attributes) }).with(|&error| error)
}

/// What `shim.rs` calls, around the functions of an allocator that is linked statically.
#[repr(C)]
struct Hooks {
    allocated: extern "C" fn(Block, usize) -> Block,
    freed: extern "C" fn(Block),
    begin_move: extern "C" fn(Block) -> usize,
    end_move: extern "C" fn(Block, usize, Block, usize) -> Block,
}

const UNKNOWN_SIZE: usize = usize::MAX;

#[unsafe(no_mangle)]
static BOXSCORE_HOOKS: Hooks = {
    extern "C" fn allocated(block: Block, size: usize) -> Block {
        runtime::allocated(block, size, None)
    }
    extern "C" fn freed(block: Block) {
        runtime::freed(block);
    }
    extern "C" fn begin_move(block: Block) -> usize {
        runtime::begin_move(block).unwrap_or(UNKNOWN_SIZE)
    }
    extern "C" fn end_move(block: Block, old_size: usize, moved: Block, size: usize) -> Block {
        runtime::end_move(
            block,
            (old_size != UNKNOWN_SIZE).then_some(old_size),
            moved,
            size,
        )
    }
    Hooks {
        allocated,
        freed,
        begin_move,
        end_move,
    }
};
