//! A scenario's entry in a baseline. It has no line numbers or stacks, so moving code within the
//! source does not change it.

use boxscore_format::group::{self, Group};
use boxscore_format::results::{
    Figures, FirstCall, Growth, Metric, Range, Repeats, ScenarioResult,
};
use boxscore_format::{Kind, Site};
use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Entry {
    pub(super) suite: String,
    /// The scenario's build settings, if they differ from its section's. That happens when an
    /// update with new settings leaves this scenario out.
    pub(super) build: Option<String>,
    allocs: Figure,
    bytes: Figure,
    peak: Figure,
    leak: Figure,
    /// `None` if the first call was not recorded, as for a test or in a baseline of format 1.
    first_allocs: Option<Figure>,
    first_bytes: Figure,
    pub(super) growth: Option<Growth>,
    pub(super) bytes_growth: Option<Growth>,
    pub(super) sites: Vec<SiteEntry>,
    /// The first call's sites, if that call allocates differently from the later ones.
    pub(super) first_sites: Vec<SiteEntry>,
}

/// The one-line entry of a test or a benchmark: its allocations, bytes, peak and leak.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub(super) struct Line([Figure; 4]);

impl Line {
    pub(super) fn into_entry(self, suite: &str) -> Entry {
        let [allocs, bytes, peak, leak] = self.0;
        Entry {
            suite: suite.into(),
            allocs,
            bytes,
            peak,
            leak,
            ..Entry::default()
        }
    }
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
        // An expected figure of NaN or infinity would let every rise through the gate.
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
    pub(super) grows: bool,
}

impl SiteEntry {
    /// Sums `sites` into one entry for each combination of function, kind, type and library call.
    /// Allocations that enlarge a buffer get a separate entry from those that create one.
    fn all_of(sites: &[Site<f64>]) -> Vec<SiteEntry> {
        let own = sites.iter().filter(|site| !site.foreign);
        let groups = group::by(own, |Site { origin, .. }| {
            let what = (origin.kind, origin.best_type());
            (&origin.function, what, &origin.call, origin.grows)
        });
        let entry = |group: &Group<'_>| {
            let (origin, totals) = (group.origin(), group.totals.tidy());
            SiteEntry {
                allocs: totals.allocs,
                bytes: totals.bytes,
                leak: totals.leaked_bytes,
                kind: origin.kind,
                type_name: origin.best_type().map(String::from),
                function: origin.function.clone(),
                call: origin.call.clone(),
                grows: origin.grows,
            }
        };
        groups.iter().map(entry).collect()
    }

    fn to_site(&self) -> Site<f64> {
        let mut site = Site::default();
        site.origin.kind = self.kind;
        site.origin.type_name = self.type_name.clone();
        site.origin.function = self.function.clone();
        site.origin.call = self.call.clone();
        site.origin.grows = self.grows;
        site.allocs = self.allocs;
        site.bytes = self.bytes;
        site.leaked_bytes = self.leak;
        site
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
            growth: scenario.repeats().and_then(|repeats| repeats.growth),
            bytes_growth: scenario.repeats().and_then(|repeats| repeats.bytes_growth),
            sites: SiteEntry::all_of(&scenario.sites),
            first_sites: SiteEntry::all_of(scenario.first_sites()),
        }
    }

    /// Copies from `old`, the entry being replaced, whatever `scenario`'s run could not measure.
    pub(super) fn keep_unmeasured(&mut self, old: Entry, scenario: &ScenarioResult) {
        // If the old range contains the new one, the old range is kept. The figure is known to
        // vary, and the few new runs may have agreed by chance.
        let mut pairs = vec![
            (&mut self.allocs, old.allocs),
            (&mut self.bytes, old.bytes),
            (&mut self.leak, old.leak),
        ];
        if scenario.peak_ceiling().is_none() {
            pairs.push((&mut self.peak, old.peak));
        }
        for (Figure(new), Figure(old)) in pairs {
            if old.low <= new.low && new.high <= old.high {
                *new = old;
            }
        }
        // A series runs the same code at several input sizes. If only some sizes were run, `growth`
        // could not be worked out, so the old value is kept.
        let is_of_series = scenario.repeats().is_some_and(|it| it.series.is_some());
        if is_of_series && self.growth.is_none() {
            self.growth = old.growth;
            self.bytes_growth = old.bytes_growth;
        }
        if !scenario.has_sites() && (self.allocs, self.bytes) == (old.allocs, old.bytes) {
            self.sites = old.sites;
            self.first_sites = old.first_sites;
        }
    }

    /// Converts the entry back into a result, with defaults for whatever a baseline does not store.
    /// A range becomes its high end, which is the most that the gate allows.
    pub(super) fn to_scenario(&self, name: &str) -> ScenarioResult {
        let sites = |entries: &[SiteEntry]| entries.iter().map(SiteEntry::to_site).collect();
        let per_call = Figures {
            allocs: self.allocs.0.high,
            bytes: self.bytes.0.high,
            peak_bytes: self.peak.0.high,
            leaked_bytes: self.leak.0.high,
            ..Figures::default()
        };
        let repeats = Repeats {
            first_call: Figures {
                allocs: self.first_allocs.unwrap_or_default().0.high,
                bytes: self.first_bytes.0.high,
                ..Figures::default()
            },
            first: self.first_allocs.map(|_| FirstCall {
                unstable: None,
                sites: sites(&self.first_sites),
            }),
            growth: self.growth,
            bytes_growth: self.bytes_growth,
            ..Repeats::default()
        };
        ScenarioResult {
            name: name.into(),
            suite: self.suite.clone(),
            per_call,
            shape: repeats.into(),
            sites: sites(&self.sites),
            ..ScenarioResult::default()
        }
    }

    /// Whether the entry can be written as a one-line [`Line`] without losing anything.
    pub(super) fn fits_a_line(&self) -> bool {
        Line(self.steady().map(Figure)).into_entry(&self.suite) == *self
    }

    /// The figures of the calls after the first, in the order of [`Metric::STEADY`].
    pub(super) fn steady(&self) -> [Range; 4] {
        [self.allocs.0, self.bytes.0, self.peak.0, self.leak.0]
    }

    /// The expected range of `metric`. `None` for a first-call figure that the entry does not have.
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
