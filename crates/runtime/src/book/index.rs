//! Maps each stack to its tally: the counters for one thread's allocations from that stack.

use super::tally::TallyRef;
use crate::own::Lock;

const RUN: usize = 64;

/// How many threads of a whole program get tallies of their own. Any further threads are guests,
/// which share another `OWN_LANES` sets of tallies, each behind a lock. So the number of tallies
/// for each stack is bounded, however many threads there are.
pub(super) const OWN_LANES: usize = 16;

/// The indexes that threads share once `OWN_LANES` threads have their own. They are never dropped,
/// since a fork may leave an index half changed in the child.
pub(super) type GuestLanes = &'static [Lock<Index>; OWN_LANES];

pub(super) fn guest_lanes() -> GuestLanes {
    let lane = |number| Lock::new(Index::new(u32::MAX - number as u32));
    Box::leak(Box::new(std::array::from_fn(lane)))
}

/// One thread's tallies, by stack id. The table has two levels, since one profile uses few of the
/// process's ids and a flat table would be mostly empty.
#[derive(Default)]
pub(super) struct Index {
    runs: Vec<Option<Box<[Option<TallyRef>; RUN]>>>,
    /// The id of this index within its profile. Each of the index's tallies is labelled with it.
    pub(super) lane: u32,
    /// How many allocations this index's tallies have counted. A block's lifetime is measured in
    /// these allocations, and not in time.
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
