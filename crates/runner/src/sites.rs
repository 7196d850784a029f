//! Gives a result the sites of its recordings.

use boxscore_format::Site;
use boxscore_format::recording::Recording;
use boxscore_format::results::ScenarioResult;
use boxscore_symbols::Reader;

/// `steady` is of all the result's calls, and `first` of its first.
pub fn add_sites(
    result: &mut ScenarioResult,
    steady: &Recording,
    first: Option<&Recording>,
    reader: &mut Reader,
) {
    let recordings: Vec<_> = [steady].into_iter().chain(first).collect();
    let resolved = reader.resolve(recordings);
    let mut sites = resolved.recordings.into_iter().map(|named| named.sites);
    result.sites = per_call(sites.next(), result.calls);
    if let Some(first) = result
        .repeats_mut()
        .and_then(|repeats| repeats.first.as_mut())
    {
        first.sites = per_call(sites.next(), 1);
    }
    result.frames = resolved.frames;
    result.hint = resolved.hint.map(String::from);
}

fn per_call(sites: Option<Vec<Site>>, calls: u64) -> Vec<Site<f64>> {
    sites
        .into_iter()
        .flatten()
        .map(|site| site.per_call(calls))
        .collect()
}
