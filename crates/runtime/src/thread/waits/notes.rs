//! What a thread that wakes others leaves for them, and what they then tell the ledger.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::ledger::{Holder, LEDGER, Ledger};
use crate::os::threads::keeping_errno;
use crate::slot::ThreadId;
use crate::thread::attach;

/// Tells the ledger something, if the calling thread is in a scope that minds.
pub(super) fn tell(note: impl FnOnce(&mut Ledger, Holder)) {
    if let Some(holder) = attach::held().filter(|holder| minds(*holder)) {
        keeping_errno(|| note(&mut LEDGER.lock(), holder));
    }
}

fn minds(holder: Holder) -> bool {
    holder.slot().minds_wakeups.load(Relaxed)
}

/// Who last woke the waiters at an address. A waker leaves this for those it wakes.
#[derive(Clone, Copy)]
struct Note {
    waker: ThreadId,
    waker_minds: bool,
    /// The thread that began this chain of wake-ups.
    cause: ThreadId,
}

/// Whom the threads that the calling one wakes are awake for.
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

    /// Its place, and the bits that tell its address from others with that place.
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

/// The calling thread is about to wake those that wait at `address`.
pub(super) fn before_waking(address: usize) {
    if let Some(holder) = attach::held() {
        let note = Note {
            waker: holder.slot().thread.load(Relaxed),
            waker_minds: minds(holder),
            cause: cause(holder),
        };
        note.leave(address);
    }
}

/// Another thread has woken the calling one, which waited at `address`.
pub(super) fn after_being_woken(address: usize) {
    let Some(holder) = attach::held() else { return };
    match take_note(holder, address) {
        Some(note) if note.waker_minds || minds(holder) => {
            keeping_errno(|| LEDGER.lock().note_wakeup(holder, note.waker));
        }
        Some(_) => {}
        None => tell(Ledger::note_wait),
    }
}

/// What the calling thread was about to wait for has already happened.
#[cfg(glibc)]
pub(super) fn after_being_overtaken(address: usize) {
    attach::held().and_then(|holder| take_note(holder, address));
    tell(Ledger::note_wait);
}

/// An event loop has woken, perhaps for the system and not for another thread. So a note counts once.
#[cfg(windows)]
pub(super) fn after_event(port: usize) {
    if Note::find(port).is_some() {
        after_being_woken(port);
        Note::place(port).0[0].store(0, Relaxed);
    }
}

/// The calling thread's wait has run out, which needed nobody.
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
