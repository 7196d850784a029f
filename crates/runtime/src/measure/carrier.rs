//! Carries open measurements into work that runs on another thread.

use super::closure::behind_a_wall;
use crate::ledger::LEDGER;
use crate::own::Own;
use crate::slot::Tag;
use crate::thread::{self, Attached};

/// A handle to the measurements that were open where it was made, so that other work can count
/// towards them.
pub struct Carrier(Own<Vec<Tag>>);

impl Carrier {
    /// Makes a carrier for the measurements that the calling thread is in. The allocations of
    /// making, cloning and dropping a carrier are not counted.
    pub fn current() -> Carrier {
        let holder = thread::held();
        let hand_over = |holder| LEDGER.lock().hand_over(holder);
        Carrier(Own::new(|| holder.map(hand_over).unwrap_or_default()))
    }

    pub(super) fn of(tag: Tag) -> Carrier {
        Carrier(Own::new(|| vec![tag]))
    }

    /// Runs `work` on the calling thread, and counts its allocations in each of the carrier's
    /// measurements that is still open.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> T {
        let _entered = Entered::new(self.0.with(Vec::as_slice));
        behind_a_wall(work)
    }
}

impl Clone for Carrier {
    fn clone(&self) -> Carrier {
        Carrier(Own::new(|| self.0.with(Vec::clone)))
    }
}

impl std::fmt::Debug for Carrier {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Carrier").finish_non_exhaustive()
    }
}

/// A guard that keeps the thread in the measurements `tags` until it is dropped, even by a panic.
struct Entered<'a> {
    tags: &'a [Tag],
    attached: Attached,
}

impl Entered<'_> {
    fn new(tags: &[Tag]) -> Option<Entered<'_>> {
        if tags.is_empty() {
            return None;
        }
        let attached = thread::attach()?;
        LEDGER.lock().enter(attached.holder, tags);
        Some(Entered { tags, attached })
    }
}

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        LEDGER.lock().exit(self.attached.holder, self.tags);
    }
}
