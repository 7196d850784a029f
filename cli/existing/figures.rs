//! Adds up the processes of one case.

use boxscore_format::recording::Recording;
use boxscore_format::results::{Figures, ScenarioResult};
use boxscore_symbols::Reader;

use crate::program::{self, Sorting};

/// How much is to be known about a case.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Its figures, for which few frames need a name.
    Counts,
    /// Its types and lines too.
    Sites,
}

/// `is_all_own` says that every stack is known to be the program's, through Rust's allocator.
pub(super) fn of_process(
    mut recording: Recording,
    reader: &mut Reader,
    detail: Detail,
    is_all_own: bool,
) -> ScenarioResult {
    if detail == Detail::Sites {
        return program::scenario(recording, None, Sorting::ByStack, reader);
    }
    // Only its frames can tell whether a block is one that std keeps to the end.
    let mut plain = Figures::default();
    for stack in std::mem::take(&mut recording.stacks) {
        let tally = &stack.tally;
        let is_settled =
            tally.live.blocks == 0 && tally.live.bytes == 0 && tally.at_peak.bytes >= 0;
        if is_settled && is_all_own {
            plain.allocs += tally.allocs() as f64;
            plain.reallocs += tally.reallocs as f64;
            plain.frees += (tally.allocs() - tally.reallocs) as f64;
            plain.bytes += tally.bytes as f64;
            plain.peak_bytes += tally.at_peak.bytes as f64;
        } else {
            recording.stacks.push(stack);
        }
    }
    let rest = program::scenario(recording, None, Sorting::ByStack, reader);
    ScenarioResult::of_one_call(rest.per_call.zip(plain, |a, b| a + b))
}

/// The peak is the sum of each process's own.
pub(super) fn sum(parts: impl Iterator<Item = ScenarioResult>) -> ScenarioResult {
    let mut figures = Figures::default();
    let mut whole = ScenarioResult::default();
    for part in parts {
        figures = figures.zip(part.per_call, |a, b| a + b);
        let offset = whole.frames.len() as u32;
        for mut site in part.sites {
            site.stack.iter_mut().for_each(|frame| *frame += offset);
            whole.sites.push(site);
        }
        whole.frames.extend(part.frames);
        whole.hint = whole.hint.or(part.hint);
    }
    whole.sites.sort_by(|a, b| b.allocs.total_cmp(&a.allocs));
    ScenarioResult {
        sites: whole.sites,
        frames: whole.frames,
        hint: whole.hint,
        ..ScenarioResult::of_one_call(figures)
    }
}
