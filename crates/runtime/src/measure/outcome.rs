//! What a measurement is asked for, and what it gives.

use boxscore_format::Stats;
use boxscore_format::recording::{Sample, Stack};

use crate::ledger::{Books, Closed};
use crate::own::Own;

/// How much a measurement keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Only totals.
    Counts,
    /// Also which blocks are live, and with the `stacks` feature, their stacks.
    Blocks,
}

impl Detail {
    /// Prepares to capture stacks, if that is needed. Returns which book a scope should record in.
    pub(super) fn prepare(self) -> Books<'static> {
        if self == Detail::Counts {
            return Books::None;
        }
        crate::capture::prepare();
        Books::New
    }
}

/// The result of a measurement.
pub struct Outcome {
    /// The measurement's totals.
    pub stats: Stats,
    /// The sum of the threads' own peaks, which bounds the peak however their timing falls. `None`
    /// unless the whole process was measured and several threads used the allocator.
    pub peak_ceiling: Option<u64>,
    /// Empty unless [`Detail::Blocks`] was asked for.
    pub tallies: Tallies,
}

impl Outcome {
    pub(super) fn of(closed: Closed) -> Outcome {
        Outcome {
            stats: closed.stats(),
            peak_ceiling: closed.peak_ceiling,
            tallies: Tallies(Own::new(|| (closed.into_stacks(), Vec::new()))),
        }
    }
}

/// What each stack allocated.
pub struct Tallies(pub(super) Own<(Vec<Stack>, Vec<Sample>)>);

impl Tallies {
    /// Bytes that were allocated and not freed. Frees of older blocks do not lower it.
    pub fn live_bytes(&self) -> u64 {
        let stacks = self.0.with(|(stacks, _)| stacks);
        let live: i64 = stacks.iter().map(|stack| stack.tally.live.bytes).sum();
        live.max(0) as u64
    }

    /// The stacks' addresses, with what is needed to name them.
    #[cfg(feature = "stacks")]
    pub fn recording(&self) -> Own<boxscore_format::recording::Recording> {
        let (stacks, samples) = self.0.with(|both| both);
        Own::new(|| crate::capture::recording(stacks, samples))
    }
}
