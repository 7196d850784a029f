//! Allocations of other threads that may be a scope's own work.
//!
//! A thread can only work for a closure that hands it the work, or waits for the
//! result. So other threads are in doubt once a member wakes one of them, or is
//! woken by one. A handover that only spins leaves no such trace. For that, the
//! opener's descendants, and threads that are awake because of it, are suspects
//! if they allocate during the scope and then fall quiet.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

use crate::slot::{Slot, ThreadId, Tie};

/// A member that has ended may have woken another just before.
const REMEMBERED_MEMBERS: usize = 256;

/// One slot, as it was when the scope opened.
#[derive(Clone, Copy)]
struct Before {
    thread: ThreadId,
    allocs: i64,
}

#[derive(Default)]
pub(super) struct Doubt {
    /// The allocations and bytes of the whole process when the scope opened.
    start: (i64, i64),
    /// By slot. It is empty if there was no other thread.
    before: Vec<Before>,
    /// A member woke an outside thread, or was woken by one.
    pub(super) has_met_outsider: bool,
    /// A member waited, and it is not known for whom.
    pub(super) has_waited: bool,
    /// A member rang an event loop's bell.
    pub(super) has_rung: bool,
    /// Threads that members have joined, less those that began in the scope.
    pub(super) surplus_joins: i64,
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
                thread: slot.thread.load(Relaxed),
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

    /// Takes in what a scope that counted in this one's place has seen.
    pub(super) fn add_nested(&mut self, nested: &Doubt) {
        self.has_met_outsider |= nested.has_met_outsider;
        self.has_waited |= nested.has_waited;
        self.has_rung |= nested.has_rung;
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

    /// Whether `slot`'s thread is close to `opener`, ran before the scope, and allocated during it.
    pub(super) fn is_suspect(&self, slot: &Slot, opener: &Slot) -> bool {
        let Some(before) = self.before.get(slot.index) else {
            return false;
        };
        let is_same_thread = before.thread != 0 && before.thread == slot.thread.load(Relaxed);
        if !is_same_thread || slot.counters.allocs() <= before.allocs {
            return false;
        }
        let openers_id = opener.thread.load(Relaxed);
        // A worker that is still looking for work after an earlier job needs no waking.
        let cause = slot.awake_for.load(Relaxed);
        let is_awake_for_opener = [openers_id, opener.awake_for.load(Relaxed)].contains(&cause);
        is_awake_for_opener || slot.ties.lock().contains(&Tie::Ancestor(openers_id))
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
