//! The figures of one call stack, as they are kept and as they are read.

use std::ops::{AddAssign, Sub};

use crate::site::SIZE_CLASSES;

/// The index of the first of the [`SIZE_CLASSES`] that holds `size`.
#[inline(always)]
pub fn size_class(size: usize) -> usize {
    // The classes start at 16, and each is four times the one before.
    let bits = (size.saturating_sub(1) | 15).ilog2() as usize;
    ((bits - 2) / 2).min(SIZE_CLASSES.len() - 1)
}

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

/// What a stack allocated. `live` is negative for a thread that frees what
/// another allocated, but never for all threads together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tally {
    /// Allocations in each of the [`SIZE_CLASSES`].
    pub by_size: [i64; SIZE_CLASSES.len()],
    /// How many of them resized a block.
    pub reallocs: i64,
    /// Bytes asked for.
    pub bytes: i64,
    /// The smallest size asked for, or 0 if there was none.
    pub smallest: i64,
    /// The largest size asked for.
    pub largest: i64,
    /// What is live now.
    pub live: Live,
    /// What was live at the peak.
    pub at_peak: Live,
}

impl Tally {
    /// Allocations, growth included.
    pub fn allocs(&self) -> i64 {
        self.by_size.iter().sum()
    }

    /// Takes in another tally's figures.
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
        self.bytes += other.bytes;
        self.live += other.live;
        self.at_peak += other.at_peak;
    }
}

/// A moment for which every tally can say what it had live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// The highest peak so far.
    Peak,
    /// The highest point in the latest even interval of a program's timeline.
    EvenInterval,
    /// The same for the odd one. It stands still while the even one is written.
    OddInterval,
}

impl Mark {
    /// Each one, in the order that they are stored.
    pub const ALL: [Mark; 3] = [Mark::Peak, Mark::EvenInterval, Mark::OddInterval];

    /// The mark of the interval with this number.
    pub fn of_interval(interval: i64) -> Mark {
        if interval % 2 == 0 {
            Mark::EvenInterval
        } else {
            Mark::OddInterval
        }
    }
}

/// When each [`Mark`] was last set.
///
/// Setting a mark only moves a clock on. A tally saves its live figures at its
/// first change after that, so a new peak costs the same for any number of stacks.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Marks<N = i64> {
    /// How many times any mark has been set.
    pub clock: N,
    /// The clock's value when each one was set.
    pub set_at: [N; Mark::ALL.len()],
}

/// One thread's running figures for one stack, as they lie in memory.
/// What most events touch comes first, so that it shares a cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct RawTally<N = i64> {
    /// The number of the stack's innermost call.
    pub call: N,
    /// The marks' clock when `live` last changed.
    pub changed_at: N,
    /// What is live now.
    pub live: Live<N>,
    /// The size of the first allocation. Most stacks never ask for another.
    pub usual_size: N,
    /// Allocations of that size.
    pub usual: N,
    /// Allocations of any size that resized a block.
    pub reallocs: N,
    /// The bytes of all other allocations.
    pub bytes: N,
    /// The smallest size of the others.
    pub smallest: N,
    /// The largest size of the others.
    pub largest: N,
    /// The others in each of the [`SIZE_CLASSES`].
    pub by_size: [N; SIZE_CLASSES.len()],
    /// What was live at each mark that is no later than `changed_at`.
    pub saved: [Live<N>; Mark::ALL.len()],
}

impl RawTally {
    /// Its size, in words.
    pub const WORDS: usize = size_of::<RawTally>() / size_of::<i64>();

    /// Reads the words of a tally, in the order that they lie in memory.
    pub fn from_words(mut next: impl FnMut() -> i64) -> RawTally {
        RawTally {
            call: next(),
            changed_at: next(),
            live: Live {
                blocks: next(),
                bytes: next(),
            },
            usual_size: next(),
            usual: next(),
            reallocs: next(),
            bytes: next(),
            smallest: next(),
            largest: next(),
            by_size: std::array::from_fn(|_| next()),
            saved: std::array::from_fn(|_| Live {
                blocks: next(),
                bytes: next(),
            }),
        }
    }

    /// What was live when `mark` was last set.
    pub fn live_at(&self, mark: Mark, marks: &Marks) -> Live {
        let has_changed_since = self.changed_at >= marks.set_at[mark as usize];
        if has_changed_since {
            self.saved[mark as usize]
        } else {
            self.live
        }
    }

    /// Its figures.
    pub fn read(&self, marks: &Marks) -> Tally {
        let mut tally = Tally {
            by_size: self.by_size,
            reallocs: self.reallocs,
            bytes: self.bytes,
            smallest: self.smallest.min(self.largest),
            largest: self.largest,
            live: self.live,
            at_peak: self.live_at(Mark::Peak, marks),
        };
        if self.usual > 0 {
            let size = self.usual_size;
            let mut usual = Tally {
                bytes: self.usual.wrapping_mul(size),
                smallest: size,
                largest: size,
                ..Tally::default()
            };
            usual.by_size[size_class(size as usize)] = self.usual;
            tally.add(&usual);
        }
        tally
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
