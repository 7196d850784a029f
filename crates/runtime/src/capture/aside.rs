//! Captures the stacks of boxscore's own allocations, which no measurement sees.

use std::ptr::NonNull;

use boxscore_format::recording::{Recording, Stack, Tally};

use super::calls;
use super::capturer::Capturer;
use crate::os::local::local;
use crate::own::{self, Own};

#[derive(Default)]
struct Seen {
    capturer: Capturer,
    stacks: Vec<Stack>,
}

local!(
    static SEEN: Option<NonNull<Seen>> = None;
);

/// Runs `work` with counting paused, so that no measurement sees it. Returns a recording of the
/// call stack of each allocation that `work` made on this thread.
pub fn record_aside(work: fn()) -> Own<Recording> {
    calls::prepare();
    own::uncounted(|_| {
        let mut seen = Seen::default();
        SEEN.set(Some(NonNull::from(&mut seen)));
        // The optimiser assumes that allocating reads no other memory. Without `black_box`, it
        // could inline `work` and remove the store to `SEEN` above.
        std::hint::black_box(work)();
        SEEN.set(None);
        Own::new(|| calls::recording(&seen.stacks, &[]))
    })
}

/// The allocator hook calls this for each uncounted allocation. If this thread is inside
/// `record_aside`, the allocation's stack is added to that function's recording.
#[cold]
#[inline(never)]
pub(crate) fn note_uncounted(is_resize: bool) {
    // `SEEN` is emptied, so that this function's own allocations return here at once.
    let Some(mut lent) = SEEN.replace(None) else {
        return;
    };
    // SAFETY: this points to a local of `record_aside`, which is still running on this thread.
    let seen = unsafe { lent.as_mut() };
    let mut tally = Tally {
        reallocs: is_resize.into(),
        ..Tally::default()
    };
    tally.by_size[0] = 1;
    let call = seen.capturer.capture();
    seen.stacks.push(Stack { call, tally });
    SEEN.set(Some(lent));
}
