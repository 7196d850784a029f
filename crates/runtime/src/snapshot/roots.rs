//! Finds the memory outside the heap that may point into it: stacks, registers and statics.

use std::ffi::{CStr, c_int};
use std::io::Write;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicUsize};

use boxscore_format::recording::snapshot::Record;

use super::calls::{self, File};
use crate::os::loader;
use crate::os::local::local;
use crate::os::threads::{SystemId, keeping_errno};
use crate::os::unwinder::{self, Frame};

/// The limit on how many threads' stacks a snapshot saves. If only an unsaved stack points to a
/// `Vec` or a `String`, the snapshot's reader cannot learn that value's length.
const MOST_THREADS: usize = 1024;
/// The DWARF register numbers of the stack pointer, and of the callee-saved registers.
#[cfg(target_arch = "x86_64")]
const REGISTERS: (u32, &[u32]) = (7, &[3, 6, 12, 13, 14, 15]);
#[cfg(target_arch = "aarch64")]
const REGISTERS: (u32, &[u32]) = (31, &[19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29]);

struct Thread {
    /// The system's number for the thread, or 0 if this entry is free.
    id: AtomicI32,
    /// The lowest address of its stack that is known to be in use.
    low: AtomicUsize,
    bounds: [AtomicUsize; 2],
}

// SAFETY: a `Thread` holds only integers, so all zeros is a valid value.
static THREADS: [Thread; MOST_THREADS] = unsafe { std::mem::zeroed() };

local! {
    /// The index of this thread's entry in `THREADS`, plus one. It is 0 until `note_thread` first
    /// runs.
    static ENTRY: usize = 0;
}

/// Notes where the calling thread's stack is, and how far down it now reaches.
#[inline(never)]
pub(super) fn note_thread() {
    let marker = 0_u8;
    let here = std::hint::black_box(&raw const marker).addr();
    if ENTRY.get() == 0 {
        ENTRY.set(keeping_errno(|| enter(here)) + 1);
    }
    if let Some(thread) = THREADS.get(ENTRY.get() - 1) {
        thread.low.store(here, Relaxed);
    }
}

/// Gives the calling thread an entry in `THREADS`, and returns its index. Returns `MOST_THREADS` if
/// there is no room.
#[cold]
fn enter(here: usize) -> usize {
    let id = SystemId::current().0;
    let take = |thread: &Thread| {
        let old = thread.id.load(Relaxed);
        let is_free = old == 0 || !calls::is_thread_alive(old);
        let swap = || thread.id.compare_exchange(old, id, Relaxed, Relaxed);
        is_free && swap().is_ok()
    };
    let Some(index) = THREADS.iter().position(take) else {
        return MOST_THREADS;
    };
    // Finding the stack's bounds makes the C library allocate, but not through Rust's allocator.
    #[cfg(tuned)]
    let bounds = crate::os::stack::bounds(here);
    #[cfg(not(tuned))]
    let bounds = here..here;
    THREADS[index].bounds[0].store(bounds.start, Relaxed);
    THREADS[index].bounds[1].store(bounds.end, Relaxed);
    index
}

impl Thread {
    fn bounds(&self) -> Range<usize> {
        self.bounds[0].load(Relaxed)..self.bounds[1].load(Relaxed)
    }
}

/// Forgets the threads that have ended, and asks the system for the stack pointer of each thread
/// that is waiting in a system call.
pub(super) fn locate_threads() {
    note_thread();
    let own = SystemId::current().0;
    for thread in &THREADS {
        let id = thread.id.load(Relaxed);
        if id == 0 || id == own {
            continue;
        }
        if !calls::is_thread_alive(id) {
            _ = thread.id.compare_exchange(id, 0, Relaxed, Relaxed);
        } else if let Some(low) = stack_pointer(id).filter(|low| thread.bounds().contains(low)) {
            thread.low.store(low, Relaxed);
        }
    }
}

/// The stack pointer of a thread that is waiting in a system call. `None` while the thread runs.
fn stack_pointer(thread: c_int) -> Option<usize> {
    let (mut path, mut text) = ([0; 48], [0; 256]);
    write!(&mut path[..], "/proc/self/task/{thread}/syscall").ok()?;
    let text = File::open(CStr::from_bytes_until_nul(&path).ok()?).read(&mut text);
    let mut words = std::str::from_utf8(text).ok()?.split_whitespace();
    let word = words.nth_back(1)?;
    usize::from_str_radix(word.strip_prefix("0x")?, 16).ok()
}

/// The part of each thread's stack that is in use.
pub(super) fn stacks() -> impl Iterator<Item = Range<usize>> {
    let alive = THREADS.iter().filter(|thread| thread.id.load(Relaxed) != 0);
    alive.filter_map(|thread| {
        let (low, bounds) = (thread.low.load(Relaxed), thread.bounds());
        bounds.contains(&low).then_some(low & !7..bounds.end)
    })
}

/// The program's writable segments, which hold its statics.
pub(super) fn statics() -> Vec<Range<usize>> {
    let mut segments = Vec::new();
    loader::for_each(|program| {
        segments.extend(program.writable_segments());
        false
    });
    segments
}

/// Calls `note` with a record for each stack frame of the calling thread, followed by records of
/// that frame's registers.
pub(super) fn frames(mut note: impl FnMut(Record)) {
    unsafe extern "C" {
        fn _Unwind_GetCFA(frame: Frame) -> u64;
        fn _Unwind_GetGR(frame: Frame, register: u32) -> u64;
    }
    unwinder::for_each_frame(&mut |frame, address| {
        note(Record::Frame(address as u64));
        // SAFETY: the unwinder knows each preserved register of a frame that it is visiting.
        unsafe {
            // The CFA is the base of the frame that this frame called, and so it is this frame's
            // stack pointer.
            note(Record::Register(REGISTERS.0, _Unwind_GetCFA(frame)));
            for &number in REGISTERS.1 {
                note(Record::Register(number, _Unwind_GetGR(frame, number)));
            }
        }
        true
    });
}
