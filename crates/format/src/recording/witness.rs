//! How `cargo boxscore` asks the preloaded library to make trial allocations with a program's
//! global allocator. The trial shows whether that allocator passes every request on to `malloc`.

use std::fmt;

/// The environment variable that holds the [`Functions`] to call. If it is set, the process makes
/// the trial allocations with them, and exits before `main`.
pub const VARIABLE: &str = "BOXSCORE_TRY_ALLOCATOR";

/// The size and the alignment of each block that the trial allocates and frees, in order.
///
/// An allocator may serve any class of sizes from a pool of its own. So the requests cover every
/// small size, and both sides of each power of two up to 2 MiB. Each request is made twice, to
/// detect a pool that only reuses freed blocks.
pub fn requests() -> impl Iterator<Item = (usize, usize)> {
    let large = (8..=21).flat_map(|power| [(1 << power) - 1, 1 << power, (1 << power) + 8]);
    (1..255_usize).chain(large).flat_map(|size| {
        let natural = 1 << size.trailing_zeros().min(4);
        [1, 1, natural, natural].map(|align| (size, align))
    })
}

/// Where a program's allocator functions are, as offsets from its entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Functions {
    /// `__rust_alloc`
    pub alloc: i64,
    /// `__rust_dealloc`. `None` if it does nothing, and so was left out of the program.
    pub dealloc: Option<i64>,
}

impl Functions {
    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Option<Functions> {
        let mut offsets = text.split(',').map(|offset| offset.parse().ok());
        Some(Functions {
            alloc: offsets.next()??,
            dealloc: offsets.next()?,
        })
    }
}

impl fmt::Display for Functions {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dealloc = self.dealloc.map(|offset| offset.to_string());
        write!(out, "{},{}", self.alloc, dealloc.unwrap_or_default())
    }
}
