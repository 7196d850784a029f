//! Counting the allocations of a closure or a future.

use boxscore_format::Stats;
use boxscore_runtime::{Detail, Reach};

/// Counts the allocations of `work`, on this thread and on the threads that it starts.
///
/// Other threads, such as those of parallel tests, are left out. If `work` waits for another
/// thread, whatever other threads allocate meanwhile is reported in [`Stats::doubtful_allocs`]. To
/// count their work, wrap it in [`carry`](crate::carry()) or use a [`Pool`](crate::Pool).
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
/// If [`Alloc`](crate::Alloc) is not the global allocator, or std is linked
/// dynamically.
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
/// If [`Alloc`](crate::Alloc) is not the global allocator, or std is linked
/// dynamically.
#[track_caller]
pub fn measure_all_threads<T>(work: impl FnOnce() -> T) -> (T, Stats) {
    count(Reach::Process, work)
}

/// Counts the allocations made while `future` is polled, whichever thread polls it.
///
/// A task that it spawns counts if it is wrapped in
/// [`carry_future`](crate::carry_future). The result is `Send` when `future` is.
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
/// When polled, if [`Alloc`](crate::Alloc) is not the global allocator, or std is linked
/// dynamically.
pub fn measure_future<F: Future>(future: F) -> impl Future<Output = (F::Output, Stats)> {
    boxscore_runtime::measure_future(Detail::Counts, future, |outcome| outcome.stats)
}

#[track_caller]
pub(crate) fn count<T>(reach: Reach, work: impl FnOnce() -> T) -> (T, Stats) {
    let (value, outcome) = boxscore_runtime::measure(reach, Detail::Counts, work);
    (value, outcome.stats)
}
