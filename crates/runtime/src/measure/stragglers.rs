//! Watches other threads briefly after the measured code has returned. Threads that it started get
//! time to end, and outside threads are checked for signs that they worked for it.

use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::{Duration, Instant};

use crate::ledger::{Closed, Straggler, Suspect};

/// How long to wait for the end of a thread that the measured code started. Time that the thread
/// spends waiting for a processor does not count, on systems that report it.
pub(super) const PATIENCE: Duration = Duration::from_millis(4);
/// How long to wait for a thread to end when blocks are recorded, since its unfreed blocks would
/// look like leaks. On a busy machine a thread may be held up for whole time slices.
pub(super) const PATIENCE_FOR_LEAKS: Duration = Duration::from_millis(200);
/// An outside thread that makes no allocation for this long is taken to have worked for the
/// measurement. The time is long because a thread with other work may also sleep for several time
/// slices, while it waits for a thread that is itself waiting for a processor.
const PATIENCE_WITH_SUSPECTS: Duration = Duration::from_millis(40);
/// A `Suspect::IfSpinning` thread is no longer suspected once it has slept for this long, since a
/// worker that spins while it waits for its next job would not sleep.
const PATIENCE_WITH_SPINNERS: Duration = Duration::from_millis(20);
/// An outside thread that makes this many allocations after a measurement is taken to be busy with
/// unrelated work. A thread that worked for the measurement makes fewer as it goes idle.
const ALLOCS_OF_OTHER_WORK: i64 = 8;
/// Some systems do not say whether an idle thread is asleep or waiting for a processor. There, an
/// outside thread's idle time is divided by this before it is counted as sleep.
const WARINESS: u32 = 8;
const POLL: Duration = Duration::from_micros(20);

/// Waits for the measurement's threads that are about to end, since `std::thread::scope` returns
/// just before its threads free their own bookkeeping. Also decides whether the outside threads in
/// `closed.suspects` were working for the measurement.
pub(super) fn watch(closed: &mut Closed, patience: Duration) {
    let watch = |(thread, suspect): &(Straggler, Suspect)| (Watch::new(thread), *suspect);
    let mut suspects = Vec::from_iter(closed.suspects.iter().map(watch));
    let mut newcomers: Vec<Watch> = closed.newcomers.iter().map(Watch::new).collect();
    loop {
        let mut has_found_worker = false;
        suspects.retain_mut(|(watch, suspect)| {
            let is_cleared =
                *suspect == Suspect::IfSpinning && watch.slept > PATIENCE_WITH_SPINNERS;
            if is_cleared || watch.has_work_of_its_own() {
                return false;
            }
            has_found_worker |= !watch.is_worth_waiting_for(PATIENCE_WITH_SUSPECTS, WARINESS);
            true
        });
        if has_found_worker {
            closed.is_doubtful = true;
            suspects.clear();
        }
        newcomers
            .retain_mut(|watch| !watch.has_moved_on() && watch.is_worth_waiting_for(patience, 1));
        if suspects.is_empty() && newcomers.is_empty() {
            return;
        }
        std::thread::sleep(POLL);
    }
}

struct Watch {
    thread: Straggler,
    first_busy_time: Option<Duration>,
    /// The time of the last check, or `None` if the thread was known to be awake then.
    asleep_at: Option<Instant>,
    slept: Duration,
    looks: u32,
    /// The thread's count of allocations at the last check.
    allocs: i64,
}

impl Watch {
    fn new(thread: &Straggler) -> Watch {
        Watch {
            thread: *thread,
            first_busy_time: None,
            asleep_at: None,
            slept: Duration::ZERO,
            looks: 0,
            allocs: thread.allocs,
        }
    }

    fn has_ended(&self) -> bool {
        self.thread.slot.thread.load(Acquire) != self.thread.thread
    }

    /// Whether the thread has ended, or has allocated again.
    fn has_moved_on(&self) -> bool {
        self.has_ended() || self.thread.slot.counters.allocs() != self.thread.allocs
    }

    /// Whether the thread has ended, or has made `ALLOCS_OF_OTHER_WORK` allocations since the
    /// measured code returned. Any new allocation resets this watch's timers.
    fn has_work_of_its_own(&mut self) -> bool {
        let allocs = self.thread.slot.counters.allocs();
        if allocs != self.allocs {
            *self = Watch {
                allocs,
                ..Watch::new(&self.thread)
            };
        }
        self.has_ended() || allocs - self.thread.allocs >= ALLOCS_OF_OTHER_WORK
    }

    fn is_worth_waiting_for(&mut self, patience: Duration, wariness: u32) -> bool {
        // The first check skips the slow system calls below, since most threads have ended by the
        // second check.
        self.looks += 1;
        if self.looks == 1 || self.thread.slot.is_ending.load(Relaxed) {
            return true;
        }
        let system_id = self.thread.system_id;
        let is_asleep = system_id.is_asleep();
        let now = (is_asleep != Some(false)).then(Instant::now);
        if let (Some(before), Some(now)) = (self.asleep_at, now) {
            self.slept += (now - before) / is_asleep.map_or(wariness, |_| 1);
        }
        self.asleep_at = now;
        let busy_time = system_id.busy_time().unwrap_or_default();
        let ran = busy_time.saturating_sub(*self.first_busy_time.get_or_insert(busy_time));
        self.slept + ran < patience
    }
}
