//! Packs the figures that the page's script draws. `script/data.js` has the same types.
//!
//! The first line is a [`Report`], and each later one a scenario's [`Details`], so that the script
//! parses only those that are opened. The whole is compressed, and written as Base64.

use std::collections::BTreeMap;
use std::io::{BufWriter, Write};

use base64::prelude::BASE64_STANDARD;
use base64::write::EncoderStringWriter;
use boxscore_format::group::{self, Totals};
use boxscore_format::results::{Metric, Results, ScenarioResult};
use boxscore_format::text::remarks;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;

use super::entry::{Entry, list_title};
use super::sites::{Figure, Sites, Tables};
use crate::charts;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report<'a> {
    is_program: bool,
    title: &'static str,
    scenarios: Vec<Summary<'a>>,
    #[serde(flatten)]
    tables: Tables<'a>,
    sources: &'a BTreeMap<String, BTreeMap<u32, String>>,
    /// The SVG of each series of sizes.
    charts: BTreeMap<&'a str, String>,
}

#[derive(Serialize)]
struct Summary<'a> {
    name: &'a str,
    status: Option<&'static str>,
    fails: bool,
    top: Option<String>,
    notes: String,
    /// One for each measure. A scenario that did not finish has none.
    figures: Option<[Figure; 5]>,
}

#[derive(Serialize)]
struct Details<'a> {
    overview: &'a str,
    series: Option<&'a str>,
    /// The sites that its figures add up, those of its first call, and those of C code.
    parts: BTreeMap<&'static str, Sites>,
    /// Those that it was compared with.
    before: Option<Sites>,
    timeline: Option<Timeline<'a>>,
}

#[derive(Serialize)]
struct Timeline<'a> {
    points: &'a [(f64, f64)],
    /// For each point, origins with the bytes that they held.
    held: Vec<Vec<(u32, u64)>>,
    resident: &'a [u64],
}

pub(super) fn pack<'a>(results: &'a Results, entries: &'a [Entry<'a>]) -> String {
    let mut tables = Tables::new(results);
    let details = Vec::from_iter(entries.iter().map(|entry| details(entry, &mut tables)));
    let series = charts::series(results);
    let growth = |(&name, members)| (name, charts::growth(&[members], |name| name).svg);
    let report = Report {
        is_program: results.is_of_program(),
        title: list_title(results),
        scenarios: entries.iter().map(summary).collect(),
        tables,
        sources: &results.sources,
        charts: series.iter().map(growth).collect(),
    };
    write(&report, &details).expect("writing to a string cannot fail")
}

fn write(report: &Report<'_>, details: &[Details<'_>]) -> std::io::Result<String> {
    let mut text = String::new();
    let base64 = EncoderStringWriter::from_consumer(&mut text, &BASE64_STANDARD);
    let mut out = BufWriter::with_capacity(1 << 16, GzEncoder::new(base64, Compression::new(2)));
    serde_json::to_writer(&mut out, report)?;
    for scenario in details {
        writeln!(out)?;
        serde_json::to_writer(&mut out, scenario)?;
    }
    out.into_inner()?.finish()?.into_inner();
    Ok(text)
}

fn summary<'a>(entry: &Entry<'a>) -> Summary<'a> {
    let scenario = entry.scenario;
    let [allocs, bytes, peak, leak] = Metric::STEADY.map(|metric| scenario.figure(metric));
    let avoidable = (Totals::of(scenario.own_sites()).avoidable * 10.0).round() / 10.0;
    let figures = [allocs, bytes, peak, leak, avoidable].map(Figure);
    Summary {
        name: &scenario.name,
        status: entry.change.map(|change| change.status.name()),
        fails: entry.change.is_some_and(|change| change.fails),
        top: entry.top_type(),
        notes: remarks(scenario).join("; "),
        figures: scenario.error.is_none().then_some(figures),
    }
}

fn details<'a>(entry: &'a Entry<'a>, tables: &mut Tables<'a>) -> Details<'a> {
    let scenario = entry.scenario;
    let foreign = scenario.sites.iter().filter(|site| site.foreign);
    let mut parts = BTreeMap::new();
    for (name, lines) in [
        ("steady", &entry.lines),
        ("first", &group::by_line(scenario.first_sites())),
        ("foreign", &group::by_line(foreign)),
    ] {
        if !lines.is_empty() {
            parts.insert(name, tables.sites(scenario, lines));
        }
    }
    let before = entry.change.and_then(|change| change.before.as_ref());
    let before = before.filter(|before| before.has_sites() && scenario.has_sites());
    Details {
        overview: &entry.overview.0,
        series: scenario
            .repeats()
            .and_then(|repeats| repeats.series.as_ref())
            .map(|series| &*series.name),
        parts,
        before: before.map(|before| tables.sites(before, &before.lines())),
        timeline: timeline(scenario, tables),
    }
}

fn timeline<'a>(scenario: &'a ScenarioResult, tables: &mut Tables<'a>) -> Option<Timeline<'a>> {
    let timeline = scenario.timeline.as_ref()?;
    if timeline.held.is_empty() || timeline.held.len() != timeline.points.len() {
        return None;
    }
    let mut held = Vec::new();
    for holders in &timeline.held {
        let with_origin = |&(site, bytes): &(u32, u64)| {
            let site = scenario.sites.get(site as usize)?;
            Some((tables.origin(scenario, site), bytes))
        };
        held.push(holders.iter().filter_map(with_origin).collect());
    }
    Some(Timeline {
        points: &timeline.points,
        resident: &timeline.resident,
        held,
    })
}
