//! Packs the figures that the page's script draws. `script/data.js` has the same types.
//!
//! The first line is a [`Report`], the second the [`Details`] of the sum, and each later one those
//! of a scenario. Each is compressed on its own and written as Base64, so that the script unpacks
//! only those that are opened.

use std::collections::{BTreeMap, HashMap};
use std::io::{BufWriter, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use boxscore_format::results::{Metric, Results, ScenarioResult};
use boxscore_format::text::remarks;
use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;
use serde::Serialize;

use super::entry::{Entry, list_title, nouns, sum_title};
use super::index::{Index, Indexed};
use super::sites::{Figure, Sites, whole_stacks};
use super::sum::{self, Shares};
use super::verdict;
use crate::charts;
use crate::gate::{Change, Status};
use crate::review::Review;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report<'a> {
    list_title: String,
    sum_title: String,
    /// What one scenario is called, and several.
    nouns: [&'static str; 2],
    scenarios: Vec<Summary<'a>>,
    /// One for each block of the verdict.
    findings: Vec<Finding>,
    shares: Shares,
    #[serde(flatten)]
    index: &'a Index<'a>,
    sources: &'a BTreeMap<String, BTreeMap<u32, String>>,
    /// The SVG of each series of sizes.
    charts: BTreeMap<&'a str, String>,
}

#[derive(Serialize)]
struct Summary<'a> {
    name: &'a str,
    status: Option<&'static str>,
    fails: bool,
    /// Its figures before and after, and what did most to them.
    change: Option<String>,
    cause: Option<&'a str>,
    top: Option<String>,
    notes: String,
    /// One for each measure. A scenario that did not finish has none.
    figures: Option<[Figure; 4]>,
}

#[derive(Serialize)]
struct Finding {
    heading: String,
    scenarios: Vec<usize>,
}

#[derive(Serialize)]
struct Details<'a> {
    overview: &'a str,
    series: Option<&'a str>,
    /// The sites that its figures add up, those of its first call, and those of C code.
    parts: BTreeMap<&'static str, Sites>,
    /// Those that it was compared with.
    before: Option<Sites>,
    timeline: Option<&'a Timeline<'a>>,
}

#[derive(Serialize)]
struct Timeline<'a> {
    /// Its scenario.
    of: &'a str,
    points: &'a [(f64, f64)],
    /// For each point, origins with the bytes that they held.
    held: Vec<Vec<(u32, u64)>>,
    resident: &'a [u64],
}

/// A scenario whose sites are all in the index. Nothing more has to be done in order.
struct Numbered<'a> {
    entry: &'a Entry<'a>,
    steady: Vec<Indexed<'a>>,
    first: Vec<Indexed<'a>>,
    foreign: Vec<Indexed<'a>>,
    before: Option<Vec<Indexed<'a>>>,
    timeline: Option<Timeline<'a>>,
}

pub(super) fn pack(results: &Results, entries: &[Entry<'_>], review: Option<&Review>) -> String {
    let mut index = Index::new(results);
    let all = Vec::from_iter(entries.iter().map(|entry| Numbered::of(entry, &mut index)));
    let series = charts::series(results);
    let growth = |(&name, members)| (name, charts::growth(&[members], |name| name).svg);
    let report = Report {
        list_title: list_title(results),
        sum_title: sum_title(results),
        nouns: nouns(results),
        scenarios: entries.iter().map(summary).collect(),
        findings: review.map_or(Vec::new(), |review| findings(review, entries)),
        shares: Shares::of(all.iter().map(Numbered::counted)),
        index: &index,
        sources: &results.sources,
        charts: series.iter().map(growth).collect(),
    };
    let overview = sum::overview(results);
    let sum = (all.len() > 1).then(|| sum_of(results, &all, &overview.0));
    let mut lines = vec![packed(&report), packed(&sum)];
    lines.par_extend(all.par_iter().map(|one| packed(&one.details())));
    lines.join("\n")
}

fn packed(value: &impl Serialize) -> String {
    let compress = || -> std::io::Result<Vec<u8>> {
        let gzip = GzEncoder::new(Vec::new(), Compression::new(3));
        let mut out = BufWriter::with_capacity(1 << 16, gzip);
        serde_json::to_writer(&mut out, value)?;
        out.flush()?;
        out.into_inner()?.finish()
    };
    BASE64_STANDARD.encode(compress().expect("writing to memory cannot fail"))
}

fn summary<'a>(entry: &Entry<'a>) -> Summary<'a> {
    let scenario = entry.scenario;
    let figures = Metric::STEADY.map(|metric| Figure(scenario.figure(metric)));
    let moved = entry.change.filter(|change| !change.movements.is_empty());
    Summary {
        name: &scenario.name,
        status: entry.change.map(|change| change.status.name()),
        fails: entry.change.is_some_and(|change| change.fails),
        change: moved.map(Change::headline),
        cause: entry.causes.first().map(String::as_str),
        top: entry.top_type(),
        notes: remarks(scenario).join("; "),
        figures: scenario.error.is_none().then_some(figures),
    }
}

fn findings(review: &Review, entries: &[Entry<'_>]) -> Vec<Finding> {
    let names = entries.iter().map(|entry| &*entry.scenario.name);
    let numbers: HashMap<_, _> = names.zip(0..).collect();
    let finding = |block| {
        let names = verdict::scenarios_of(review, block).into_iter();
        Finding {
            heading: block.heading.to_string(),
            scenarios: Vec::from_iter(names.filter_map(|name| numbers.get(name).copied())),
        }
    };
    let carded = review.blocks.iter().take(verdict::SHOWN);
    carded.map(finding).collect()
}

fn sum_of<'a>(results: &Results, all: &'a [Numbered<'a>], overview: &'a str) -> Details<'a> {
    let finished = || all.iter().filter(|one| one.entry.scenario.error.is_none());
    let sites = |part: fn(&'a Numbered<'a>) -> &'a [Indexed<'a>]| {
        sum::overlaid(finished().map(part).collect())
    };
    let peak = sum::figures(results).peak_bytes;
    let mut parts = BTreeMap::new();
    for (name, sites) in [
        ("steady", sites(|one| &one.steady)),
        ("foreign", sites(|one| &one.foreign)),
    ] {
        if !sites.is_empty() {
            parts.insert(name, Sites::explained(sites, peak));
        }
    }
    let before = all.iter().any(|one| one.before.is_some()).then(|| {
        let mut before = sites(Numbered::earlier);
        // A baseline has no stacks, so the scenarios that did not change cannot keep theirs.
        let compared = all.iter().flat_map(|one| one.before.iter().flatten());
        if compared.map(|site| site.stack.len()).max() == Some(0) {
            before.iter_mut().for_each(|(_, stack)| *stack = &[]);
        }
        Sites::of(before)
    });
    // Processes have no common clock, so the one that matters most stands for them.
    let timed = all.iter().filter(|one| one.timeline.is_some());
    let leading = timed.max_by_key(|one| one.entry.scenario.weight());
    Details {
        overview,
        series: None,
        parts,
        before,
        timeline: leading.and_then(|one| one.timeline.as_ref()),
    }
}

impl<'a> Numbered<'a> {
    fn of(entry: &'a Entry<'a>, index: &mut Index<'a>) -> Numbered<'a> {
        let scenario = entry.scenario;
        let before = entry.change.and_then(|change| change.before.as_ref());
        let before = before.filter(|before| before.has_sites() && scenario.has_sites());
        Numbered {
            entry,
            steady: index.sites(scenario, scenario.own_sites()),
            first: index.sites(scenario, scenario.first_sites()),
            foreign: index.sites(scenario, scenario.sites.iter().filter(|site| site.foreign)),
            before: before.map(|before| index.sites(before, before.own_sites())),
            timeline: timeline(scenario, index),
        }
    }

    /// Its part of the sum.
    fn counted(&self) -> &[Indexed<'a>] {
        match self.entry.scenario.error {
            None => &self.steady,
            Some(_) => &[],
        }
    }

    /// Its part of the sum that the run was compared with.
    fn earlier(&self) -> &[Indexed<'a>] {
        match (&self.before, self.entry.change) {
            (Some(before), _) => before,
            (None, Some(change)) if change.status == Status::New => &[],
            (None, _) => &self.steady,
        }
    }

    fn details(&self) -> Details<'_> {
        let scenario = self.entry.scenario;
        let mut parts = BTreeMap::new();
        for (name, sites) in [
            ("steady", &self.steady),
            ("first", &self.first),
            ("foreign", &self.foreign),
        ] {
            if !sites.is_empty() {
                let peak = scenario.per_call.peak_bytes;
                parts.insert(name, Sites::explained(whole_stacks(sites), peak));
            }
        }
        let series = scenario.repeats().and_then(|it| it.series.as_ref());
        Details {
            overview: &self.entry.overview.0,
            series: series.map(|series| &*series.name),
            parts,
            before: self.before.as_deref().map(whole_stacks).map(Sites::of),
            timeline: self.timeline.as_ref(),
        }
    }
}

fn timeline<'a>(scenario: &'a ScenarioResult, index: &mut Index<'a>) -> Option<Timeline<'a>> {
    let timeline = scenario.timeline.as_ref()?;
    if timeline.held.is_empty() || timeline.held.len() != timeline.points.len() {
        return None;
    }
    let mut held = Vec::new();
    for holders in &timeline.held {
        let with_origin = |&(site, bytes): &(u32, u64)| {
            let site = scenario.sites.get(site as usize)?;
            Some((index.origin(scenario, site), bytes))
        };
        held.push(holders.iter().filter_map(with_origin).collect());
    }
    Some(Timeline {
        of: &scenario.name,
        points: &timeline.points,
        resident: &timeline.resident,
        held,
    })
}
