//! `boxscore.toml`: how much change is allowed.

use std::collections::BTreeMap;

use boxscore_format::results::{Metric, Results, Source};
use serde::Deserialize;
use wildmatch::WildMatch;

use crate::error::{Error, brief};

/// A test's sizes follow those of every struct that it touches, so only its count is exact.
pub const PERCENT_FOR_TESTS: f64 = 10.0;

/// The default passes a fall, and fails on any rise but a small one in a test's sizes.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// A fall fails too, until the baseline is updated.
    pub fail_on_improvement: bool,
    /// The files and folders that the gate's private copy must have, however large they are and
    /// wherever they lie. Their paths start at the workspace.
    pub copy: Vec<std::path::PathBuf>,
    tolerance: BTreeMap<String, Tolerances>,
    /// From the least to the most specific, so that the file's order does not matter.
    #[serde(skip)]
    rules: Vec<(WildMatch, Tolerances)>,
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

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
enum Tolerance {
    Absolute(f64),
    Percent(f64),
}

impl TryFrom<toml::Value> for Tolerance {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Tolerance, &'static str> {
        const FIX: &str = "a tolerance is a number such as 2, or a percentage such as \"5%\", and is not negative";

        let tolerance = match value {
            toml::Value::Integer(amount) => Tolerance::Absolute(amount as f64),
            toml::Value::Float(amount) => Tolerance::Absolute(amount),
            toml::Value::String(text) => {
                let amount = text.trim().strip_suffix('%').ok_or(FIX)?;
                Tolerance::Percent(amount.trim().parse().or(Err(FIX))?)
            }
            _ => return Err(FIX),
        };
        let (Tolerance::Absolute(amount) | Tolerance::Percent(amount)) = tolerance;
        if amount.is_finite() && amount >= 0.0 {
            Ok(tolerance)
        } else {
            Err(FIX)
        }
    }
}

impl Policy {
    /// The largest policy file that is read.
    pub const MOST_BYTES: u64 = 1 << 20;

    /// Reads a policy file.
    pub fn parse(text: &str) -> Result<Policy, Error> {
        let mut policy: Policy =
            toml::from_str(text).map_err(|error| Error::Policy(brief(error)))?;
        let mut rules: Vec<_> = policy.tolerance.iter().collect();
        rules.sort_by_key(|(pattern, _)| {
            (
                !pattern.contains(['*', '?']),
                pattern.chars().filter(|&c| c != '*').count(),
            )
        });
        policy.rules = rules
            .into_iter()
            .map(|(pattern, tolerances)| (WildMatch::new(pattern), *tolerances))
            .collect();
        Ok(policy)
    }

    /// Fails if a pattern matches none of `names`, since it is then a typo or left over.
    pub fn check_patterns(&self, names: &[&str]) -> Result<(), Error> {
        match self
            .rules
            .iter()
            .find(|(pattern, _)| !names.iter().any(|name| pattern.matches(name)))
        {
            Some((pattern, _)) => Err(Error::Policy(format!(
                "the pattern {:?} matches no scenario. Correct it or remove it",
                pattern.pattern()
            ))),
            None => Ok(()),
        }
    }

    /// The scenarios of `results` that may rise further under this than under `earlier`.
    pub fn looser_for<'a>(&self, earlier: &Policy, results: &'a Results) -> Vec<&'a str> {
        let mut names = Vec::new();
        for scenario in results.finished() {
            let allowance = |policy: &Policy, metric| {
                // A percentage of nothing still says what was meant.
                let figure = scenario.figure(metric).max(1.0);
                policy.allowance(&scenario.name, metric, figure, results.selection.source)
            };
            let is_looser = |metric| {
                scenario.has(metric) && allowance(self, metric) > allowance(earlier, metric)
            };
            if Metric::ALL.into_iter().any(is_looser) {
                names.push(scenario.name.as_str());
            }
        }
        names
    }

    /// How far a figure may move from `expected`.
    pub(super) fn allowance(
        &self,
        name: &str,
        metric: Metric,
        expected: f64,
        source: Source,
    ) -> f64 {
        let find = |metric| {
            let mut matching = self
                .rules
                .iter()
                .rev()
                .filter(|(pattern, _)| pattern.matches(name));
            matching.find_map(|(_, rule)| rule.get(metric))
        };
        // The first call has the later ones' tolerance, unless it has its own.
        match find(metric).or_else(|| find(metric.steady_twin()?)) {
            Some(Tolerance::Absolute(amount)) => amount,
            Some(Tolerance::Percent(percent)) => expected * percent / 100.0,
            None if source == Source::Tests && metric != Metric::Allocs => {
                expected * PERCENT_FOR_TESTS / 100.0
            }
            None => 0.0,
        }
    }
}
