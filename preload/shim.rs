//! Linked into a program whose jemalloc or mimalloc is static, with `--wrap` for
//! each function below. It tells the preloaded library what they do, if that is there.
#![no_std]

use core::ffi::{c_char, c_void};
use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};

type Block = *mut u8;

/// As in `src/malloc.rs`.
#[repr(C)]
struct Hooks {
    allocated: extern "C" fn(Block, usize) -> Block,
    freed: extern "C" fn(Block),
    begin_move: extern "C" fn(Block) -> usize,
    end_move: extern "C" fn(Block, usize, Block, usize) -> Block,
}

static HOOKS: AtomicPtr<Hooks> = AtomicPtr::new(core::ptr::null_mut());

/// The number puts it before the program's own constructors.
#[used]
#[unsafe(link_section = ".init_array.00050")]
static BEFORE_MAIN: extern "C" fn() = find_hooks;

extern "C" fn find_hooks() {
    unsafe extern "C" {
        fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut Hooks;
    }
    HOOKS.store(unsafe { dlsym(core::ptr::null_mut(), c"BOXSCORE_HOOKS".as_ptr()) }, Relaxed);
}

#[inline(always)]
fn hooks() -> Option<&'static Hooks> {
    unsafe { HOOKS.load(Relaxed).as_ref() }
}

/// Defines the wrapper of `$name`. Its body calls the real function as `real`.
macro_rules! wrap {
    ($name:ident($($argument:ident: $kind:ty),*) $(-> $result:ty)?, |$hooks:ident, $real:ident| $body:expr) => {
        const _: () = {
            unsafe extern "C" {
                #[link_name = concat!("__real_", stringify!($name))]
                fn real($($argument: $kind),*) $(-> $result)?;
            }

            #[unsafe(export_name = concat!("__wrap_", stringify!($name)))]
            unsafe extern "C" fn wrapper($($argument: $kind),*) $(-> $result)? {
                let $real = || unsafe { real($($argument),*) };
                match hooks() {
                    Some($hooks) => $body,
                    None => $real(),
                }
            }
        };
    };
}

macro_rules! allocates {
    ($name:ident($($arguments:tt)*), $size:expr) => {
        wrap!($name($($arguments)*) -> Block, |hooks, real| (hooks.allocated)(real(), $size));
    };
}

macro_rules! resizes {
    ($name:ident($($arguments:tt)*), $block:ident, $size:ident) => {
        wrap!($name($($arguments)*) -> Block, |hooks, real| {
            let old_size = (hooks.begin_move)($block);
            (hooks.end_move)($block, old_size, real(), $size)
        });
    };
}

macro_rules! frees {
    ($name:ident($($arguments:tt)*), $block:ident) => {
        wrap!($name($($arguments)*), |hooks, real| {
            (hooks.freed)($block);
            real()
        });
    };
}

// `cargo boxscore` reads the names from the lines below.
allocates!(_rjem_malloc(size: usize), size);
allocates!(_rjem_mallocx(size: usize, flags: i32), size);
allocates!(_rjem_calloc(count: usize, size: usize), count.wrapping_mul(size));
resizes!(_rjem_realloc(block: Block, size: usize), block, size);
resizes!(_rjem_rallocx(block: Block, size: usize, flags: i32), block, size);
frees!(_rjem_sdallocx(block: Block, size: usize, flags: i32), block);
frees!(_rjem_dallocx(block: Block, flags: i32), block);
frees!(_rjem_free(block: Block), block);
allocates!(mi_malloc(size: usize), size);
allocates!(mi_zalloc(size: usize), size);
allocates!(mi_malloc_aligned(size: usize, alignment: usize), size);
allocates!(mi_zalloc_aligned(size: usize, alignment: usize), size);
resizes!(mi_realloc(block: Block, size: usize), block, size);
resizes!(mi_realloc_aligned(block: Block, size: usize, alignment: usize), block, size);
frees!(mi_free(block: Block), block);
frees!(mi_free_size(block: Block, size: usize), block);
frees!(mi_free_size_aligned(block: Block, size: usize, alignment: usize), block);
