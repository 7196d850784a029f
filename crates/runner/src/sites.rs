//! Looks up the symbols of a scenario's recorded stacks, and adds them to its result as sites.

use boxscore_format::protocol::Counted;
use boxscore_format::results::ScenarioResult;
use boxscore_symbols::Reader;

/// The scenario's result, with sites if it was recorded and there is a `reader`.
pub(crate) fn with_sites(counted: Counted, reader: Option<&mut Reader>) -> ScenarioResult {
    let mut result = counted.result;
    let (Some(steady), Some(reader)) = (&counted.steady, reader) else {
        return result;
    };
    let resolved = reader.resolve([steady].into_iter().chain(&counted.first).collect());
    let mut recordings = resolved.recordings.into_iter();
    let mut next_sites = |calls| {
        let sites = recordings.next().into_iter().flat_map(|named| named.sites);
        sites.map(|site| site.per_call(calls)).collect()
    };
    result.sites = next_sites(result.calls);
    if let Some(first) = result
        .repeats_mut()
        .and_then(|repeats| repeats.first.as_mut())
    {
        first.sites = next_sites(1);
    }
    result.frames = resolved.frames;
    result.hint = resolved.hint.map(String::from);
    result
}
