//! One open measurement, and how its peak is found without a shared counter.
//!
//! With one thread, the peak is that slot's high-water mark. With several, the room left under the
//! peak is shared out as a limit for each thread. While all stay within their limits there can be
//! no new peak. A thread that passes its limit adds up all the slots and shares the room out again.

use std::ptr;

use super::{Outcome, Reach, Tag};
use crate::Stats;
use crate::hook::Slot;
use crate::record::Watcher;

/// Threads that take turns at passing their limits this often are racing, and their peak differs
/// from run to run anyway. From then on each gets a little grace, which keeps them off the lock.
const EXACT_TURNS: u32 = 1000;
const GRACE_FRACTION: i64 = 1024;
const LEAST_GRACE: i64 = 256;

struct Member {
    slot: &'static Slot,
    start: Stats,
    limit: i64,
    /// The thread began during the measurement.
    newcomer: bool,
    /// Its own peak, up to when its slot's high-water mark was last reset. `None` until the first reset.
    peak: Option<i64>,
}

impl Member {
    fn peak(&self) -> i64 {
        self.peak.map_or(0, |peak| peak.max(self.slot.high() - self.start.net_bytes))
    }
}

pub(super) struct Scope {
    pub(super) tag: Tag,
    reach: Reach,
    watcher: Option<Watcher>,
    members: Vec<Member>,
    /// There is one member, and its high-water mark was reset since the others left.
    solo: bool,
    /// The totals of members that have left, and how many of them used the allocator.
    departed: Stats,
    departed_users: usize,
    departed_peaks: i64,
    peak: i64,
    turns: u32,
    last_turn: usize,
}

impl Scope {
    pub(super) fn new(reach: Reach, watcher: Option<Watcher>, peak_bytes: u64) -> Scope {
        Scope {
            tag: Tag::new(),
            reach,
            watcher,
            members: Vec::new(),
            solo: false,
            departed: Stats::default(),
            departed_users: 0,
            departed_peaks: 0,
            peak: peak_bytes.cast_signed(),
            turns: 0,
            last_turn: 0,
        }
    }

    pub(super) fn reaches(&self, tags: &[Tag]) -> bool {
        match self.reach {
            Reach::Nobody => false,
            Reach::StartedThreads => tags.contains(&self.tag),
            Reach::Pool(pool) => tags.contains(&self.tag) || tags.contains(&pool),
            Reach::Process => true,
        }
    }

    /// Frees are still noted.
    pub(super) fn stop_recording(&self) {
        self.watcher.iter().for_each(|watcher| watcher.set_muted(true));
    }

    pub(super) fn has_newcomers(&self) -> bool {
        self.members.iter().any(|member| member.newcomer)
    }

    fn position(&self, slot: &Slot) -> Option<usize> {
        self.members.iter().position(|member| ptr::eq(member.slot, slot))
    }

    pub(super) fn join(&mut self, slot: &'static Slot, newcomer: bool) {
        if self.position(slot).is_some() {
            return;
        }
        if self.solo {
            self.members[0].slot.mark_stale();
            self.members[0].limit = i64::MIN;
            self.update_peak();
            self.solo = false;
        }
        slot.mark_stale();
        self.members.push(Member { slot, start: slot.since(&Stats::default()), limit: i64::MIN, newcomer, peak: None });
    }

    pub(super) fn leave(&mut self, slot: &Slot) {
        let Some(index) = self.position(slot) else { return };
        self.update_peak();
        self.departed_peaks += self.members[index].peak();
        let share = slot.since(&self.members.swap_remove(index).start);
        self.departed = self.departed.then(share);
        self.departed_users += usize::from(share.allocs + share.frees > 0);
        self.solo = false;
        if let [last] = &self.members[..] {
            last.slot.mark_stale();
        }
    }

    /// The sum of all members' net bytes, with each one's read by `net_of`.
    fn net(&self, net_of: fn(&Slot) -> i64) -> i64 {
        let held: i64 = self.members.iter().map(|member| net_of(member.slot) - member.start.net_bytes).sum();
        self.departed.net_bytes + held
    }

    /// Returns the room left under the peak.
    fn update_peak(&mut self) -> i64 {
        let net = self.net(Slot::net);
        if self.solo {
            self.peak = self.peak.max(self.net(Slot::high));
        } else if let (true, Some(watcher)) = (net > self.peak, &self.watcher) {
            watcher.note_peak();
        }
        self.peak = self.peak.max(net);
        self.peak - net
    }

    /// Takes in `slot`'s high-water mark, which its owner is about to reset. Returns its limit.
    pub(super) fn settle(&mut self, slot: &Slot) -> i64 {
        let Some(index) = self.position(slot) else { return i64::MAX };
        self.members[index].peak = Some(self.members[index].peak());
        if self.members.len() == 1 {
            self.update_peak();
            self.solo = true;
            return i64::MAX;
        }
        if slot.net() > self.members[index].limit {
            self.share_room(index);
        }
        self.members[index].limit
    }

    fn share_room(&mut self, asker: usize) {
        self.turns = self.turns.saturating_add(u32::from(self.last_turn != asker));
        self.last_turn = asker;
        let mut room = self.update_peak();
        let grace = if self.turns > EXACT_TURNS { LEAST_GRACE.max(self.peak / GRACE_FRACTION) } else { 0 };
        let fair = room / self.members.len() as i64;
        for (_, other) in self.members.iter_mut().enumerate().filter(|(index, _)| *index != asker) {
            let net = other.slot.net();
            let kept = other.limit.saturating_sub(net).clamp(0, fair);
            room -= kept;
            other.limit = net + kept + grace;
            other.slot.lower_limit(other.limit);
        }
        let asker = &mut self.members[asker];
        asker.limit = asker.slot.net() + room + grace;
    }

    /// Where `slot` records its sites, and the net bytes above which it sets a new peak by itself.
    pub(super) fn watching(&self, slot: &Slot) -> Option<(&Watcher, i64)> {
        let watcher = self.watcher.as_ref()?;
        self.position(slot)?;
        Some((watcher, if self.solo { slot.net() + self.peak - self.net(Slot::net) } else { i64::MAX }))
    }

    pub(super) fn outcome(&mut self) -> Outcome {
        self.update_peak();
        let (mut stats, mut users) = (self.departed, self.departed_users);
        for member in &self.members {
            let share = member.slot.since(&member.start);
            stats = stats.then(share);
            users += usize::from(share.allocs + share.frees > 0);
        }
        stats.peak_bytes = self.peak.cast_unsigned();
        let own_peaks = self.departed_peaks + self.members.iter().map(Member::peak).sum::<i64>();
        Outcome { stats, peak_ceiling: (users > 1).then_some(own_peaks.cast_unsigned()) }
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        // Other threads stop recording sites when they next settle.
        if self.watcher.is_some() {
            self.members.iter().for_each(|member| member.slot.mark_stale());
        }
    }
}
