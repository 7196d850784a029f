//! Works out which thread woke which.
//!
//! The system does not say who ended a wait. So a waking thread leaves a note under the address
//! that it wakes, and each woken thread reads that note and tells the ledger. A thread that waits
//! also leaves its id under the address, which shows whom a later signal there is meant for.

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

/// Notes that the calling thread is about to wake another, and returns the thread on whose behalf
/// it does so. That is the calling thread itself if it is in a measurement that tracks wake-ups.
/// Otherwise it is the thread that began the chain of wake-ups that last woke the calling thread.
pub(super) fn pass_on_cause(holder: Holder) -> ThreadId {
    let slot = holder.slot();
    let awake_for = slot.awake_for.load(Relaxed);
    slot.passed_on.store(awake_for, Relaxed);
    if minds(holder) { slot.id() } else { awake_for }
}

/// A word of a [`Place`] has a thread's id in this many low bits.
const ID_BITS: u32 = 40;
const ID_MASK: u64 = (1 << ID_BITS) - 1;

/// Holds what is known of an address. Many addresses share one place, so `waker` and `waiter` also
/// have check bits that identify their address.
struct Place {
    /// The check bits, then [`Note::waker_minds`], then [`Note::waker`].
    waker: AtomicU64,
    cause: AtomicU64,
    /// The check bits, then the thread that last began to wait at the address.
    waiter: AtomicU64,
}

impl Place {
    /// Returns the place for `address`, and check bits from the address's hash.
    fn of(address: usize) -> (&'static Place, u64) {
        const INDEX_BITS: u32 = 12;
        static PLACES: [Place; 1 << INDEX_BITS] = [const {
            Place {
                waker: AtomicU64::new(0),
                cause: AtomicU64::new(0),
                waiter: AtomicU64::new(0),
            }
        }; 1 << INDEX_BITS];

        let hash = (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let index = hash >> (u64::BITS - INDEX_BITS);
        let check = (hash << INDEX_BITS) >> (ID_BITS + 1);
        (&PLACES[index as usize], check)
    }
}

impl Note {
    fn leave(self, address: usize) {
        let (place, check) = Place::of(address);
        place.cause.store(self.cause, Relaxed);
        let flags = check << 1 | u64::from(self.waker_minds);
        place.waker.store(flags << ID_BITS | self.waker, Relaxed);
    }

    fn find(address: usize) -> Option<Note> {
        let (place, check) = Place::of(address);
        let word = place.waker.load(Relaxed);
        let flags = word >> ID_BITS;
        let waker = word & ID_MASK;
        (flags >> 1 == check && waker != 0).then_some(Note {
            waker,
            waker_minds: flags & 1 == 1,
            cause: place.cause.load(Relaxed),
        })
    }
}

/// Notes that the calling thread is about to wait at `address`.
pub(super) fn before_wait(address: usize) {
    let Some(holder) = attach::held() else { return };
    let (place, check) = Place::of(address);
    let word = check << ID_BITS | holder.slot().id();
    place.waiter.store(word, Relaxed);
}

/// The thread that last waited at `address`, or 0 if that is not known.
fn last_waiter(address: usize) -> ThreadId {
    let (place, check) = Place::of(address);
    let word = place.waiter.load(Relaxed);
    let is_for_address = word >> ID_BITS == check;
    if is_for_address { word & ID_MASK } else { 0 }
}

/// Leaves a note that the calling thread is about to wake the threads that wait at `address`.
pub(super) fn before_waking(address: usize) {
    if let Some(holder) = attach::held() {
        let note = Note {
            waker: holder.slot().id(),
            waker_minds: minds(holder),
            cause: pass_on_cause(holder),
        };
        note.leave(address);
        let signalled = last_waiter(address);
        holder.slot().last_signalled.store(signalled, Relaxed);
    }
}

/// What a thread has waited for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Awaited {
    /// Its turn at a mutex. The thread then goes on with its own work, whoever had the mutex
    /// before. Unrelated threads meet in this way, as at the mutex that std takes to start each.
    #[cfg(not(target_os = "macos"))]
    Mutex,
    /// Anything else, which may have given the thread a job.
    Signal,
}

/// The value of std's mutex while a thread waits for it. The mutex has no higher value.
#[cfg(not(target_os = "macos"))]
pub(super) const CONTENDED: u8 = 2;

/// Handles the end of the calling thread's wait at `address`. If the thread was woken, this tells
/// the ledger by whom. Any other end of the wait is treated as a timeout.
pub(super) fn after_wait(address: usize, awaited: Awaited, is_woken: bool) {
    if !is_woken {
        return after_timeout();
    }
    let Some(holder) = attach::held() else { return };
    match take_note(holder, address, awaited) {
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
pub(super) fn after_being_overtaken(address: usize, awaited: Awaited) {
    attach::held().and_then(|holder| take_note(holder, address, awaited));
    tell(|doubt| doubt.has_waited = true);
}

/// Handles an event loop's waking on the completion port `port`. The waker's note is removed once
/// it has been read, since the loop's next event may come from the system and not from a thread.
#[cfg(windows)]
pub(super) fn after_event(port: usize) {
    if Note::find(port).is_some() {
        after_wait(port, Awaited::Signal, true);
        Place::of(port).0.waker.store(0, Relaxed);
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

fn take_note(holder: Holder, address: usize, awaited: Awaited) -> Option<Note> {
    let note = Note::find(address)?;
    if awaited == Awaited::Signal {
        set_awake_for(holder, note.cause);
    }
    Some(note)
}
