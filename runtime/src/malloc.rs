//! The hook, for an allocator whose `free` is not told the block's size.
//!
//! A whole program's book keeps each size. A block that it does not know, such
//! as one from before the recording began, is never counted.

use crate::os::threads::keeping_errno;
use crate::program;
use crate::{capture, hook, own};

/// Returns `block`, which may be null.
#[inline(always)]
pub fn allocated(block: *mut u8, size: usize, old_size: Option<usize>) -> *mut u8 {
    if !block.is_null() && program::is_preloaded() {
        keeping_errno(|| hook::allocated_in_full(block, size, old_size));
    }
    block
}

/// Must come before the block is really freed.
#[inline(always)]
pub fn freed(block: *mut u8) {
    if program::is_preloaded() {
        keeping_errno(|| freed_if_known(block));
    }
}

#[inline(never)]
fn freed_if_known(block: *mut u8) {
    hook::slow_path(|holder, paused| {
        hook::at_desk(holder, paused, |desk| {
            let Some(recorder) = desk.recorders.first_mut() else {
                return;
            };
            if let Some(size) = recorder.size_of(block.addr()) {
                holder
                    .slot()
                    .counters
                    .count_free(size, || desk.freed(block.addr(), size));
            }
        });
    });
}

/// A `realloc` of `block` is about to be tried. Returns its size, if it is known.
pub fn begin_move(block: *mut u8) -> Option<usize> {
    if block.is_null() || !program::is_preloaded() {
        return None;
    }
    let mut size = None;
    keeping_errno(|| {
        hook::slow_path(|holder, paused| {
            hook::at_desk(holder, paused, |desk| {
                size = desk
                    .recorders
                    .first_mut()
                    .and_then(|recorder| recorder.size_of(block.addr()));
                desk.begin_move(block.addr());
            });
        });
    });
    size
}

/// That `realloc` has returned `moved`, which this returns too.
#[inline(always)]
pub fn end_move(block: *mut u8, old_size: Option<usize>, moved: *mut u8, size: usize) -> *mut u8 {
    if moved.is_null() && old_size.is_some() {
        keeping_errno(|| hook::cancel_move(block));
    }
    allocated(moved, size, old_size)
}

/// Runs a call of `dl_iterate_phdr`, which may be the program's or the hook's own.
pub fn visit_objects<T>(visit: impl FnOnce() -> T) -> T {
    if own::is_paused() || !program::is_preloaded() {
        return visit();
    }
    own::uncounted(|_| keeping_errno(capture::refresh));
    crate::os::loader::for_program(visit)
}
