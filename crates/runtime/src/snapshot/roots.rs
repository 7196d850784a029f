//! Finds the memory outside the heap that may point into it: stacks, registers and statics.

use std::ffi::{CStr, c_int};
use std::io::Write;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicUsize};

use boxscore_format::recording::snapshot::Record;

use super::calls::{self, File};
use crate::os::local::local;
use crate::os::threads::keeping_errno;

/// The stacks of further threads are not saved, so what only they hold has no known length.
const MOST_THREADS: usize = 1024;
/// The numbers in DWARF of the stack pointer, and of the registers that a call preserves.
#[cfg(target_arch = "x86_64")]
const REGISTERS: (u32, &[u32]) = (7, &[3, 6, 12, 13, 14, 15]);
#[cfg(target_arch = "aarch64")]
const REGISTERS: (u32, &[u32]) = (31, &[19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29]);

struct Thread {
    /// The system's number for it, or 0 if this entry is free.
    id: AtomicI32,
    /// The lowest address of its stack that is known to be in use.
    low: AtomicUsize,
    bounds: [AtomicUsize; 2],
}

// SAFETY: it holds only numbers.
static THREADS: [Thread; MOST_THREADS] = unsafe { std::mem::zeroed() };

local! {
    /// The index of this thread's entry, plus one.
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

#[cold]
fn enter(here: usize) -> usize {
    let id = calls::gettid();
    let take = |thread: &Thread| {
        let old = thread.id.load(Relaxed);
        let is_free = old == 0 || !calls::is_thread_alive(old);
        is_free
            && thread
                .id
                .compare_exchange(old, id, Relaxed, Relaxed)
                .is_ok()
    };
    let Some(index) = THREADS.iter().position(take) else {
        return MOST_THREADS;
    };
    // The C library allocates here, but not through Rust's allocator.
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

/// Forgets the threads that have ended, and asks the system how deep each waiting thread's stack is.
pub(super) fn locate_threads() {
    note_thread();
    let own = calls::gettid();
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

/// `None` while the thread runs.
fn stack_pointer(thread: c_int) -> Option<usize> {
    let (mut path, mut text) = ([0; 48], [0; 256]);
    write!(&mut path[..], "/proc/self/task/{thread}/syscall").ok()?;
    let text = File::open(CStr::from_bytes_until_nul(&path).ok()?).read(&mut text);
    let word = std::str::from_utf8(text)
        .ok()?
        .split_whitespace()
        .nth_back(1)?;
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

/// The program's writable segments.
pub(super) fn statics() -> impl Iterator<Item = Range<usize>> {
    const AT_PHDR: u64 = 3;
    const AT_PHNUM: u64 = 5;
    const PT_LOAD: u32 = 1;
    const PT_PHDR: u32 = 6;
    const WRITABLE: u32 = 2;

    #[repr(C)]
    struct Segment {
        kind: u32,
        flags: u32,
        _offset: usize,
        address: usize,
        _physical_address_and_file_size: [usize; 2],
        size: usize,
        _alignment: usize,
    }

    let table = calls::getauxval(AT_PHDR) as usize;
    let start = std::ptr::with_exposed_provenance::<Segment>(table);
    // SAFETY: the system gives every process its program's table of segments, which stays mapped.
    let segments =
        unsafe { std::slice::from_raw_parts(start, calls::getauxval(AT_PHNUM) as usize) };
    let own = segments.iter().find(|segment| segment.kind == PT_PHDR);
    let bias = own.map_or(0, |segment| table - segment.address);
    let is_writable = |segment: &&Segment| segment.kind == PT_LOAD && segment.flags & WRITABLE != 0;
    let range =
        move |segment: &Segment| bias + segment.address..bias + segment.address + segment.size;
    segments.iter().filter(is_writable).map(range)
}

/// Gives `note` each frame of the calling thread, and after each its registers.
pub(super) fn frames(mut note: &mut dyn FnMut(Record)) {
    type Frame = *mut std::ffi::c_void;

    unsafe extern "C" {
        fn _Unwind_Backtrace(visit: extern "C" fn(Frame, *mut ()) -> i32, state: *mut ()) -> i32;
        fn _Unwind_GetIP(frame: Frame) -> usize;
        fn _Unwind_GetCFA(frame: Frame) -> usize;
        fn _Unwind_GetGR(frame: Frame, register: c_int) -> usize;
    }
    extern "C" fn visit(frame: Frame, state: *mut ()) -> i32 {
        // SAFETY: the state is `note`, and the unwinder knows each preserved register of each frame.
        unsafe {
            let note = &mut *state.cast::<&mut dyn FnMut(Record)>();
            note(Record::Frame(_Unwind_GetIP(frame) as u64));
            // That is the address of the frame that this one called, and so this one's stack pointer.
            note(Record::Register(REGISTERS.0, _Unwind_GetCFA(frame) as u64));
            for &number in REGISTERS.1 {
                note(Record::Register(
                    number,
                    _Unwind_GetGR(frame, number as c_int) as u64,
                ));
            }
        }
        0
    }
    // SAFETY: `note` outlives the call.
    unsafe { _Unwind_Backtrace(visit, (&raw mut note).cast()) };
}
