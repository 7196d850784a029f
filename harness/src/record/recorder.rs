//! One thread's share of one profile.

use std::sync::Arc;

use super::Collector;
use super::owners::Owners;
use super::tally::Tally;
use crate::capture::StackId;

#[derive(Default)]
pub(super) struct Recorder {
    /// Indexed by stack.
    tallies: Vec<Option<Arc<Tally>>>,
    owners: Owners,
    /// The owner of the block that a `realloc` is moving.
    moving: Option<StackId>,
    /// The thread's net bytes above which it sets a new peak.
    pub(super) ceiling: i64,
}

impl Recorder {
    #[inline(always)]
    fn tally(&mut self, collector: &Collector, stack: StackId) -> &Tally {
        let index = stack.get() as usize;
        if index >= self.tallies.len() {
            std::hint::cold_path();
            self.tallies.resize(index + 1, None);
        }
        self.tallies[index].get_or_insert_with(|| collector.new_tally(stack))
    }

    #[inline(always)]
    pub(super) fn allocated(
        &mut self,
        collector: &Collector,
        stack: StackId,
        block: usize,
        size: usize,
        old_size: Option<usize>,
        net: i64,
    ) {
        let moved_from = old_size.and_then(|old_size| Some((self.moving.take()?, old_size)));
        if let Some((owner, old_size)) = moved_from {
            self.tally(collector, owner).freed(old_size, collector.peaks());
        }
        if collector.is_muted() {
            return;
        }
        self.tally(collector, stack).allocated(size, old_size.is_some(), collector.peaks());
        self.owners.replace(&collector.pages, block, Some(stack));
        if net > self.ceiling {
            self.ceiling = net;
            collector.note_peak();
        }
    }

    #[inline(always)]
    pub(super) fn freed(&mut self, collector: &Collector, block: usize, size: usize) {
        if let Some(owner) = self.owners.replace(&collector.pages, block, None) {
            self.tally(collector, owner).freed(size, collector.peaks());
        }
    }

    pub(super) fn begin_move(&mut self, collector: &Collector, block: usize) {
        self.moving = self.owners.replace(&collector.pages, block, None);
    }

    pub(super) fn cancel_move(&mut self, collector: &Collector, block: usize) {
        self.owners.replace(&collector.pages, block, self.moving.take());
    }
}
