//! Closes a scope (a measurement) in two steps, `read` and then `close`. Between the two, the
//! caller can wait for other threads without holding the ledger's lock.

use boxscore_format::Stats;
use boxscore_format::recording::Stack;

use super::doubt::Suspect;
use super::members::Member;
use super::scope::{Reach, Scope};
use super::state::{Holder, Ledger, Thread};
use super::threads::remove_tie;
use crate::book::{Reading, Recorder};
use crate::counters::Totals;
use crate::os::threads::SystemId;
use crate::slot::{Slot, Tag, ThreadId};

/// A thread to watch briefly before the scope closes: either it began in the scope and may be about
/// to end, or it is an outside thread that may have worked for the scope.
#[derive(Clone, Copy)]
pub(crate) struct Straggler {
    pub(crate) slot: &'static Slot,
    pub(crate) thread: ThreadId,
    pub(crate) system_id: SystemId,
    /// The thread's count of allocations when the measured code returned.
    pub(crate) allocs: i64,
}

/// A scope's figures at the moment when the measured code returned.
#[derive(Default)]
pub(crate) struct Closed {
    totals: Totals,
    peak: i64,
    /// The sum of the threads' own peaks, if several allocated in a scope of the whole process.
    pub(crate) peak_ceiling: Option<u64>,
    reading: Reading,
    /// The number of allocations, and their bytes, that threads outside the scope made during it.
    others: (i64, i64),
    /// Whether some of the allocations in `others` may be the scope's own work.
    pub(crate) is_doubtful: bool,
    /// Threads that began in the scope, and may be about to free their own bookkeeping.
    pub(crate) newcomers: Vec<Straggler>,
    /// Outside threads that may have worked for the scope. A thread that goes on allocating
    /// afterwards is taken to have unrelated work.
    pub(crate) suspects: Vec<(Straggler, Suspect)>,
}

impl Closed {
    pub(crate) fn has_stragglers(&self) -> bool {
        !self.newcomers.is_empty() || !self.suspects.is_empty()
    }

    pub(crate) fn stats(&self) -> Stats {
        let mut stats = Stats::default();
        stats.allocs = self.totals.allocs as u64;
        stats.reallocs = self.totals.reallocs as u64;
        stats.frees = self.totals.frees as u64;
        stats.bytes = self.totals.bytes as u64;
        stats.peak_bytes = self.peak as u64;
        stats.net_bytes = self.totals.net;
        if self.is_doubtful && self.others.0 > 0 {
            stats.doubtful_allocs = self.others.0 as u64;
            stats.doubtful_bytes = self.others.1.max(0) as u64;
        }
        stats
    }

    /// What each stack allocated. Empty if the scope only counted, or covered the whole process.
    pub(crate) fn into_stacks(self) -> Vec<Stack> {
        self.reading.stacks
    }
}

impl Ledger {
    /// Reads a scope whose work has just returned on the thread of `holder`.
    pub(crate) fn read(&mut self, holder: Holder, tag: Tag) -> Closed {
        let scope = self.scopes.get(tag);
        let slots = self.threads.iter().map(|thread| thread.slot);
        // The process's totals are read before the scope's. In the other order, a member's
        // allocation between the two reads would count as an outside thread's.
        let of_process = scope.doubt.as_ref().map(|doubt| doubt.of_process(slots));
        let mut closed = scope.read();
        if let (Some(doubt), Some((allocs, bytes))) = (&scope.doubt, of_process) {
            closed.others = (
                allocs - closed.totals.allocs,
                bytes.wrapping_sub(closed.totals.bytes),
            );
            closed.is_doubtful = doubt.has_met_outsider
                || doubt.surplus_joins > 0
                || (doubt.has_waited && scope.is_lone);
        }

        let straggler = |slot: &'static Slot| Straggler {
            slot,
            thread: slot.id(),
            system_id: self.threads[slot.index].system_id,
            allocs: slot.counters.allocs(),
        };
        for member in &mut scope.members.present {
            if member.is_newcomer {
                member.at_return = Some(member.share());
                closed.newcomers.push(straggler(member.slot));
            }
        }
        let may_have_suspects = closed.others.0 > 0 && !closed.is_doubtful;
        if let Some(doubt) = scope.doubt.as_ref().filter(|_| may_have_suspects) {
            let is_outside = |thread: &&Thread| !thread.scopes.contains(&tag);
            for thread in self.threads.iter().filter(is_outside) {
                if let Some(suspect) = doubt.suspect(thread.slot, thread.is_root, holder.slot) {
                    closed.suspects.push((straggler(thread.slot), suspect));
                }
            }
        }
        closed
    }

    /// Removes a scope after `read`. Adds to `closed` what the scope's threads freed as they ended
    /// between the two calls.
    pub(crate) fn close(&mut self, holder: Holder, tag: Tag, closed: &mut Closed) {
        let later = closed.has_stragglers().then(|| self.scopes.get(tag).read());
        let scope = self.remove(tag);
        remove_tie(holder.slot, tag);
        if let Some(parent) = scope.resting_parent {
            self.wake(holder, parent, &scope, later.as_ref().unwrap_or(closed));
        }
        self.report(holder);

        closed.totals = closed.totals.plus(scope.late);
        let stacks = &mut closed.reading.stacks;
        if let Some(later) = later.filter(|_| scope.late.frees > 0) {
            take_late_frees(stacks, later.reading.stacks);
        }
        if let Some(book) = &scope.members.book {
            book.add_freed_elsewhere(stacks);
        }
    }

    /// Removes a scope, and reads nothing from it.
    pub(crate) fn discard(&mut self, tag: Tag) {
        self.remove(tag);
    }

    fn remove(&mut self, tag: Tag) -> Scope {
        let scope = self.scopes.0.remove(&tag).expect("a scope is closed once");
        for Member { slot, .. } in &scope.members.present {
            self.threads[slot.index].scopes.retain(|&held| held != tag);
            slot.counters.mark_stale();
        }
        if let Some(index) = self.listened.iter().position(|(held, _)| *held == tag) {
            self.listened.swap_remove(index);
            self.mark_all_stale();
        }
        scope
    }

    /// Resumes the scope `tag`, which was paused while `nested` counted in its place. The nested
    /// scope's figures are added to it, and the nested scope's threads join it.
    fn wake(&mut self, holder: Holder, tag: Tag, nested: &Scope, figures: &Closed) {
        let parent = self.scopes.get(tag);
        parent.is_resting = false;
        parent.is_lone = nested.is_lone;
        let new_peak = parent.members.add_nested(figures.totals, figures.peak);
        if let Some(book) = &parent.members.book {
            Recorder::new(book).absorb(&figures.reading, new_peak);
        }
        if let (Some(doubt), Some(nested_doubt)) = (&mut parent.doubt, &nested.doubt) {
            doubt.add_nested(nested_doubt);
            // The nested scope has already subtracted 1 from `surplus_joins` for each thread that
            // began in it. `join_if_reached`, below, subtracts 1 again for each that is still
            // running, so add that back.
            let newcomers = nested
                .members
                .present
                .iter()
                .filter(|member| member.is_newcomer);
            doubt.surplus_joins += newcomers.count() as i64;
        }
        self.join_if_reached(tag, holder.slot.index, false);
        for member in &nested.members.present {
            self.join_if_reached(tag, member.slot.index, member.is_newcomer);
        }
    }
}

impl Scope {
    /// Reads the scope's totals and its figures for each stack. The two agree with each other, even
    /// if the scope's threads are still running.
    fn read(&mut self) -> Closed {
        let members = &mut self.members;
        let mut closed = Closed {
            totals: members.totals(),
            peak: members.peak(),
            ..Closed::default()
        };
        if self.reach == Reach::Process {
            // A scope of the whole process records in its caller's book, which the caller reads
            // later.
            closed.peak_ceiling = members.peak_ceiling();
            return closed;
        }
        let Some(book) = &members.book else {
            return closed;
        };
        // A stale thread blocks on the ledger's lock at its next allocation or free. So the totals
        // soon stop changing, and the loop below ends.
        for member in &members.present {
            member.slot.counters.mark_stale();
        }
        loop {
            closed.reading = book.read();
            let totals = members.totals();
            if totals == closed.totals {
                return closed;
            }
            closed.totals = totals;
        }
    }
}

/// Updates the live blocks and bytes in `stacks` from a later reading. A stack that has allocated
/// again since the first reading is left as it was.
fn take_late_frees(stacks: &mut Vec<Stack>, later: Vec<Stack>) {
    // A book only appends tallies, so the two readings list their common stacks in the same order.
    let mut later = later.into_iter();
    for (before, after) in stacks.iter_mut().zip(&mut later) {
        if after.tally.allocs() == before.tally.allocs() {
            before.tally.live = after.tally.live;
        }
    }
    stacks.extend(later.filter(|stack| stack.tally.allocs() == 0));
}
