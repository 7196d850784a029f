//! Works out which thread woke which.
//!
//! The system does not say who ended a wait. So a waking thread leaves a note under the address
//! that it wakes, and each woken thread reads that note and tells the ledger.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::ledger::{Doubt, Holder, LEDGER};
use crate::os::threads::keeping_errno;
use crate::slot::ThreadId;
use crate::thread::attach;

/// Lets `note` update the [`Doubt`] of each measurement that the calling thread is in. A `Doubt`
/// collects the signs that another thread may have done part of the measured work.
pub(super) fn tell(note: impl Fn(&mut Doubt)) {
    if let Some(holder) = attach::held().filter(|holder| minds(*holder)) {
        keeping_errno(|| LEDGER.lock().for_each_doubt(holder, note));
    }
}

fn minds(holder: Holder) -> bool {
    holder.slot().minds_wakeups.load(Relaxed)
}

/// Says which thread last woke the waiters at an address. The woken threads read it.
#[derive(Clone, Copy)]
struct Note {
    waker: ThreadId,
    /// Whether the waker is in a measurement that keeps track of wake-ups.
    waker_minds: bool,
    /// The thread that began this chain of wake-ups.
    cause: ThreadId,
}

/// The thread on whose behalf the calling thread wakes others. That is the calling thread itself if
/// it is in a measurement that tracks wake-ups. Otherwise it is the thread that began the chain of
/// wake-ups that last woke the calling thread.
pub(super) fn cause(holder: Holder) -> ThreadId {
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

    /// Returns the two words that hold the note for `address`, and check bits from the address's
    /// hash. Many addresses share those words, so a note stores the check bits to identify its
    /// address.
    fn place(address: usize) -> (&'static [AtomicU64; 2], u64) {
        static NOTES: [[AtomicU64; 2]; 256] = [const { [const { AtomicU64::new(0) }; 2] }; 256];

        let hash = (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (
            &NOTES[(hash >> 56) as usize],
            (hash << 8) >> (Note::ID_BITS + 1),
        )
    }

    fn leave(self, address: usize) {
        let ([place, cause], check) = Note::place(address);
        cause.store(self.cause, Relaxed);
        let flags = check << 1 | u64::from(self.waker_minds);
        place.store(flags << Note::ID_BITS | self.waker, Relaxed);
    }

    fn find(address: usize) -> Option<Note> {
        let ([place, cause], check) = Note::place(address);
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

/// Leaves a note that the calling thread is about to wake the threads that wait at `address`.
pub(super) fn before_waking(address: usize) {
    if let Some(holder) = attach::held() {
        let note = Note {
            waker: holder.slot().id(),
            waker_minds: minds(holder),
            cause: cause(holder),
        };
        note.leave(address);
    }
}

/// Handles the end of the calling thread's wait at `address`. If the thread was woken, this tells
/// the ledger by whom. Any other end of the wait is treated as a timeout.
pub(super) fn after_wait(address: usize, is_woken: bool) {
    if !is_woken {
        return after_timeout();
    }
    let Some(holder) = attach::held() else { return };
    match take_note(holder, address) {
        Some(note) if note.waker_minds || minds(holder) => {
            keeping_errno(|| LEDGER.lock().note_wakeup(holder, note.waker));
        }
        Some(_) => {}
        None => tell(|doubt| doubt.has_waited = true),
    }
}

/// Handles a futex wait at `address` that returned at once, because another thread had already
/// changed the futex's value.
#[cfg(glibc)]
pub(super) fn after_being_overtaken(address: usize) {
    attach::held().and_then(|holder| take_note(holder, address));
    tell(|doubt| doubt.has_waited = true);
}

/// Handles an event loop's waking on the completion port `port`. The waker's note is removed once
/// it has been read, since the loop's next event may come from the system and not from a thread.
#[cfg(windows)]
pub(super) fn after_event(port: usize) {
    if Note::find(port).is_some() {
        after_wait(port, true);
        Note::place(port).0[0].store(0, Relaxed);
    }
}

/// Notes that the calling thread's wait has timed out, so no other thread woke it.
pub(super) fn after_timeout() {
    if let Some(holder) = attach::held() {
        holder.slot().has_timed_out.store(true, Relaxed);
    }
}

pub(super) fn set_awake_for(holder: Holder, cause: ThreadId) {
    holder.slot().awake_for.store(cause, Relaxed);
    holder.slot().has_timed_out.store(false, Relaxed);
}

fn take_note(holder: Holder, address: usize) -> Option<Note> {
    let note = Note::find(address)?;
    set_awake_for(holder, note.cause);
    Some(note)
}
