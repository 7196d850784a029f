//! What a measurement is asked for, and what it gives.

use boxscore_format::Stats;
use boxscore_format::recording::{Sample, Stack};

use crate::ledger::Closed;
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
    /// Does what must be done before the hook first needs it. Returns whether there is a book.
    pub(super) fn prepare(self) -> bool {
        if self == Detail::Blocks {
            crate::capture::prepare();
        }
        self == Detail::Blocks
    }
}

/// The result of a measurement.
pub struct Outcome {
    /// Its totals.
    pub stats: Stats,
    /// With several threads the peak depends on their timing, and this is the
    /// sum of their own peaks. Only a measurement of the whole process has it.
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
        let live: i64 = self
            .0
            .with(|(stacks, _)| stacks.iter().map(|stack| stack.tally.live.bytes).sum());
        live.max(0) as u64
    }

    /// The stacks' addresses, with what is needed to name them.
    #[cfg(feature = "stacks")]
    pub fn recording(&self) -> Own<boxscore_format::recording::Recording> {
        Own::new(|| {
            self.0
                .with(|(stacks, samples)| crate::capture::recording(stacks, samples))
        })
    }
}
