//! Limits on what a call may allocate.

use crate::Stats;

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
}

impl Budget {
    /// A budget with no limits.
    pub const fn new() -> Budget {
        Budget { allocs: None, bytes: None, peak_bytes: None, leaked_bytes: None }
    }

    /// Limits [`Stats::allocs`].
    pub const fn allocs(self, most: u64) -> Budget {
        Budget { allocs: Some(most), ..self }
    }

    /// Limits [`Stats::bytes`].
    pub const fn bytes(self, most: u64) -> Budget {
        Budget { bytes: Some(most), ..self }
    }

    /// Limits [`Stats::peak_bytes`].
    pub const fn peak_bytes(self, most: u64) -> Budget {
        Budget { peak_bytes: Some(most), ..self }
    }

    /// Limits the bytes that the call allocates and does not free. In a test that includes what the
    /// closure returns. Without the `sites` feature it limits [`Stats::net_bytes`].
    pub const fn leaked_bytes(self, most: u64) -> Budget {
        Budget { leaked_bytes: Some(most), ..self }
    }

    /// Runs `work` as [`measure`](crate::measure()) does, and returns its value.
    ///
    /// # Panics
    ///
    /// After `work` returns, if it broke a limit. The message names each limit and the top sites.
    #[track_caller]
    pub fn assert<T>(&self, work: impl FnOnce() -> T) -> T {
        #[cfg(feature = "sites")]
        let (value, sites) = crate::profile(work);
        #[cfg(feature = "sites")]
        let stats = Stats { net_bytes: sites.live_bytes(), ..sites.stats() };
        #[cfg(not(feature = "sites"))]
        let ((value, stats), sites) = (crate::measure(work), "Turn on boxscore's `sites` feature for types and lines.");

        let broken = self.broken_by(&stats);
        assert!(broken.is_empty(), "over budget: {}\n{sites}", broken.join("; "));
        value
    }

    /// One phrase for each broken limit. Allocates nothing when there is none.
    pub(crate) fn broken_by(&self, stats: &Stats) -> Vec<String> {
        [
            ("allocations", stats.allocs, self.allocs),
            ("bytes", stats.bytes, self.bytes),
            ("peak bytes", stats.peak_bytes, self.peak_bytes),
            ("leaked bytes", stats.net_bytes.max(0).cast_unsigned(), self.leaked_bytes),
        ]
        .into_iter()
        .filter_map(|(metric, used, most)| {
            most.filter(|&most| used > most).map(|most| format!("{metric}: {used}, where the budget is {most}"))
        })
        .collect()
    }
}

/// Runs `work` and returns its value, in debug and release builds alike.
///
/// ```
/// # #[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
/// let list = vec![1, 2, 3];
/// assert!(boxscore::assert_no_alloc(|| list.contains(&2)));
/// ```
///
/// # Panics
///
/// After `work` returns, if it allocated. The message lists the top sites.
#[track_caller]
pub fn assert_no_alloc<T>(work: impl FnOnce() -> T) -> T {
    Budget::new().allocs(0).assert(work)
}
