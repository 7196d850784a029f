//! The hook, for a whole program. It stands around `malloc`, or around the global allocator.
//!
//! A whole program's book keeps each size. A block that it does not know, such
//! as one from before the recording began, is never counted.

use crate::os::threads::keeping_errno;
use crate::program;
#[cfg(glibc)]
use crate::snapshot;
use crate::{hook, own};

/// What a block's new bytes may be taken to hold.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub enum Content {
    /// Anything, as after Rust's `alloc` and `realloc`. A sampled block is then filled with a pattern.
    Blank,
    /// What they do hold. C code may rely on that, whatever `malloc` promises.
    Kept,
}

/// Returns `block`, which may be null.
#[inline(always)]
pub fn allocated(block: *mut u8, size: usize, content: Content) -> *mut u8 {
    record(block, size, None, content)
}

#[inline(always)]
fn record(block: *mut u8, size: usize, old_size: Option<usize>, content: Content) -> *mut u8 {
    if !block.is_null() && program::is_recording() {
        keeping_errno(|| hook::allocated_in_full(block, size, old_size, content == Content::Blank));
        #[cfg(glibc)]
        if wants_snapshots() {
            snapshot::allocated(block.addr(), size, old_size.unwrap_or(0));
        }
    }
    block
}

/// boxscore's own blocks are no part of the heap.
#[cfg(glibc)]
#[inline(always)]
fn wants_snapshots() -> bool {
    snapshot::is_on() && !own::is_paused()
}

/// The heap may be at its peak now, since `_block` is about to be freed or resized.
#[inline(always)]
fn before_release(_block: *mut u8) {
    #[cfg(glibc)]
    if wants_snapshots() {
        snapshot::before_release(_block.addr());
    }
}

/// Must come before the block is really freed.
#[inline(always)]
pub fn freed(block: *mut u8) {
    if program::is_recording() {
        keeping_errno(|| freed_if_known(block));
    }
}

#[inline(never)]
fn freed_if_known(block: *mut u8) {
    before_release(block);
    hook::slow_path(|holder, paused| {
        hook::at_desk(holder, paused, |desk| {
            let Some(recorder) = desk.recorders.first_mut() else {
                return;
            };
            if let Some(size) = recorder.size_of(block.addr()) {
                desk.freed(block.addr(), size, &holder.slot().counters);
                #[cfg(glibc)]
                if snapshot::is_on() {
                    snapshot::freed(size);
                }
            }
        });
    });
}

/// A `realloc` of `block` is about to be tried. Returns its size, if it is known.
pub fn begin_move(block: *mut u8) -> Option<usize> {
    if block.is_null() || !program::is_recording() {
        return None;
    }
    before_release(block);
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
pub fn end_move(
    block: *mut u8,
    old_size: Option<usize>,
    moved: *mut u8,
    size: usize,
    content: Content,
) -> *mut u8 {
    if moved.is_null() && old_size.is_some() {
        keeping_errno(|| hook::cancel_move(block));
    }
    // Of a block that was not known, any byte may be an old one.
    let content = if old_size.is_some() {
        content
    } else {
        Content::Kept
    };
    record(moved, size, old_size, content)
}

/// Runs a call of `dl_iterate_phdr`, which may be the program's or the hook's own.
#[cfg(glibc)]
pub fn visit_objects<T>(visit: impl FnOnce() -> T) -> T {
    if own::is_paused() || !program::is_recording() {
        return visit();
    }
    own::uncounted(|_| keeping_errno(crate::capture::refresh));
    crate::os::loader::for_program(visit)
}

/// These functions, for a copy of the runtime that is not the one recording.
#[repr(C)]
pub struct Hooks {
    /// As [`allocated`].
    pub allocated: extern "C" fn(*mut u8, usize, Content) -> *mut u8,
    /// As [`freed`].
    pub freed: extern "C" fn(*mut u8),
    /// As [`begin_move`]. Its result is only for `end_move`.
    pub begin_move: extern "C" fn(*mut u8) -> usize,
    /// As [`end_move`], for Rust's `realloc`.
    pub end_move: extern "C" fn(*mut u8, usize, *mut u8, usize) -> *mut u8,
    /// Calls a function with an argument, and records nothing meanwhile.
    pub paused: extern "C" fn(extern "C" fn(*mut ()), *mut ()),
    /// In the preloaded library: `malloc`, for a caller that takes its block as blank.
    pub malloc: Option<unsafe extern "C" fn(usize) -> *mut u8>,
    /// The same for `realloc`.
    pub realloc: Option<unsafe extern "C" fn(*mut u8, usize) -> *mut u8>,
}

impl Hooks {
    /// The name under which the preloaded library has its own.
    pub const SYMBOL: &std::ffi::CStr = c"BOXSCORE_RECORDER_HOOKS";

    /// Those of this copy.
    pub const OWN: Hooks = {
        const UNKNOWN_SIZE: usize = usize::MAX;

        extern "C" fn on_new(block: *mut u8, size: usize, content: Content) -> *mut u8 {
            allocated(block, size, content)
        }
        extern "C" fn on_free(block: *mut u8) {
            freed(block);
        }
        extern "C" fn before_move(block: *mut u8) -> usize {
            begin_move(block).unwrap_or(UNKNOWN_SIZE)
        }
        extern "C" fn after_move(
            block: *mut u8,
            old: usize,
            moved: *mut u8,
            size: usize,
        ) -> *mut u8 {
            end_move(
                block,
                (old != UNKNOWN_SIZE).then_some(old),
                moved,
                size,
                Content::Blank,
            )
        }
        extern "C" fn paused(work: extern "C" fn(*mut ()), argument: *mut ()) {
            own::uncounted(|_| work(argument));
        }
        Hooks {
            allocated: on_new,
            freed: on_free,
            begin_move: before_move,
            end_move: after_move,
            paused,
            malloc: None,
            realloc: None,
        }
    };
}
