//! Profiles a whole program. Both ends run with counting paused.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::hook::thread;
use crate::ledger::{self, Reach, Tag};
use crate::record::{Collector, Watcher};
use crate::results::{Build, FORMAT, Figures, Results, ScenarioResult, Timeline};
use crate::suite::count;
use crate::{lock, measure};

pub(crate) const OUTPUT_VARIABLE: &str = "BOXSCORE_PROFILE";

/// At this many points, every second one goes and sampling slows to match.
const MOST_POINTS: usize = 1000;

struct Running {
    output: PathBuf,
    tag: Tag,
    collector: Watcher,
    start: Instant,
    points: Vec<(f64, f64)>,
}

impl Running {
    fn sample(&mut self) {
        self.points.push((self.start.elapsed().as_secs_f64(), ledger::read(self.tag).stats.net_bytes as f64));
    }
}

static RUNNING: Mutex<Option<Running>> = Mutex::new(None);

pub(crate) fn start(output: PathBuf, slot: &'static crate::hook::Slot) {
    // Starting a thread allocates on that thread, so the program waits and keeps it out of the count.
    let (started, wait) = std::sync::mpsc::channel();
    let sampler = std::thread::Builder::new().spawn(move || {
        let _paused = thread::pause();
        _ = started.send(());
        sample_until_exit();
    });
    if sampler.is_ok() {
        _ = wait.recv();
    }
    let collector = Collector::new();
    let tag = ledger::open(slot, Reach::Process, Some(Arc::clone(&collector)), 0);
    *lock(&RUNNING) = Some(Running { output, tag, collector, start: Instant::now(), points: vec![(0.0, 0.0)] });
}

fn sample_until_exit() {
    let mut interval = Duration::from_millis(1);
    loop {
        std::thread::sleep(interval);
        let Some(running) = &mut *lock(&RUNNING) else { continue };
        running.sample();
        if running.points.len() >= MOST_POINTS {
            let higher =
                |pair: &[(f64, f64)]| if pair[0].1 > pair[pair.len() - 1].1 { pair[0] } else { pair[pair.len() - 1] };
            running.points = running.points.chunks(2).map(higher).collect();
            interval *= 2;
        }
    }
}

pub(crate) fn finish() {
    let _paused = thread::pause();
    let Some(mut running) = lock(&RUNNING).take() else { return };
    running.sample();
    running.collector.set_muted(true);
    let outcome = ledger::read(running.tag);
    let figures = Figures::from(outcome.stats);
    let mut result = ScenarioResult {
        calls: 1,
        per_call: figures,
        min: figures,
        max: figures,
        first_call: figures,
        peak_ceiling: outcome.peak_ceiling.map(|bytes| bytes as f64),
        error: (!thread::is_installed()).then(|| measure::NOT_INSTALLED.into()),
        timeline: Some(Timeline { x: "seconds".into(), y: "live bytes".into(), points: running.points }),
        ..ScenarioResult::default()
    };
    count::add_sites(&mut result, &running.collector);
    let results = Results { format: FORMAT, build: Build::current(), scenarios: vec![result], ..Results::default() };
    // `cargo boxscore` reads this from a temporary folder, and says so if it is missing or cut short.
    _ = std::fs::write(running.output, serde_json::to_vec(&results).unwrap_or_default());
}
