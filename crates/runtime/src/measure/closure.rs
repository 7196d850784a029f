//! Measures a closure.

use std::time::Duration;

use super::outcome::{Detail, Outcome};
use super::{installed, stragglers};
use crate::ledger::{Books, Holder, LEDGER, PoolId, Reach};
use crate::os::threads::own_sleeps;
use crate::slot::Tag;
use crate::thread::{self, Attached};
use crate::{hook, own};

/// Runs `work`, and counts what it and the threads within `reach` allocate.
///
/// # Panics
///
/// If [`find_problem`](super::find_problem) says that nothing can be measured in this process.
#[track_caller]
pub fn measure<T>(reach: Reach, detail: Detail, work: impl FnOnce() -> T) -> (T, Outcome) {
    run(reach, detail.prepare(), work)
}

/// Adds the calling thread to `pool` for the rest of its life.
pub fn enrol(pool: PoolId) {
    if let Some(attached) = thread::attach() {
        LEDGER.lock().enrol(attached.holder, pool);
    }
}

#[track_caller]
pub(super) fn run<T>(reach: Reach, books: Books<'_>, work: impl FnOnce() -> T) -> (T, Outcome) {
    let mut open = Open::new(reach, books);
    let value = behind_a_wall(work);
    (value, open.close().expect("it was opened above"))
}

/// Runs `work`, and keeps the optimiser from moving allocations into or out of it, or from removing
/// the allocations that its result holds.
#[inline(never)]
pub(super) fn behind_a_wall<T>(work: impl FnOnce() -> T) -> T {
    std::hint::black_box(std::hint::black_box(work)())
}

/// An open measurement. Dropping it closes the measurement, so that a panic does not leave it open.
struct Open {
    tag: Option<Tag>,
    /// The thread's count of sleeps when the measurement opened. A sleep suggests that the thread
    /// waited for another. `None` if that hint is not needed, because wake-ups are tracked directly
    /// or the measurement counts every thread.
    sleeps: Option<u64>,
    patience: Duration,
    attached: Attached,
}

impl Open {
    #[track_caller]
    fn new(reach: Reach, books: Books<'_>) -> Open {
        let attached = installed::attach();
        let mut patience = stragglers::PATIENCE;
        if matches!(books, Books::New) {
            hook::at_desk(|_, desk| desk.capturer.warm_up());
            patience = stragglers::PATIENCE_FOR_LEAKS;
        }
        let mut ledger = LEDGER.lock();
        let counts_sleeps = reach != Reach::Process && !thread::sees_waits();
        let tag = ledger.open(attached.holder, reach, books);
        drop(ledger);
        Open {
            tag: Some(tag),
            sleeps: counts_sleeps.then(own_sleeps),
            patience,
            attached,
        }
    }

    fn close(&mut self) -> Option<Outcome> {
        let tag = self.tag.take()?;
        if let Some(before) = self.sleeps {
            let has_slept = own_sleeps() != before;
            LEDGER.lock().for_each_doubt(self.attached.holder, |doubt| {
                doubt.has_slept |= has_slept;
                doubt.has_met_outsider |= doubt.has_passer_by;
            });
        }
        Some(close(self.attached.holder, tag, self.patience))
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.close();
    }
}

pub(super) fn close(holder: Holder, tag: Tag, patience: Duration) -> Outcome {
    own::uncounted(|_| {
        let mut ledger = LEDGER.lock();
        let mut closed = ledger.read(holder, tag);
        if closed.has_stragglers() {
            drop(ledger);
            stragglers::watch(&mut closed, patience);
            ledger = LEDGER.lock();
        }
        ledger.close(holder, tag, &mut closed);
        Outcome::of(closed)
    })
}
