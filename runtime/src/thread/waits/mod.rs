//! Stands in for the calls through which Rust's threads wait for each other, and
//! tells the ledger who woke whom. Each passes its call on unchanged.

use std::ffi::{c_int, c_long, c_void};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::attach;
use crate::ledger::{Holder, LEDGER, Ledger};
use crate::os::imports::Import;
use crate::os::threads::keeping_errno;
use crate::slot::ThreadId;

// Both architectures pass a variadic function's integers as they pass any other's.
type Syscall =
    unsafe extern "C-unwind" fn(c_long, usize, usize, usize, usize, usize, usize) -> c_long;
type Yield = unsafe extern "C-unwind" fn() -> c_int;
type Join = unsafe extern "C-unwind" fn(usize, *mut c_void) -> c_int;
type Write = unsafe extern "C-unwind" fn(c_int, *const u8, usize) -> isize;
type EpollWait = unsafe extern "C-unwind" fn(c_int, *mut c_void, c_int, c_int) -> c_int;

static SYSCALL: Import = Import::new(c"syscall");
static YIELD: Import = Import::new(c"sched_yield");
static JOIN: Import = Import::new(c"pthread_join");
static WRITE: Import = Import::new(c"write");
static EPOLL_WAIT: Import = Import::new(c"epoll_wait");

const SYS_FUTEX: c_long = if cfg!(target_arch = "x86_64") {
    202
} else {
    98
};
const FUTEX_OPERATION_BITS: usize = 0x7f;
const FUTEX_WAIT: usize = 0;
const FUTEX_WAKE: usize = 1;
const FUTEX_WAIT_BITSET: usize = 9;
const FUTEX_WAKE_BITSET: usize = 10;

pub(super) fn redirections() -> [(&'static Import, *const ()); 5] {
    [
        (&SYSCALL, syscall as Syscall as *const ()),
        (&YIELD, sched_yield as Yield as *const ()),
        (&JOIN, join as Join as *const ()),
        (&WRITE, write as Write as *const ()),
        (&EPOLL_WAIT, epoll_wait as EpollWait as *const ()),
    ]
}

pub(super) fn are_seen() -> bool {
    SYSCALL.is_redirected()
}

/// Tells the ledger something, if the calling thread is in a scope that minds.
fn tell(note: fn(&mut Ledger, Holder)) {
    if let Some(holder) = attach::held().filter(|holder| minds(*holder)) {
        keeping_errno(|| note(&mut LEDGER.lock(), holder));
    }
}

fn minds(holder: Holder) -> bool {
    holder.slot().minds_wakeups.load(Relaxed)
}

/// Who last woke the waiters on a futex. A waker leaves this for those it wakes.
#[derive(Clone, Copy)]
struct Note {
    waker: ThreadId,
    waker_minds: bool,
    /// The thread that began this chain of wake-ups.
    cause: ThreadId,
}

/// Whom the threads that the calling one wakes are awake for.
fn cause(holder: Holder) -> ThreadId {
    let slot = holder.slot();
    let source = if minds(holder) {
        &slot.thread
    } else {
        &slot.awake_for
    };
    source.load(Relaxed)
}

impl Note {
    const ID_BITS: u32 = 40;

    /// Its place, and the bits that tell its futex from others with that place.
    fn place(futex: usize) -> (&'static [AtomicU64; 2], u64) {
        static NOTES: [[AtomicU64; 2]; 256] = [const { [const { AtomicU64::new(0) }; 2] }; 256];

        let hash = (futex as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (
            &NOTES[(hash >> 56) as usize],
            (hash << 8) >> (Note::ID_BITS + 1),
        )
    }

    fn leave(self, futex: usize) {
        let ([place, cause], check) = Note::place(futex);
        cause.store(self.cause, Relaxed);
        let flags = check << 1 | u64::from(self.waker_minds);
        place.store(flags << Note::ID_BITS | self.waker, Relaxed);
    }

    fn find(futex: usize) -> Option<Note> {
        let ([place, cause], check) = Note::place(futex);
        let word = place.load(Relaxed);
        let flags = word >> Note::ID_BITS;
        let waker = word & ((1 << Note::ID_BITS) - 1);
        (flags >> 1 == check && waker != 0).then_some(Note {
            waker,
            waker_minds: flags & 1 == 1,
            cause: cause.load(Relaxed),
        })
    }
}

unsafe extern "C-unwind" fn syscall(
    number: c_long,
    futex: usize,
    operation: usize,
    c: usize,
    d: usize,
    e: usize,
    f: usize,
) -> c_long {
    // SAFETY: the caller's arguments, unchanged.
    let pass_on = || unsafe { SYSCALL.original::<Syscall>()(number, futex, operation, c, d, e, f) };
    let Some(holder) = attach::held().filter(|_| number == SYS_FUTEX) else {
        return pass_on();
    };
    match operation & FUTEX_OPERATION_BITS {
        FUTEX_WAKE | FUTEX_WAKE_BITSET => {
            Note {
                waker: holder.slot().thread.load(Relaxed),
                waker_minds: minds(holder),
                cause: cause(holder),
            }
            .leave(futex);
            let woken = pass_on();
            if woken > 0 {
                tell(Ledger::note_wait);
            }
            woken
        }
        FUTEX_WAIT | FUTEX_WAIT_BITSET => {
            let result = pass_on();
            after_wait(holder, futex, result);
            result
        }
        _ => pass_on(),
    }
}

fn after_wait(holder: Holder, futex: usize, result: c_long) {
    if result != 0 {
        // It timed out, which needed nobody, or another thread got there before it slept.
        if std::io::Error::last_os_error().kind() == std::io::ErrorKind::WouldBlock {
            take_note(holder, futex);
            tell(Ledger::note_wait);
        }
        return;
    }
    match take_note(holder, futex) {
        Some(note) if note.waker_minds || minds(holder) => {
            keeping_errno(|| LEDGER.lock().note_wakeup(holder, note.waker));
        }
        Some(_) => {}
        None => tell(Ledger::note_wait),
    }
}

fn take_note(holder: Holder, futex: usize) -> Option<Note> {
    let note = Note::find(futex)?;
    holder.slot().awake_for.store(note.cause, Relaxed);
    Some(note)
}

unsafe extern "C-unwind" fn sched_yield() -> c_int {
    tell(Ledger::note_wait);
    // SAFETY: it takes no arguments.
    unsafe { YIELD.original::<Yield>()() }
}

unsafe extern "C-unwind" fn join(thread: usize, result: *mut c_void) -> c_int {
    // SAFETY: the caller's arguments, unchanged.
    let error = unsafe { JOIN.original::<Join>()(thread, result) };
    tell(Ledger::note_join);
    error
}

/// Whether an open scope may have rung an event loop's bell.
static HAS_RUNG: AtomicBool = AtomicBool::new(false);
/// The cause of the last ring, until an event loop wakes.
static LAST_RUNG_FOR: AtomicU64 = AtomicU64::new(0);

unsafe extern "C-unwind" fn write(file: c_int, bytes: *const u8, length: usize) -> isize {
    // An event loop's bell is an eventfd, which takes a 64-bit number.
    if let Some(holder) = attach::held().filter(|_| length == size_of::<u64>()) {
        LAST_RUNG_FOR.store(cause(holder), Relaxed);

        tell(|ledger, holder| {
            ledger.note_bell(holder);
            HAS_RUNG.store(true, Relaxed);
        });
    }
    // SAFETY: the caller's arguments, unchanged.
    unsafe { WRITE.original::<Write>()(file, bytes, length) }
}

unsafe extern "C-unwind" fn epoll_wait(
    poller: c_int,
    events: *mut c_void,
    most: c_int,
    timeout: c_int,
) -> c_int {
    // SAFETY: the caller's arguments, unchanged.
    let ready = unsafe { EPOLL_WAIT.original::<EpollWait>()(poller, events, most, timeout) };
    let Some(holder) = attach::held().filter(|_| ready > 0) else {
        return ready;
    };
    let cause = LAST_RUNG_FOR.swap(0, Relaxed);
    if cause != 0 {
        holder.slot().awake_for.store(cause, Relaxed);
    }
    if HAS_RUNG.load(Relaxed) {
        keeping_errno(|| {
            let mut ledger = LEDGER.lock();
            HAS_RUNG.store(ledger.note_event_loop(holder), Relaxed);
        });
    }
    ready
}
