//! The allocation figures of one call stack, in the form that readers of a recording use.

use super::life::{Life, Live};
use crate::site::SIZE_CLASSES;

/// The index of the first of the [`SIZE_CLASSES`] that holds `size`.
#[inline(always)]
pub fn size_class(size: usize) -> usize {
    // The classes start at 16, and each is four times the one before.
    let bits = (size.saturating_sub(1) | 15).ilog2() as usize;
    ((bits - 2) / 2).min(SIZE_CLASSES.len() - 1)
}

/// What a stack allocated. `live` is negative for a thread that frees what
/// another allocated, but never for all threads together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default)
)]
pub struct Tally {
    /// Allocations in each of the [`SIZE_CLASSES`].
    pub by_size: [i64; SIZE_CLASSES.len()],
    /// How many of the allocations resized a block.
    pub reallocs: i64,
    /// How many of the `reallocs` did not grow their block, and the total of their new sizes.
    pub shrinks: Live,
    /// Bytes asked for.
    pub bytes: i64,
    /// The smallest size asked for, or 0 if there was none.
    pub smallest: i64,
    /// The largest size asked for.
    pub largest: i64,
    /// The stack's blocks that are allocated and not yet freed.
    pub live: Live,
    /// The stack's blocks that were live when the total of all stacks was at its peak.
    pub at_peak: Live,
    /// How long the stack's blocks lived, and which smaller blocks they replaced.
    pub life: Life,
}

impl Tally {
    /// The number of allocations. Each `realloc` counts as one, even if it shrinks its block.
    pub fn allocs(&self) -> i64 {
        self.by_size.iter().sum()
    }

    /// Adds `other`'s figures to these.
    pub fn add(&mut self, other: &Tally) {
        if self.allocs() == 0 {
            self.smallest = other.smallest;
        } else if other.allocs() > 0 {
            self.smallest = self.smallest.min(other.smallest);
        }
        self.largest = self.largest.max(other.largest);
        for (sum, count) in self.by_size.iter_mut().zip(other.by_size) {
            *sum += count;
        }
        self.reallocs += other.reallocs;
        self.shrinks += other.shrinks;
        self.bytes += other.bytes;
        self.live += other.live;
        self.at_peak += other.at_peak;
        self.life.add(&other.life);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_falls_in_the_first_class_that_holds_it() {
        for size in (1..70_000).chain([1 << 30]) {
            let expected = SIZE_CLASSES.iter().position(|&most| size as u64 <= most);
            assert_eq!(Some(size_class(size)), expected, "{size}");
        }
    }
}
