//! Allocations of other threads that may be a scope's own work.
//!
//! A thread can only work for a closure that hands it the work, or waits for the
//! result. So other threads are in doubt once a member wakes one of them, or is
//! woken by one. A handover that only spins leaves no such trace. For that, a thread that
//! allocates during the scope is a [`Suspect`], and is watched afterwards.

use std::collections::{BTreeSet, VecDeque};
use std::sync::atomic::Ordering::Relaxed;

use crate::slot::{MAIN_THREAD, Slot, ThreadId, Tie};

/// How many former members a scope remembers. A member may wake another just before it ends, and
/// must not then be taken for an outsider.
const REMEMBERED_MEMBERS: usize = 256;

/// What an outside thread must do after a scope, for its allocations to be in doubt.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Suspect {
    /// Stop allocating. The thread was started or woken for the scope's opener, or the scope may
    /// have waited for it.
    IfQuiet,
    /// Stop allocating and keep its processor, as a worker does that spins for its next job. No
    /// other thread that is alive has started or woken it.
    IfSpinning,
}

/// One slot, as it was when the scope opened.
#[derive(Clone, Copy)]
struct Before {
    thread: ThreadId,
    allocs: i64,
}

#[derive(Default)]
pub(crate) struct Doubt {
    /// The allocations and bytes of the whole process when the scope opened.
    start: (i64, i64),
    /// The state of each slot, by its index. The list is empty if there was no other thread.
    before: Vec<Before>,
    /// A member woke an outside thread, or was woken by one.
    pub(crate) has_met_outsider: bool,
    /// A member waited, and it is not known for whom.
    pub(crate) has_waited: bool,
    /// A member gave up its processor, perhaps to let another work for it.
    pub(crate) has_yielded: bool,
    /// A member slept, on a system where wake-ups cannot be seen.
    pub(crate) has_slept: bool,
    /// A thread with an unknown starter began, or an outside thread that the opener had started
    /// ended. On a system where joins cannot be seen, that thread may have done the scope's work.
    pub(crate) has_passer_by: bool,
    /// The files through which members may have woken an event loop.
    pub(crate) signalled: BTreeSet<i32>,
    /// How many threads members have joined, less the number of threads that began in the scope.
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

    /// `None` unless `slot`'s thread ran before the scope, and allocated during it.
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

/// Counters carry on when a slot changes hands, so threads that have ended are included.
fn process_totals<'a>(slots: impl Iterator<Item = &'a Slot>) -> (i64, i64) {
    let mut allocs = 0;
    let mut bytes = 0_i64;
    for slot in slots {
        allocs += slot.counters.allocs();
        bytes = bytes.wrapping_add(slot.counters.bytes());
    }
    (allocs, bytes)
}
