//! Wraps the system functions that may allocate while they hold a lock which stack capture also
//! takes. Capturing the stack of such an allocation would deadlock.
//!
//! Recording is paused within them, so a thread that holds such a lock never enters the recorder.
//! What they allocate belongs to the C runtime, and is not counted.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use boxscore_runtime::{Own, malloc as runtime};

use crate::next::next;

type Pointer = *mut c_void;

const ENOSYS: c_int = 38;

/// Defines a wrapper for each function, which calls the real function with recording paused. If the
/// real function cannot be found, the wrapper returns `$missing`.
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

/// Unlike the other wrappers here, this one does not pause recording, since it runs the program's
/// own callback. The loader's lock is held during that callback, so the recorder avoids that lock
/// until the call returns.
#[unsafe(no_mangle)]
unsafe extern "C" fn dl_iterate_phdr(callback: Pointer, data: Pointer) -> c_int {
    let Some(next) = real::dl_iterate_phdr() else {
        return 0;
    };
    // SAFETY: the caller's arguments, unchanged.
    runtime::visit_objects(|| unsafe { next(callback, data) })
}
