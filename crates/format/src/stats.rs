//! The figures that a measurement returns.

/// What a piece of code asked of the allocator.
///
/// A `Vec<u64>` that grows from empty to 100 items and is dropped has 6
/// `allocs`, 5 `reallocs`, 1 `frees`, 2,016 `bytes`, 1,024 `peak_bytes` and 0
/// `net_bytes`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Successful `alloc`, `alloc_zeroed` and `realloc` calls.
    pub allocs: u64,
    /// How many of `allocs` were `realloc` calls.
    pub reallocs: u64,
    /// `dealloc` calls.
    pub frees: u64,
    /// Bytes asked for. A `realloc` counts at its full new size.
    pub bytes: u64,
    /// The most that live bytes rose above their level at the start of the measurement.
    pub peak_bytes: u64,
    /// Bytes allocated less bytes freed. Negative when older blocks were freed.
    pub net_bytes: i64,
    /// Allocations that other threads made while the code waited for one of
    /// them. They may be the code's own work, and are not in `allocs`.
    pub doubtful_allocs: u64,
    /// The bytes of `doubtful_allocs`.
    pub doubtful_bytes: u64,
}

impl Stats {
    /// The figures for this work followed by `next`.
    #[must_use]
    pub fn then(self, next: Stats) -> Stats {
        let next_peak = next.peak_bytes.saturating_add_signed(self.net_bytes);
        Stats {
            allocs: self.allocs + next.allocs,
            reallocs: self.reallocs + next.reallocs,
            frees: self.frees + next.frees,
            bytes: self.bytes.wrapping_add(next.bytes),
            peak_bytes: self.peak_bytes.max(next_peak),
            net_bytes: self.net_bytes + next.net_bytes,
            doubtful_allocs: self.doubtful_allocs + next.doubtful_allocs,
            doubtful_bytes: self.doubtful_bytes + next.doubtful_bytes,
        }
    }
}
