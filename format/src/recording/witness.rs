//! How the preloaded library is asked to try out a program's global allocator.

use std::fmt;

/// Holds the [`Functions`]. The process then ends before `main`.
pub const VARIABLE: &str = "BOXSCORE_TRY_ALLOCATOR";
/// An allocator may treat small and large blocks differently. Nothing else asks for these sizes.
pub const SIZES: [usize; 3] = [23, 1009, 100_003];
/// How many blocks of each size are allocated and freed.
pub const CALLS: i64 = 20;

/// Where a program's functions are, from its entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Functions {
    /// `__rust_alloc`
    pub alloc: i64,
    /// `__rust_dealloc`, unless it does nothing and was dropped.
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
