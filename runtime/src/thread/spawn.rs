//! Stands in for `pthread_create`, so that a new thread inherits the ties of the one that starts it.
//!
//! An inner allocator may start threads while it holds its own locks. So the
//! parent's side uses only `System`, and never waits for the ledger.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::{c_int, c_void};
use std::slice;
use std::sync::atomic::Ordering::Relaxed;

use super::attach::{self, Attached};
use crate::os::imports::Import;
use crate::slot::{Slot, Tie};

/// `C-unwind`, because `pthread_exit` and cancellation unwind through the start routine.
type Routine = unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void;
type Create = unsafe extern "C" fn(*mut c_void, *const c_void, Routine, *mut c_void) -> c_int;

const EAGAIN: c_int = 11;

static CREATE: Import = Import::new(c"pthread_create");

pub(super) fn redirection() -> (&'static Import, *const ()) {
    #[cfg(sanitized)]
    std::hint::black_box(pthread_create as Create);
    (&CREATE, create_thread as Create as *const ())
}

/// A sanitizer defines the function in the binary, so there is no import to
/// redirect. Its definition is weak, and must stay in the chain.
#[cfg(sanitized)]
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    handle: *mut c_void,
    attributes: *const c_void,
    routine: Routine,
    argument: *mut c_void,
) -> c_int {
    // SAFETY: the caller's arguments, unchanged.
    unsafe { create_thread(handle, attributes, routine, argument) }
}

#[cfg(sanitized)]
fn original() -> Create {
    unsafe extern "C" {
        fn __interceptor_pthread_create(
            _: *mut c_void,
            _: *const c_void,
            _: Routine,
            _: *mut c_void,
        ) -> c_int;
    }
    __interceptor_pthread_create
}

#[cfg(not(sanitized))]
fn original() -> Create {
    // SAFETY: the stand-in is only called once the import is redirected.
    unsafe { CREATE.original() }
}

/// What the child needs. `tie_count` ties follow it in the same block.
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
                first_tie.write(Tie::Ancestor(parent.thread.load(Relaxed)));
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

unsafe extern "C" fn create_thread(
    handle: *mut c_void,
    attributes: *const c_void,
    routine: Routine,
    argument: *mut c_void,
) -> c_int {
    let create = original();
    let Some(parent) = attach::held().map(|holder| holder.slot()) else {
        // SAFETY: the caller's arguments, unchanged.
        return unsafe { create(handle, attributes, routine, argument) };
    };
    parent.handovers.fetch_add(1, Relaxed);
    let start = Start::pack(parent, routine, argument);
    if start.is_null() {
        return EAGAIN;
    }
    // SAFETY: the child frees the block, or we do if there is no child.
    unsafe {
        let error = create(handle, attributes, run_child, start.cast());
        if error != 0 {
            Start::free(start);
        }
        error
    }
}

unsafe extern "C-unwind" fn run_child(start: *mut c_void) -> *mut c_void {
    let start = start.cast::<Start>();
    // SAFETY: `create_thread` filled this block, and gave it to this thread alone.
    unsafe {
        let Start {
            routine,
            argument,
            tie_count,
        } = start.read();
        if attach::held_even_if_paused().is_none() {
            drop(Attached::claim(slice::from_raw_parts(
                start.add(1).cast(),
                tie_count,
            )));
        }
        Start::free(start);
        routine(argument)
    }
}
