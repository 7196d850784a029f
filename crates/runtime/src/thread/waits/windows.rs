//! Waits on an address, yields, joins and event loops.

use super::notes::{self, tell};
use crate::ledger::Ledger;
use crate::os::imports::Import;
use crate::os::threads::keeping_errno;

type Wait = unsafe extern "system" fn(usize, usize, usize, u32) -> i32;
type Wake = unsafe extern "system" fn(usize);
type Yield = unsafe extern "system" fn() -> i32;
type WaitForObject = unsafe extern "system" fn(usize, u32) -> u32;
type Post = unsafe extern "system" fn(usize, u32, usize, usize) -> i32;
type Poll = unsafe extern "system" fn(usize, usize, u32, usize, u32, i32) -> i32;

static POST: Import = Import::new(c"PostQueuedCompletionStatus");
static POLL: Import = Import::new(c"GetQueuedCompletionStatusEx");
static WAIT: Import = Import::new(c"WaitOnAddress");
static WAKE_ONE: Import = Import::new(c"WakeByAddressSingle");
static WAKE_ALL: Import = Import::new(c"WakeByAddressAll");
static YIELD: Import = Import::new(c"SwitchToThread");
static WAIT_FOR_OBJECT: Import = Import::new(c"WaitForSingleObject");

pub(in crate::thread) fn redirections() -> [(&'static Import, *const ()); 7] {
    [
        (&POST, post as Post as *const ()),
        (&POLL, poll as Poll as *const ()),
        (&WAIT, wait as Wait as *const ()),
        (&WAKE_ONE, wake_one as Wake as *const ()),
        (&WAKE_ALL, wake_all as Wake as *const ()),
        (&YIELD, switch as Yield as *const ()),
        (
            &WAIT_FOR_OBJECT,
            wait_for_object as WaitForObject as *const (),
        ),
    ]
}

pub(in crate::thread) fn are_seen() -> bool {
    WAIT.is_redirected()
}

unsafe extern "system" fn wait(address: usize, unwanted: usize, size: usize, timeout: u32) -> i32 {
    // SAFETY: the caller's arguments, unchanged.
    let is_woken = unsafe { WAIT.original::<Wait>()(address, unwanted, size, timeout) };
    if is_woken != 0 {
        notes::after_being_woken(address);
    } else {
        notes::after_timeout();
    }
    is_woken
}

unsafe extern "system" fn wake_one(address: usize) {
    notes::before_waking(address);
    // SAFETY: the caller's argument, unchanged.
    unsafe { WAKE_ONE.original::<Wake>()(address) }
}

unsafe extern "system" fn wake_all(address: usize) {
    notes::before_waking(address);
    // SAFETY: the caller's argument, unchanged.
    unsafe { WAKE_ALL.original::<Wake>()(address) }
}

unsafe extern "system" fn switch() -> i32 {
    tell(Ledger::note_yield);
    // SAFETY: it takes no arguments.
    unsafe { YIELD.original::<Yield>()() }
}

unsafe extern "system" fn wait_for_object(handle: usize, timeout: u32) -> u32 {
    unsafe extern "system" {
        /// It gives 0 for a handle of anything else.
        safe fn GetThreadId(handle: usize) -> u32;
    }
    // SAFETY: the caller's arguments, unchanged.
    let outcome = unsafe { WAIT_FOR_OBJECT.original::<WaitForObject>()(handle, timeout) };
    if outcome == 0 && keeping_errno(|| GetThreadId(handle)) != 0 {
        tell(Ledger::note_join);
    }
    outcome
}

unsafe extern "system" fn post(port: usize, bytes: u32, key: usize, overlapped: usize) -> i32 {
    notes::before_waking(port);
    // SAFETY: the caller's arguments, unchanged.
    unsafe { POST.original::<Post>()(port, bytes, key, overlapped) }
}

unsafe extern "system" fn poll(
    port: usize,
    entries: usize,
    room: u32,
    count: usize,
    timeout: u32,
    is_alertable: i32,
) -> i32 {
    // SAFETY: the caller's arguments, unchanged.
    let has_events =
        unsafe { POLL.original::<Poll>()(port, entries, room, count, timeout, is_alertable) };
    if has_events != 0 {
        notes::after_event(port);
    } else if timeout != 0 {
        notes::after_timeout();
    }
    has_events
}
