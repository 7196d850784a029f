//! Wraps Windows' functions for waits on an address, yields, joins and event loops, to track which
//! thread wakes which.

use super::notes::{self, Awaited, CONTENDED, tell};
use crate::os::imports::stand_ins;
use crate::os::threads::keeping_errno;

unsafe extern "system" {
    /// Gives 0 for a handle that is not a thread's.
    safe fn GetThreadId(handle: usize) -> u32;
}

pub(in crate::thread) fn are_seen() -> bool {
    WAIT.is_redirected()
}

stand_ins! {
    WAIT = c"WaitOnAddress":
    fn wait(address: usize, unwanted: usize, size: usize, timeout: u32) -> i32, |pass_on| {
        notes::before_wait(address);
        let is_woken = pass_on();
        // std's mutex has one byte, and its condition variable has four.
        // SAFETY: the caller has `size` bytes at `unwanted`.
        let is_mutex = size == 1 && unsafe { (unwanted as *const u8).read() } == CONTENDED;
        let awaited = if is_mutex { Awaited::Mutex } else { Awaited::Signal };
        notes::after_wait(address, awaited, is_woken != 0);
        is_woken
    }

    WAKE_ONE = c"WakeByAddressSingle":
    fn wake_one(address: usize) -> (), |pass_on| {
        notes::before_waking(address);
        pass_on()
    }

    WAKE_ALL = c"WakeByAddressAll":
    fn wake_all(address: usize) -> (), |pass_on| {
        notes::before_waking(address);
        pass_on()
    }

    YIELD = c"SwitchToThread":
    fn switch() -> i32, |pass_on| {
        tell(|doubt| doubt.has_yielded = true);
        pass_on()
    }

    WAIT_FOR_OBJECT = c"WaitForSingleObject":
    fn wait_for_object(handle: usize, timeout: u32) -> u32, |pass_on| {
        let outcome = pass_on();
        if outcome == 0 && keeping_errno(|| GetThreadId(handle)) != 0 {
            tell(|doubt| doubt.surplus_joins += 1);
        }
        outcome
    }

    POST = c"PostQueuedCompletionStatus":
    fn post(port: usize, bytes: u32, key: usize, overlapped: usize) -> i32, |pass_on| {
        notes::before_waking(port);
        pass_on()
    }

    POLL = c"GetQueuedCompletionStatusEx":
    fn poll(
        port: usize, entries: usize, room: u32, count: usize, timeout: u32, is_alertable: i32
    ) -> i32, |pass_on| {
        let has_events = pass_on();
        if has_events != 0 {
            notes::after_event(port);
        } else if timeout != 0 {
            notes::after_timeout();
        }
        has_events
    }
}
