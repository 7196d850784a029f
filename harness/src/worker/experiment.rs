//! The worker's side of `cargo boxscore experiment`. One thread calls a scenario in a loop, while
//! the main thread samples the counts of calls, allocations and garbage collections.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use boxscore_format::protocol::{Event, Schedule};
use boxscore_format::results::Sample;

use super::channel::Worker;
use crate::measure::measure_all_threads;
use crate::suite::{Scenario, Suite};

/// The looping thread's stack size, which is what a main thread usually has.
const STACK_BYTES: usize = 8 << 20;
/// How long a batch of calls should take: enough to hide the cost of measuring, and little enough
/// to keep samples fresh.
const BATCH_TIME: Duration = Duration::from_micros(200);

/// What the looping thread has done so far.
fn totals() -> MutexGuard<'static, Sample> {
    static TOTALS: LazyLock<Mutex<Sample>> = LazyLock::new(Mutex::default);
    TOTALS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn work(worker: &'static Worker, schedule: Schedule, scenarios: fn(&mut Suite)) {
    let (ready, started) = mpsc::channel();
    let (go, allowed) = mpsc::channel();
    // Scenarios need not be `Send`, so the thread defines the suite for itself. It never ends.
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    let looping = thread.spawn(move || {
        let mut suite = Suite::of(scenarios);
        let mut all = suite.scenarios().iter_mut();
        let scenario = all.find(|scenario| worker.job.takes(scenario.name()));
        let scenario = scenario.expect("it was just measured");
        worker.send(&Event::Started(scenario.name().into()));
        scenario.run(|call| call());
        _ = ready.send(());
        // Wait for the main thread, so that what it allocates while it waits is not counted.
        _ = allowed.recv();
        repeat(scenario);
    });
    let looping = looping.expect("the experiment needs one thread");

    _ = started.recv();
    _ = go.send(());
    let start = Instant::now();
    for tick in 0.. {
        let due = schedule.duration.min(schedule.interval * tick);
        std::thread::sleep(due.saturating_sub(start.elapsed()));
        if looping.is_finished() {
            // The looping thread panicked, and has printed why.
            std::process::exit(101);
        }
        let sample = Sample {
            seconds: start.elapsed().as_secs_f64(),
            ..*totals()
        };
        worker.send(&Event::Sampled(sample));
        if due == schedule.duration {
            break;
        }
    }
    worker.finish();
}

fn repeat(scenario: &mut Scenario) -> ! {
    let body = &mut scenario.body;
    let collected = || scenario.collections.as_ref().map(|so_far| so_far());
    let collected_before = collected().unwrap_or(0);
    totals().real_collections = collected().map(|_| 0);
    let mut batch = 1;
    loop {
        let start = Instant::now();
        // The setup must not be counted, so a body with a setup is measured one call at a time.
        let ((), stats) = if body.has_setup() {
            body.around(|call| measure_all_threads(call))
        } else {
            measure_all_threads(|| body.repeat(batch))
        };
        let mut totals = totals();
        totals.calls += batch;
        totals.allocs += stats.allocs;
        totals.real_collections = collected().map(|collected| collected - collected_before);
        if !body.has_setup() && start.elapsed() < BATCH_TIME {
            batch *= 2;
        }
    }
}
