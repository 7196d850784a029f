//! Wraps `pthread_create`, so that a new thread joins the measurements of the one that starts it.
//!
//! An inner allocator may start threads while it holds its own locks. So the parent's side uses
//! only `System`, and never waits for the ledger.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::{c_int, c_void};
use std::slice;

use super::thread;
use crate::ledger::Tag;

/// `C-unwind`, because `pthread_exit` and cancellation unwind through the start routine.
type Routine = unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void;
type Create = unsafe extern "C" fn(*mut c_void, *const c_void, Routine, *mut c_void) -> c_int;

const EAGAIN: c_int = 11;

/// What the child needs. `tag_count` tags follow it in the same block.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Start {
    routine: Routine,
    argument: *mut c_void,
    tag_count: usize,
}

fn layout(tag_count: usize) -> Layout {
    // SAFETY: the alignment is a power of two, and the tags already fit in memory.
    unsafe { Layout::from_size_align_unchecked(size_of::<Start>() + tag_count * size_of::<Tag>(), 8) }
}

/// A sanitizer has a wrapper of its own, which must stay in the chain.
#[cfg(intercepted)]
fn next() -> Option<Create> {
    unsafe extern "C" {
        fn __interceptor_pthread_create(_: *mut c_void, _: *const c_void, _: Routine, _: *mut c_void) -> c_int;
    }
    Some(__interceptor_pthread_create)
}

#[cfg(not(intercepted))]
fn next() -> Option<Create> {
    unsafe extern "C" {
        fn dlsym(handle: *mut c_void, name: *const std::ffi::c_char) -> *mut c_void;
    }
    const RTLD_NEXT: *mut c_void = std::ptr::without_provenance_mut(usize::MAX);
    // SAFETY: the name is a C string, and the symbol is null or has the signature of `Create`.
    unsafe { std::mem::transmute::<*mut c_void, Option<Create>>(dlsym(RTLD_NEXT, c"pthread_create".as_ptr())) }
}

/// A sanitizer defines `pthread_create` weakly, which gives the linker no reason to take ours.
/// Calling this gives it one.
#[cfg(intercepted)]
#[inline(never)]
pub(super) fn keep_linked() {
    std::hint::black_box(pthread_create as Create);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    handle: *mut c_void,
    attributes: *const c_void,
    routine: Routine,
    argument: *mut c_void,
) -> c_int {
    let Some(create) = next() else { return EAGAIN };
    let Some(tags) = thread::slot().map(|slot| slot.tags()).filter(|tags| !tags.is_empty()) else {
        // SAFETY: the caller's arguments, unchanged.
        return unsafe { create(handle, attributes, routine, argument) };
    };
    let tag_count = tags.len();
    // SAFETY: the block has room for a `Start` and the tags. The child frees it, or we do if there
    // is no child.
    unsafe {
        let start = System.alloc(layout(tag_count)).cast::<Start>();
        if start.is_null() {
            return EAGAIN;
        }
        start.write(Start { routine, argument, tag_count });
        start.add(1).cast::<Tag>().copy_from_nonoverlapping(tags.as_ptr(), tag_count);
        drop(tags);
        let error = create(handle, attributes, run_child, start.cast());
        if error != 0 {
            System.dealloc(start.cast(), layout(tag_count));
        }
        error
    }
}

unsafe extern "C-unwind" fn run_child(start: *mut c_void) -> *mut c_void {
    let start = start.cast::<Start>();
    // SAFETY: `pthread_create` above filled this block and gave it to this thread alone.
    unsafe {
        let Start { routine, argument, tag_count } = start.read();
        drop(thread::claim(slice::from_raw_parts(start.add(1).cast(), tag_count)));
        System.dealloc(start.cast(), layout(tag_count));
        routine(argument)
    }
}
