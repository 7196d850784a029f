//! Which of a stack's blocks are live, and how they lived and grew.

use std::ops::{AddAssign, Sub};

/// Blocks that are allocated and not yet freed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(C)]
pub struct Live<N = i64> {
    /// How many there are.
    pub blocks: N,
    /// Their size together.
    pub bytes: N,
}

impl AddAssign for Live {
    fn add_assign(&mut self, other: Live) {
        self.blocks += other.blocks;
        self.bytes += other.bytes;
    }
}

impl Sub for Live {
    type Output = Live;

    fn sub(self, other: Live) -> Live {
        Live {
            blocks: self.blocks - other.blocks,
            bytes: self.bytes - other.bytes,
        }
    }
}

/// How long a stack's blocks lived, and how they grew. Time is measured by the number of
/// allocations that the thread has made, so it is the same in every run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Life {
    /// The lifetimes of all its blocks, added up.
    pub lived: i64,
    /// Whether one thread freed what another allocated. If so, `lived` means nothing, since each
    /// thread has its own count.
    pub crossed_threads: bool,
    /// The stack's live blocks at its own peak, when it held the most bytes. If several threads ran
    /// the stack, their separate peaks are added up.
    pub most: Live,
    /// How many allocations replaced a smaller block without a `realloc`, as happens when a hash
    /// table grows. This is inferred from the sizes, so other types can match by chance.
    pub replacements: i64,
    /// The id of the stack that allocated a block which this stack then resized or replaced, or 0
    /// for none. Only the first such stack is kept, and never this stack itself. Following these
    /// links leads to the stack that first allocated the buffer.
    pub grown_from: u32,
}

impl Life {
    /// Adds `other`'s figures to these.
    pub fn add(&mut self, other: &Life) {
        self.lived = self.lived.wrapping_add(other.lived);
        self.crossed_threads |= other.crossed_threads;
        self.most += other.most;
        self.replacements += other.replacements;
        if self.grown_from == 0 {
            self.grown_from = other.grown_from;
        }
    }

    /// The sum of the lifetimes. `None` if blocks crossed threads, or if the sum is negative.
    pub fn lifetimes(&self) -> Option<u64> {
        let known = u64::try_from(self.lived).ok();
        known.filter(|_| !self.crossed_threads)
    }
}
