//! Allocations of outside threads that may be the work of a scope (a measurement).
//!
//! A thread can only work for a closure that hands it the work, or waits for the result. So outside
//! threads are in doubt once a thread of the scope wakes one, or is woken by one. A worker that
//! spins needs no waking. To catch that case, a thread that allocates during the scope is a
//! [`Suspect`], and is watched afterwards.

use std::collections::{BTreeSet, VecDeque};
use std::sync::atomic::Ordering::Relaxed;

use crate::slot::{MAIN_THREAD, Slot, ThreadId, Tie};

/// How many of its ended threads a scope remembers. Such a thread may have woken another just
/// before it ended, and must not then be taken for an outside thread.
const REMEMBERED_MEMBERS: usize = 256;

/// When an outside thread's allocations are in doubt, by how the thread behaves after the scope.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Suspect {
    /// If it stops allocating. The thread was started or woken for the thread that opened the
    /// scope, or the scope may have waited for it.
    IfQuiet,
    /// If it stops allocating but keeps running, as a worker does that spins for its next job. No
    /// live thread has started or woken it, except perhaps the main thread.
    IfSpinning,
}

/// A thread and its count of allocations, when the scope opened.
#[derive(Clone, Copy)]
struct Before {
    thread: ThreadId,
    allocs: i64,
}

#[derive(Default)]
pub(crate) struct Doubt {
    /// The allocations and bytes of the whole process when the scope opened.
    start: (i64, i64),
    /// Each thread's state when the scope opened, by slot index. Empty if there was only one slot.
    before: Vec<Before>,
    /// Whether a thread of the scope woke an outside thread, or was woken by one.
    pub(crate) has_met_outsider: bool,
    /// Whether a thread of the scope waited for, or woke, a thread that is not known.
    pub(crate) has_waited: bool,
    /// Whether a thread of the scope gave up its processor, perhaps to let another work for it.
    pub(crate) has_yielded: bool,
    /// Whether the measuring thread slept. This is noted only where wake-ups cannot be seen.
    pub(crate) has_slept: bool,
    /// Whether a thread with an unknown starter began, or an outside thread ended that the scope's
    /// opener had started. Where joins cannot be seen, that thread may have done the scope's work.
    pub(crate) has_passer_by: bool,
    /// The file descriptors through which the scope's threads may have woken an event loop.
    pub(crate) signalled: BTreeSet<i32>,
    /// How many threads the scope has joined, less how many began in it. If this is positive, the
    /// scope has waited for an outside thread.
    pub(crate) surplus_joins: i64,
    former_members: VecDeque<ThreadId>,
}

impl Doubt {
    pub(super) fn new<'a>(slots: impl ExactSizeIterator<Item = &'a Slot> + Clone) -> Doubt {
        let mut doubt = Doubt {
            start: process_totals(slots.clone()),
            ..Doubt::default()
        };
        if slots.len() > 1 {
            let before = |slot: &Slot| Before {
                thread: slot.id(),
                allocs: slot.counters.allocs(),
            };
            doubt.before = slots.map(before).collect();
        }
        doubt
    }

    pub(super) fn note_departure(&mut self, thread: ThreadId) {
        if self.former_members.len() == REMEMBERED_MEMBERS {
            self.former_members.pop_front();
        }
        self.former_members.push_back(thread);
    }

    /// Takes in the doubts of a nested scope, which counted in this scope's place.
    pub(super) fn add_nested(&mut self, nested: &Doubt) {
        self.has_met_outsider |= nested.has_met_outsider;
        self.has_waited |= nested.has_waited;
        self.has_yielded |= nested.has_yielded;
        self.has_passer_by |= nested.has_passer_by;
        self.has_slept |= nested.has_slept;
        self.signalled.extend(&nested.signalled);
        self.surplus_joins += nested.surplus_joins;
    }

    pub(super) fn was_member(&self, thread: ThreadId) -> bool {
        self.former_members.contains(&thread)
    }

    /// The allocations and bytes of the whole process since the scope opened.
    pub(super) fn of_process<'a>(&self, slots: impl Iterator<Item = &'a Slot>) -> (i64, i64) {
        let (allocs, bytes) = process_totals(slots);
        (allocs - self.start.0, bytes.wrapping_sub(self.start.1))
    }

    /// How to watch the outside thread of `slot`. `None` if it began during the scope, did not
    /// allocate in it, has ended, or seems to be busy for some other reason.
    pub(super) fn suspect(&self, slot: &Slot, is_root: bool, opener: &Slot) -> Option<Suspect> {
        let before = self.before.get(slot.index)?;
        let id = slot.id();
        if id == 0 || before.thread != id || slot.counters.allocs() <= before.allocs {
            return None;
        }
        let openers_id = opener.id();
        // A worker that is still looking for work after an earlier job needs no waking.
        let cause = slot.awake_for.load(Relaxed);
        let is_awake_for_opener = [openers_id, opener.awake_for.load(Relaxed)].contains(&cause);
        let ties = slot.ties.lock();
        if is_awake_for_opener || ties.contains(&Tie::Ancestor(openers_id)) {
            return Some(Suspect::IfQuiet);
        }
        if is_root || slot.has_timed_out.load(Relaxed) {
            return None;
        }
        if self.has_slept {
            return Some(Suspect::IfQuiet);
        }
        let is_owner = |other: &Before| {
            let has_started_it = ties.contains(&Tie::Ancestor(other.thread));
            let is_behind_it = other.thread == cause || has_started_it;
            is_behind_it && ![id, MAIN_THREAD].contains(&other.thread)
        };
        if self.before.iter().any(is_owner) {
            None
        } else if self.has_yielded {
            Some(Suspect::IfQuiet)
        } else {
            Some(Suspect::IfSpinning)
        }
    }
}

/// The allocations and bytes of all threads. Ended threads are included, since counters never
/// reset.
fn process_totals<'a>(slots: impl Iterator<Item = &'a Slot>) -> (i64, i64) {
    let mut allocs = 0;
    let mut bytes = 0_i64;
    for slot in slots {
        allocs += slot.counters.allocs();
        bytes = bytes.wrapping_add(slot.counters.bytes());
    }
    (allocs, bytes)
}
