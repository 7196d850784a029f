//! The data that the script unpacks when the user opens a scenario, or the sum of all scenarios.

use std::collections::BTreeMap;

use boxscore_format::results::{Results, ScenarioResult};
use serde::Serialize;
use serde_json::{Value, json};

use super::entry::Entry;
use super::index::{Index, Indexed};
use super::sites::{Shares, Shown, Sites, whole_stacks};
use super::sum;
use crate::gate::Status;

/// A scenario whose sites have been given their ids by the `Index`. Ids are assigned in a pass of
/// their own, since that is the only step that cannot run in parallel.
pub(super) struct Numbered<'a> {
    entry: &'a Entry<'a>,
    /// The sites that count towards the scenario's figures.
    steady: Vec<Indexed<'a>>,
    /// The sites of its first call.
    first: Vec<Indexed<'a>>,
    /// The sites of C code and of std's start-up, which are in no total.
    foreign: Vec<Indexed<'a>>,
    /// The earlier run's sites. `None` if the scenario did not change, or they cannot be compared.
    before: Option<Vec<Indexed<'a>>>,
    timeline: Option<Value>,
}

impl<'a> Numbered<'a> {
    pub(super) fn of(entry: &'a Entry<'a>, index: &mut Index<'a>) -> Numbered<'a> {
        let scenario = entry.scenario;
        // If the test itself was edited, a difference from its earlier sites says nothing about the
        // code under test, so those sites are dropped.
        let change = entry.change;
        let change = change.filter(|it| !matches!(it.status, Status::Edited | Status::NotJudged));
        let before = change.and_then(|change| change.before.as_ref());
        let before = before.filter(|before| before.has_sites() && scenario.has_sites());
        let foreign = scenario.sites.iter().filter(|site| site.foreign);
        Numbered {
            entry,
            steady: index.sites(entry, scenario, scenario.own_sites()),
            first: index.sites(entry, scenario, scenario.first_sites()),
            foreign: index.sites(entry, scenario, foreign),
            before: before.map(|before| index.sites(entry, before, before.own_sites())),
            timeline: timeline(scenario, index),
        }
    }

    /// The sites that go into the sum of all scenarios. A scenario that did not finish has none.
    pub(super) fn counted(&self) -> &[Indexed<'a>] {
        match self.entry.scenario.error {
            None => &self.steady,
            Some(_) => &[],
        }
    }
}

/// The timeline for the script. `None` unless it records which sites held the bytes at each point.
fn timeline<'a>(scenario: &'a ScenarioResult, index: &mut Index<'a>) -> Option<Value> {
    let timeline = scenario.timeline.as_ref()?;
    if timeline.held.is_empty() || timeline.held.len() != timeline.points.len() {
        return None;
    }
    let mut with_origin = |&(site, bytes): &(u32, u64)| {
        let site = scenario.sites.get(site as usize)?;
        Some((index.origin(scenario, site).0, bytes))
    };
    let held = timeline.held.iter();
    let held = held.map(|holders| Vec::from_iter(holders.iter().filter_map(&mut with_origin)));
    Some(json!({ "of": scenario.name, "points": timeline.points, "held": Vec::from_iter(held) }))
}

#[derive(Default, Serialize)]
pub(super) struct Details<'a> {
    overview: &'a str,
    series: Option<&'a str>,
    /// The lists of sites, under the keys `steady`, `first`, `foreign` and `before`.
    parts: BTreeMap<&'static str, Sites>,
    timeline: Option<&'a Value>,
}

impl<'a> Details<'a> {
    pub(super) fn of(one: &'a Numbered<'a>) -> Details<'a> {
        let scenario = one.entry.scenario;
        let series = scenario.repeats().and_then(|it| it.series.as_ref());
        let sites = [&one.steady[..], &one.first, &one.foreign].map(whole_stacks);
        let before = one.before.as_deref().map(whole_stacks);
        Details {
            overview: &one.entry.overview.0,
            series: series.map(|series| &*series.name),
            parts: parts(sites, before, scenario.per_call.peak_bytes),
            timeline: one.timeline.as_ref(),
        }
    }

    pub(super) fn of_sum(results: &Results, all: &'a [Numbered<'a>]) -> Details<'a> {
        let finished = || all.iter().filter(|one| one.entry.scenario.error.is_none());
        let sum = |part: fn(&'a Numbered<'a>) -> &'a [Indexed<'a>]| {
            sum::overlaid(finished().map(part).collect())
        };
        let before = all.iter().any(|one| one.before.is_some()).then(|| {
            // A scenario with no earlier sites uses its current ones, so it adds no difference.
            let mut before = sum(|one| one.before.as_ref().unwrap_or(&one.steady));
            // A baseline has no stacks, so the unchanged scenarios' stacks are dropped to match.
            let compared = all.iter().flat_map(|one| one.before.iter().flatten());
            if compared.map(|site| site.stack.len()).max() == Some(0) {
                before.iter_mut().for_each(|(_, stack)| *stack = &[]);
            }
            before
        });
        let sites = [sum(|one| &one.steady), Vec::new(), sum(|one| &one.foreign)];
        // Processes have no common clock, so the sum shows just one timeline. A process that leaks
        // is preferred, and then the one with the most allocations.
        let timed = all.iter().filter(|one| one.timeline.is_some());
        let leading = timed.max_by_key(|one| one.entry.scenario.weight());
        Details {
            parts: parts(sites, before, sum::figures(results).peak_bytes),
            timeline: leading.and_then(|one| one.timeline.as_ref()),
            ..Details::default()
        }
    }

    /// For each list in `parts`, what each scenario contributes to each site. The script needs this
    /// to add up only the scenarios that match the user's filter.
    pub(super) fn split(&self) -> BTreeMap<&str, &Shares> {
        let parts = self.parts.iter();
        parts.map(|(&name, sites)| (name, &sites.shares)).collect()
    }
}

/// Packs each list of sites under the key that the script knows it by. `sites` has three lists: the
/// sites that count towards the figures, the first call's, and those of C code and std's start-up.
fn parts(
    sites: [Vec<Shown<'_>>; 3],
    before: Option<Vec<Shown<'_>>>,
    peak: f64,
) -> BTreeMap<&'static str, Sites> {
    let named = ["steady", "first", "foreign"].into_iter().zip(sites);
    named
        .filter(|(name, sites)| *name == "steady" || !sites.is_empty())
        .map(|(name, sites)| (name, Sites::explained(sites, peak)))
        .chain(before.map(|sites| ("before", Sites::of(sites))))
        .collect()
}
