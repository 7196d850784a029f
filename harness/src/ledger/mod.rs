//! Which threads count towards which open measurements.
//!
//! The lock here is taken when a thread or a measurement starts or ends, and when a measurement of
//! several threads may have a new peak. Measured code never runs while it is held. Callers pause
//! counting first.

mod scope;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::Stats;
use crate::hook::Slot;
use crate::record::{self, Watcher};
use scope::Scope;

/// Names a measurement or a pool. Never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tag(u64);

impl Tag {
    pub(crate) fn new() -> Tag {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Tag(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Whose allocations a measurement counts, beside those of the thread that opens it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    Nobody,
    StartedThreads,
    /// Started threads, and the threads of this pool.
    Pool(Tag),
    Process,
}

/// The result of a closed measurement.
#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    pub(crate) stats: Stats,
    /// With several threads the peak depends on their timing, and this is the sum of their own peaks.
    #[cfg_attr(not(feature = "suite"), allow(dead_code))]
    pub(crate) peak_ceiling: Option<u64>,
}

struct Ledger {
    held: Vec<&'static Slot>,
    spare: Vec<&'static Slot>,
    scopes: Vec<Scope>,
}

fn ledger() -> MutexGuard<'static, Ledger> {
    static LEDGER: Mutex<Ledger> = Mutex::new(Ledger { held: Vec::new(), spare: Vec::new(), scopes: Vec::new() });
    crate::lock(&LEDGER)
}

impl Ledger {
    fn settle(&mut self, slot: &'static Slot) {
        let mut limit = i64::MAX;
        for scope in &mut self.scopes {
            limit = limit.min(scope.settle(slot));
        }
        let watched = record::follow(self.scopes.iter().filter_map(|scope| scope.watching(slot)));
        slot.settle(limit, watched);
    }

    fn scope(&mut self, tag: Tag) -> &mut Scope {
        self.scopes.iter_mut().rfind(|scope| scope.tag == tag).expect("a measurement is open until it is closed")
    }
}

/// Brings the calling thread's peaks, limit and recorders up to date.
pub(crate) fn settle(slot: &'static Slot) {
    ledger().settle(slot);
}

pub(crate) fn claim(tags: &[Tag]) -> &'static Slot {
    let mut ledger = ledger();
    let slot = ledger.spare.pop().unwrap_or_else(|| Box::leak(Box::default()));
    ledger.held.push(slot);
    slot.tags().extend_from_slice(tags);
    for scope in ledger.scopes.iter_mut().filter(|scope| scope.reaches(tags)) {
        scope.join(slot, true);
    }
    ledger.settle(slot);
    slot
}

pub(crate) fn release(slot: &'static Slot) {
    let mut ledger = ledger();
    for scope in &mut ledger.scopes {
        scope.leave(slot);
    }
    record::retire();
    slot.tags().clear();
    ledger.held.retain(|held| !std::ptr::eq(*held, slot));
    ledger.spare.push(slot);
}

/// Adds the calling thread to a pool for the rest of its life.
pub(crate) fn enrol(slot: &'static Slot, pool: Tag) {
    let mut ledger = ledger();
    if !slot.tags().contains(&pool) {
        slot.tags().push(pool);
    }
    for scope in ledger.scopes.iter_mut().filter(|scope| scope.reaches(&[pool])) {
        scope.join(slot, false);
    }
    ledger.settle(slot);
}

/// Starts a measurement on the calling thread. Its peak starts at `peak_bytes`.
pub(crate) fn open(slot: &'static Slot, reach: Reach, watcher: Option<Watcher>, peak_bytes: u64) -> Tag {
    let mut scope = Scope::new(reach, watcher, peak_bytes);
    let tag = scope.tag;
    let mut ledger = ledger();
    scope.join(slot, false);
    if matches!(reach, Reach::Pool(_) | Reach::Process) {
        for &other in &ledger.held {
            if scope.reaches(&other.tags()) {
                scope.join(other, false);
            }
        }
    }
    if matches!(reach, Reach::StartedThreads | Reach::Pool(_)) {
        slot.tags().push(tag);
    }
    ledger.scopes.push(scope);
    ledger.settle(slot);
    tag
}

/// The figures of an open measurement so far.
#[cfg(feature = "suite")]
pub(crate) fn read(tag: Tag) -> Outcome {
    ledger().scope(tag).outcome()
}

/// Ends a measurement.
///
/// `std::thread::scope` returns just before its threads free their own bookkeeping. To keep that
/// from looking like a leak, this gives threads that began during the measurement a moment to end,
/// for as long as nobody allocates.
pub(crate) fn close(slot: &'static Slot, tag: Tag) -> Outcome {
    const LINGER: Duration = Duration::from_millis(20);

    let mut guard = ledger();
    guard.scope(tag).stop_recording();
    let mut outcome = guard.scope(tag).outcome();
    let mut deadline = None;
    while guard.scope(tag).has_newcomers() && Instant::now() < *deadline.get_or_insert(Instant::now() + LINGER) {
        drop(guard);
        std::thread::sleep(Duration::from_micros(20));
        guard = ledger();
        let later = guard.scope(tag).outcome();
        if later.stats.allocs != outcome.stats.allocs {
            break;
        }
        outcome = later;
    }
    guard.scopes.retain(|scope| scope.tag != tag);
    slot.tags().retain(|&held| held != tag);
    guard.settle(slot);
    outcome
}
