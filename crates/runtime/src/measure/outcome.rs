//! The level of detail that a caller asks of a measurement, and the measurement's result.

use boxscore_format::Stats;
use boxscore_format::recording::{Sample, Stack};

use crate::ledger::{Books, Closed};
use crate::own::Own;

/// How much a measurement keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Only totals.
    Counts,
    /// Totals, and which blocks are live. With the `stacks` feature, also the stack of each block.
    Blocks,
}

impl Detail {
    /// Prepares to capture stacks, if that is needed. Returns whether the measurement needs a new
    /// profile or only counts.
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
    /// The sum of each thread's own peak. The real peak cannot exceed this, however the threads
    /// interleave. `None` unless the whole process was measured and several threads used the
    /// allocator.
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
    /// The bytes that the measurement allocated and that are not yet freed. Freeing a block from
    /// before the measurement does not lower this.
    pub fn live_bytes(&self) -> u64 {
        let stacks = self.0.with(|(stacks, _)| stacks);
        let live: i64 = stacks.iter().map(|stack| stack.tally.live.bytes).sum();
        live.max(0) as u64
    }

    /// The stacks as raw addresses, with what is needed to resolve those to function names.
    #[cfg(feature = "stacks")]
    pub fn recording(&self) -> Own<boxscore_format::recording::Recording> {
        let (stacks, samples) = self.0.with(|both| both);
        Own::new(|| crate::capture::recording(stacks, samples))
    }
}
