//! One thread's counters.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::sync::{Mutex, MutexGuard};

use crate::Stats;
use crate::ledger::Tag;

/// A number that one thread writes and any thread reads, so an update needs no locked instruction.
#[derive(Debug, Default)]
pub(crate) struct Owned(AtomicI64);

impl Owned {
    #[inline(always)]
    pub(crate) fn get(&self) -> i64 {
        self.0.load(Relaxed)
    }

    #[inline(always)]
    pub(crate) fn set(&self, value: i64) {
        self.0.store(value, Relaxed);
    }

    #[inline(always)]
    pub(crate) fn add(&self, amount: i64) -> i64 {
        let sum = self.get().wrapping_add(amount);
        self.set(sum);
        sum
    }
}

/// Running totals for the thread that holds the slot. Slots are reused and never freed, so other
/// threads may read them at any time. The alignment keeps two threads off one pair of cache lines.
#[derive(Debug, Default)]
#[repr(C, align(128))]
pub(crate) struct Slot {
    allocs: Owned,
    bytes: Owned,
    frees: Owned,
    net: Owned,
    /// The highest `net` since the ledger last settled this slot.
    high: Owned,
    /// Above this `net`, a measurement shared with other threads may have a new peak.
    limit: AtomicI64,
    reallocs: Owned,
    /// Every event takes the slow path: sites are being recorded, or the slot is stale.
    watched: AtomicBool,
    /// Another thread changed which measurements this slot is in.
    stale: AtomicBool,
    /// The measurements and pools that threads started by this one belong to.
    tags: Mutex<Vec<Tag>>,
}

impl Slot {
    /// Returns the new net bytes.
    #[inline(always)]
    pub(super) fn count_alloc(&self, size: usize, old_size: Option<usize>) -> i64 {
        self.allocs.add(1);
        self.bytes.add(size as i64);
        if old_size.is_some() {
            self.reallocs.add(1);
        }
        let net = self.net.add(size as i64 - old_size.unwrap_or(0) as i64);
        if net > self.high.get() {
            std::hint::cold_path();
            self.high.set(net);
        }
        net
    }

    #[inline(always)]
    pub(super) fn count_free(&self, size: usize) {
        self.frees.add(1);
        self.net.add(-(size as i64));
    }

    #[inline(always)]
    pub(super) fn limit(&self) -> i64 {
        self.limit.load(Relaxed)
    }

    #[inline(always)]
    pub(super) fn is_watched(&self) -> bool {
        self.watched.load(Relaxed)
    }

    #[inline(always)]
    pub(super) fn is_stale(&self) -> bool {
        self.stale.load(Relaxed)
    }

    pub(crate) fn net(&self) -> i64 {
        self.net.get()
    }

    pub(crate) fn high(&self) -> i64 {
        self.high.get()
    }

    /// What was counted since the totals were `start`. A slot has no peak of its own.
    pub(crate) fn since(&self, start: &Stats) -> Stats {
        let since = |now: &Owned, start: u64| now.get().cast_unsigned().wrapping_sub(start);
        Stats {
            allocs: since(&self.allocs, start.allocs),
            reallocs: since(&self.reallocs, start.reallocs),
            frees: since(&self.frees, start.frees),
            bytes: since(&self.bytes, start.bytes),
            peak_bytes: 0,
            net_bytes: self.net() - start.net_bytes,
        }
    }

    pub(crate) fn tags(&self) -> MutexGuard<'_, Vec<Tag>> {
        crate::lock(&self.tags)
    }

    // The ledger's lock orders the three methods below.

    /// Makes the owner settle with the ledger before it counts anything more.
    pub(crate) fn mark_stale(&self) {
        self.stale.store(true, Relaxed);
        self.watched.store(true, Relaxed);
    }

    pub(crate) fn lower_limit(&self, limit: i64) {
        self.limit.fetch_min(limit, Relaxed);
    }

    /// Only the owner may call this.
    pub(crate) fn settle(&self, limit: i64, watched: bool) {
        self.high.set(self.net());
        self.limit.store(limit, Relaxed);
        self.watched.store(watched, Relaxed);
        self.stale.store(false, Relaxed);
    }
}
