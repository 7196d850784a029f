//! What a baseline keeps of one scenario: only what stays the same when code moves.

use boxscore_format::group::{self, Totals};
use boxscore_format::results::{Growth, Metric, Range, ScenarioResult};
use boxscore_format::{Kind, Origin, Site};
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
    /// An entry from format 1 has no first call.
    first_allocs: Option<Figure>,
    first_bytes: Figure,
    pub(super) growth: Option<Growth>,
    pub(super) bytes_growth: Option<Growth>,
    pub(super) sites: Vec<SiteEntry>,
    /// Only where the first call allocates otherwise than the later ones.
    pub(super) first_sites: Vec<SiteEntry>,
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
        if !is_valid {
            return Err("a figure must be finite and not negative, with low before high");
        }
        Ok(Figure(Range { low, high }))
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
    (origin.function.as_deref(), origin.kind, origin.best_type())
}

impl SiteEntry {
    /// One for each key and library call.
    fn all_of(sites: &[Site<f64>]) -> Vec<SiteEntry> {
        let groups = group::by(sites, |site| (key_of(&site.origin), &site.origin.call));
        let mut entries = Vec::with_capacity(groups.len());
        for group in groups {
            let origin = group.origin();
            let totals = group.totals.tidy();
            entries.push(SiteEntry {
                allocs: totals.allocs,
                bytes: totals.bytes,
                leak: totals.leaked_bytes,
                kind: origin.kind,
                type_name: origin.best_type().map(String::from),
                function: origin.function.clone(),
                call: origin.call.clone(),
            });
        }
        entries
    }

    pub(super) fn key(&self) -> SiteKey<'_> {
        (
            self.function.as_deref(),
            self.kind,
            self.type_name.as_deref(),
        )
    }

    pub(super) fn totals(&self) -> Totals {
        Totals {
            allocs: self.allocs,
            bytes: self.bytes,
            leaked_bytes: self.leak,
            ..Totals::default()
        }
    }
}

impl Entry {
    pub(super) fn of(scenario: &ScenarioResult) -> Entry {
        let figure = |metric| scenario.has(metric).then(|| Figure(scenario.range(metric)));
        Entry {
            suite: scenario.suite.clone(),
            build: None,
            allocs: Figure(scenario.range(Metric::Allocs)),
            bytes: Figure(scenario.range(Metric::Bytes)),
            peak: Figure(scenario.range(Metric::Peak)),
            leak: Figure(scenario.range(Metric::Leak)),
            first_allocs: figure(Metric::FirstAllocs),
            first_bytes: figure(Metric::FirstBytes).unwrap_or_default(),
            growth: scenario.growth,
            bytes_growth: scenario.bytes_growth,
            sites: SiteEntry::all_of(&scenario.sites),
            first_sites: SiteEntry::all_of(scenario.first_sites()),
        }
    }

    /// Keeps from the entry that this replaces whatever `scenario`'s run could not tell.
    pub(super) fn keep_unmeasured(&mut self, old: Entry, scenario: &ScenarioResult) {
        // A filter that takes part of a series cannot classify it.
        if scenario.series.is_some() && self.growth.is_none() {
            self.growth = old.growth;
            self.bytes_growth = old.bytes_growth;
        }
        if !scenario.has_sites() && (self.allocs, self.bytes) == (old.allocs, old.bytes) {
            self.sites = old.sites;
            self.first_sites = old.first_sites;
        }
    }

    /// `None` for a figure that is not yet gated.
    pub(super) fn range(&self, metric: Metric) -> Option<Range> {
        let figure = match metric {
            Metric::Allocs => self.allocs,
            Metric::Bytes => self.bytes,
            Metric::Peak => self.peak,
            Metric::Leak => self.leak,
            Metric::FirstAllocs => self.first_allocs?,
            Metric::FirstBytes => self.first_allocs.and(Some(self.first_bytes))?,
        };
        Some(figure.0)
    }
}
