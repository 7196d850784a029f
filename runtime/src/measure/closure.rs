//! Measures a closure.

use std::time::{Duration, Instant};

use super::outcome::{Detail, Outcome};
use super::{installed, stragglers};
use crate::ledger::{Holder, LEDGER, Plan, PoolId, Reach};
use crate::os::threads::own_busy_time;
use crate::own;
use crate::slot::Tag;
use crate::thread::{self, Attached};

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
    /// Where wakeups cannot be seen.
    clocks: Option<Clocks>,
    attached: Attached,
}

impl Open {
    #[track_caller]
    fn new(plan: Plan<'_>) -> Open {
        let attached = installed::attach();
        if plan.wants_book {
            // SAFETY: the thread holds the slot, and is not inside the hook.
            own::uncounted(|paused| unsafe {
                attached
                    .holder
                    .slot()
                    .desk(paused, |desk| desk.capturer.warm_up())
            });
        }
        let mut ledger = LEDGER.lock();
        let needs_clocks = plan.reach != Reach::Process && !thread::sees_waits();
        let tag = ledger.open(attached.holder, plan);
        drop(ledger);
        Open {
            tag: Some(tag),
            clocks: needs_clocks.then(Clocks::now),
            attached,
        }
    }

    fn close(&mut self) -> Option<Outcome> {
        let tag = self.tag.take()?;
        let has_waited = self.clocks.is_some_and(Clocks::has_waited_since);
        Some(close(self.attached.holder, tag, has_waited))
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.close();
    }
}

pub(super) fn close(holder: Holder, tag: Tag, has_waited: bool) -> Outcome {
    own::uncounted(|_| {
        let mut ledger = LEDGER.lock();
        let mut closed = ledger.read(holder, tag);
        closed.is_doubtful |= has_waited;
        if closed.has_stragglers() {
            drop(ledger);
            stragglers::watch(&mut closed);
            ledger = LEDGER.lock();
        }
        ledger.close(holder, tag, &mut closed);
        Outcome::of(closed)
    })
}

/// Tells whether a thread has left its processor, as it must to wait for another.
#[derive(Clone, Copy)]
struct Clocks {
    busy: Option<Duration>,
    wall: Instant,
}

impl Clocks {
    /// No other thread can be woken, do some work and hand back in less.
    const QUICKEST_HANDOVER: Duration = Duration::from_micros(2);

    fn now() -> Clocks {
        Clocks {
            busy: own_busy_time(),
            wall: Instant::now(),
        }
    }

    fn has_waited_since(self) -> bool {
        let wall = self.wall.elapsed();
        let busy = own_busy_time().unwrap_or_default() - self.busy.unwrap_or_default();
        wall > busy + Clocks::QUICKEST_HANDOVER
    }
}
