//! Makes `fork` safe while other threads use the runtime.
//!
//! Only the forking thread lives on in the child. It takes every lock before the fork, so the child
//! inherits no lock that another thread held, and no table that is half changed.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU64};

use super::attach;
use crate::book::SHELF;
use crate::ledger::{LEDGER, Ledger};
use crate::os;
use crate::own::{Lock, Locked};

/// The locks that a forking thread holds. Fields are dropped in order, so the lock that was taken
/// last comes first.
struct Held {
    _calls: Locked<'static, crate::capture::Calls>,
    _shelf: Locked<'static, ()>,
    ledger: Locked<'static, Ledger>,
}

thread_local! {
    static HELD: ManuallyDrop<Cell<Option<Held>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

/// The fork depth of this process: 0 in the original process, and one more in each child.
static GENERATION: AtomicU64 = AtomicU64::new(0);

/// Installs the fork handlers.
pub(super) fn guard() {
    os::process::at_fork(before, in_parent, in_child);
}

extern "C" fn before() {
    let ledger = LEDGER.lock();
    #[cfg(linux64)]
    os::loader::before_fork();
    let shelf = SHELF.lock();
    let held = Held {
        _calls: crate::capture::CALLS.lock(),
        _shelf: shelf,
        ledger,
    };
    HELD.with(|cell| cell.set(Some(held)));
}

extern "C" fn in_parent() {
    #[cfg(linux64)]
    os::loader::after_fork(false);
    drop(HELD.with(|cell| cell.take()));
}

extern "C" fn in_child() {
    GENERATION.fetch_add(1, Relaxed);
    #[cfg(linux64)]
    os::loader::after_fork(true);
    if let Some(mut held) = HELD.with(|cell| cell.take()) {
        held.ledger
            .abandon_other_threads(attach::held_even_if_paused());
    }
}

/// A cache that all threads share, and whose allocations are not counted. The child of a fork
/// starts with an empty cache, since another thread may have been using the parent's.
pub struct PerProcess<T>(AtomicPtr<(u64, Lock<Option<T>>)>);

impl<T: Send + 'static> PerProcess<T> {
    /// An empty cache.
    pub const fn empty() -> PerProcess<T> {
        PerProcess(AtomicPtr::new(std::ptr::null_mut()))
    }

    /// Runs `work` on the value. If this process has no value yet, `make` makes one first.
    pub fn with<R>(&self, make: impl FnOnce() -> T, work: impl FnOnce(&mut T) -> R) -> R {
        work(self.current().lock().get_or_insert_with(make))
    }

    fn current(&self) -> &Lock<Option<T>> {
        let generation = GENERATION.load(Relaxed);
        loop {
            let held = self.0.load(Acquire);
            // SAFETY: nothing that was stored here is ever freed.
            let known = unsafe { held.as_ref() };
            if let Some((_, lock)) = known.filter(|(made_in, _)| *made_in == generation) {
                return lock;
            }
            let fresh =
                crate::own::uncounted(|_| Box::into_raw(Box::new((generation, Lock::new(None)))));
            // If another thread stored its box first, `fresh` is leaked. It holds no value yet.
            _ = self.0.compare_exchange(held, fresh, AcqRel, Acquire);
        }
    }
}
