//! The threads of one scope, and how their peak is found with no shared counter.
//!
//! With one thread, the peak is that thread's own high-water mark. With several, the room (the peak
//! less the current net bytes) is divided among them, which gives each a limit. While all stay
//! within their limits there can be no new peak. A thread that passes its limit adds up all the
//! threads' counters, and divides the room again.

use std::ptr;
use std::sync::Arc;

use crate::book::Book;
use crate::counters::{Counters, Totals};
use crate::slot::Slot;

/// A turn is counted when a thread passes its limit and a different thread was the last to do so.
/// After this many turns the threads are racing, so their peak differs from run to run anyway. From
/// then on each gets a slightly higher limit, to take the lock less often.
const EXACT_TURNS: u32 = 1000;
const GRACE_FRACTION: i64 = 1024;
const LEAST_GRACE: i64 = 256;

pub(super) struct Member {
    pub(super) slot: &'static Slot,
    start: Totals,
    limit: i64,
    /// The thread's own peak, up to its last report. `None` until its first report.
    peak: Option<i64>,
    /// Whether the thread began during the scope.
    pub(super) is_newcomer: bool,
    /// The thread's totals in this scope at the moment when the measured code returned. It is set
    /// only for a thread that began during the scope.
    pub(super) at_return: Option<Totals>,
}

impl Member {
    pub(super) fn share(&self) -> Totals {
        self.slot.counters.totals().since(self.start)
    }

    fn peak(&self) -> i64 {
        let since_report = self.slot.counters.high() - self.start.net;
        self.peak.map_or(0, |peak| peak.max(since_report))
    }
}

#[derive(Default)]
pub(super) struct Members {
    pub(super) present: Vec<Member>,
    /// The scope's profile, which is told of each new peak. `None` if the scope only counts.
    pub(super) book: Option<Arc<Book>>,
    /// Whether the scope has exactly one thread, and that thread has called `Ledger::report` since
    /// the last other thread left. Such a thread tracks the peak by itself, with no limit.
    is_solo: bool,
    peak: i64,
    departed: Totals,
    /// The number of former members that allocated or freed anything. `departed_peaks` is the sum
    /// of their individual peaks.
    departed_users: usize,
    departed_peaks: i64,
    turns: u32,
    last_turn: usize,
}

impl Members {
    /// No peak is noted until the net bytes pass `peak`.
    pub(super) fn new(book: Option<Arc<Book>>, peak: i64) -> Members {
        Members {
            book,
            peak,
            ..Members::default()
        }
    }

    pub(super) fn position(&self, slot: &Slot) -> Option<usize> {
        self.present
            .iter()
            .position(|member| ptr::eq(member.slot, slot))
    }

    pub(super) fn join(&mut self, slot: &'static Slot, is_newcomer: bool) {
        if self.is_solo {
            self.present[0].slot.counters.mark_stale();
            self.present[0].limit = i64::MIN;
            self.update_peak();
            self.is_solo = false;
        }
        slot.counters.mark_stale();
        let start = slot.counters.totals();
        self.present.push(Member {
            slot,
            start,
            limit: i64::MIN,
            peak: None,
            is_newcomer,
            at_return: None,
        });
    }

    pub(super) fn leave(&mut self, index: usize) -> Member {
        self.update_peak();
        let member = self.present.swap_remove(index);
        let share = member.share();
        self.departed = self.departed.plus(share);
        self.departed_users += usize::from(share.allocs + share.frees > 0);
        self.departed_peaks += member.peak();
        self.is_solo = false;
        if let [last] = &self.present[..] {
            last.slot.counters.mark_stale();
        }
        member
    }

    /// Drops every member but `slot`, in the child of a fork. The dropped members' counters are not
    /// read, since the fork may have left them half written.
    pub(super) fn abandon_all_but(&mut self, slot: Option<&Slot>) {
        let before = self.present.len();
        self.present
            .retain(|member| slot.is_some_and(|slot| ptr::eq(member.slot, slot)));
        if self.present.len() != before {
            self.is_solo = false;
        }
    }

    /// Adds the figures of a nested scope, during which this scope was paused. Returns this scope's
    /// new peak, or `None` if the peak did not rise.
    pub(super) fn add_nested(&mut self, totals: Totals, peak: i64) -> Option<i64> {
        let peak = self.departed.net + peak;
        self.departed = self.departed.plus(totals);
        let is_new = peak > self.peak;
        self.peak = self.peak.max(peak);
        is_new.then_some(peak)
    }

    /// The scope's net bytes. `net_of` reads the net bytes of one of its threads.
    fn net(&self, net_of: fn(&Counters) -> i64) -> i64 {
        let mut net = self.departed.net;
        for member in &self.present {
            net += net_of(&member.slot.counters) - member.start.net;
        }
        net
    }

    /// Brings the peak up to date. Returns how far the net bytes now are below it.
    fn update_peak(&mut self) -> i64 {
        let net = self.net(Counters::net);
        if self.is_solo {
            // A thread that is alone tells the book of each new peak itself.
            self.peak = self.peak.max(self.net(Counters::high));
        } else if let Some(book) = self.book.as_ref().filter(|_| net > self.peak) {
            book.note_peak(net);
        }
        self.peak = self.peak.max(net);
        self.peak - net
    }

    /// Updates the peaks from the high-water mark of the member at `index`, which is about to reset
    /// that mark. Returns the net bytes above which that thread must report again.
    pub(super) fn take_report(&mut self, index: usize) -> i64 {
        self.present[index].peak = Some(self.present[index].peak());
        let is_alone = self.present.len() == 1;
        if is_alone {
            self.update_peak();
            self.is_solo = true;
        }
        self.follow_timeline();
        if is_alone {
            return i64::MAX;
        }
        if self.present[index].slot.counters.net() > self.present[index].limit {
            self.share_room(index);
        }
        self.present[index].limit
    }

    /// Starts a new interval of a whole program's timeline, if `cargo boxscore` has asked for one.
    /// The peak restarts from the current net bytes, since each interval has its own peak.
    fn follow_timeline(&mut self) {
        let Some(book) = &self.book else { return };
        if book.is_interval_due() {
            let net = self.net(Counters::net);
            book.start_interval(net);
            self.peak = net;
            for member in &mut self.present {
                member.limit = i64::MIN;
            }
        }
    }

    fn share_room(&mut self, asker: usize) {
        if self.last_turn != asker {
            self.turns = self.turns.saturating_add(1);
            self.last_turn = asker;
        }
        let mut room = self.update_peak();
        let is_race = self.turns > EXACT_TURNS;
        let grace = if is_race {
            LEAST_GRACE.max(self.peak / GRACE_FRACTION)
        } else {
            0
        };
        let fair_share = room / self.present.len() as i64;
        for (index, other) in self.present.iter_mut().enumerate() {
            if index != asker {
                let net = other.slot.counters.net();
                let kept = other.limit.saturating_sub(net).clamp(0, fair_share);
                room -= kept;
                other.limit = net + kept + grace;
                other.slot.counters.lower_limit(other.limit);
            }
        }
        let asker = &mut self.present[asker];
        asker.limit = asker.slot.counters.net() + room + grace;
    }

    /// Returns `(ceiling, offset)` for the thread of `slot`. When its net bytes pass `ceiling`, the
    /// scope has a new peak. Its net bytes plus `offset` are the scope's net bytes. Unless the
    /// thread is alone in the scope, the result is `(i64::MAX, 0)`.
    pub(super) fn ceiling(&self, slot: &Slot) -> (i64, i64) {
        if !self.is_solo {
            return (i64::MAX, 0);
        }
        let offset = self.net(Counters::net) - slot.counters.net();
        (self.peak - offset, offset)
    }

    pub(super) fn totals(&self) -> Totals {
        let mut totals = self.departed;
        for member in &self.present {
            totals = totals.plus(member.share());
        }
        totals
    }

    pub(super) fn peak(&mut self) -> i64 {
        self.update_peak();
        self.peak
    }

    /// If several threads used the allocator, the sum of their own peaks.
    pub(super) fn peak_ceiling(&self) -> Option<u64> {
        if self.present.len() + self.departed_users < 2 {
            return None;
        }
        let mut users = self.departed_users;
        let mut peaks = self.departed_peaks;
        for member in &self.present {
            let share = member.share();
            users += usize::from(share.allocs + share.frees > 0);
            peaks += member.peak();
        }
        (users > 1).then_some(peaks as u64)
    }
}
