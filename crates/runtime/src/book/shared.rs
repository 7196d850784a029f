//! The part of a profile that its threads share.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use boxscore_format::recording::file::Header;
use boxscore_format::recording::journal::Event;
use boxscore_format::recording::{Live, Mark, Marks, RawTally, Sample, Stack, Tally};

use super::file::RecordingFile;
use super::index::{GuestLanes, Index, OWN_LANES};
use super::owners::{Owner, Owners};
use super::sampler::{Block, Sampler};
use super::shelf::Shelved;
use super::storage::Storage;
use super::tally::{self, TallyRef};
use crate::counters::Owned;
use crate::own::Lock;

pub(crate) struct Book {
    pub(super) owners: Arc<Owners>,
    /// The book's serial number, which is stored with each block that it records. A block with a
    /// lower number belongs to an outer or an earlier book. Nested books have higher numbers.
    pub(super) serial: u32,
    /// Whether the book keeps each live block's size. Recording a whole program needs that, since
    /// C's `free` is not told the size.
    pub(super) keeps_sizes: bool,
    /// Whether the book's file keeps every event, in order.
    pub(super) has_journal: bool,
    is_sampling: bool,
    is_muted: AtomicBool,
    own_header: Header<Owned>,
    /// The header in a whole program's recording file, which is then used instead of `own_header`.
    file_header: Option<&'static Header<Owned>>,
    /// The highest peak of all the timeline's intervals, in a whole program's book.
    highest: Owned,
    /// The tallies that threads share when there are many threads. Only a whole program has these.
    guest_lanes: Option<GuestLanes>,
    pages: Shelved<Pages>,
}

#[derive(Default)]
struct Pages {
    storage: Storage,
    tallies: Vec<TallyRef>,
    /// Frees of blocks from the books that this one is nested in.
    inherited: HashMap<Owner, TallyRef>,
    /// The indexes that no thread is using. They are reused, so short-lived threads add no memory.
    idle: Vec<Index>,
    lanes: u32,
    sampler: Sampler,
    /// The samples whose blocks have been freed. A book with a file writes them there instead.
    samples: Vec<Sample>,
}

/// A profile's figures for each stack, at one moment.
#[derive(Clone, Default)]
pub(crate) struct Reading {
    /// One entry for each pair of a thread and a stack.
    pub(crate) stacks: Vec<Stack>,
    pub(super) inherited: Vec<(Owner, Tally)>,
}

impl Book {
    pub(crate) fn new() -> Book {
        let owners = Arc::new(Owners::new());
        Book::with(owners.first_serial, owners)
    }

    /// A book for a nested measurement, whose figures are added to this book when it ends. `None`
    /// if serial numbers have run out.
    pub(crate) fn nested(&self) -> Option<Book> {
        let serial = self.owners.next_serial()?;
        Some(Book::with(serial, Arc::clone(&self.owners)))
    }

    fn with(serial: u32, owners: Arc<Owners>) -> Book {
        Book {
            owners,
            serial,
            keeps_sizes: false,
            has_journal: false,
            is_sampling: false,
            is_muted: AtomicBool::new(false),
            own_header: Header::default(),
            file_header: None,
            highest: Owned::default(),
            guest_lanes: None,
            pages: Shelved::default(),
        }
    }

    pub(crate) fn in_file(file: RecordingFile, has_journal: bool) -> Book {
        let owners = Arc::new(Owners::unshared());
        let book = Book {
            file_header: Some(file.header()),
            guest_lanes: Some(super::index::guest_lanes()),
            keeps_sizes: true,
            has_journal,
            ..Book::with(owners.first_serial, owners)
        };
        book.pages.with(|pages| pages.storage.file = Some(file));
        book
    }

    /// Chooses whether the book samples its blocks.
    pub(crate) fn sampling(self, is_sampling: bool) -> Book {
        Book {
            is_sampling,
            ..self
        }
    }

    /// Decides whether to sample `block`, and notes in `tally` how many blocks to skip next.
    #[cold]
    #[inline(never)]
    pub(super) fn consider(&self, block: Block, call: u32, tally: TallyRef) -> bool {
        if !self.is_sampling {
            tally.sample_after(i64::MAX);
            return false;
        }
        let number = tally.read().allocs() as u64;
        let consider = |pages: &mut Pages| pages.sampler.consider(block, call, number);
        let (is_sample, gap) = self.pages.with(consider);
        tally.sample_after(gap as i64);
        is_sample
    }

    /// Ends the sample of `block`, which the stack `freed_by` is about to free. `freed_by` is
    /// `None` if the block is about to be resized.
    #[cold]
    pub(crate) fn finish_sample(&self, block: usize, freed_by: Option<u32>) {
        // The book is muted between the calls of a `Series`. A free then is not part of the
        // measured code, so its stack is recorded as 0 (unknown).
        let freed_by = freed_by.map(|call| if self.is_muted() { 0 } else { call });
        self.pages.with(|pages| {
            let Some(sample) = pages.sampler.finish(block, freed_by) else {
                return;
            };
            match &mut pages.storage.file {
                Some(file) => _ = file.add_sample(sample),
                None => pages.samples.push(sample),
            }
        });
    }

    /// Adds an event to the journal: the ordered log of events in a whole program's file.
    #[inline(never)]
    pub(crate) fn note(&self, event: Event) {
        self.pages
            .with(|pages| pages.storage.file.as_mut()?.note(event));
    }

    pub(crate) fn samples(&self) -> Vec<Sample> {
        self.pages.with(|pages| pages.samples.clone())
    }

    pub(crate) fn owners(&self) -> &Arc<Owners> {
        &self.owners
    }

    /// Mutes or unmutes the book. A muted book still records frees of its blocks, but ignores new
    /// allocations.
    pub(crate) fn set_muted(&self, is_muted: bool) {
        self.is_muted.store(is_muted, Relaxed);
    }

    #[inline(always)]
    pub(super) fn is_muted(&self) -> bool {
        self.is_muted.load(Relaxed)
    }

    #[inline(always)]
    pub(super) fn header(&self) -> &Header<Owned> {
        self.file_header.unwrap_or(&self.own_header)
    }

    /// Notes that the measurement's net bytes have just reached a new peak, `net`. For a whole
    /// program, that is the peak of the timeline's current interval, and perhaps of the whole run.
    #[inline]
    pub(crate) fn note_peak(&self, net: i64) {
        let Some(header) = self.file_header else {
            return tally::set_mark(&self.own_header.marks, Mark::Peak);
        };
        tally::set_mark(&header.marks, Mark::of_interval(header.interval_seen.get()));
        if net > self.highest.get() {
            self.highest.set(net);
            tally::set_mark(&header.marks, Mark::Peak);
        }
    }

    /// Whether `cargo boxscore` has asked, through the file's header, for a new interval of the
    /// timeline.
    #[inline(always)]
    pub(crate) fn is_interval_due(&self) -> bool {
        self.file_header
            .is_some_and(|header| header.interval.get() != header.interval_seen.get())
    }

    /// Starts a new interval of the timeline, whose peak so far is `net`.
    pub(crate) fn start_interval(&self, net: i64) {
        let header = self.header();
        header.interval_seen.set(header.interval.get());
        self.note_peak(net);
    }

    pub(super) fn lend_index(&self) -> Index {
        self.pages.with(|pages| {
            pages.idle.pop().unwrap_or_else(|| {
                pages.lanes += 1;
                Index::new(pages.lanes)
            })
        })
    }

    /// The shared index that the thread with `index` must record in, because too many threads have
    /// tallies of their own already. `None` if the thread may use `index` itself.
    pub(super) fn guest_lane(&self, index: &Index) -> Option<&'static Lock<Index>> {
        let lane = index.lane as usize;
        let lanes = self.guest_lanes.filter(|_| lane > OWN_LANES)?;
        Some(&lanes[lane % OWN_LANES])
    }

    pub(super) fn take_back(&self, index: Index) {
        self.pages.with(|pages| pages.idle.push(index));
    }

    pub(super) fn new_tally(&self, lane: u32, call: u32) -> TallyRef {
        self.pages.with(|pages| {
            let tally = pages.storage.new_tally(lane, call);
            pages.tallies.push(tally);
            tally
        })
    }

    /// Notes that blocks of an outer book were freed.
    #[cold]
    pub(super) fn change_inherited(&self, owner: Owner, change: Live) {
        self.pages.with(|pages| {
            let new_tally = || pages.storage.new_tally(0, owner.call());
            let tally = pages.inherited.entry(owner).or_insert_with(new_tally);
            tally.change_live(change, 0, &self.header().marks);
        });
    }

    pub(crate) fn read(&self) -> Reading {
        let marks: Marks = tally::read_marks(&self.header().marks);
        let mut reading = Reading::default();
        self.pages.with(|pages| {
            let tallies = pages.tallies.iter().map(|tally| tally.read());
            reading.stacks = RawTally::read_all(tallies, &marks);
            for (&owner, tally) in &pages.inherited {
                reading.inherited.push((owner, tally.read().read(&marks)));
            }
        });
        reading
    }

    /// Adds to `stacks` the frees of this book's blocks by threads that do not record in it.
    pub(crate) fn add_freed_elsewhere(&self, stacks: &mut Vec<Stack>) {
        self.owners.freed_elsewhere.with(|freed| {
            let is_own = |(owner, _): &(&Owner, _)| owner.serial() >= self.serial;
            for (owner, &live) in freed.iter().filter(is_own) {
                let mut tally = Tally {
                    live,
                    ..Tally::default()
                };
                tally.life.crossed_threads = true;
                let call = owner.call();
                stacks.push(Stack { call, tally });
            }
        });
    }
}
