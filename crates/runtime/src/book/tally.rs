//! Updates a tally: one thread's running figures for one stack.

use std::ptr::NonNull;

use boxscore_format::recording::{Live, Mark, Marks, RawTally, Tally, size_class};

use crate::counters::{Owned, cold_path};

/// Points to a tally in a book's storage. Whoever keeps this must keep that book alive.
#[derive(Clone, Copy)]
pub(super) struct TallyRef(NonNull<RawTally<Owned>>);

// SAFETY: a tally is made of atomics.
unsafe impl Send for TallyRef {}

impl TallyRef {
    /// # Safety
    ///
    /// The tally is all zeros, and outlives every copy of the result.
    pub(super) unsafe fn start(tally: NonNull<RawTally<Owned>>, lane: u32, call: u32) -> TallyRef {
        let tally = TallyRef(tally);
        let numbers = i64::from(lane) << 32 | i64::from(call);
        tally.get().lane_and_call.set(numbers);
        tally.get().smallest.set(i64::MAX);
        tally
    }

    #[inline(always)]
    fn get(&self) -> &RawTally<Owned> {
        // SAFETY: the caller of `start` promised that the tally outlives `self`.
        unsafe { self.0.as_ref() }
    }

    pub(super) fn read(self) -> RawTally {
        // SAFETY: a tally is `repr(C)`, and holds nothing but these words.
        let words = unsafe { self.0.cast::<[Owned; RawTally::WORDS]>().as_ref() };
        let mut words = words.iter();
        RawTally::from_words(|| words.next().map_or(0, Owned::get))
    }

    /// Counts an allocation. `now` is the thread's count of allocations so far, which serves as the
    /// clock for blocks' lifetimes.
    #[inline(always)]
    pub(super) fn allocated(self, size: usize, now: i64, marks: &Marks<Owned>) {
        let tally = self.get();
        let size = size as i64;
        if tally.usual.get() == 0 {
            cold_path();
            tally.usual_size.set(size);
        }
        if size == tally.usual_size.get() {
            tally.usual.add(1);
        } else {
            tally.by_size[size_class(size as usize)].add(1);
            tally.bytes.add(size);
            self.widen(size, size);
        }
        let change = Live {
            blocks: 1,
            bytes: size,
        };
        self.change_live(change, now, marks);
        if tally.live.bytes.get() > tally.most.bytes.get() {
            tally.most.blocks.set(tally.live.blocks.get());
            tally.most.bytes.set(tally.live.bytes.get());
        }
    }

    /// Notes that the allocation that was just counted was a `realloc`.
    #[inline(always)]
    pub(super) fn resized(self, size: usize, has_shrunk: bool) {
        let tally = self.get();
        tally.reallocs.add(1);
        if has_shrunk {
            tally.shrinks.blocks.add(1);
            tally.shrinks.bytes.add(size as i64);
        }
    }

    /// Notes that the allocation that was just counted took the place of a smaller block.
    pub(super) fn replaced(self) {
        self.get().replacements.add(1);
    }

    /// Notes that this stack resized or replaced a block that the stack `call` allocated. Only the
    /// first such link is kept, and a link from a stack to itself is ignored.
    #[inline(always)]
    pub(super) fn link_to(self, call: u32) {
        let tally = self.get();
        if tally.grown_from.get() == 0 && tally.lane_and_call.get() as u32 != call {
            tally.grown_from.set(call.into());
        }
    }

    /// Counts down the blocks to skip before the next sample. Returns `true` once none are left, so
    /// that this block should be considered for sampling.
    #[inline(always)]
    pub(super) fn is_sample_due(self) -> bool {
        self.get().until_sample.add(-1) < 0
    }

    pub(super) fn sample_after(self, blocks: i64) {
        self.get().until_sample.set(blocks);
    }

    /// Adds the figures of `other`, except its live blocks and bytes.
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
        tally.shrinks.blocks.add(other.shrinks.blocks);
        tally.shrinks.bytes.add(other.shrinks.bytes);
        self.widen(other.smallest, other.largest);

        let life = &other.life;
        tally.deaths_less_births.add(life.lived);
        tally.replacements.add(life.replacements);
        self.link_to(life.grown_from);
        let most_bytes = tally.live.bytes.get() + life.most.bytes;
        if most_bytes > tally.most.bytes.get() {
            let most_blocks = tally.live.blocks.get() + life.most.blocks;
            tally.most.blocks.set(most_blocks);
            tally.most.bytes.set(most_bytes);
        }
    }

    #[inline(always)]
    fn widen(self, smallest: i64, largest: i64) {
        let tally = self.get();
        tally.smallest.set(tally.smallest.get().min(smallest));
        tally.largest.set(tally.largest.get().max(largest));
    }

    #[inline(always)]
    pub(super) fn change_live(self, change: Live, now: i64, marks: &Marks<Owned>) {
        let tally = self.get();
        if tally.changed_at.get() != marks.clock.get() {
            self.save_for_new_marks(marks);
        }
        tally.live.blocks.add(change.blocks);
        tally.live.bytes.add(change.bytes);
        let deaths = change.blocks.wrapping_neg();
        tally.deaths_less_births.add(deaths.wrapping_mul(now));
    }

    #[cold]
    #[inline(never)]
    fn save_for_new_marks(self, marks: &Marks<Owned>) {
        let tally = self.get();
        // `set_mark` writes `set_at` before `clock`. Reading `clock` first therefore guarantees
        // that `set_at` is at least as recent.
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

/// Points to a book's marks, which say when the profile reached its peaks. Whoever keeps this must
/// keep the book alive.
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
        // SAFETY: the caller of `new` promised that the marks outlive `self`.
        unsafe { self.0.as_ref() }
    }
}

/// Notes that the peak that `mark` stands for is now. Each tally saves its live blocks and bytes
/// for that peak when it next changes. Calls never overlap, since the caller is the measurement's
/// only thread or holds the ledger's lock.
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
