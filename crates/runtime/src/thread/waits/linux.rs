//! Wraps Linux's functions for futexes, yields, joins and event loops, to track which thread wakes
//! which.

use std::ffi::{c_int, c_long, c_void};
use std::io::{Error, ErrorKind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use super::notes::{self, Awaited, CONTENDED, tell};
use crate::ledger::LEDGER;
use crate::os::imports::stand_ins;
use crate::os::threads::keeping_errno;
use crate::own;
use crate::thread::attach;

const IS_ARM: bool = cfg!(target_arch = "aarch64");
const SYS_FUTEX: c_long = if IS_ARM { 98 } else { 202 };
const FUTEX_OPERATION_BITS: usize = 0x7f;
const FUTEX_WAIT: usize = 0;
const FUTEX_WAKE: usize = 1;
const FUTEX_WAIT_BITSET: usize = 9;
const FUTEX_WAKE_BITSET: usize = 10;

/// Whether a measurement that is still open may have written to an eventfd to wake an event loop.
static HAS_SIGNALLED: AtomicBool = AtomicBool::new(false);
/// The thread on whose behalf an event loop was last signalled. The next event loop that wakes is
/// taken to be working for that thread.
static LAST_SIGNAL_FOR: AtomicU64 = AtomicU64::new(0);

pub(in crate::thread) fn are_seen() -> bool {
    SYSCALL.is_redirected()
}

stand_ins! {
    // The real `syscall` is variadic. This fixed signature works because x86-64 and AArch64 Linux
    // pass variadic integer arguments in the same way as any others.
    SYSCALL = c"syscall":
    fn syscall(
        number: c_long, futex: usize, operation: usize, c: usize, d: usize, e: usize, f: usize
    ) -> c_long, |pass_on| {
        match (number, operation & FUTEX_OPERATION_BITS) {
            (SYS_FUTEX, FUTEX_WAKE | FUTEX_WAKE_BITSET) => {
                notes::before_waking(futex);
                let woken = pass_on();
                if woken > 0 {
                    tell(|doubt| doubt.has_waited = true);
                }
                woken
            }
            (SYS_FUTEX, FUTEX_WAIT | FUTEX_WAIT_BITSET) => {
                notes::before_wait(futex);
                let result = pass_on();
                if result != 0 && Error::last_os_error().kind() != ErrorKind::WouldBlock {
                    notes::after_timeout();
                    return result;
                }
                // SAFETY: the system has just read the futex, and the caller must read it again
                // to learn whether its wait is over.
                let value = unsafe { AtomicU32::from_ptr(futex as *mut u32) }.load(Relaxed);
                let awaited = awaited(c as u32, value);
                if result == 0 {
                    notes::after_wait(futex, awaited, true);
                } else {
                    notes::after_being_overtaken(futex, awaited);
                }
                result
            }
            _ => pass_on(),
        }
    }

    YIELD = c"sched_yield":
    fn sched_yield() -> c_int, |pass_on| {
        tell(|doubt| doubt.has_yielded = true);
        pass_on()
    }

    JOIN = c"pthread_join":
    fn join(thread: usize, result: *mut c_void) -> c_int, |pass_on| {
        let error = pass_on();
        tell(|doubt| doubt.surplus_joins += 1);
        error
    }

    WRITE = c"write":
    fn write(file: c_int, bytes: *const u8, length: usize) -> isize, |pass_on| {
        // A thread wakes an event loop by adding 1 to an eventfd.
        // SAFETY: the caller has `length` bytes there.
        if length == size_of::<u64>() && unsafe { bytes.cast::<u64>().read_unaligned() } == 1 {
            before_signalling(file);
        }
        pass_on()
    }

    EPOLL_WAIT = c"epoll_wait":
    fn epoll_wait(poller: c_int, events: usize, most: c_int, timeout: c_int) -> c_int, |pass_on| {
        let ready = pass_on();
        if ready > 0 {
            after_events(poller);
        } else if ready == 0 && timeout != 0 {
            notes::after_timeout();
        }
        ready
    }
}

/// What a futex is, given its values before and after a wait. A condition variable can also have
/// the value `CONTENDED`, but each signal raises it.
fn awaited(before: u32, after: u32) -> Awaited {
    if before == u32::from(CONTENDED) && after <= before {
        Awaited::Mutex
    } else {
        Awaited::Signal
    }
}

/// Notes that the calling thread is about to wake any event loop that watches `file`.
fn before_signalling(file: c_int) {
    let Some(holder) = attach::held() else { return };
    LAST_SIGNAL_FOR.store(notes::pass_on_cause(holder), Relaxed);
    tell(|doubt| {
        doubt.signalled.insert(file);
        HAS_SIGNALLED.store(true, Relaxed);
    });
}

/// Notes that the calling thread's `epoll_wait` on `poller` has returned events.
fn after_events(poller: c_int) {
    let Some(holder) = attach::held() else { return };
    let cause = LAST_SIGNAL_FOR.swap(0, Relaxed);
    if cause != 0 {
        notes::set_awake_for(holder, cause);
    }
    if HAS_SIGNALLED.load(Relaxed) {
        let tell_ledger = || {
            let watched = watched_by(poller);
            let mut ledger = LEDGER.lock();
            HAS_SIGNALLED.store(ledger.note_event_loop(holder, &watched), Relaxed);
        };
        keeping_errno(|| own::uncounted(|_| tell_ledger()));
    }
}

/// The file descriptors that the epoll instance `poller` watches.
fn watched_by(poller: c_int) -> Vec<c_int> {
    let about = std::fs::read_to_string(format!("/proc/self/fdinfo/{poller}")).unwrap_or_default();
    let lines = about.lines().filter_map(|line| line.strip_prefix("tfd:"));
    let files = lines.filter_map(|rest| rest.split_whitespace().next()?.parse().ok());
    files.collect()
}
