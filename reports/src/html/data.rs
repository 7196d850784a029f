//! Packs the figures that the page's script draws. `script/data.js` describes each field.
//!
//! The data is the text of one `<script>` element. Its first line is a [`Report`]. The second has
//! the details of the sum of all scenarios, and the third has what each scenario contributes to
//! that sum. Each later line has one scenario's details. Each line is JSON that is compressed on
//! its own and written as Base64, so the script unpacks only what it needs.

use std::collections::{BTreeMap, HashMap};
use std::io::{BufWriter, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use boxscore_format::group::Totals;
use boxscore_format::results::Results;
use boxscore_format::text::remarks;
use flate2::Compression;
use flate2::write::GzEncoder;
use maud::{Markup, PreEscaped, html};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use super::details::{Details, Numbered};
use super::entry::Entry;
use super::index::Index;
use super::measures::{self, ByMeasure};
use super::sites::Shares;
use super::{nouns, sum, verdict};
use crate::charts;
use crate::gate::Change;
use crate::review::Review;

/// What the script needs at start-up. The large parts are separate fields, since putting them into
/// `about` would copy them.
#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    about: Value,
    #[serde(flatten)]
    index: &'a Index<'a>,
    shares: Shares,
}

pub(super) fn element(results: &Results, entries: &[Entry<'_>], review: Option<&Review>) -> Markup {
    let mut index = Index::new(results);
    let all = Vec::from_iter(entries.iter().map(|entry| Numbered::of(entry, &mut index)));
    let series = charts::series(results);
    let growth = |(name, members)| (name, charts::growth(&[members], |name| name).svg);
    // A comparison's page always starts grouped by the user's lines, since the links in its verdict
    // lead to those rows.
    let starts_inside = results.is_of_program() && review.is_none() && is_behind_one_call(&all);
    let report = Report {
        about: json!({
            "measures": measures::offered(results),
            "grouping": if starts_inside { "innermost" } else { "line" },
            "listTitle": nouns::list_title(results),
            "sumEnding": nouns::sum_ending(results),
            "isCompared": review.is_some(),
            "runsOnce": nouns::runs_once(results),
            "nouns": nouns::nouns(results),
            "scenarios": Vec::from_iter(entries.iter().map(summary)),
            "findings": review.map_or(Vec::new(), |review| findings(review, entries)),
            "sources": results.sources,
            "charts": BTreeMap::from_iter(series.iter().map(growth)),
        }),
        index: &index,
        shares: sum::shares(all.iter().map(Numbered::counted)),
    };
    let sum = (all.len() > 1).then(|| Details::of_sum(results, &all));
    let split = sum.as_ref().map(Details::split);
    let (sum, split) = rayon::join(|| packed(&sum), || packed(&split));
    let mut lines = vec![packed(&report), sum, split];
    lines.par_extend(all.par_iter().map(|one| packed(&Details::of(one))));
    // Base64 needs no escaping.
    html! { script #data type="text/plain" { (PreEscaped(lines.join("\n"))) } }
}

/// Whether a single line of the user's code causes over half of all allocations, by calling into
/// dependencies. Grouping by the user's lines would then put most allocations in one row.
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

/// What the page's list of scenarios shows for one of them.
fn summary(entry: &Entry<'_>) -> Value {
    let scenario = entry.scenario;
    let moved = entry.change.filter(|change| !change.movements.is_empty());
    let before = moved.and_then(|change| change.before.as_ref());
    let difference = before.map(|it| scenario.per_call.zip(it.per_call, |now, was| now - was));
    json!({
        "name": scenario.name,
        "status": entry.change.map(|change| change.status.name()),
        "fails": entry.change.is_some_and(|change| change.fails),
        "change": moved.map(Change::headline),
        "cause": entry.causes.first(),
        "top": entry.top_type(),
        "notes": remarks(scenario).join("; "),
        "figures": scenario.error.is_none().then(|| ByMeasure::of(entry.totals())),
        "moved": difference.map(Totals::from).map(ByMeasure::of),
        "hasSites": scenario.has_sites(),
    })
}

/// The scenarios under each card of the verdict, so that a card can link to a list of them.
fn findings(review: &Review, entries: &[Entry<'_>]) -> Vec<Value> {
    let names = entries.iter().map(|entry| &*entry.scenario.name);
    let numbers: HashMap<_, usize> = names.zip(0..).collect();
    let finding = |block| {
        let names = verdict::scenarios_of(review, block).into_iter();
        let scenarios = Vec::from_iter(names.filter_map(|name| numbers.get(name)));
        json!({ "heading": block.heading.to_string(), "scenarios": scenarios })
    };
    let carded = review.blocks.iter().take(verdict::SHOWN);
    carded.map(finding).collect()
}
