//! Records one thread's allocations and frees in one book (the data of a profile).

use std::sync::Arc;

use boxscore_format::recording::journal::{Action, Event};
use boxscore_format::recording::{Live, Stack, Tally};

use super::index::Index;
use super::owners::{Cursor, Owner, Owners};
use super::sampler::Block;
use super::shared::{Book, Reading};
use super::tally::{MarksRef, TallyRef};

/// Records the allocations and frees of a thread that is part of a profile.
pub(crate) struct Recorder {
    book: Arc<Book>,
    /// This field and the next three repeat data from the book, so that an allocation or a free
    /// need not follow pointers to reach it.
    serial: u32,
    has_journal: bool,
    marks: MarksRef,
    pub(crate) cursor: Cursor,
    index: Index,
    latest: Latest,
    /// When the thread's net bytes rise above this, the measurement has a new peak. It is
    /// `i64::MAX` unless the thread is alone in the measurement.
    ceiling: i64,
    /// Adding this to the thread's net bytes gives the scope's net bytes.
    offset: i64,
}

/// The thread's latest allocation.
#[derive(Default)]
struct Latest {
    call: u32,
    tally: Option<TallyRef>,
    /// The allocation's size. It is reset to 0 when the thread next frees a recorded block.
    size: usize,
}

impl Recorder {
    pub(crate) fn new(book: &Arc<Book>) -> Recorder {
        // SAFETY: the recorder keeps the book alive.
        let marks = unsafe { MarksRef::new(&book.header().marks) };
        Recorder {
            book: Arc::clone(book),
            serial: book.serial,
            has_journal: book.has_journal,
            marks,
            cursor: Cursor::new(&book.owners),
            index: book.lend_index(),
            latest: Latest::default(),
            ceiling: i64::MAX,
            offset: 0,
        }
    }

    pub(crate) fn book(&self) -> &Arc<Book> {
        &self.book
    }

    pub(crate) fn is_guest(&self) -> bool {
        self.book.guest_lane(&self.index).is_some()
    }

    /// Runs `work` on the tallies that this thread may write, and locks them if they are shared.
    pub(crate) fn in_turn<T>(&mut self, work: impl FnOnce(&mut Recorder) -> T) -> T {
        let Some(lane) = self.book.guest_lane(&self.index) else {
            return work(self);
        };
        let mut shared = lane.lock();
        std::mem::swap(&mut self.index, &mut shared);
        let result = work(self);
        std::mem::swap(&mut self.index, &mut shared);
        result
    }

    pub(crate) fn set_ceiling(&mut self, ceiling: i64, offset: i64) {
        self.ceiling = ceiling;
        self.offset = offset;
    }

    #[inline(always)]
    fn tally(&mut self, call: u32) -> TallyRef {
        match self.latest.tally {
            Some(tally) if self.latest.call == call => tally,
            _ => self.index.get(call).unwrap_or_else(|| self.new_tally(call)),
        }
    }

    #[cold]
    #[inline(never)]
    fn new_tally(&mut self, call: u32) -> TallyRef {
        let tally = self.book.new_tally(self.index.lane, call);
        self.index.insert(call, tally);
        tally
    }

    /// Records a new or resized block. `net` is the thread's net bytes. Returns whether a new
    /// interval of the timeline is due.
    #[inline(always)]
    pub(crate) fn allocated(&mut self, call: u32, block: Block, net: i64) -> bool {
        let Block { address, size, .. } = block;
        let moved_from = self.cursor.moving;
        if let Some(old_size) = block.old_size {
            if let Some(owner) = self.cursor.moving.take() {
                self.release(owner, old_size);
            }
        }
        if self.book.is_muted() {
            return false;
        }
        self.index.clock += 1;
        let tally = self.tally(call);
        self.latest = Latest {
            call,
            tally: Some(tally),
            size,
        };
        tally.allocated(size, self.index.clock, self.marks.get());
        let mut action = Action::Made;
        if let Some(old_size) = block.old_size {
            let has_grown = size > old_size;
            action = if has_grown {
                Action::Grown
            } else {
                Action::Shrunk
            };
            tally.resized(size, !has_grown);
            tally.link_to(moved_from.map_or(0, Owner::call));
        }
        self.note(action, call, size);
        let is_sample = tally.is_sample_due() && self.book.consider(block, call, tally);
        let marked = call | if is_sample { Owner::SAMPLED } else { 0 };
        if self.book.keeps_sizes {
            self.cursor.set_sized(address, size, marked);
        } else {
            self.cursor.set(address, Owner::new(self.serial, marked));
        }
        if net > self.ceiling {
            self.ceiling = net;
            self.book.note_peak(net + self.offset);
        }
        self.book.is_interval_due()
    }

    #[inline(always)]
    fn note(&self, action: Action, call: u32, size: usize) {
        if self.has_journal {
            self.book.note(Event::Block(action, call, size));
        }
    }

    /// Records a free. Returns whether the block was being sampled.
    #[inline(always)]
    pub(crate) fn freed(&mut self, block: usize, size: usize) -> bool {
        let Some(owner) = self.cursor.take(block) else {
            return false;
        };
        let latest_size = std::mem::take(&mut self.latest.size);
        if size < latest_size && owner.serial() >= self.serial {
            self.note_replacement(owner, size, latest_size);
        }
        self.release(owner, size);
        owner.is_sampled()
    }

    /// A hash table grows by allocating a larger table and then freeing the smaller one. If the
    /// first free after an allocation has sizes that fit that pattern, this notes the allocation as
    /// growth.
    #[inline(always)]
    fn note_replacement(&mut self, owner: Owner, size: usize, new_size: usize) {
        /// A table with twice the buckets is twice the size, less a fixed tail of this many bytes.
        const TAIL: std::ops::RangeInclusive<usize> = 8..=32;

        let has_doubled = TAIL.contains(&(2 * size).wrapping_sub(new_size)) && size > 32;
        if has_doubled {
            let tally = self.tally(self.latest.call);
            tally.replaced();
            tally.link_to(owner.call());
        }
    }

    #[inline(always)]
    fn release(&mut self, owner: Owner, size: usize) {
        self.change_live(owner, one_freed(size));
        self.note(Action::Freed, owner.call(), size);
    }

    #[inline(always)]
    fn change_live(&mut self, owner: Owner, change: Live) {
        if owner.serial() >= self.serial {
            let tally = self.tally(owner.call());
            tally.change_live(change, self.index.clock, self.marks.get());
        } else {
            self.book.change_inherited(owner, change);
        }
    }

    #[inline(always)]
    pub(crate) fn begin_move(&mut self, block: usize) {
        self.cursor.begin_move(block);
        if self.cursor.moving.is_some_and(Owner::is_sampled) {
            self.book.finish_sample(block, None);
        }
    }

    /// Adds a nested measurement's profile to this one. `new_peak` is the outer measurement's new
    /// peak, if that was reached while the nested measurement was open.
    pub(crate) fn absorb(&mut self, nested: &Reading, new_peak: Option<i64>) {
        let mut changes = Vec::from_iter(
            nested
                .inherited
                .iter()
                .map(|(owner, tally)| (*owner, tally)),
        );
        for Stack { call, tally } in &nested.stacks {
            self.tally(*call).add_counts(tally);
            self.index.clock += tally.allocs();
            changes.push((Owner::new(self.serial, *call), tally));
        }
        // Live blocks and bytes are added in two steps: up to the nested peak, and then the rest. A
        // new peak is noted between the steps, so that it saves what was live at that peak.
        let apply = |recorder: &mut Recorder, step: fn(&Tally) -> Live| {
            for &(owner, tally) in &changes {
                if step(tally) != Live::default() {
                    recorder.change_live(owner, step(tally));
                }
            }
        };
        apply(self, |tally| tally.at_peak);
        if let Some(peak) = new_peak {
            self.book.note_peak(peak);
        }
        apply(self, |tally| tally.live - tally.at_peak);
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.book.take_back(std::mem::take(&mut self.index));
    }
}

/// Notes when a thread that is not part of a profile frees one of that profile's blocks.
pub(crate) struct Listener {
    pub(crate) cursor: Cursor,
}

impl Listener {
    pub(crate) fn new(owners: &Arc<Owners>) -> Listener {
        let cursor = Cursor::new(owners);
        Listener { cursor }
    }

    pub(crate) fn owners(&self) -> &Arc<Owners> {
        &self.cursor.owners
    }

    #[inline(never)]
    pub(crate) fn freed(&mut self, block: usize, size: usize) {
        self.cursor.begin_move(block);
        self.end_move(size);
    }

    /// Counts the old block of a `realloc` as freed. The resized block is not recorded, since it
    /// belongs to this thread, which is not part of the profile.
    pub(crate) fn end_move(&mut self, old_size: usize) {
        if let Some(owner) = self.cursor.moving.take() {
            let freed = &self.owners().freed_elsewhere;
            freed.with(|freed| *freed.entry(owner).or_default() += one_freed(old_size));
        }
    }
}

fn one_freed(size: usize) -> Live {
    Live {
        blocks: -1,
        bytes: -(size as i64),
    }
}
