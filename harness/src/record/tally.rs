//! The running figures of one call stack.

use crate::hook::Owned;
use crate::site::SIZE_CLASSES;

/// One thread's figures for one stack. The live figures go negative on a thread that frees what
/// another allocated; their sum over the threads does not.
#[derive(Default)]
#[repr(C)]
pub(super) struct Tally {
    bytes: Owned,
    live_blocks: Owned,
    live_bytes: Owned,
    /// The peak that the two `peak_` fields describe. They are saved on the first change after a
    /// new peak, so setting a peak costs the same however many stacks there are.
    peak: Owned,
    smallest: Owned,
    largest: Owned,
    by_size: [Owned; SIZE_CLASSES.len()],
    reallocs: Owned,
    peak_blocks: Owned,
    peak_bytes: Owned,
}

/// The index in `SIZE_CLASSES`, each of which is four times the one before.
#[inline(always)]
fn size_class(size: usize) -> usize {
    let bits = (size.saturating_sub(1) | 15).ilog2() as usize;
    ((bits - 2) / 2).min(SIZE_CLASSES.len() - 1)
}

impl Tally {
    pub(super) fn new() -> Tally {
        let tally = Tally::default();
        tally.smallest.set(i64::MAX);
        tally
    }

    #[inline(always)]
    fn change_live(&self, blocks: i64, bytes: i64, peaks: i64) {
        if self.peak.get() != peaks {
            std::hint::cold_path();
            self.peak.set(peaks);
            self.peak_blocks.set(self.live_blocks.get());
            self.peak_bytes.set(self.live_bytes.get());
        }
        self.live_blocks.add(blocks);
        self.live_bytes.add(bytes);
    }

    #[inline(always)]
    pub(super) fn allocated(&self, size: usize, is_realloc: bool, peaks: i64) {
        self.by_size[size_class(size)].add(1);
        let size = size as i64;
        self.bytes.add(size);
        if is_realloc {
            self.reallocs.add(1);
        }
        if size < self.smallest.get() || size > self.largest.get() {
            std::hint::cold_path();
            self.smallest.set(self.smallest.get().min(size));
            self.largest.set(self.largest.get().max(size));
        }
        self.change_live(1, size, peaks);
    }

    #[inline(always)]
    pub(super) fn freed(&self, size: usize, peaks: i64) {
        self.change_live(-1, -(size as i64), peaks);
    }

    pub(super) fn read(&self, peaks: i64) -> Sums {
        let live = (self.live_blocks.get(), self.live_bytes.get());
        let saved = (self.peak_blocks.get(), self.peak_bytes.get());
        Sums {
            by_size: self.by_size.each_ref().map(Owned::get),
            reallocs: self.reallocs.get(),
            bytes: self.bytes.get(),
            smallest: self.smallest.get(),
            largest: self.largest.get(),
            live,
            at_peak: if self.peak.get() == peaks { saved } else { live },
        }
    }
}

/// Tallies added together. The pairs are blocks and bytes.
#[derive(Clone)]
pub(crate) struct Sums {
    pub(crate) by_size: [i64; SIZE_CLASSES.len()],
    pub(crate) reallocs: i64,
    pub(crate) bytes: i64,
    pub(crate) smallest: i64,
    pub(crate) largest: i64,
    pub(crate) live: (i64, i64),
    pub(crate) at_peak: (i64, i64),
}

impl Default for Sums {
    fn default() -> Sums {
        Tally::new().read(0)
    }
}

impl Sums {
    pub(crate) fn allocs(&self) -> i64 {
        self.by_size.iter().sum()
    }

    pub(crate) fn add(&mut self, other: &Sums) {
        self.by_size.iter_mut().zip(other.by_size).for_each(|(sum, count)| *sum += count);
        self.reallocs += other.reallocs;
        self.bytes += other.bytes;
        self.smallest = self.smallest.min(other.smallest);
        self.largest = self.largest.max(other.largest);
        self.live = (self.live.0 + other.live.0, self.live.1 + other.live.1);
        self.at_peak = (self.at_peak.0 + other.at_peak.0, self.at_peak.1 + other.at_peak.1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_falls_in_the_first_class_that_holds_it() {
        for size in (1..70_000).chain([1 << 30]) {
            assert_eq!(Some(size_class(size)), SIZE_CLASSES.iter().position(|&most| size as u64 <= most), "{size}");
        }
    }
}
