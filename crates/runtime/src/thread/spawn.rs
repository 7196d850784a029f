//! Wraps the system's function that starts a thread, so that the new thread counts towards the same
//! measurements as the thread that starts it. A [`Tie`] records each such link.
//!
//! The allocator that boxscore wraps, such as jemalloc, may start threads while it holds its own
//! locks. To avoid a deadlock, the starting thread allocates only from `System` here, and never
//! waits for the ledger's lock.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_void;
use std::slice;
use std::sync::atomic::Ordering::Relaxed;

use super::attach::{self, Attached};
use crate::slot::{Slot, Tie};

#[cfg(unix)]
pub(super) use unix::keep_stand_in;
#[cfg(all(unix, redirects))]
pub(super) use unix::redirection;
#[cfg(windows)]
pub(super) use windows::redirection;

/// A thread's start function. It may unwind, since `pthread_exit` and cancellation do. Windows
/// uses only the low half of its result.
type Routine = unsafe extern "system-unwind" fn(*mut c_void) -> *mut c_void;

/// The data that a new thread gets from the thread that starts it. This header is followed, in the
/// same allocation, by `tie_count` values of `Tie`.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Start {
    routine: Routine,
    argument: *mut c_void,
    tie_count: usize,
}

impl Start {
    fn layout(tie_count: usize) -> Layout {
        let size = size_of::<Start>() + tie_count * size_of::<Tie>();
        // SAFETY: the alignment is a power of two, and the ties already fit in memory.
        unsafe { Layout::from_size_align_unchecked(size, align_of::<Start>()) }
    }

    /// Returns null if there is no memory.
    fn pack(parent: &Slot, routine: Routine, argument: *mut c_void) -> *mut Start {
        let ties = parent.ties.lock();
        let tie_count = ties.len() + 1;
        // SAFETY: the block has room for a `Start` and that many ties.
        unsafe {
            let start = System.alloc(Start::layout(tie_count)).cast::<Start>();
            if !start.is_null() {
                start.write(Start {
                    routine,
                    argument,
                    tie_count,
                });
                let first_tie = start.add(1).cast::<Tie>();
                first_tie.write(Tie::Ancestor(parent.id()));
                first_tie
                    .add(1)
                    .copy_from_nonoverlapping(ties.as_ptr(), ties.len());
            }
            start
        }
    }

    /// # Safety
    ///
    /// `start` is from `pack`, and is not used again.
    unsafe fn free(start: *mut Start) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(start.cast(), Start::layout((*start).tie_count)) }
    }
}

/// Uses `create` to start a thread that inherits the calling thread's measurements and pools, and
/// then runs `routine`. `create` returns whether the thread was made.
fn start_with_ties(
    routine: Routine,
    argument: *mut c_void,
    create: impl FnOnce(Routine, *mut c_void) -> bool,
) {
    let Some(parent) = attach::held().map(|holder| holder.slot()) else {
        create(routine, argument);
        return;
    };
    parent.handovers.fetch_add(1, Relaxed);
    let start = Start::pack(parent, routine, argument);
    if !start.is_null() && !create(run_child, start.cast()) {
        // SAFETY: `start` is from `pack`. No thread was created, so nothing else uses or frees it.
        unsafe { Start::free(start) };
    }
}

unsafe extern "system-unwind" fn run_child(start: *mut c_void) -> *mut c_void {
    let start = start.cast::<Start>();
    // SAFETY: `start_with_ties` filled this block, and gave it to this thread alone.
    unsafe {
        let Start {
            routine,
            argument,
            tie_count,
        } = start.read();
        if attach::held_even_if_paused().is_none() {
            let ties = slice::from_raw_parts(start.add(1).cast(), tie_count);
            drop(Attached::claim(ties));
        }
        Start::free(start);
        routine(argument)
    }
}

#[cfg(unix)]
mod unix {
    use std::ffi::{c_int, c_void};

    use super::Routine;
    #[cfg(any(redirects, target_os = "macos"))]
    use crate::os::imports::Import;

    type Create = unsafe extern "C" fn(*mut c_void, *const c_void, Routine, *mut c_void) -> c_int;

    const EAGAIN: c_int = if cfg!(target_os = "macos") { 35 } else { 11 };

    #[cfg(any(redirects, target_os = "macos"))]
    static CREATE: Import = Import::new(c"pthread_create");

    #[cfg(redirects)]
    pub(in crate::thread) fn redirection() -> (&'static Import, *const ()) {
        (&CREATE, pthread_create as *const ())
    }

    /// Makes the linker keep the `pthread_create` below, in builds where it replaces the system's
    /// function by having the same symbol name.
    pub(in crate::thread) fn keep_stand_in() {
        std::hint::black_box(pthread_create as Create);
    }

    #[cfg_attr(defines_spawn, unsafe(no_mangle))]
    unsafe extern "C" fn pthread_create(
        handle: *mut c_void,
        attributes: *const c_void,
        routine: Routine,
        argument: *mut c_void,
    ) -> c_int {
        let mut error = EAGAIN;
        super::start_with_ties(routine, argument, |routine, argument| {
            // SAFETY: the caller's arguments, or a routine that leads to the caller's.
            error = unsafe { original()(handle, attributes, routine, argument) };
            error == 0
        });
        error
    }

    #[cfg(any(not(defines_spawn), target_os = "macos"))]
    fn original() -> Create {
        // SAFETY: only the `pthread_create` wrapper calls this, and `Create` is the function's
        // type.
        unsafe { CREATE.original() }
    }

    /// The real `pthread_create`. The wrapper has taken that symbol, so this uses the second name
    /// that a sanitizer or a static C library gives the function.
    #[cfg(all(defines_spawn, target_os = "linux"))]
    fn original() -> Create {
        unsafe extern "C" {
            #[cfg_attr(sanitized, link_name = "__interceptor_pthread_create")]
            fn __pthread_create(
                _: *mut c_void,
                _: *const c_void,
                _: Routine,
                _: *mut c_void,
            ) -> c_int;
        }
        __pthread_create
    }
}

#[cfg(windows)]
mod windows {
    use std::ffi::c_void;

    use super::Routine;
    use crate::os::imports::Import;

    type Create =
        unsafe extern "system" fn(usize, usize, Routine, *mut c_void, u32, usize) -> usize;

    static CREATE: Import = Import::new(c"CreateThread");

    pub(in crate::thread) fn redirection() -> (&'static Import, *const ()) {
        (&CREATE, create_thread as *const ())
    }

    unsafe extern "system" fn create_thread(
        security: usize,
        stack: usize,
        routine: Routine,
        argument: *mut c_void,
        flags: u32,
        id: usize,
    ) -> usize {
        let mut handle = 0;
        super::start_with_ties(routine, argument, |routine, argument| {
            // SAFETY: the caller's arguments, or a routine that leads to the caller's.
            handle = unsafe {
                CREATE.original::<Create>()(security, stack, routine, argument, flags, id)
            };
            handle != 0
        });
        handle
    }
}
