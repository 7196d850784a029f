//! Futexes, yields, joins and event loops.

use std::ffi::{c_int, c_long, c_void};
use std::io::{Error, ErrorKind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::notes::{self, tell};
use crate::ledger::{LEDGER, Ledger};
use crate::os::imports::Import;
use crate::os::threads::keeping_errno;
use crate::own;
use crate::thread::attach;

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

pub(in crate::thread) fn redirections() -> [(&'static Import, *const ()); 5] {
    [
        (&SYSCALL, syscall as Syscall as *const ()),
        (&YIELD, sched_yield as Yield as *const ()),
        (&JOIN, join as Join as *const ()),
        (&WRITE, write as Write as *const ()),
        (&EPOLL_WAIT, epoll_wait as EpollWait as *const ()),
    ]
}

pub(in crate::thread) fn are_seen() -> bool {
    SYSCALL.is_redirected()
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
    match (number, operation & FUTEX_OPERATION_BITS) {
        (SYS_FUTEX, FUTEX_WAKE | FUTEX_WAKE_BITSET) => {
            notes::before_waking(futex);
            let woken = pass_on();
            if woken > 0 {
                tell(Ledger::note_wait);
            }
            woken
        }
        (SYS_FUTEX, FUTEX_WAIT | FUTEX_WAIT_BITSET) => {
            let result = pass_on();
            match Error::last_os_error().kind() {
                _ if result == 0 => notes::after_being_woken(futex),
                ErrorKind::WouldBlock => notes::after_being_overtaken(futex),
                _ => notes::after_timeout(),
            }
            result
        }
        _ => pass_on(),
    }
}

unsafe extern "C-unwind" fn sched_yield() -> c_int {
    tell(Ledger::note_yield);
    // SAFETY: it takes no arguments.
    unsafe { YIELD.original::<Yield>()() }
}

unsafe extern "C-unwind" fn join(thread: usize, result: *mut c_void) -> c_int {
    // SAFETY: the caller's arguments, unchanged.
    let error = unsafe { JOIN.original::<Join>()(thread, result) };
    tell(Ledger::note_join);
    error
}

/// Whether an open scope may have signalled an event loop.
static HAS_SIGNALLED: AtomicBool = AtomicBool::new(false);
/// The cause of the last signal, until an event loop wakes.
static LAST_SIGNAL_FOR: AtomicU64 = AtomicU64::new(0);

unsafe extern "C-unwind" fn write(file: c_int, bytes: *const u8, length: usize) -> isize {
    // A thread wakes an event loop by adding 1 to an eventfd.
    // SAFETY: the caller has that many bytes there.
    let is_one = length == size_of::<u64>() && unsafe { bytes.cast::<u64>().read_unaligned() } == 1;
    if let Some(holder) = attach::held().filter(|_| is_one) {
        LAST_SIGNAL_FOR.store(notes::cause(holder), Relaxed);
        tell(|ledger, holder| {
            ledger.note_signal(holder, file);
            HAS_SIGNALLED.store(true, Relaxed);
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
    if ready == 0 && timeout != 0 {
        notes::after_timeout();
    }
    let Some(holder) = attach::held().filter(|_| ready > 0) else {
        return ready;
    };
    let cause = LAST_SIGNAL_FOR.swap(0, Relaxed);
    if cause != 0 {
        notes::set_awake_for(holder, cause);
    }
    if HAS_SIGNALLED.load(Relaxed) {
        keeping_errno(|| {
            own::uncounted(|_| {
                let watched = watched_by(poller);
                let mut ledger = LEDGER.lock();
                HAS_SIGNALLED.store(ledger.note_event_loop(holder, &watched), Relaxed);
            })
        });
    }
    ready
}

/// The files whose events wake this event loop.
fn watched_by(poller: c_int) -> Vec<c_int> {
    let about = std::fs::read_to_string(format!("/proc/self/fdinfo/{poller}")).unwrap_or_default();
    let file = |line: &str| {
        line.strip_prefix("tfd:")?
            .split_whitespace()
            .next()?
            .parse()
            .ok()
    };
    about.lines().filter_map(file).collect()
}
