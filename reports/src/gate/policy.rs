//! `boxscore.toml`: how much change is allowed.

use std::collections::BTreeMap;

use boxscore_format::results::{Metric, Results, ScenarioResult, Source};
use serde::Deserialize;
use wildmatch::WildMatch;

use crate::error::{Error, brief};

/// The rules of `boxscore.toml`. By default a fall passes and any rise fails, apart from a small
/// rise in the bytes, peak or leak of a test, a benchmark or a program.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// Whether a figure that falls also fails the gate, until the baseline is updated.
    pub fail_on_improvement: bool,
    /// Files and folders to put in the copy of the workspace that the gate builds, however large
    /// they are and wherever they lie. Paths are relative to the workspace.
    pub copy: Vec<std::path::PathBuf>,
    tolerance: BTreeMap<String, Tolerances>,
    /// The entries of `tolerance`, sorted with the most specific name pattern first, so that their
    /// order in the file does not matter.
    #[serde(skip)]
    rules: Vec<(WildMatch, Tolerances)>,
    /// Whether tests, benchmarks and programs are compared as strictly as suites are, with no
    /// default tolerance.
    #[serde(skip)]
    counts_every_move: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Tolerances {
    allocs: Option<Tolerance>,
    bytes: Option<Tolerance>,
    peak: Option<Tolerance>,
    leak: Option<Tolerance>,
    first_allocs: Option<Tolerance>,
    first_bytes: Option<Tolerance>,
}

impl Tolerances {
    fn get(&self, metric: Metric) -> Option<Tolerance> {
        match metric {
            Metric::Allocs => self.allocs,
            Metric::Bytes => self.bytes,
            Metric::Peak => self.peak,
            Metric::Leak => self.leak,
            Metric::FirstAllocs => self.first_allocs,
            Metric::FirstBytes => self.first_bytes,
        }
    }
}

/// How far a figure may move: by `amount`, or by `percent` of its expected value, whichever is
/// more.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(try_from = "toml::Value")]
struct Tolerance {
    amount: f64,
    percent: f64,
}

impl TryFrom<toml::Value> for Tolerance {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Tolerance, &'static str> {
        const FIX: &str = "a tolerance is a number such as 2, a percentage such as \"5%\", \
            or [2, \"5%\"] for whichever is more, and is not negative";

        let parts = match value {
            toml::Value::Array(parts) if !parts.is_empty() => parts,
            single => vec![single],
        };
        let mut tolerance = Tolerance::default();
        for part in parts {
            let (field, figure) = match part {
                toml::Value::Integer(amount) => (&mut tolerance.amount, Some(amount as f64)),
                toml::Value::Float(amount) => (&mut tolerance.amount, Some(amount)),
                toml::Value::String(text) => {
                    let percent = text.trim().strip_suffix('%');
                    let percent = percent.and_then(|number| number.trim().parse().ok());
                    (&mut tolerance.percent, percent)
                }
                _ => return Err(FIX),
            };
            let figure = figure.filter(|figure| figure.is_finite() && *figure >= 0.0);
            *field = field.max(figure.ok_or(FIX)?);
        }
        Ok(tolerance)
    }
}

/// How far a figure may move.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub(super) amount: f64,
    /// Whether the user set this tolerance. Only then is a move within it reported.
    pub(super) is_set_by_user: bool,
}

impl Policy {
    /// The largest policy file that is read.
    pub const MOST_BYTES: u64 = 1 << 20;

    /// The default tolerance for byte figures of tests, benchmarks and programs. A move counts only
    /// if it exceeds both this many bytes and `LEAST_PERCENT`, since bytes change a little whenever
    /// a struct gains a field.
    pub(super) const LEAST_BYTES: f64 = 1024.0;
    const LEAST_PERCENT: f64 = 10.0;

    /// A policy with no tolerance at all, for listing what changed and not for judging it.
    pub(crate) fn counting_every_move() -> Policy {
        Policy {
            counts_every_move: true,
            ..Policy::default()
        }
    }

    /// Reads a policy file.
    pub fn parse(text: &str) -> Result<Policy, Error> {
        let mut policy: Policy = toml::from_str(text).map_err(|error| Error(brief(error)))?;
        let mut rules = Vec::from_iter(&policy.tolerance);
        rules.sort_by_key(|(pattern, _)| {
            let is_whole_name = !pattern.contains(['*', '?']);
            (is_whole_name, pattern.chars().filter(|&c| c != '*').count())
        });
        for (pattern, &tolerances) in rules.into_iter().rev() {
            policy.rules.push((WildMatch::new(pattern), tolerances));
        }
        Ok(policy)
    }

    /// Fails if a tolerance's pattern matches none of the scenario `names`, since the pattern is
    /// then a typo or out of date. `left_out` lists the cargo targets and packages that were not
    /// run. A pattern that starts with one of those is accepted, since their scenarios are unknown.
    pub fn check_patterns(&self, names: &[&str], left_out: &[String]) -> Result<(), Error> {
        let is_used = |pattern: &WildMatch| {
            let text = pattern.pattern();
            let start = text.split(['*', '?']).next().unwrap_or_default();
            let may_be_in = |target: &String| {
                start.starts_with(&format!("{target}/"))
                    || (start.contains('/') && target.starts_with(start))
            };
            left_out.iter().any(may_be_in) || names.iter().any(|name| pattern.matches(name))
        };
        match self.rules.iter().rfind(|(pattern, _)| !is_used(pattern)) {
            Some((pattern, _)) => Err(Error(format!(
                "the pattern {:?} matches no scenario. Correct it or remove it",
                pattern.pattern()
            ))),
            None => Ok(()),
        }
    }

    /// The scenarios of `results` that may rise further under this policy than under `earlier`.
    pub fn looser_for<'a>(&self, earlier: &Policy, results: &'a Results) -> Vec<&'a str> {
        let source = results.selection.source;
        let may_rise_further = |scenario: &&ScenarioResult| {
            let mut metrics = Metric::ALL.into_iter().filter(|&it| scenario.has(it));
            metrics.any(|metric| {
                // The figure is taken as at least 1. Any percentage of zero is zero, which would
                // hide a raised percentage.
                let figure = scenario.figure(metric).max(1.0);
                let amount = |it: &Policy| it.allowance(scenario, metric, figure, source).amount;
                amount(self) > amount(earlier)
            })
        };
        let scenarios = results.finished().filter(may_rise_further);
        scenarios.map(|scenario| &*scenario.name).collect()
    }

    /// Whether `scenario` is compared strictly: it has no default tolerance, and a fall in one
    /// figure cannot make up for a rise in another. A suite's scenarios are compared in this way,
    /// since they are written for the gate.
    pub(super) fn is_exact(&self, scenario: &ScenarioResult, source: Source) -> bool {
        self.counts_every_move || (source == Source::Suites && scenario.program().is_none())
    }

    /// How far a figure may move from `expected`.
    pub(super) fn allowance(
        &self,
        scenario: &ScenarioResult,
        metric: Metric,
        expected: f64,
        source: Source,
    ) -> Allowance {
        let find = |metric| {
            let rules = self.rules.iter();
            let mut matching = rules.filter(|(pattern, _)| pattern.matches(&scenario.name));
            matching.find_map(|(_, rule)| rule.get(metric))
        };
        // A first-call figure with no tolerance of its own takes that of the later calls.
        let own = find(metric).or_else(|| find(metric.steady_twin()?));
        let usual = Tolerance {
            amount: Policy::LEAST_BYTES,
            percent: Policy::LEAST_PERCENT,
        };
        let is_size = metric != Metric::Allocs && !self.is_exact(scenario, source);
        let tolerance = own.or(is_size.then_some(usual)).unwrap_or_default();
        Allowance {
            amount: tolerance.amount.max(expected * tolerance.percent / 100.0),
            is_set_by_user: own.is_some(),
        }
    }
}
