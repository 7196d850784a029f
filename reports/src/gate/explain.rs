//! Finds the sites behind a change. Lines are not compared, so moved code is not reported.

use std::collections::{BTreeMap, BTreeSet};

use boxscore::Origin;
use boxscore::results::ScenarioResult;

use super::entry::{SiteEntry, SiteKey, key_of, tidy};

/// How the allocations of one kind and type, in one function, changed.
#[derive(Clone, Debug)]
pub struct SiteChange {
    /// What and where. A site that has gone has no file or line.
    pub origin: Origin,
    /// Other lines of that function that could equally be the cause.
    pub other_lines: Vec<u32>,
    /// The change in allocations per call.
    pub allocs: f64,
    /// The change in bytes per call.
    pub bytes: f64,
    /// The change in leaked bytes per call.
    pub leak: f64,
}

#[derive(Default)]
struct Delta<'a> {
    figures: [f64; 3],
    origins: BTreeSet<&'a Origin>,
}

pub(super) fn explain(before: &[SiteEntry], after: &ScenarioResult) -> Vec<SiteChange> {
    // The library call is no part of the match. It only narrows down which line to blame.
    let mut deltas = BTreeMap::<SiteKey<'_>, BTreeMap<Option<&str>, Delta<'_>>>::new();
    let add =
        |sum: &mut [f64; 3], figures: [f64; 3]| sum.iter_mut().zip(figures).for_each(|(sum, figure)| *sum += figure);
    for site in before {
        let delta = deltas.entry(site.key()).or_default().entry(site.call.as_deref()).or_default();
        add(&mut delta.figures, [-site.allocs, -site.bytes, -site.leak]);
    }
    for site in &after.sites {
        let delta = deltas.entry(key_of(&site.origin)).or_default().entry(site.origin.call.as_deref()).or_default();
        add(&mut delta.figures, [site.allocs, site.bytes, site.leaked_bytes]);
        delta.origins.insert(&site.origin);
    }

    let mut changes = Vec::new();
    for ((function, kind, type_name), calls) in deltas {
        let mut total = [0.0; 3];
        calls.values().for_each(|delta| add(&mut total, delta.figures));
        let total = total.map(tidy);
        let Some(figure) = total.iter().position(|&change| change != 0.0) else { continue };
        let moved_the_same_way = |delta: &&Delta<'_>| tidy(delta.figures[figure]) * total[figure] > 0.0;
        let suspects: BTreeSet<_> =
            calls.values().filter(moved_the_same_way).flat_map(|delta| &delta.origins).collect();
        let gone = || Origin {
            function: function.map(String::from),
            kind,
            type_name: type_name.map(String::from),
            ..Origin::default()
        };
        let origin = suspects.first().map_or_else(gone, |&&origin| origin.clone());
        let others = suspects.iter().filter(|other| other.file == origin.file && other.line != origin.line);
        let other_lines = Vec::from_iter(others.filter_map(|other| other.line).collect::<BTreeSet<_>>());
        changes.push(SiteChange { origin, other_lines, allocs: total[0], bytes: total[1], leak: total[2] });
    }
    changes.sort_by(|a, b| b.allocs.total_cmp(&a.allocs).then(b.bytes.total_cmp(&a.bytes)));
    changes
}
