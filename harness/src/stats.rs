//! The figures that a measurement returns.

/// What a piece of code asked of the allocator.
///
/// ```
/// # #[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
/// let ((), stats) = boxscore::measure(|| {
///     let mut numbers = Vec::new();
///     for n in 0..100u64 {
///         std::hint::black_box(&mut numbers).push(n);
///     }
/// });
/// assert_eq!((stats.allocs, stats.reallocs, stats.frees), (6, 5, 1));
/// assert_eq!((stats.bytes, stats.peak_bytes, stats.net_bytes), (2016, 1024, 0));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Successful `alloc`, `alloc_zeroed` and `realloc` calls.
    pub allocs: u64,
    /// How many of `allocs` were `realloc` calls.
    pub reallocs: u64,
    /// `dealloc` calls.
    pub frees: u64,
    /// Bytes asked for. A `realloc` counts at its full new size.
    pub bytes: u64,
    /// The highest net growth since the measurement began.
    pub peak_bytes: u64,
    /// Bytes allocated less bytes freed. Negative when older blocks were freed.
    pub net_bytes: i64,
}

impl Stats {
    /// The figures for this work followed by `next`.
    pub(crate) fn then(self, next: Stats) -> Stats {
        Stats {
            allocs: self.allocs + next.allocs,
            reallocs: self.reallocs + next.reallocs,
            frees: self.frees + next.frees,
            bytes: self.bytes.wrapping_add(next.bytes),
            peak_bytes: self.peak_bytes.max(next.peak_bytes.saturating_add_signed(self.net_bytes)),
            net_bytes: self.net_bytes + next.net_bytes,
        }
    }
}
