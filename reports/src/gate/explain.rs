//! Finds the sites behind a change. Lines are not compared, so moved code is not reported.

use std::collections::{BTreeMap, BTreeSet};

use boxscore_format::group::{self, Totals};
use boxscore_format::results::{Metric, ScenarioResult};
use boxscore_format::{Origin, Site};

use super::entry::{Entry, SiteEntry, SiteKey, key_of};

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

/// How the sites of one key and one library call changed.
#[derive(Default)]
struct Delta<'a> {
    change: Totals,
    origins: BTreeSet<&'a Origin>,
}

/// A first call that allocates as the later ones do has no sites of its own.
pub(super) fn explain_first_call(entry: &Entry, scenario: &ScenarioResult) -> Vec<SiteChange> {
    let had_own = !entry.first_sites.is_empty()
        || entry
            .range(Metric::FirstAllocs)
            .is_some_and(|range| range.high == 0.0);
    let has_own = !scenario.first_sites().is_empty() || scenario.first_call.allocs == 0.0;
    let before = if had_own {
        &entry.first_sites
    } else {
        &entry.sites
    };
    let after = if has_own {
        scenario.first_sites()
    } else {
        &scenario.sites
    };
    explain(before, after)
}

pub(super) fn explain(before: &[SiteEntry], after: &[Site<f64>]) -> Vec<SiteChange> {
    // The library call is no part of the match. It only narrows down which line to blame.
    let mut deltas = BTreeMap::<SiteKey<'_>, BTreeMap<Option<&str>, Delta<'_>>>::new();
    for group in group::by(after, |site| (key_of(&site.origin), &site.origin.call)) {
        let origin = group.origin();
        let origins = group.sites.iter().map(|site| &site.origin).collect();
        let calls = deltas.entry(key_of(origin)).or_default();
        calls.insert(
            origin.call.as_deref(),
            Delta {
                change: group.totals,
                origins,
            },
        );
    }
    for site in before {
        let delta = deltas
            .entry(site.key())
            .or_default()
            .entry(site.call.as_deref())
            .or_default();
        delta.change = delta.change.zip(site.totals(), |now, before| now - before);
    }
    let mut changes: Vec<_> = deltas
        .into_iter()
        .filter_map(|(key, calls)| site_change(key, &calls))
        .collect();
    changes.sort_by(|a, b| {
        b.allocs
            .total_cmp(&a.allocs)
            .then(b.bytes.total_cmp(&a.bytes))
    });
    changes
}

fn site_change(key: SiteKey<'_>, calls: &BTreeMap<Option<&str>, Delta<'_>>) -> Option<SiteChange> {
    let mut total = Totals::default();
    for delta in calls.values() {
        total = total.zip(delta.change, |sum, change| sum + change);
    }
    let total = total.tidy();
    let figures: [fn(Totals) -> f64; 3] = [
        |totals| totals.allocs,
        |totals| totals.bytes,
        |totals| totals.leaked_bytes,
    ];
    let figure = figures.into_iter().find(|figure| figure(total) != 0.0)?;

    let mut suspects = BTreeSet::new();
    for delta in calls.values() {
        let moved_the_same_way = figure(delta.change.tidy()) * figure(total) > 0.0;
        if moved_the_same_way {
            suspects.extend(&delta.origins);
        }
    }
    let origin = suspects
        .first()
        .map_or_else(|| origin_of(key), |&origin: &&Origin| origin.clone());
    let others = suspects
        .iter()
        .filter(|other| other.file == origin.file && other.line != origin.line);
    let other_lines: BTreeSet<_> = others.filter_map(|other| other.line).collect();
    Some(SiteChange {
        origin,
        other_lines: Vec::from_iter(other_lines),
        allocs: total.allocs,
        bytes: total.bytes,
        leak: total.leaked_bytes,
    })
}

/// All that is known of a site that has gone.
fn origin_of((function, kind, type_name): SiteKey<'_>) -> Origin {
    let mut origin = Origin::default();
    origin.function = function.map(String::from);
    origin.kind = kind;
    origin.type_name = type_name.map(String::from);
    origin
}
