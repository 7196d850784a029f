//! Runs a suite several times over, to tell exact figures from unstable ones.

use std::collections::{BTreeMap, HashMap};

use super::protocol::{Event, Job};
use super::{Error, Runner};
use crate::results::{Build, Growth, Metric, Range, ScenarioResult, Selection, check_unique};

/// Each run is a new process, so hash seeds and addresses differ.
const RUNS: usize = 4;
/// A scenario that varies runs this often, so that its range is worth comparing.
const UNSTABLE_RUNS: usize = 10;

impl Runner<'_> {
    /// Counts the selected scenarios, with their sites if asked. `progress` hears each one's name.
    pub fn measure(
        &self,
        selection: &Selection,
        sites: bool,
        progress: &mut dyn FnMut(&str),
    ) -> Result<(Build, Vec<ScenarioResult>), Error> {
        let mut job = Job { selection: selection.clone(), sites, ..Job::default() };
        let (build, mut results) = self.pass(&job, progress)?;
        job.sites = false;
        for run in 1..UNSTABLE_RUNS {
            let is_finished =
                |result: &&ScenarioResult| result.error.is_some() || (run >= RUNS && result.unstable.is_none());
            job.finished = results.iter().filter(is_finished).map(|result| result.name.clone()).collect();
            if job.finished.len() == results.len() {
                break;
            }
            let mut again: HashMap<_, _> =
                self.pass(&job, progress)?.1.into_iter().map(|result| (result.name.clone(), result)).collect();
            for result in &mut results {
                if let Some(other) = again.remove(&result.name) {
                    widen(result, other);
                }
            }
        }
        add_growth(&mut results);
        Ok((build, results))
    }

    /// Runs the selected scenarios once, with their sites.
    pub fn sites(&self, selection: &Selection, progress: &mut dyn FnMut(&str)) -> Result<Vec<ScenarioResult>, Error> {
        Ok(self.pass(&Job { selection: selection.clone(), sites: true, ..Job::default() }, progress)?.1)
    }

    /// Goes through the scenarios once, with a new worker after each one that takes its worker down.
    fn pass(&self, job: &Job, progress: &mut dyn FnMut(&str)) -> Result<(Build, Vec<ScenarioResult>), Error> {
        let (mut job, mut build, mut results) = (job.clone(), None, Vec::<ScenarioResult>::new());
        loop {
            let mut running = None;
            let ending = self.supervise(&job, |event| match event {
                Event::Hello(hello) => build = Some(hello),
                Event::Start(name) => progress(running.insert(name)),
                Event::Done(result) => (running = None, results.push(*result)).1,
                _ => {}
            })?;
            match (running, ending) {
                (None, Ok(())) => break,
                (None, Err(why)) => return Err(Error(format!("the suite failed outside any scenario: {why}"))),
                (Some(name), ending) => {
                    let error = ending.err().unwrap_or_else(|| "it ended the process".into());
                    results.push(ScenarioResult { name, error: Some(error), ..Default::default() });
                }
            }
            job.finished.extend(results.iter().map(|result| result.name.clone()));
        }
        check_unique(results.iter().map(|result| result.name.as_str())).map_err(Error)?;
        Ok((build.unwrap_or_default(), results))
    }
}

fn widen(result: &mut ScenarioResult, other: ScenarioResult) {
    if other.error.is_some() {
        result.error = other.error;
        return;
    }
    result.raise_peak_ceiling(other.peak_ceiling);
    result.min = result.min.zip(other.min, f64::min);
    result.max = result.max.zip(other.max, f64::max);
    if result.over_budget.is_empty() {
        result.over_budget = other.over_budget;
    }
    let Range { low, high } = result.unstable.unwrap_or(Range { low: result.per_call, high: result.per_call });
    let (low, high) = (low.zip(other.per_call, f64::min), high.zip(other.per_call, f64::max));
    let varies =
        |metric| low.get(metric) < high.get(metric) && !(metric == Metric::Peak && result.peak_ceiling.is_some());
    if Metric::ALL.into_iter().any(varies) {
        result.unstable = Some(Range { low, high });
    }
}

/// Only a whole series says anything, so a filter that takes part of one leaves it unclassified.
fn add_growth(results: &mut [ScenarioResult]) {
    let mut all = BTreeMap::<String, Vec<&mut ScenarioResult>>::new();
    for result in results.iter_mut().filter(|result| result.error.is_none()) {
        if let Some(series) = &result.series {
            all.entry(series.name.clone()).or_default().push(result);
        }
    }
    for members in all.into_values() {
        let size = |result: &ScenarioResult| result.series.as_ref().map_or(0, |series| series.size);
        let points: Vec<_> = members.iter().map(|result| (size(result) as f64, result.per_call.allocs)).collect();
        let Some(largest) = members.into_iter().max_by_key(|result| size(result)) else { continue };
        if largest.series.as_ref().is_some_and(|series| series.sizes == points.len()) {
            largest.growth = Growth::fit(&points);
        }
    }
}
