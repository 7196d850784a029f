//! Tracks which slot (the runtime's per-thread state) the calling thread holds.

use std::sync::atomic::Ordering::Relaxed;

use crate::ledger::{Holder, LEDGER};
use crate::os::local::local;
use crate::os::thread_exit;
use crate::own;
use crate::slot::Tie;

local! {
    static HOLDER: Option<Holder> = None;
}
local! {
    /// Whether the thread has given back its slot, as it does when it exits. If it needs a slot
    /// after that, it holds one only until the `Attached` is dropped.
    static HAS_ENDED: bool = false;
}

/// The thread's slot, if it has one and counting is not paused.
#[inline(always)]
pub(crate) fn held() -> Option<Holder> {
    if own::is_paused() { None } else { HOLDER.get() }
}

/// The thread's slot, if it has one, whether or not counting is paused.
pub(super) fn held_even_if_paused() -> Option<Holder> {
    HOLDER.get()
}

/// Access to the calling thread's slot (its per-thread state). A thread normally keeps its slot
/// until its exit hook runs. If that hook has already run or cannot be set, the slot is only lent,
/// and dropping this value releases it.
pub(crate) struct Attached {
    pub(crate) holder: Holder,
    is_lent: bool,
}

impl Attached {
    #[inline(always)]
    pub(super) fn for_life(holder: Holder) -> Attached {
        Attached {
            holder,
            is_lent: false,
        }
    }

    /// Takes a slot for the calling thread. The thread must have none, and counting must not be
    /// paused.
    pub(super) fn claim(inherited: &[Tie]) -> Attached {
        let is_lent = HAS_ENDED.get() || !own::uncounted(|_| thread_exit::call_at_exit(release));
        let holder = LEDGER.lock().claim(inherited);
        HOLDER.set(Some(holder));
        own::count_into(Some(&holder.slot().counters));
        Attached { holder, is_lent }
    }
}

impl Drop for Attached {
    #[inline(always)]
    fn drop(&mut self) {
        if self.is_lent {
            release();
        }
    }
}

#[cold]
fn release() {
    HAS_ENDED.set(true);
    if let Some(holder) = HOLDER.replace(None) {
        own::count_into(None);
        holder.slot().is_ending.store(true, Relaxed);
        LEDGER.lock().release(holder);
    }
}
