//! Detects when threads outside a scope (a measurement) may have done some of its work. Their
//! allocations are then reported as doubtful.
//!
//! A thread can work for the measured closure only if the closure hands it the work, or waits for
//! the result. So outside allocations become doubtful once a thread of the scope wakes an outside
//! thread, or is woken by one. But a worker that spins needs no waking. To catch that case, an
//! outside thread that allocates during the scope may be a [`Suspect`], which is watched
//! afterwards.

use std::collections::{BTreeSet, VecDeque};
use std::sync::atomic::Ordering::Relaxed;

use crate::slot::{MAIN_THREAD, Slot, ThreadId, Tie};

/// How many ended member threads a scope remembers. A member may wake another thread just before it
/// ends, and the woken thread must not then mistake it for an outside thread.
const REMEMBERED_MEMBERS: usize = 256;

/// An outside thread that allocated during a scope. The variant says what behaviour, after the
/// scope, shows that the thread was working for it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Suspect {
    /// The thread worked for the scope if it now stops allocating. It is suspected because the
    /// scope's opener started it, caused it to wake or was signalled by it, or because the scope
    /// may have waited for it.
    IfQuiet,
    /// The thread worked for the scope if it now stops allocating but keeps running, like a worker
    /// that spins for its next job. This is for a thread that no other live thread started or woke,
    /// except perhaps the main thread.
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
    /// Whether a thread of the scope waited for or woke another thread, without learning which.
    pub(crate) has_waited: bool,
    /// Whether a thread of the scope gave up its processor, perhaps to let another work for it.
    pub(crate) has_yielded: bool,
    /// Whether the measuring thread slept, perhaps to wait for an outside thread. This is noted
    /// only when boxscore cannot track wake-ups.
    pub(crate) has_slept: bool,
    /// Whether, during the scope, a thread began whose parent is unknown, or an outside thread
    /// ended that descends from the scope's opener. When boxscore cannot track waits, it assumes
    /// that such a thread may have done the scope's work.
    pub(crate) has_passer_by: bool,
    /// The file descriptors through which the scope's threads may have woken an event loop.
    pub(crate) signalled: BTreeSet<i32>,
    /// The number of `join` calls by the scope's threads, less the number of threads that began in
    /// the scope. If this is positive, the scope has waited for an outside thread to end.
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

    /// Merges in what a nested scope observed while this scope was paused.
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

    /// Decides whether the outside thread of `slot` may have worked for the scope, and how to check
    /// that. `None` if the thread did not allocate during the scope, has ended, or seems to be busy
    /// for some other reason.
    pub(super) fn suspect(&self, slot: &Slot, is_root: bool, opener: &Slot) -> Option<Suspect> {
        let before = self.before.get(slot.index);
        let id = slot.id();
        if id == 0 || slot.counters.allocs() <= before.map_or(0, |before| before.allocs) {
            return None;
        }
        let openers_id = opener.id();
        // A worker can finish a job before the opener gets as far as waiting for it. Then nobody is
        // woken, but the worker still signals the address at which the opener waited last time.
        let has_signalled_opener = slot.last_signalled.load(Relaxed) == openers_id;
        // A thread that first ran during the scope allocates just to start up, so its allocations
        // alone are no sign of a job.
        let is_new = before.is_none_or(|before| before.thread != id);
        if is_new && !has_signalled_opener {
            return None;
        }
        // A worker that is still awake from an earlier job can take a new job with no wake-up. So
        // check on whose behalf the thread was last woken, even if that was before the scope.
        let cause = slot.awake_for.load(Relaxed);
        // One chain of wake-ups may have reached both threads. That links them only if it went from
        // one to the other, since unrelated tests that wait for one lock also share a chain.
        let shares_chain = cause == opener.awake_for.load(Relaxed);
        let is_linked = opener.passed_on.load(Relaxed) == cause || has_signalled_opener;
        let is_awake_for_opener = cause == openers_id || (shares_chain && is_linked);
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
        } else if self.has_yielded || has_signalled_opener {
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
