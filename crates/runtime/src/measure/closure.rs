//! Measures a closure.

use std::time::Duration;

use super::outcome::{Detail, Outcome};
use super::{installed, stragglers};
use crate::ledger::{Holder, LEDGER, Plan, PoolId, Reach};
use crate::os::threads::own_sleeps;
use crate::slot::Tag;
use crate::thread::{self, Attached};
use crate::{hook, own};

/// Runs `work`, and counts what it and the threads within `reach` allocate.
///
/// # Panics
///
/// If there is a [`Problem`](super::Problem).
#[track_caller]
pub fn measure<T>(reach: Reach, detail: Detail, work: impl FnOnce() -> T) -> (T, Outcome) {
    run(
        Plan {
            reach,
            wants_book: detail.prepare(),
            continues: None,
        },
        work,
    )
}

/// Adds the calling thread to `pool` for the rest of its life.
pub fn enrol(pool: PoolId) {
    if let Some(attached) = thread::attach() {
        LEDGER.lock().enrol(attached.holder, pool);
    }
}

#[track_caller]
pub(super) fn run<T>(plan: Plan<'_>, work: impl FnOnce() -> T) -> (T, Outcome) {
    let mut open = Open::new(plan);
    let value = behind_a_wall(work);
    (value, open.close().expect("it was opened above"))
}

/// Keeps the optimiser from moving allocations across the edges of a
/// measurement, or from removing those that the result holds.
#[inline(never)]
pub(super) fn behind_a_wall<T>(work: impl FnOnce() -> T) -> T {
    std::hint::black_box(std::hint::black_box(work)())
}

/// An open scope, which closes itself if the work panics.
struct Open {
    tag: Option<Tag>,
    /// How often the thread had slept, where wake-ups cannot be seen.
    sleeps: Option<u64>,
    patience: Duration,
    attached: Attached,
}

impl Open {
    #[track_caller]
    fn new(plan: Plan<'_>) -> Open {
        let attached = installed::attach();
        if plan.wants_book {
            hook::at_desk(|_, desk| desk.capturer.warm_up());
        }
        let patience = if plan.wants_book {
            stragglers::PATIENCE_FOR_LEAKS
        } else {
            stragglers::PATIENCE
        };
        let mut ledger = LEDGER.lock();
        let counts_sleeps = plan.reach != Reach::Process && !thread::sees_waits();
        let tag = ledger.open(attached.holder, plan);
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
            LEDGER
                .lock()
                .note_unseen_waits(self.attached.holder, has_slept);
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
