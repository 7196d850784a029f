//! Adds up the recorded call stacks of one test or benchmark into its result.

use boxscore_format::recording::{Recording, Stack};
use boxscore_format::results::{Figures, ScenarioResult};
use boxscore_symbols::Reader;

/// Adds up some `stacks` of a recording into a scenario with figures and no sites. `is_all_own`
/// says that every stack is known to be the program's own, and to go through Rust's allocator.
pub(super) fn counts(
    recording: &Recording,
    stacks: Vec<Stack>,
    reader: &mut Reader,
    is_all_own: bool,
) -> ScenarioResult {
    // Looking up the names of frames is slow, so a stack that has freed all its blocks is added up
    // without that. A block that is still live may be one that std keeps until the process ends,
    // and only the names of its frames can show this.
    let is_settled =
        |Stack { tally, .. }: &Stack| is_all_own && tally.live.blocks == 0 && tally.live.bytes == 0;
    let (settled, others): (Vec<_>, Vec<_>) = stacks.into_iter().partition(is_settled);
    let (mut figures, mut shrinks) = (Figures::default(), [0, 0]);
    if !others.is_empty() {
        let others = recording.part(others);
        let named = boxscore_watcher::scenario(others, reader);
        (figures, shrinks) = (named.per_call, named.shrinks.unwrap_or_default());
    }
    for Stack { tally, .. } in settled {
        figures.allocs += tally.allocs() as f64;
        figures.reallocs += tally.reallocs as f64;
        figures.frees += (tally.allocs() - tally.reallocs) as f64;
        figures.bytes += tally.bytes as f64;
        figures.peak_bytes += tally.at_peak.bytes as f64;
        shrinks[0] += tally.shrinks.blocks as u64;
        shrinks[1] += tally.shrinks.bytes as u64;
    }
    ScenarioResult {
        shrinks: Some(shrinks),
        ..ScenarioResult::of_one_call(figures)
    }
}

/// Adds up the processes of one case. The peak is the sum of each process's own.
pub(super) fn sum(parts: impl IntoIterator<Item = ScenarioResult>) -> ScenarioResult {
    let mut whole = ScenarioResult::of_one_call(Figures::default());
    let mut shrinks = [0, 0];
    for part in parts {
        whole.per_call = whole.per_call.zip(part.per_call, |a, b| a + b);
        let own = part.shrinks.unwrap_or_default();
        shrinks = [shrinks[0] + own[0], shrinks[1] + own[1]];
        let offset = whole.frames.len() as u32;
        for mut site in part.sites {
            site.stack.iter_mut().for_each(|frame| *frame += offset);
            whole.sites.push(site);
        }
        whole.frames.extend(part.frames);
        whole.hint = whole.hint.or(part.hint);
    }
    whole.sites.sort_by(|a, b| b.allocs.total_cmp(&a.allocs));
    whole.shrinks = Some(shrinks);
    whole
}
