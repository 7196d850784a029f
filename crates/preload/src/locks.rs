//! Wraps the system's functions that allocate while holding a lock that capturing a stack needs.
//!
//! Recording is paused within them, so a thread that holds such a lock never enters the recorder.
//! What they allocate belongs to the C runtime, and is not counted.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use boxscore_runtime::{Own, malloc as runtime};

use crate::next::next;

type Pointer = *mut c_void;

const ENOSYS: c_int = 38;

/// Defines each function to call the real one with recording paused, or else to return `$missing`.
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

/// This cannot pause recording, since it runs the program's own callback. That callback holds the
/// loader's lock, so the recorder avoids that lock until the call returns.
#[unsafe(no_mangle)]
unsafe extern "C" fn dl_iterate_phdr(callback: Pointer, data: Pointer) -> c_int {
    let Some(next) = real::dl_iterate_phdr() else {
        return 0;
    };
    // SAFETY: the caller's arguments, unchanged.
    runtime::visit_objects(|| unsafe { next(callback, data) })
}
