//! The allocator hook that records a whole program. It wraps either `malloc` and its relatives, or
//! Rust's global allocator.
//!
//! `free` is not told a block's size, so the profile keeps the size of each live block. Freeing a
//! block that the profile does not know, such as one from before the recording began, is never
//! counted.

pub use crate::activity::Timer;
use crate::os::local::local;
use crate::os::threads::keeping_errno;
use crate::program;
#[cfg(glibc)]
use crate::snapshot;
use crate::{activity, hook, own};

/// Whether the recorder may overwrite a block's newly allocated bytes.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub enum Content {
    /// The bytes are uninitialised, as after Rust's `alloc`. If the block is sampled, the recorder
    /// may fill them with a pattern, to see later which bytes the program wrote.
    Blank,
    /// The bytes must stay as the allocator left them. Either they were zeroed on request, or the
    /// caller may be C code that relies on their content although `malloc` promises nothing.
    Kept,
}

/// Records the block that `real` returns, which may be null.
#[inline(always)]
pub fn allocate(size: usize, content: Content, real: impl FnOnce() -> *mut u8) -> *mut u8 {
    let timer = before_allocating();
    allocated(timer, timer.allocating(real), size, content)
}

/// Records that `real` frees `block`.
#[inline(always)]
pub fn free(block: *mut u8, real: impl FnOnce()) {
    before_freeing(block).freeing(real);
}

/// Records that `real` resizes `block`, and returns the resized block.
#[inline(always)]
pub fn resize(
    block: *mut u8,
    size: usize,
    content: Content,
    real: impl FnOnce() -> *mut u8,
) -> *mut u8 {
    let timer = before_allocating();
    let old_size = begin_move(block);
    let moved = timer.allocating(real);
    end_move(timer, block, old_size, moved, size, content)
}

/// In a timed process, starts the timer and captures the stack before the allocator runs, so that
/// the allocator's time can be charged to that stack. An untimed process captures the stack
/// afterwards, and so enters the hook only once.
#[inline(always)]
extern "C" fn before_allocating() -> Timer {
    if activity::is_on() && program::is_recording() {
        return keeping_errno(start_timer_and_capture);
    }
    Timer::OFF
}

#[inline(never)]
fn start_timer_and_capture() -> Timer {
    let timer = hook::at_desk(|slot, desk| Timer::start(slot).charging(desk.capture()));
    timer.unwrap_or(Timer::OFF)
}

/// Records a new block, which may be null, and returns it.
#[inline(always)]
extern "C" fn allocated(timer: Timer, block: *mut u8, size: usize, content: Content) -> *mut u8 {
    record(timer, block, size, None, content)
}

#[inline(always)]
fn record(
    timer: Timer,
    block: *mut u8,
    size: usize,
    old_size: Option<usize>,
    content: Content,
) -> *mut u8 {
    if !block.is_null() && program::is_recording() {
        let is_blank = content == Content::Blank;
        keeping_errno(|| hook::allocated_in_full(block, size, old_size, is_blank, timer.call));
        #[cfg(glibc)]
        if wants_snapshots() {
            snapshot::allocated(block.addr(), size, old_size.unwrap_or(0));
        }
    }
    timer.stop();
    block
}

/// Whether the `snapshot` module must be told of this allocator call. It is not told while counting
/// is paused, since boxscore's own blocks are no part of the program's heap.
#[cfg(glibc)]
#[inline(always)]
fn wants_snapshots() -> bool {
    snapshot::is_on() && !own::is_paused()
}

/// Takes a heap snapshot if one is due. Call this just before `_block` is freed or resized, since
/// the heap may be at its peak then.
#[inline(always)]
fn before_release(_block: *mut u8) {
    #[cfg(glibc)]
    if wants_snapshots() {
        snapshot::before_release(_block.addr());
    }
}

/// Records the free of `block`. The returned timer charges the time that freeing takes to the stack
/// that allocated the block.
#[inline(always)]
extern "C" fn before_freeing(block: *mut u8) -> Timer {
    if program::is_recording() {
        return keeping_errno(|| freed_if_known(block));
    }
    Timer::OFF
}

#[inline(never)]
fn freed_if_known(block: *mut u8) -> Timer {
    before_release(block);
    let timer = hook::at_desk(|slot, desk| {
        let timer = Timer::start(slot);
        let Some((size, call)) = desk.look_up(block.addr()) else {
            return timer;
        };
        desk.freed(block.addr(), size, &slot.counters);
        #[cfg(glibc)]
        if snapshot::is_on() {
            snapshot::freed(block.addr(), size);
        }
        timer.charging(call)
    });
    timer.unwrap_or(Timer::OFF)
}

/// Stands for the size of a block that was not recorded. The C ABI has no `Option<usize>`.
const UNKNOWN_SIZE: usize = usize::MAX;

/// Notes that a `realloc` of `block` is about to be tried. Returns the block's size, or
/// [`UNKNOWN_SIZE`].
extern "C" fn begin_move(block: *mut u8) -> usize {
    if block.is_null() || !program::is_recording() {
        return UNKNOWN_SIZE;
    }
    before_release(block);
    let known = keeping_errno(|| {
        hook::at_desk(|_, desk| {
            let known = desk.look_up(block.addr());
            desk.begin_move(block.addr());
            known
        })
    });
    known.flatten().map_or(UNKNOWN_SIZE, |(size, _)| size)
}

/// Records the result of the `realloc` that `begin_move` announced, and returns `moved`.
#[inline(always)]
extern "C" fn end_move(
    timer: Timer,
    block: *mut u8,
    old_size: usize,
    moved: *mut u8,
    size: usize,
    content: Content,
) -> *mut u8 {
    if old_size == UNKNOWN_SIZE {
        // Any byte of the block may hold the program's data, so none may be overwritten.
        return allocated(timer, moved, size, Content::Kept);
    }
    if moved.is_null() {
        keeping_errno(|| hook::cancel_move(block));
    }
    #[cfg(glibc)]
    if wants_snapshots() && !moved.is_null() {
        snapshot::resized(block.addr(), old_size, size);
    }
    record(timer, moved, size, Some(old_size), content)
}

/// Calls `work` with `argument`, and records nothing meanwhile.
extern "C" fn paused(work: extern "C" fn(*mut ()), argument: *mut ()) {
    own::uncounted(|_| work(argument));
}

local! {
    static IS_IN_ALLOCATOR: bool = false;
}

/// Runs `call`, which calls the program's own global allocator. [`is_in_allocator`] is true
/// meanwhile.
#[inline(always)]
pub fn in_allocator<T>(call: impl FnOnce() -> T) -> T {
    let was_inside = IS_IN_ALLOCATOR.replace(true);
    let result = call();
    IS_IN_ALLOCATOR.set(was_inside);
    result
}

/// Whether this thread is inside the program's own global allocator. What it allocates now is for
/// that allocator's own use.
#[inline(always)]
pub fn is_in_allocator() -> bool {
    IS_IN_ALLOCATOR.get()
}

/// Wraps `visit`, which calls `dl_iterate_phdr`. If the call is the recorded program's and not
/// boxscore's own, this first refreshes boxscore's list of loaded objects.
#[cfg(glibc)]
pub fn visit_objects<T>(visit: impl FnOnce() -> T) -> T {
    if own::is_paused() || !program::is_recording() {
        return visit();
    }
    own::uncounted(|_| keeping_errno(crate::capture::refresh));
    crate::os::loader::for_program(visit)
}

/// This module's functions as pointers, so that another copy of the runtime in the same process can
/// call the copy that is recording.
#[repr(C)]
pub struct Hooks {
    /// Call this before an allocation or a resize, and run the real allocator through its timer.
    pub before_allocating: extern "C" fn() -> Timer,
    /// Records a new block of this size, and returns it.
    pub allocated: extern "C" fn(Timer, *mut u8, usize, Content) -> *mut u8,
    /// Records a free. The caller then runs the real free through the returned timer.
    pub before_freeing: extern "C" fn(*mut u8) -> Timer,
    /// Call this before a resize of the block, and pass its result to `end_move`.
    pub begin_move: extern "C" fn(*mut u8) -> usize,
    /// Records a resize. Takes the timer, the old block, the result of `begin_move`, the new block,
    /// the new size, and whether the new bytes may be overwritten.
    pub end_move: extern "C" fn(Timer, *mut u8, usize, *mut u8, usize, Content) -> *mut u8,
    /// Calls a function with an argument, and records nothing meanwhile.
    pub paused: extern "C" fn(extern "C" fn(*mut ()), *mut ()),
    /// `malloc`, for a caller that lets the new bytes be overwritten. Only the preloaded library
    /// has it.
    pub malloc: Option<unsafe extern "C" fn(usize) -> *mut u8>,
    /// `realloc`, for a caller that lets the new bytes be overwritten. Only the preloaded library
    /// has it.
    pub realloc: Option<unsafe extern "C" fn(*mut u8, usize) -> *mut u8>,
}

impl Hooks {
    /// The name under which the preloaded library exports its `Hooks`.
    pub const SYMBOL: &std::ffi::CStr = c"BOXSCORE_RECORDER_HOOKS";

    /// The hooks of this copy of the runtime.
    pub const OWN: Hooks = Hooks {
        before_allocating,
        allocated,
        before_freeing,
        begin_move,
        end_move,
        paused,
        malloc: None,
        realloc: None,
    };
}
