//! Packs the figures that the page's script draws. `script/data.js` has the same types.
//!
//! The first line is a [`Report`], the second the [`Details`] of the sum, the third that sum's
//! [`Split`], and each later one the details of a scenario. Each is compressed on its own and
//! written as Base64, so that the script unpacks only those that are needed.

use std::collections::{BTreeMap, HashMap};
use std::io::{BufWriter, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use boxscore_format::results::{Results, ScenarioResult, Shape};
use boxscore_format::text::remarks;
use flate2::Compression;
use flate2::write::GzEncoder;
use maud::{Markup, PreEscaped, html};
use rayon::prelude::*;
use serde::Serialize;

use super::entry::{Entry, list_title, nouns, sum_ending, sum_title, totals_of};
use super::index::{Index, Indexed};
use super::measures::{self, ByMeasure, Figure};
use super::sites::{Shares, Sites, whole_stacks};
use super::{sum, verdict};
use crate::charts;
use crate::gate::{Change, Status};
use crate::review::Review;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report<'a> {
    list_title: String,
    sum_title: String,
    sum_ending: &'static str,
    is_compared: bool,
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
#[serde(rename_all = "camelCase")]
struct Summary<'a> {
    name: &'a str,
    status: Option<&'static str>,
    fails: bool,
    /// Its figures before and after, and what did most to them.
    change: Option<String>,
    cause: Option<&'a str>,
    top: Option<String>,
    notes: String,
    /// A scenario that did not finish has none.
    figures: Option<ByMeasure<Figure>>,
    /// How far each figure moved, if any did.
    moved: Option<ByMeasure<Figure>>,
    has_sites: bool,
    /// Its overview has its figures, for each kind of call.
    has_calls: bool,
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

/// What each scenario has of each of the sum's sites, so that a filter can narrow the sum. Its keys
/// are those of the sum's parts, and `before`.
type Split = BTreeMap<&'static str, Shares>;

#[derive(Serialize)]
struct Timeline<'a> {
    /// Its scenario.
    of: &'a str,
    points: &'a [(f64, f64)],
    /// For each point, origins with the bytes that they held.
    held: Vec<Vec<(u32, u64)>>,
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

/// Its attributes are what the script must know before it has unpacked anything.
pub(super) fn element(results: &Results, entries: &[Entry<'_>], review: Option<&Review>) -> Markup {
    let mut index = Index::new(results);
    let all = Vec::from_iter(entries.iter().map(|entry| Numbered::of(entry, &mut index)));
    let series = charts::series(results);
    let growth = |(&name, members)| (name, charts::growth(&[members], |name| name).svg);
    let report = Report {
        list_title: list_title(results),
        sum_title: sum_title(results),
        sum_ending: sum_ending(results),
        is_compared: review.is_some(),
        nouns: nouns(results),
        scenarios: entries.iter().map(summary).collect(),
        findings: review.map_or(Vec::new(), |review| findings(review, entries)),
        shares: sum::shares(all.iter().map(Numbered::counted)),
        index: &index,
        sources: &results.sources,
        charts: series.iter().map(growth).collect(),
    };
    let (sum, split) = (all.len() > 1).then(|| sum_of(results, &all)).unzip();
    let (sum, split) = rayon::join(|| packed(&sum), || packed(&split));
    let mut lines = vec![packed(&report), sum, split];
    lines.par_extend(all.par_iter().map(|one| packed(&one.details())));

    // A verdict's links lead to the user's own lines.
    let starts_inside = results.is_of_program() && review.is_none() && is_behind_one_call(&all);
    let grouping = if starts_inside { "innermost" } else { "line" };
    let measures = measures::offered(results).join(" ");
    // Base64 needs no escaping.
    html! {
        script #data type="text/plain" data-measures=(measures) data-group=(grouping) { (PreEscaped(lines.join("\n"))) }
    }
}

/// Whether most allocations are made inside dependencies, for one and the same line of the user's.
/// A row for each of the user's lines would then say next to nothing.
fn is_behind_one_call(all: &[Numbered<'_>]) -> bool {
    let mut whole = 0.0;
    let mut by_line = HashMap::<u32, f64>::new();
    for one in all.iter().flat_map(Numbered::counted) {
        let [own, innermost] = one.lines;
        whole += one.site.allocs;
        if own != innermost {
            *by_line.entry(own).or_default() += one.site.allocs;
        }
    }
    by_line.values().any(|&allocs| allocs > whole / 2.0)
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
    let moved = entry.change.filter(|change| !change.movements.is_empty());
    let before = moved.and_then(|change| change.before.as_ref());
    Summary {
        name: &scenario.name,
        status: entry.change.map(|change| change.status.name()),
        fails: entry.change.is_some_and(|change| change.fails),
        change: moved.map(Change::headline),
        cause: entry.causes.first().map(String::as_str),
        top: entry.top_type(),
        notes: remarks(scenario).join("; "),
        figures: scenario
            .error
            .is_none()
            .then(|| ByMeasure::of(entry.totals())),
        moved: before.map(|before| {
            ByMeasure::of(totals_of(
                scenario.per_call.zip(before.per_call, |now, was| now - was),
            ))
        }),
        has_sites: scenario.has_sites(),
        has_calls: matches!(scenario.shape, Shape::Suite(_) | Shape::Benchmark),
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

fn sum_of<'a>(results: &Results, all: &'a [Numbered<'a>]) -> (Details<'a>, Split) {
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
    let mut before = all.iter().any(|one| one.before.is_some()).then(|| {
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
    let all_sites = parts.iter_mut().map(|(&name, sites)| (name, sites));
    let all_sites = all_sites.chain(before.as_mut().map(|sites| ("before", sites)));
    let split = all_sites
        .map(|(name, sites)| (name, std::mem::take(&mut sites.shares)))
        .collect();
    let details = Details {
        overview: "",
        series: None,
        parts,
        before,
        timeline: leading.and_then(|one| one.timeline.as_ref()),
    };
    (details, split)
}

impl<'a> Numbered<'a> {
    fn of(entry: &'a Entry<'a>, index: &mut Index<'a>) -> Numbered<'a> {
        let scenario = entry.scenario;
        // Two forms of a test differ for reasons of their own, which the verdict leaves out.
        let is_compared =
            |change: &&Change| !matches!(change.status, Status::Edited | Status::NotJudged);
        let before = entry
            .change
            .filter(is_compared)
            .and_then(|change| change.before.as_ref());
        let before = before.filter(|before| before.has_sites() && scenario.has_sites());
        Numbered {
            entry,
            steady: index.sites(entry, scenario, scenario.own_sites()),
            first: index.sites(entry, scenario, scenario.first_sites()),
            foreign: index.sites(
                entry,
                scenario,
                scenario.sites.iter().filter(|site| site.foreign),
            ),
            before: before.map(|before| index.sites(entry, before, before.own_sites())),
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

    /// Its part of the sum that the run was compared with. As in the verdict's totals, a scenario
    /// that was not compared makes no difference.
    fn earlier(&self) -> &[Indexed<'a>] {
        self.before.as_ref().unwrap_or(&self.steady)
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
        held,
    })
}
