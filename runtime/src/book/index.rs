//! Finds one thread's tally for a stack.

use super::tally::TallyRef;

const RUN: usize = 64;

/// Indexed by call, in two steps, since one profile has few of a process's calls.
#[derive(Default)]
pub(super) struct Index {
    runs: Vec<Option<Box<[Option<TallyRef>; RUN]>>>,
    /// Its number in the book.
    pub(super) lane: u32,
    /// How many allocations its tallies have counted.
    pub(super) clock: i64,
}

impl Index {
    pub(super) fn new(lane: u32) -> Index {
        Index {
            lane,
            ..Index::default()
        }
    }

    #[inline(always)]
    pub(super) fn get(&self, call: u32) -> Option<TallyRef> {
        let run = self.runs.get(call as usize / RUN)?.as_ref()?;
        run[call as usize % RUN]
    }

    pub(super) fn insert(&mut self, call: u32, tally: TallyRef) {
        let call = call as usize;
        if self.runs.len() <= call / RUN {
            self.runs.resize(call / RUN + 1, None);
        }
        let run = self.runs[call / RUN].get_or_insert_with(|| Box::new([None; RUN]));
        run[call % RUN] = Some(tally);
    }
}
