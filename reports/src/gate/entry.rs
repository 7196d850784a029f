//! What a baseline keeps of one scenario: only what stays the same when code moves.

use std::collections::BTreeMap;
use std::fmt::Write;

use boxscore::results::{Growth, Metric, Range, ScenarioResult};
use boxscore::{Kind, Origin};
use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Entry {
    pub(super) suite: String,
    /// Only where it differs from the target's, which a partial update can cause.
    pub(super) build: Option<String>,
    allocs: Figure,
    bytes: Figure,
    peak: Figure,
    leak: Figure,
    pub(super) growth: Option<Growth>,
    pub(super) sites: Vec<SiteEntry>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "Written")]
struct Figure(Range);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number, or [low, high]")]
enum Written {
    Exact(f64),
    Between([f64; 2]),
}

impl TryFrom<Written> for Figure {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Figure, &'static str> {
        let [low, high] = match written {
            Written::Exact(value) => [value; 2],
            Written::Between(range) => range,
        };
        // No comparison with NaN or infinity could ever fail.
        let is_valid = 0.0 <= low && low <= high && high.is_finite();
        is_valid
            .then_some(Figure(Range { low, high }))
            .ok_or("a figure must be finite and not negative, with low before high")
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SiteEntry {
    pub(super) allocs: f64,
    pub(super) bytes: f64,
    pub(super) leak: f64,
    pub(super) kind: Kind,
    #[serde(rename = "type")]
    pub(super) type_name: Option<String>,
    #[serde(rename = "in")]
    pub(super) function: Option<String>,
    pub(super) call: Option<String>,
}

/// What sites are matched by: function, kind and type.
pub(super) type SiteKey<'a> = (Option<&'a str>, Kind, Option<&'a str>);

pub(super) fn key_of(origin: &Origin) -> SiteKey<'_> {
    (origin.function.as_deref(), origin.kind, origin.type_name.as_deref().or(origin.likely_type.as_deref()))
}

impl SiteEntry {
    pub(super) fn key(&self) -> SiteKey<'_> {
        (self.function.as_deref(), self.kind, self.type_name.as_deref())
    }
}

/// Removes the noise of adding fractions, which depends on how inlining splits a site.
pub(super) fn tidy(sum: f64) -> f64 {
    (sum * 1e6).round() / 1e6
}

impl Entry {
    pub(super) fn of(scenario: &ScenarioResult) -> Entry {
        let mut sums = BTreeMap::<_, [f64; 3]>::new();
        for site in &scenario.sites {
            let [allocs, bytes, leak] = sums.entry((key_of(&site.origin), site.origin.call.as_deref())).or_default();
            *allocs += site.allocs;
            *bytes += site.bytes;
            *leak += site.leaked_bytes;
        }
        let sites = sums.into_iter().map(|(((function, kind, type_name), call), sums)| {
            let ([allocs, bytes, leak], [type_name, function, call]) =
                (sums.map(tidy), [type_name, function, call].map(|text| text.map(String::from)));
            SiteEntry { allocs, bytes, leak, kind, type_name, function, call }
        });
        let [allocs, bytes, peak, leak] = Metric::ALL.map(|metric| Figure(scenario.range(metric)));
        Entry {
            suite: scenario.suite.clone(),
            build: None,
            allocs,
            bytes,
            peak,
            leak,
            growth: scenario.growth,
            sites: sites.collect(),
        }
    }

    pub(super) fn range(&self, metric: Metric) -> Range {
        [self.allocs, self.bytes, self.peak, self.leak][metric as usize].0
    }

    /// One fact to a line, so that diffs are short and merges rarely clash. Zeros are left out.
    pub(super) fn write(&self, out: &mut String) -> std::fmt::Result {
        writeln!(out, "suite = {}", quoted(&self.suite))?;
        self.build.iter().try_for_each(|build| writeln!(out, "build = {}", quoted(build)))?;
        for metric in Metric::ALL {
            match self.range(metric) {
                Range { low, high } if low < high => writeln!(out, "{} = [{low}, {high}]", metric.key())?,
                Range { high, .. } if high > 0.0 || metric == Metric::Allocs => {
                    writeln!(out, "{} = {high}", metric.key())?
                }
                _ => {}
            }
        }
        self.growth.iter().try_for_each(|growth| writeln!(out, "growth = {}", quoted(growth.name())))?;
        if self.sites.is_empty() {
            return Ok(());
        }
        writeln!(out, "sites = [")?;
        for SiteEntry { allocs, bytes, leak, kind, type_name, function, call } in &self.sites {
            write!(out, "  {{ allocs = {allocs}, bytes = {bytes}")?;
            if *leak > 0.0 {
                write!(out, ", leak = {leak}")?;
            }
            write!(out, ", kind = {}", serde_json::json!(kind))?;
            for (key, text) in [("type", type_name), ("in", function), ("call", call)] {
                text.iter().try_for_each(|text| write!(out, ", {key} = {}", quoted(text)))?;
            }
            writeln!(out, " }},")?;
        }
        writeln!(out, "]")
    }
}

/// A JSON string is also a TOML string that stays on one line, once DEL is escaped too.
pub(super) fn quoted(text: &str) -> String {
    serde_json::json!(text).to_string().replace('\u{7f}', "\\u007f")
}
