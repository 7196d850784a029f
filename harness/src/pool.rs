//! Counting work that is handed to threads which already run.

use boxscore_format::Stats;
use boxscore_runtime::{PoolId, Reach};

use crate::measure;

/// A set of threads, such as a rayon pool or a tokio runtime, to measure together.
///
/// Each thread enrols itself once. The handle is `Copy`, and works on every platform.
///
/// ```
/// # #[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
/// let workers = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
/// let pool = boxscore::Pool::new();
/// workers.broadcast(|_| pool.enrol());
///
/// let (_, stats) = pool.measure(|| workers.install(|| vec![0u8; 4096]));
/// assert!(stats.bytes >= 4096);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pool(pub(crate) PoolId);

impl Pool {
    /// A pool with no threads yet.
    pub fn new() -> Pool {
        Pool(PoolId::unused())
    }

    /// Adds the calling thread for the rest of its life, even while a measurement is running.
    pub fn enrol(&self) {
        boxscore_runtime::enrol(self.0);
    }

    /// Counts the same allocations as [`measure`](crate::measure()), and also those that the pool's
    /// threads make while `work` runs.
    #[track_caller]
    pub fn measure<T>(&self, work: impl FnOnce() -> T) -> (T, Stats) {
        measure::count(Reach::Pool(self.0), work)
    }

    /// Records the kind, type and line of each allocation, as [`profile`](crate::profile()) does.
    /// It also covers the pool's threads while `work` runs.
    #[cfg(feature = "sites")]
    #[track_caller]
    pub fn profile<T>(&self, work: impl FnOnce() -> T) -> (T, crate::profile::Profile) {
        crate::profile::record(Reach::Pool(self.0), work)
    }
}

impl Default for Pool {
    fn default() -> Pool {
        Pool::new()
    }
}
