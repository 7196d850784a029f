//! Writes one thread's tally for one stack.

use std::ptr::NonNull;

use boxscore_format::recording::{Live, Mark, Marks, RawTally, Tally, size_class};

use crate::counters::Owned;

/// Points to a tally in a book's storage. It is only ever kept with its book.
#[derive(Clone, Copy)]
pub(super) struct TallyRef(NonNull<RawTally<Owned>>);

// SAFETY: a tally is made of atomics.
unsafe impl Send for TallyRef {}

impl TallyRef {
    /// # Safety
    ///
    /// The tally is all zeros, and outlives every copy of the result.
    pub(super) unsafe fn start(tally: NonNull<RawTally<Owned>>, call: u32) -> TallyRef {
        let tally = TallyRef(tally);
        tally.get().call.set(call.into());
        tally.get().smallest.set(i64::MAX);
        tally
    }

    #[inline(always)]
    fn get(&self) -> &RawTally<Owned> {
        // SAFETY: the promise made to `start`.
        unsafe { self.0.as_ref() }
    }

    pub(super) fn read(self) -> RawTally {
        // SAFETY: a tally is `repr(C)`, and holds nothing but these words.
        let words = unsafe { self.0.cast::<[Owned; RawTally::WORDS]>().as_ref() };
        let mut words = words.iter();
        RawTally::from_words(|| words.next().map_or(0, Owned::get))
    }

    #[inline(always)]
    pub(super) fn allocated(self, size: usize, is_realloc: bool, marks: &Marks<Owned>) {
        let tally = self.get();
        let size = size as i64;
        if tally.usual.get() == 0 {
            std::hint::cold_path();
            tally.usual_size.set(size);
        }
        if size == tally.usual_size.get() {
            tally.usual.add(1);
        } else {
            tally.by_size[size_class(size as usize)].add(1);
            tally.bytes.add(size);
            self.widen(size, size);
        }
        tally.reallocs.add(is_realloc.into());
        self.change_live(
            Live {
                blocks: 1,
                bytes: size,
            },
            marks,
        );
    }

    #[inline(always)]
    pub(super) fn freed(self, size: usize, marks: &Marks<Owned>) {
        self.change_live(
            Live {
                blocks: -1,
                bytes: -(size as i64),
            },
            marks,
        );
    }

    /// Adds all of `other` but its live figures.
    pub(super) fn add_counts(self, other: &Tally) {
        if other.allocs() == 0 {
            return;
        }
        let tally = self.get();
        for (sum, count) in tally.by_size.iter().zip(other.by_size) {
            sum.add(count);
        }
        tally.bytes.add(other.bytes);
        tally.reallocs.add(other.reallocs);
        self.widen(other.smallest, other.largest);
    }

    #[inline(always)]
    fn widen(self, smallest: i64, largest: i64) {
        let tally = self.get();
        tally.smallest.set(tally.smallest.get().min(smallest));
        tally.largest.set(tally.largest.get().max(largest));
    }

    #[inline(always)]
    pub(super) fn change_live(self, change: Live, marks: &Marks<Owned>) {
        let tally = self.get();
        if tally.changed_at.get() != marks.clock.get() {
            self.save_for_new_marks(marks);
        }
        tally.live.blocks.add(change.blocks);
        tally.live.bytes.add(change.bytes);
    }

    #[cold]
    #[inline(never)]
    fn save_for_new_marks(self, marks: &Marks<Owned>) {
        let tally = self.get();
        // The clock moves after a mark's time is written, so this read comes first.
        let now = marks.clock.get();
        std::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
        for (saved, set_at) in tally.saved.iter().zip(&marks.set_at) {
            if tally.changed_at.get() < set_at.get() {
                saved.blocks.set(tally.live.blocks.get());
                saved.bytes.set(tally.live.bytes.get());
            }
        }
        tally.changed_at.set(now);
    }
}

/// Points to a book's marks. It is only ever kept with that book.
pub(super) struct MarksRef(NonNull<Marks<Owned>>);

// SAFETY: marks are made of atomics.
unsafe impl Send for MarksRef {}

impl MarksRef {
    /// # Safety
    ///
    /// The marks outlive the result.
    pub(super) unsafe fn new(marks: &Marks<Owned>) -> MarksRef {
        MarksRef(marks.into())
    }

    #[inline(always)]
    pub(super) fn get(&self) -> &Marks<Owned> {
        // SAFETY: the promise made to `new`.
        unsafe { self.0.as_ref() }
    }
}

/// Only one thread does this at a time: a scope's only one, or one that holds the ledger.
#[inline]
pub(super) fn set_mark(marks: &Marks<Owned>, mark: Mark) {
    let now = marks.clock.get() + 1;
    marks.set_at[mark as usize].set(now);
    std::sync::atomic::fence(std::sync::atomic::Ordering::Release);
    marks.clock.set(now);
}

pub(super) fn read_marks(marks: &Marks<Owned>) -> Marks {
    Marks {
        clock: marks.clock.get(),
        set_at: marks.set_at.each_ref().map(Owned::get),
    }
}
