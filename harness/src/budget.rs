//! Limits on what a call may allocate.

use boxscore_format::Stats;
use boxscore_runtime::{Detail, Outcome, Reach};

use crate::pool::Pool;

/// Limits on a call, for a test or a suite's scenario. A figure with no limit is not checked.
///
/// ```
/// # #[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
/// let budget = boxscore::Budget::new().allocs(1).bytes(64).leaked_bytes(0);
/// let length = budget.assert(|| "text".to_uppercase().len());
/// assert_eq!(length, 4);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use = "a budget checks nothing until it is asserted"]
pub struct Budget {
    allocs: Option<u64>,
    bytes: Option<u64>,
    peak_bytes: Option<u64>,
    leaked_bytes: Option<u64>,
    pool: Option<Pool>,
    ignores_other_threads: bool,
}

impl Budget {
    /// A budget with no limits.
    pub const fn new() -> Budget {
        Budget {
            allocs: None,
            bytes: None,
            peak_bytes: None,
            leaked_bytes: None,
            pool: None,
            ignores_other_threads: false,
        }
    }

    /// Limits [`Stats::allocs`].
    pub const fn allocs(mut self, most: u64) -> Budget {
        self.allocs = Some(most);
        self
    }

    /// Limits [`Stats::bytes`].
    pub const fn bytes(mut self, most: u64) -> Budget {
        self.bytes = Some(most);
        self
    }

    /// Limits [`Stats::peak_bytes`].
    pub const fn peak_bytes(mut self, most: u64) -> Budget {
        self.peak_bytes = Some(most);
        self
    }

    /// Limits the bytes that the call allocates and does not free. With `assert`, the value that
    /// the closure returns is still live, and so counts as leaked.
    pub const fn leaked_bytes(mut self, most: u64) -> Budget {
        self.leaked_bytes = Some(most);
        self
    }

    /// Also counts everything that the threads of `pool` allocate while the closure runs, as
    /// [`Pool::measure`] does.
    pub const fn pool(mut self, pool: Pool) -> Budget {
        self.pool = Some(pool);
        self
    }

    /// Declares that other threads do no work for the closure, so that their allocations cannot
    /// break the budget even if the closure waits for one of them. Work that is wrapped in
    /// [`carry`](crate::carry()) still counts.
    ///
    /// ```
    /// # #[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
    /// let unrelated = std::thread::spawn(|| drop(vec![1; 100]));
    /// let budget = boxscore::Budget::new().allocs(0).ignore_other_threads();
    /// budget.assert(|| unrelated.join().is_ok());
    /// ```
    pub const fn ignore_other_threads(mut self) -> Budget {
        self.ignores_other_threads = true;
        self
    }

    /// Runs `work` as [`measure`](crate::measure()) does, and returns its value.
    ///
    /// # Panics
    ///
    /// After `work` returns, if it broke a limit. The message names each limit
    /// and the top sites. It also panics if `work` waited for other threads, and
    /// what they allocated meanwhile would break a limit.
    #[track_caller]
    pub fn assert<T>(&self, work: impl FnOnce() -> T) -> T {
        let pool = self.pool.map(|pool| Reach::Pool(pool.0));
        let reach = pool.unwrap_or(Reach::StartedThreads);
        let needs_blocks = cfg!(feature = "sites") || self.leaked_bytes.is_some();
        let detail = if needs_blocks {
            Detail::Blocks
        } else {
            Detail::Counts
        };
        let (value, outcome) = boxscore_runtime::measure(reach, detail, work);
        self.judge(outcome);
        value
    }

    #[track_caller]
    fn judge(&self, outcome: Outcome) {
        let stats = outcome.stats;
        let used = Usage {
            allocs: stats.allocs,
            bytes: stats.bytes,
            peak_bytes: stats.peak_bytes,
            leaked_bytes: outcome.tallies.live_bytes(),
        };
        let broken = self.broken_by(used);
        if !broken.is_empty() {
            panic!("over budget: {}\n{}", broken.join("; "), explain(outcome));
        }
        let broken = self.broken_by(used.with_doubt(&stats));
        if !broken.is_empty() && !self.ignores_other_threads {
            let (doubtful_allocs, doubtful_bytes) = (stats.doubtful_allocs, stats.doubtful_bytes);
            panic!(
                "over budget, with the work of other threads: up to {}\n\
                The closure waited for another thread. Other threads made {doubtful_allocs} allocations of \
                {doubtful_bytes} bytes meanwhile, and boxscore cannot tell which were for it.\n\
                If none were, this settles it: {}.ignore_other_threads().assert(|| ..)\n\
                To count those that were, and see their lines, also wrap the job in `boxscore::carry`.",
                broken.join("; "),
                self.as_code(),
            );
        }
    }

    /// Each limit, with the name of the method that sets it, and the figure's name for messages.
    fn limits(&self) -> [(Option<u64>, &'static str, &'static str); 4] {
        [
            (self.allocs, "allocs", "allocations"),
            (self.bytes, "bytes", "bytes"),
            (self.peak_bytes, "peak_bytes", "peak bytes"),
            (self.leaked_bytes, "leaked_bytes", "leaked bytes"),
        ]
    }

    fn as_code(&self) -> String {
        let mut code = String::from("boxscore::Budget::new()");
        for (limit, method, _) in self.limits() {
            if let Some(most) = limit {
                code += &format!(".{method}({most})");
            }
        }
        if self.pool.is_some() {
            code += ".pool(pool)";
        }
        code
    }

    /// One phrase for each broken limit. Allocates nothing when there is none.
    pub(crate) fn broken_by(&self, usage: Usage) -> Vec<String> {
        let figures = [
            usage.allocs,
            usage.bytes,
            usage.peak_bytes,
            usage.leaked_bytes,
        ];
        let mut broken = Vec::new();
        for ((limit, _, name), used) in self.limits().into_iter().zip(figures) {
            if let Some(most) = limit.filter(|&most| used > most) {
                broken.push(format!("{name}: {used}, where the budget is {most}"));
            }
        }
        broken
    }
}

/// The figures that a budget limits.
#[derive(Clone, Copy)]
pub(crate) struct Usage {
    pub(crate) allocs: u64,
    pub(crate) bytes: u64,
    pub(crate) peak_bytes: u64,
    pub(crate) leaked_bytes: u64,
}

impl Usage {
    /// The most that each figure could be, if what other threads allocated were all the closure's.
    fn with_doubt(self, stats: &Stats) -> Usage {
        Usage {
            allocs: self.allocs + stats.doubtful_allocs,
            bytes: self.bytes + stats.doubtful_bytes,
            peak_bytes: self.peak_bytes + stats.doubtful_bytes,
            leaked_bytes: self.leaked_bytes + stats.doubtful_bytes,
        }
    }
}

#[cfg(feature = "sites")]
fn explain(outcome: Outcome) -> impl std::fmt::Display {
    crate::profile::Profile::of(outcome)
}

#[cfg(not(feature = "sites"))]
fn explain(_: Outcome) -> impl std::fmt::Display {
    "Turn on boxscore's `sites` feature for types and lines. \
    If the closure prints, libtest's capture of its output allocates; `-- --nocapture` turns that off."
}

/// Runs `work`, asserts that it does not allocate, and returns its value. The check is made in
/// debug and release builds alike.
///
/// ```
/// # #[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
/// let list = vec![1, 2, 3];
/// assert!(boxscore::assert_no_alloc(|| list.contains(&2)));
/// ```
///
/// # Panics
///
/// After `work` returns, if it allocated, or waited for other threads that did.
/// The message lists the top sites.
#[track_caller]
pub fn assert_no_alloc<T>(work: impl FnOnce() -> T) -> T {
    Budget::new().allocs(0).assert(work)
}
