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

next! {
    GETATTR: c"pthread_getattr_np", fn(usize, Pointer) -> c_int;
    FIND: c"_Unwind_Find_FDE", fn(Pointer, Pointer) -> Pointer;
    REGISTER: c"__register_frame", fn(Pointer);
    REGISTER_INFO: c"__register_frame_info", fn(Pointer, Pointer);
    DEREGISTER: c"__deregister_frame", fn(Pointer);
    DEREGISTER_INFO: c"__deregister_frame_info", fn(Pointer) -> Pointer;
    ITERATE: c"dl_iterate_phdr", fn(Pointer, Pointer) -> c_int;
}

/// Defines each function as a paused call of the next one, or as `$missing` if there is none.
macro_rules! paused {
    ($(fn $name:ident($($argument:ident: $kind:ty),*) $(-> $result:ty)? = $next:ident $(or $missing:expr)?;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $kind),*) $(-> $result)? {
            let Some(next) = $next.get() else {
                return $($missing)?;
            };
            // SAFETY: the caller's arguments, unchanged.
            Own::new(|| unsafe { next($($argument),*) }).with(|&result| result)
        }
    )*};
}

paused! {
    fn pthread_getattr_np(thread: usize, attributes: Pointer) -> c_int = GETATTR or ENOSYS;
    fn _Unwind_Find_FDE(address: Pointer, bases: Pointer) -> Pointer = FIND or null_mut();
    fn __register_frame(table: Pointer) = REGISTER;
    fn __register_frame_info(table: Pointer, object: Pointer) = REGISTER_INFO;
    fn __deregister_frame(table: Pointer) = DEREGISTER;
    fn __deregister_frame_info(table: Pointer) -> Pointer = DEREGISTER_INFO or null_mut();
}

/// This one does run the program's code under its lock, so the recorder goes without it meanwhile.
#[unsafe(no_mangle)]
unsafe extern "C" fn dl_iterate_phdr(callback: Pointer, data: Pointer) -> c_int {
    let Some(next) = ITERATE.get() else {
        return 0;
    };
    // SAFETY: the caller's arguments, unchanged.
    runtime::visit_objects(|| unsafe { next(callback, data) })
}
