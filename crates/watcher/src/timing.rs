//! The thread that samples what each recorded thread is doing, up to about 10,000 times a second.

use std::collections::HashMap;
use std::fs::File;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use boxscore_format::recording::activity::{self, MOST_ROWS, ROW_BYTES};

use super::clock::{Clock, Times};
use super::process::Process;
use super::system::{self, Schedules};

/// The shortest sleep between samples. The system makes each sleep about 50 µs longer.
const SHORTEST_PAUSE: Duration = Duration::from_micros(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(2);
/// A long run needs fewer samples a second, so the pause between samples grows to the age of the
/// youngest process, divided by this number.
const PAUSES_IN_A_RUN: u32 = 20_000;

/// The times of all followed processes. The sampling thread ends once this value is dropped.
#[derive(Default)]
pub(super) struct Timing {
    /// Each timed process, by its `Process::serial`.
    timed: Arc<Mutex<HashMap<u64, Timed>>>,
    has_started: bool,
}

#[derive(Default)]
struct Timed {
    /// The process's activity file, and its scheduler's figures. `None` once the process has gone.
    source: Option<(File, Schedules)>,
    /// How many rows of the process's activity file were in use at the last sample.
    rows: usize,
    /// When the process was first sampled.
    first_at: Option<Duration>,
    clock: Clock,
}

impl Timing {
    /// Starts to time a process, if it keeps a file that says what its threads are doing.
    pub(super) fn follow(&mut self, process: &Process) {
        let Ok(file) = File::open(process.activity_path()) else {
            return;
        };
        let timed = Timed {
            source: Some((file, Schedules::of(process.id))),
            ..Timed::default()
        };
        lock(&self.timed).insert(process.serial, timed);
        if !std::mem::replace(&mut self.has_started, true) {
            let all = Arc::clone(&self.timed);
            std::thread::spawn(move || sample_until_dropped(&all));
        }
    }

    /// Stops sampling a process that has ended or has become another program. Its times are kept.
    pub(super) fn stop(&self, process: &Process) {
        if let Some(timed) = lock(&self.timed).get_mut(&process.serial) {
            timed.source = None;
        }
    }

    pub(super) fn forget(&self, process: &Process) {
        lock(&self.timed).remove(&process.serial);
    }

    /// The process's times. `None` if it was not timed, has too few samples, or had more threads
    /// than its activity file has rows.
    pub(super) fn times(&self, process: &Process) -> Option<Times> {
        let all = lock(&self.timed);
        let timed = all.get(&process.serial)?;
        let is_whole = timed.rows <= MOST_ROWS && timed.clock.times.are_enough();
        is_whole.then(|| timed.clock.times.clone())
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

fn sample_until_dropped(all: &Arc<Mutex<HashMap<u64, Timed>>>) {
    let start = Instant::now();
    let mut last = Duration::ZERO;
    let mut bytes = vec![0; activity::FILE_BYTES];
    let mut pause = SHORTEST_PAUSE;
    while Arc::strong_count(all) > 1 {
        std::thread::sleep(pause);
        let now = start.elapsed();
        // If the sampling thread was kept waiting, it cannot know what the program did meanwhile,
        // so one sample stands for at most four pauses.
        let seconds = (now - last).min(pause * 4).as_secs_f64();
        last = now;
        pause = LONGEST_PAUSE;
        for timed in lock(all).values_mut().filter(|it| it.source.is_some()) {
            timed.sample(&mut bytes, now, seconds);
            let age = now - *timed.first_at.get_or_insert(now);
            pause = (age / PAUSES_IN_A_RUN).clamp(SHORTEST_PAUSE, pause);
        }
    }
}

impl Timed {
    fn sample(&mut self, buffer: &mut [u8], now: Duration, seconds: f64) {
        let Some((file, schedules)) = &mut self.source else {
            return;
        };
        let bytes = &mut buffer[..(self.rows.min(MOST_ROWS) + 1) * ROW_BYTES];
        if system::read_start(file, bytes) == Some(bytes.len()) {
            let (head, rows) = activity::parse(bytes);
            self.rows = head.rows as usize;
            self.clock
                .add(rows, now, seconds, &mut |thread| schedules.read(thread));
        }
    }
}
