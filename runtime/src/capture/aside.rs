//! Captures the stacks of boxscore's own allocations, which no measurement sees.

use std::cell::Cell;
use std::mem::ManuallyDrop;

use boxscore_format::recording::{Recording, Stack, Tally};

use super::capturer::Capturer;
use super::{calls, extract};
use crate::own::{self, Own};

#[derive(Default)]
struct Seen {
    capturer: Capturer,
    stacks: Vec<Stack>,
}

thread_local! {
    static SEEN: ManuallyDrop<Cell<Option<Box<Seen>>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

/// Runs `work` outside every count, and records how often each of its stacks allocated.
pub fn record_aside(work: fn()) -> Own<Recording> {
    calls::prepare();
    own::uncounted(|_| {
        SEEN.with(|seen| seen.set(Some(Box::default())));
        // The optimiser assumes that allocating reads no other memory.
        std::hint::black_box(work)();
        let seen = SEEN.with(|seen| seen.take()).unwrap_or_default();
        Own::new(|| extract::recording(&seen.stacks))
    })
}

/// The hook calls this for an allocation that counts nowhere.
#[cold]
#[inline(never)]
pub(crate) fn note_uncounted(is_resize: bool) {
    // Taking it keeps the allocations below from coming back here.
    let Some(mut seen) = SEEN.with(|seen| seen.take()) else {
        return;
    };
    let mut tally = Tally {
        reallocs: is_resize.into(),
        ..Tally::default()
    };
    tally.by_size[0] = 1;
    let call = seen.capturer.capture();
    seen.stacks.push(Stack { call, tally });
    SEEN.with(|cell| cell.set(Some(seen)));
}
