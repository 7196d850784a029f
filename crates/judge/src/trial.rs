//! Reruns the tests whose figures differ, to separate real differences from random noise.
//!
//! The first run of all tests only shows which ones may differ. The differences that are reported
//! come from the runs here, in which the old and the new code run the same tests in the same order.

use std::collections::BTreeMap;

use anyhow::Result;
use boxscore_format::results::{Results, ScenarioResult};
use boxscore_reports::gate::Status;

use crate::gauge::{Gauge, Names, Request, Version};
use crate::question::Question;

/// A figure that is the same in this many runs is taken to be steady.
const STEADY_RUNS: usize = 3;
/// How many times each version runs a test whose figures vary. A difference then counts only if
/// every run of one version is above every run of the other. Chance alone does that less than once
/// in 90,000 times.
const RUNS: usize = 10;

/// One test, on the old code and on the new.
#[derive(Clone)]
pub(crate) struct Pair {
    pub(crate) before: ScenarioResult,
    pub(crate) after: ScenarioResult,
}

pub(crate) type Pairs = BTreeMap<String, Pair>;

impl Pair {
    pub(crate) fn varies(&self) -> bool {
        self.before.unstable.is_some() || self.after.unstable.is_some()
    }
}

/// Pairs up the tests that passed in both `before` and `after`, by their name in `after`.
/// `earlier_names` maps the new name of each renamed test to its old name.
pub(crate) fn pairs(
    before: &Results,
    after: &Results,
    earlier_names: &BTreeMap<String, String>,
) -> Pairs {
    let earlier = BTreeMap::from_iter(before.finished().map(|test| (&test.name, test)));
    let pair = |after: &ScenarioResult| {
        let before = earlier.get(earlier_names.get(&after.name).unwrap_or(&after.name))?;
        let pair = Pair {
            before: (*before).clone(),
            after: after.clone(),
        };
        Some((after.name.clone(), pair))
    };
    after.finished().filter_map(pair).collect()
}

pub(crate) struct Trial<'a> {
    pub(crate) gauge: &'a mut dyn Gauge,
    pub(crate) question: &'a Question<'a>,
    /// The earlier version, and the later one.
    pub(crate) versions: [Version; 2],
    /// The results for the report. When a rerun finds allocation sites, the source lines around
    /// them are added to `later.sources`.
    pub(crate) later: &'a mut Results,
}

impl Trial<'_> {
    /// Runs each pair that differs again, and replaces its figures with those of the new runs. A
    /// test that cannot be run again keeps its first figures, so that no rise is lost.
    pub(crate) fn confirm(&mut self, pairs: &mut Pairs) -> Result<()> {
        let question = self.question;
        let differs = |pair: &Pair| question.status(&pair.before, &pair.after).is_some();
        let differing = pairs.values().filter(|pair| differs(pair));
        let steady = self.run_again(differing, STEADY_RUNS, false)?;
        let noisy = steady.values().filter(|one| one.varies() && differs(one));
        let more = self.run_again(noisy, RUNS - STEADY_RUNS, false)?;
        for (name, mut pair) in steady {
            if let Some(more) = more.get(&name) {
                pair.before.widen(&more.before);
                pair.after.widen(&more.after);
            }
            pairs.insert(name, pair);
        }
        self.prove_one_rise(pairs)
    }

    /// Reruns the tests whose figures rose, each in its own process, until one of them still shows
    /// a rise. A rise in a shared process may be false: the test may only have taken over work from
    /// another test, such as filling a lazy static.
    fn prove_one_rise(&mut self, pairs: &mut Pairs) -> Result<()> {
        let question = self.question;
        let has_risen = |pair: &Pair| {
            let status = question.status(&pair.before, &pair.after);
            matches!(status, Some(Status::Worse | Status::Mixed))
        };
        let mut risen = Vec::from_iter(pairs.values().filter(|pair| has_risen(pair)).cloned());
        // The tests that allocate least are likely to be the quickest.
        risen.sort_by_key(|pair| pair.after.per_call.allocs as u64);
        let mut rest = &risen[..];
        let mut count = 1;
        while !rest.is_empty() {
            let batch;
            (batch, rest) = rest.split_at(count.min(rest.len()));
            pairs.extend(self.run_again(batch.iter(), RUNS, true)?);
            if batch.iter().any(|pair| has_risen(&pairs[&pair.after.name])) {
                break;
            }
            count *= 4;
        }
        Ok(())
    }

    fn run_again<'p>(
        &mut self,
        tests: impl Iterator<Item = &'p Pair>,
        runs: usize,
        is_alone: bool,
    ) -> Result<Pairs> {
        let earlier_names = BTreeMap::from_iter(
            tests.map(|pair| (pair.after.name.clone(), pair.before.name.clone())),
        );
        if earlier_names.is_empty() {
            return Ok(Pairs::new());
        }
        let mut measure = |version, names: Names| {
            let request = Request {
                only: Some(&names),
                runs,
                is_alone,
                needs_sites: true,
                ..Request::first_look(version)
            };
            anyhow::Ok(self.gauge.measure(&request)?.results)
        };
        let before = measure(self.versions[0], earlier_names.values().cloned().collect())?;
        let after = measure(self.versions[1], earlier_names.keys().cloned().collect())?;
        for (file, lines) in &after.sources {
            let known = self.later.sources.entry(file.clone()).or_default();
            known.extend(lines.clone());
        }
        Ok(pairs(&before, &after, &earlier_names))
    }
}
