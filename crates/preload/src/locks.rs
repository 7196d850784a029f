//! The functions that allocate while they hold a lock which capturing a stack needs.
//!
//! Recording is paused within them. So no holder of such a lock enters the recorder, or runs the
//! program's code. What they allocate is C's own, and in no total.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use boxscore_runtime::{Own, malloc as runtime};

use crate::next::next;

type Pointer = *mut c_void;

const ENOSYS: c_int = 38;

/// Defines each function as a paused call of the real one, or as `$missing` if there is none.
macro_rules! paused {
    ($(fn $name:ident($($argument:ident: $kind:ty),*) $(-> $result:ty, or $missing:expr)?;)*) => {
        next! {
            $(fn $name($($kind),*) $(-> $result)?;)*
            fn dl_iterate_phdr(Pointer, Pointer) -> c_int;
        }
        $(
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name($($argument: $kind),*) $(-> $result)? {
                let Some(next) = real::$name() else {
                    return $($missing)?;
                };
                // SAFETY: the caller's arguments, unchanged.
                Own::new(|| unsafe { next($($argument),*) }).with(|&result| result)
            }
        )*
    };
}

paused! {
    fn pthread_getattr_np(thread: usize, attributes: Pointer) -> c_int, or ENOSYS;
    fn _Unwind_Find_FDE(address: Pointer, bases: Pointer) -> Pointer, or null_mut();
    fn __register_frame(table: Pointer);
    fn __register_frame_info(table: Pointer, object: Pointer);
    fn __deregister_frame(table: Pointer);
    fn __deregister_frame_info(table: Pointer) -> Pointer, or null_mut();
}

/// This function runs the program's callback under the loader's lock, so it cannot be paused. The
/// recorder does without that lock for as long as the call lasts.
#[unsafe(no_mangle)]
unsafe extern "C" fn dl_iterate_phdr(callback: Pointer, data: Pointer) -> c_int {
    let Some(next) = real::dl_iterate_phdr() else {
        return 0;
    };
    // SAFETY: the caller's arguments, unchanged.
    runtime::visit_objects(|| unsafe { next(callback, data) })
}
