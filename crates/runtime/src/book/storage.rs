//! Where a profile keeps its tallies: the running figures for each thread and stack.

use std::ptr::NonNull;

use boxscore_format::recording::RawTally;

use super::file::RecordingFile;
use super::tally::TallyRef;
use crate::counters::Owned;
use crate::os::memory;

/// Each chunk holds twice as many tallies as the last, from `SMALLEST_CHUNK` up to `LARGEST_CHUNK`.
const SMALLEST_CHUNK: usize = 4;
const LARGEST_CHUNK: usize = 256;

#[derive(Default)]
#[repr(C, align(64))]
struct Aligned(RawTally<Owned>);

/// An arena of tallies. A tally never moves, and lasts as long as the arena does.
#[derive(Default)]
pub(super) struct Storage {
    /// No chunk grows past its first capacity, since growing would move its tallies.
    chunks: Vec<Vec<Aligned>>,
    /// The recording file of a whole program. Tallies go here and not in `chunks`, unless the file
    /// has failed to grow.
    pub(super) file: Option<RecordingFile>,
}

impl Storage {
    pub(super) fn new_tally(&mut self, lane: u32, call: u32) -> TallyRef {
        let in_file = self.file.as_mut().and_then(RecordingFile::new_tally);
        let tally = in_file.unwrap_or_else(|| self.on_heap());
        // SAFETY: the tally is new, so it is all zeros. Whoever keeps the `TallyRef` also keeps
        // alive the book that owns this storage.
        unsafe { TallyRef::start(tally, lane, call) }
    }

    fn on_heap(&mut self) -> NonNull<RawTally<Owned>> {
        let last = self.chunks.last();
        if last.is_none_or(|chunk| chunk.len() == chunk.capacity()) {
            let size = last.map_or(SMALLEST_CHUNK, |chunk| LARGEST_CHUNK.min(chunk.len() * 2));
            let mut chunk = Vec::with_capacity(size);
            memory::will_fill(chunk.spare_capacity_mut());
            self.chunks.push(chunk);
        }
        let last = self.chunks.len() - 1;
        let chunk = &mut self.chunks[last];
        let index = chunk.len();
        chunk.push(Aligned::default());
        // SAFETY: the tally was just pushed.
        unsafe { NonNull::new_unchecked(chunk.as_mut_ptr().add(index)).cast() }
    }
}
