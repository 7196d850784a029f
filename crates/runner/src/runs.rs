//! Runs a suite several times, to find out which figures are exact and which vary from run to run.

use std::collections::{BTreeMap, HashMap};

use boxscore_format::protocol::{Counted, Event, Job, Schedule, Task};
use boxscore_format::results::{
    Build, Growth, Metric, Range, Repeats, Sample, ScenarioResult, Selection,
};
use boxscore_symbols::Reader;

use crate::error::Error;
use crate::pass::failed;
use crate::sites::with_sites;
use crate::worker::Runner;

/// The number of runs of a scenario whose figures do not vary. Each run is a new process, so hash
/// seeds and addresses differ.
pub const RUNS: usize = 4;
/// The number of runs of a scenario whose figures vary. The extra runs give a better estimate of
/// the range of each figure.
pub const UNSTABLE_RUNS: usize = 10;

/// A callback that is given the name of each scenario as it starts.
type Progress<'a> = &'a mut dyn FnMut(&str);

impl Runner<'_> {
    /// The names of the selected scenarios.
    pub fn list(&self, selection: &Selection) -> Result<Vec<String>, Error> {
        Ok(self.pass(&job(selection, Task::List), &mut |_| {})?.listed)
    }

    /// Counts the selected scenarios over several runs. With a `reader` to look up the symbols of
    /// their stacks, the results have sites too.
    pub fn count(
        &self,
        selection: &Selection,
        mut reader: Option<&mut Reader>,
        progress: Progress<'_>,
    ) -> Result<(Build, Vec<ScenarioResult>), Error> {
        let task = reader.as_ref().map_or(Task::Count, |_| Task::Record);
        let mut job = job(selection, task);
        let mut on_event = announcing(progress);
        let first = self.pass(&job, &mut on_event)?;
        let named = |counted| with_sites(counted, reader.as_deref_mut());
        let mut results = Vec::from_iter(first.counted.into_iter().map(named));

        job.task = Task::Count;
        job.skips_drops = first.has_bad_drop;
        for runs_so_far in 1..UNSTABLE_RUNS {
            let is_finished = |result: &&ScenarioResult| !needs_another_run(result, runs_so_far);
            let finished = results.iter().filter(is_finished);
            job.finished = finished.map(|result| result.name.clone()).collect();
            if job.finished.len() == results.len() {
                break;
            }
            let again = self.pass(&job, &mut on_event)?;
            job.skips_drops |= again.has_bad_drop;
            add_run(&mut results, again.counted, &job);
        }
        add_growth(&mut results);
        Ok((first.build, results))
    }

    /// Runs the selected scenarios once, with their sites.
    pub fn sites(
        &self,
        selection: &Selection,
        reader: &mut Reader,
        progress: Progress<'_>,
    ) -> Result<Vec<ScenarioResult>, Error> {
        let pass = self.pass(&job(selection, Task::Record), &mut announcing(progress))?;
        let named = |counted| with_sites(counted, Some(reader));
        Ok(pass.counted.into_iter().map(named).collect())
    }

    /// Calls the scenario `name` in a loop until `schedule` ends. `on_sample` gets each sample.
    pub fn experiment(
        &self,
        name: &str,
        schedule: Schedule,
        on_sample: &mut dyn FnMut(Sample),
    ) -> Result<(), Error> {
        let selection = Selection {
            filters: vec![name.into()],
            exact: true,
            ..Selection::default()
        };
        let patient = Runner {
            timeout: self.timeout + schedule.interval,
            ..*self
        };
        let pass = patient.pass(&job(&selection, Task::Experiment(schedule)), &mut |event| {
            if let Event::Sampled(sample) = event {
                on_sample(*sample);
            }
        })?;
        match pass
            .counted
            .into_iter()
            .find_map(|counted| counted.result.error)
        {
            Some(why) => Err(Error(format!("{name} failed during the experiment: {why}"))),
            None => Ok(()),
        }
    }
}

fn job(selection: &Selection, task: Task) -> Job {
    Job {
        selection: selection.clone(),
        task,
        ..Job::default()
    }
}

fn announcing(progress: Progress<'_>) -> impl FnMut(&Event) {
    move |event| {
        if let Event::Started(name) = event {
            progress(name);
        }
    }
}

fn needs_another_run(result: &ScenarioResult, runs_so_far: usize) -> bool {
    let first_varies = result.first().is_some_and(|first| first.unstable.is_some());
    let varies = result.unstable.is_some() || first_varies;
    result.error.is_none() && (runs_so_far < RUNS || varies)
}

fn add_run(results: &mut Vec<ScenarioResult>, run: Vec<Counted>, job: &Job) {
    let mut run: HashMap<_, _> = run
        .into_iter()
        .map(|counted| (counted.result.name.clone(), counted.result))
        .collect();
    for result in results.iter_mut() {
        match run.remove(&result.name) {
            Some(other) if other.error.is_some() => result.error = other.error,
            Some(other) => widen(result, other),
            None if job.finished.contains(&result.name) => {}
            None => result.error = Some(COMES_AND_GOES.into()),
        }
    }
    let newcomers = run.into_keys();
    results.extend(newcomers.map(|name| failed(name, COMES_AND_GOES.into())));
}

const COMES_AND_GOES: &str =
    "only some runs of the suite have it. Give it a name that is the same in every run";

/// Widens the ranges in `result` to cover `other`, another run of the same scenario.
fn widen(result: &mut ScenarioResult, other: ScenarioResult) {
    if let (Some(own), Some(others)) = (result.repeats_mut(), other.repeats()) {
        widen_repeats(own, others.clone());
    }
    result.widen(&other);
}

fn widen_repeats(result: &mut Repeats, other: Repeats) {
    if let Some(ceiling) = result.peak_ceiling.or(other.peak_ceiling) {
        // A run in which one thread allocated has no `peak_ceiling`, so its peak stands in.
        let least = result.least_peak_ceiling.or(result.peak_ceiling);
        let own = least.unwrap_or(result.max.peak_bytes);
        let others = other.peak_ceiling.unwrap_or(other.max.peak_bytes);
        result.least_peak_ceiling = Some(own.min(others));
        result.peak_ceiling = Some(ceiling.max(others));
    }
    result.min = result.min.zip(other.min, f64::min);
    result.max = result.max.zip(other.max, f64::max);
    if result.over_budget.is_empty() {
        result.over_budget = other.over_budget;
    }
    if let Some(first) = &mut result.first {
        let so_far = first.unstable.unwrap_or(Range::exact(result.first_call));
        let range = so_far.widened(other.first_call);
        let varies =
            range.of(Metric::FirstAllocs).varies() || range.of(Metric::FirstBytes).varies();
        first.unstable = varies.then_some(range);
    }
}

fn add_growth(results: &mut [ScenarioResult]) {
    let mut all = BTreeMap::<String, Vec<(u64, &mut ScenarioResult)>>::new();
    for result in results.iter_mut().filter(|result| result.error.is_none()) {
        if let Some(series) = result.repeats().and_then(|repeats| repeats.series.clone()) {
            all.entry(series.name)
                .or_default()
                .push((series.size, result));
        }
    }
    for mut members in all.into_values() {
        members.sort_by_key(|(size, _)| *size);
        let fit = |metric| {
            let points = members
                .iter()
                .map(|(size, result)| (*size as f64, result.figure(metric)));
            Growth::fit(&Vec::from_iter(points))
        };
        let (growth, bytes_growth) = (fit(Metric::Allocs), fit(Metric::Bytes));
        let measured = members.len();
        let Some(largest) = members.pop().and_then(|(_, result)| result.repeats_mut()) else {
            continue;
        };
        // Growth is reported only if every size of the series was measured, which is not so if a
        // filter left some sizes out.
        if largest.series.as_ref().map(|series| series.sizes) == Some(measured) {
            largest.growth = growth;
            largest.bytes_growth = bytes_growth;
        }
    }
}
