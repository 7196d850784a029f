//! One thread's running totals, and how other threads read them.
//!
//! Only the owning thread writes the totals, so it needs no locked instruction. An event (an
//! allocation or a free) starts by raising `allocs` or `frees`, and ends by flipping the lowest bit
//! of `net`. If that bit differs from the lowest bit of `allocs + frees`, a reader knows that an
//! event is half written. This costs the owner no extra store. `tests/protocol.rs` checks this file
//! under loom.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::atomic::{AtomicBool, AtomicI64, fence, yield_now};

/// Tells the optimiser that the branch that calls this is rarely taken. It replaces
/// `std::hint::cold_path`, which needs Rust 1.95.
#[cold]
#[inline]
pub(crate) fn cold_path() {}

/// A number that one thread writes and any thread reads.
#[derive(Debug, Default)]
#[repr(transparent)]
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

    /// Adds `amount`, and returns the new value.
    #[inline(always)]
    pub(crate) fn add(&self, amount: i64) -> i64 {
        let sum = self.get().wrapping_add(amount);
        self.set(sum);
        sum
    }
}

/// The net bytes (allocated less freed), shifted left by one bit. The lowest bit flips at the end
/// of each allocation or free.
#[derive(Clone, Copy)]
struct Net(i64);

impl Net {
    /// Encodes `bytes` with the lowest bit set. An encoded `Net` is then above the result only if
    /// it has more bytes, so the comparison needs no shift.
    #[inline(always)]
    fn up_to(bytes: i64) -> i64 {
        bytes.saturating_mul(2) | 1
    }

    #[inline(always)]
    fn bytes(self) -> i64 {
        self.0 >> 1
    }

    #[inline(always)]
    fn after(self, change: i64) -> Net {
        Net(self.0.wrapping_add(change << 1) ^ 1)
    }
}

/// A consistent copy of the totals, taken while no allocation or free was half written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Totals {
    pub(crate) allocs: i64,
    pub(crate) reallocs: i64,
    pub(crate) frees: i64,
    pub(crate) bytes: i64,
    pub(crate) net: i64,
}

impl Totals {
    pub(crate) fn since(self, start: Totals) -> Totals {
        self.zip(start, i64::wrapping_sub)
    }

    pub(crate) fn plus(self, other: Totals) -> Totals {
        self.zip(other, i64::wrapping_add)
    }

    fn zip(self, other: Totals, combine: fn(i64, i64) -> i64) -> Totals {
        Totals {
            allocs: combine(self.allocs, other.allocs),
            reallocs: combine(self.reallocs, other.reallocs),
            frees: combine(self.frees, other.frees),
            bytes: combine(self.bytes, other.bytes),
            net: combine(self.net, other.net),
        }
    }
}

/// One thread's running totals. All zeros is a valid value, and sends every allocation down the
/// slow path. The alignment keeps two threads' totals from sharing a pair of cache lines.
#[derive(Debug, Default)]
#[repr(C, align(128))]
pub(crate) struct Counters {
    /// Whether an allocation or a free need only be counted. If so, the hook takes its fast path.
    is_plain: AtomicBool,
    /// Whether the thread's measurements have changed, so that it must call `Ledger::report` before
    /// it counts its next allocation or free.
    is_stale: AtomicBool,
    allocs: AtomicI64,
    frees: AtomicI64,
    bytes: Owned,
    /// The net bytes, encoded as a [`Net`]. `alarm`, `high` and `limit` use the same encoding.
    net: AtomicI64,
    /// The lower of `high` and `limit`, so that an allocation makes only one comparison.
    alarm: AtomicI64,
    /// The highest `net` since the owner last reported to the ledger.
    high: Owned,
    /// When `net` rises above this, the thread must call `Ledger::report`, because a measurement
    /// that it shares with other threads may have a new peak.
    limit: AtomicI64,
    reallocs: Owned,
}

#[inline(always)]
fn start_event(count: &AtomicI64) {
    count.store(count.load(Relaxed) + 1, Release);
    fence(Release);
}

/// Methods that only the thread that owns the counters may call.
impl Counters {
    /// Counts an allocation. Returns whether the net bytes are now above `limit`. `record` gets the
    /// new net bytes, and other threads see what it writes as part of the same event.
    #[inline(always)]
    pub(crate) fn count_alloc(
        &self,
        size: usize,
        old_size: Option<usize>,
        record: impl FnOnce(i64),
    ) -> bool {
        start_event(&self.allocs);
        self.bytes.add(size as i64);
        if old_size.is_some() {
            self.reallocs.add(1);
        }
        let net = Net(self.net.load(Relaxed)).after(size as i64 - old_size.unwrap_or(0) as i64);
        record(net.bytes());
        self.net.store(net.0, Release);
        if net.0 <= self.alarm.load(Relaxed) {
            return false;
        }
        cold_path();
        let high = self.high.get().max(net.0 | 1);
        let limit = self.limit.load(Relaxed);
        self.high.set(high);
        self.alarm.store(high.min(limit), Relaxed);
        net.0 > limit
    }

    #[inline(always)]
    pub(crate) fn count_free(&self, size: usize, record: impl FnOnce()) {
        start_event(&self.frees);
        record();
        let net = Net(self.net.load(Relaxed)).after(-(size as i64));
        self.net.store(net.0, Release);
    }

    #[inline(always)]
    pub(crate) fn is_plain(&self) -> bool {
        self.is_plain.load(Relaxed)
    }

    #[inline(always)]
    pub(crate) fn is_stale(&self) -> bool {
        self.is_stale.load(Relaxed)
    }

    /// Resets the high-water mark and sets a new limit. The ledger's lock must be held.
    pub(crate) fn restart(&self, limit: i64, is_plain: bool) {
        self.high.set(Net::up_to(self.net()));
        self.limit.store(Net::up_to(limit), Relaxed);
        self.alarm.store(Net::up_to(limit.min(self.net())), Relaxed);
        self.is_plain.store(is_plain, Relaxed);
        self.is_stale.store(false, Relaxed);
    }
}

/// Methods that any thread may call.
impl Counters {
    pub(crate) fn net(&self) -> i64 {
        Net(self.net.load(Relaxed)).bytes()
    }

    pub(crate) fn high(&self) -> i64 {
        Net(self.high.get()).bytes()
    }

    /// The number of allocations. It may include one that the owner is still counting.
    pub(crate) fn allocs(&self) -> i64 {
        self.allocs.load(Relaxed)
    }

    /// The total bytes allocated. It may include an allocation that the owner is still counting.
    pub(crate) fn bytes(&self) -> i64 {
        self.bytes.get()
    }

    /// Reads the totals, after waiting for the owner to finish counting any allocation or free. The
    /// caller may hold the ledger's lock, since the owner never takes that lock while counting.
    pub(crate) fn totals(&self) -> Totals {
        loop {
            if let Some(totals) = self.try_totals() {
                return totals;
            }
            yield_now();
        }
    }

    /// The totals, or `None` if the owner was in the middle of an allocation or a free.
    pub(crate) fn try_totals(&self) -> Option<Totals> {
        let allocs = self.allocs.load(Acquire);
        let frees = self.frees.load(Acquire);
        let net = Net(self.net.load(Acquire));
        let totals = Totals {
            allocs,
            reallocs: self.reallocs.get(),
            frees,
            bytes: self.bytes.get(),
            net: net.bytes(),
        };
        fence(Acquire);
        let has_ended = (allocs + frees) & 1 == net.0 & 1;
        let is_latest = self.allocs.load(Relaxed) == allocs && self.frees.load(Relaxed) == frees;
        (has_ended && is_latest).then_some(totals)
    }

    /// Makes the owner call `Ledger::report` before it counts its next allocation or free. The
    /// ledger's lock must be held.
    pub(crate) fn mark_stale(&self) {
        self.is_stale.store(true, Relaxed);
        self.is_plain.store(false, Relaxed);
    }

    /// Lowers the net bytes above which the owner must report. The ledger's lock must be held.
    pub(crate) fn lower_limit(&self, limit: i64) {
        let limit = Net::up_to(limit);
        if limit < self.limit.load(Relaxed) {
            self.limit.store(limit, Relaxed);
            self.alarm.store(i64::MIN, Relaxed);
        }
    }
}
