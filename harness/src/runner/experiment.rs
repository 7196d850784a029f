//! The CollectionCount experiment: a worker thread loops, and the main thread samples.

use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::protocol::{Event, Job};
use super::{Error, Runner};
use crate::hook::thread;
use crate::results::{Experiment, Sample, ScenarioResult, Selection, managed_size, modelled_collections};
use crate::{Scenario, Suite, lock, measure_all_threads};

/// How long an experiment runs, and how often it is sampled.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Schedule {
    /// The time of the last sample.
    pub duration: Duration,
    /// The time between samples.
    pub interval: Duration,
}

impl Runner<'_> {
    /// Loops a scenario that was measured with its sites, which give the sizes for the model.
    /// `on_sample` hears each sample as it is taken.
    pub fn experiment(
        &self,
        scenario: &ScenarioResult,
        schedule: Schedule,
        nursery_bytes: u64,
        on_sample: &mut dyn FnMut(&Sample),
    ) -> Result<Experiment, Error> {
        let managed = scenario
            .sites
            .iter()
            .map(|site| site.allocs * managed_size((site.bytes / site.allocs).round() as u64) as f64);
        let object_size = managed.sum::<f64>() / scenario.per_call.allocs.max(f64::MIN_POSITIVE);
        let selection = Selection { filters: vec![scenario.name.clone()], exact: true, ..Selection::default() };
        let job = Job { selection, experiment: Some(schedule), ..Job::default() };

        let mut samples = Vec::new();
        let patient = Runner { timeout: self.timeout + schedule.interval, ..*self };
        let ending = patient.supervise(&job, |event| {
            if let Event::Sample(sample) = event {
                let modelled_collections =
                    modelled_collections((sample.allocs as f64 * object_size) as u64, nursery_bytes);
                on_sample(samples.push_mut(Sample { modelled_collections, ..sample }));
            }
        })?;
        ending.map_err(|why| Error(format!("{} failed during the experiment: {why}", scenario.name)))?;
        if samples.is_empty() {
            return Err(Error(format!(
                "{} is a criterion benchmark; experiments need a `boxscore::main!` suite",
                scenario.name
            )));
        }
        Ok(Experiment { scenario: scenario.name.clone(), nursery_bytes, samples })
    }
}

pub(super) fn work(job: &Job, Schedule { duration, interval }: Schedule, scenarios: fn(&mut Suite)) {
    let totals = Arc::new(Mutex::new(Sample::default()));
    let (ready, started) = mpsc::channel();
    let (job, shared) = (job.clone(), Arc::clone(&totals));
    // Scenarios need not be `Send`, so the thread defines the suite for itself. It never ends.
    let looping = std::thread::Builder::new().stack_size(8 << 20).spawn(move || {
        let mut suite = Suite::of(scenarios);
        let scenario =
            suite.scenarios().iter_mut().find(|scenario| job.takes(scenario.name())).expect("it was just measured");
        scenario.run(|call| call());
        _ = ready.send(());
        repeat(scenario, &shared);
    });
    let looping = looping.expect("the experiment needs one thread");

    let _paused = thread::pause();
    _ = started.recv();
    let start = Instant::now();
    for due in (0..).map(|tick| (interval * tick).min(duration)) {
        std::thread::sleep(due.saturating_sub(start.elapsed()));
        if looping.is_finished() {
            // It panicked, and has said why.
            std::process::exit(101);
        }
        let sample = *lock(&totals);
        Event::Sample(Sample { seconds: start.elapsed().as_secs_f64(), ..sample }).send();
        if due == duration {
            break;
        }
    }
}

fn repeat(Scenario { body, collections, .. }: &mut Scenario, totals: &Mutex<Sample>) -> ! {
    /// Long enough to hide the cost of measuring, and short enough to keep samples fresh.
    const BATCH_TIME: Duration = Duration::from_micros(200);

    let collected = || collections.as_ref().map(|so_far| so_far());
    let collected_before = collected().unwrap_or(0);
    lock(totals).real_collections = collected().map(|_| 0);
    let mut batch = 1;
    loop {
        let start = Instant::now();
        let (calls, stats) = match body.has_setup() {
            true => (1, body.around(|call| measure_all_threads(call)).1),
            false => (batch, measure_all_threads(|| body.repeat(batch)).1),
        };
        if calls == batch && start.elapsed() < BATCH_TIME {
            batch *= 2;
        }
        let mut totals = lock(totals);
        totals.calls += calls;
        totals.allocs += stats.allocs;
        totals.real_collections = collected().map(|collected| collected - collected_before);
    }
}
