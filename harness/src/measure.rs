//! Counting the allocations of a closure or a future.

use std::future::poll_fn;
use std::pin::pin;

use crate::Stats;
use crate::hook::thread::{self, Attached};
use crate::ledger::{self, Outcome, Reach, Tag};
use crate::record::Watcher;

pub(crate) const NOT_INSTALLED: &str = "boxscore's allocator is not installed, so nothing can be counted. \
Add this to the test, example or program:\n\n\
#[global_allocator]\nstatic ALLOC: boxscore::Alloc = boxscore::Alloc::system();\n";

/// Counts the allocations of `work`, on this thread and on the threads that it starts.
///
/// Other threads, such as those of parallel tests, are left out. Started threads are followed on
/// Linux with glibc; elsewhere, and for threads that already run, use a [`Pool`](crate::Pool).
/// Measurements nest, and the outer one includes the inner.
///
/// ```
/// # #[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
/// let (boxed, stats) = boxscore::measure(|| Box::new(7u32));
/// assert_eq!((*boxed, stats.allocs, stats.bytes), (7, 1, 4));
/// ```
///
/// # Panics
///
/// If [`Alloc`](crate::Alloc) is not the global allocator.
#[track_caller]
pub fn measure<T>(work: impl FnOnce() -> T) -> (T, Stats) {
    count(Reach::StartedThreads, work)
}

/// Counts the allocations of every thread in the process while `work` runs.
///
/// Under `cargo test` that includes other tests, so prefer [`measure`] there.
///
/// ```
/// # #[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
/// let (_, stats) = boxscore::measure_all_threads(|| std::thread::spawn(|| vec![0u8; 4096]).join());
/// assert!(stats.bytes >= 4096);
/// ```
///
/// # Panics
///
/// If [`Alloc`](crate::Alloc) is not the global allocator.
#[track_caller]
pub fn measure_all_threads<T>(work: impl FnOnce() -> T) -> (T, Stats) {
    count(Reach::Process, work)
}

/// Counts the allocations made while `future` is polled, whichever thread polls it.
///
/// Other tasks are left out, even those that it spawns. The result is `Send` when `future` is.
///
/// ```
/// # #[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
/// # tokio::runtime::Runtime::new().unwrap().block_on(async {
/// let (_, stats) = boxscore::measure_future(async { Box::new(1) }).await;
/// assert_eq!(stats.allocs, 1);
/// # });
/// ```
///
/// # Panics
///
/// When polled, if [`Alloc`](crate::Alloc) is not the global allocator.
pub async fn measure_future<F: Future>(future: F) -> (F::Output, Stats) {
    let mut future = pin!(future);
    let mut total = Stats::default();
    let output = poll_fn(|context| {
        let (poll, stats) = count(Reach::Nobody, || future.as_mut().poll(context));
        total = total.then(stats);
        poll
    })
    .await;
    (output, total)
}

#[track_caller]
pub(crate) fn count<T>(reach: Reach, work: impl FnOnce() -> T) -> (T, Stats) {
    let (value, outcome) = run(reach, None, 0, work);
    (value, outcome.stats)
}

/// Every measurement comes through here. Its peak starts at `peak_bytes`.
#[track_caller]
pub(crate) fn run<T>(
    reach: Reach,
    watcher: Option<Watcher>,
    peak_bytes: u64,
    work: impl FnOnce() -> T,
) -> (T, Outcome) {
    let mut open = Open::new(reach, watcher, peak_bytes);
    let value = behind_a_wall(work);
    (value, open.close().expect("it was opened above"))
}

/// Keeps the optimiser from moving allocations across the edges of a measurement, or from removing
/// those that the result holds.
#[inline(never)]
fn behind_a_wall<T>(work: impl FnOnce() -> T) -> T {
    std::hint::black_box(std::hint::black_box(work)())
}

/// An open measurement, which closes itself if the work panics.
struct Open {
    tag: Option<Tag>,
    attached: Attached,
}

impl Open {
    #[track_caller]
    fn new(reach: Reach, watcher: Option<Watcher>, peak_bytes: u64) -> Open {
        assert!(thread::is_installed(), "{NOT_INSTALLED}");
        let attached = thread::attach().expect("measured code never runs inside boxscore's own work");
        let _paused = thread::pause();
        Open { tag: Some(ledger::open(attached.slot, reach, watcher, peak_bytes)), attached }
    }

    fn close(&mut self) -> Option<Outcome> {
        let _paused = thread::pause();
        self.tag.take().map(|tag| ledger::close(self.attached.slot, tag))
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.close();
    }
}
