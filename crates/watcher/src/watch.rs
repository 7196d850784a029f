//! Follows the live bytes of running processes, from outside.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use boxscore_format::recording::Mark;
use boxscore_format::recording::file::File;

use super::history::{History, Point};
use super::process::Process;
use super::roll::Roll;
use super::system;
use super::timing::Timing;

const QUICKEST_PACE: Duration = Duration::from_millis(5);
const SLOWEST_PACE: Duration = Duration::from_millis(250);
/// The pause after a sample is at least this many times as long as the sample took.
const IDLE_SHARE: u32 = 20;

pub struct Watch {
    /// When the program was started. All its processes are timed from then.
    start: Instant,
    /// When the last sample was taken, in seconds.
    sampled_at: f64,
    /// Each process that has been seen, by its `Process::serial`.
    watched: HashMap<u64, Watched>,
    timing: Timing,
}

#[derive(Default)]
struct Watched {
    /// Whether the system's process with this id was seen to have the recording mapped. That proves
    /// that the id was not reused, so what `/proc` says about the id can be trusted.
    is_proved: bool,
    /// When the process was found to have gone, in seconds from the program's start.
    end: Option<f64>,
    /// How many samples found that the process had allocated.
    busy_samples: u32,
    /// When its file was last read, in seconds from the program's start.
    read_at: f64,
    history: History,
}

impl Default for Watch {
    fn default() -> Watch {
        Watch {
            start: Instant::now(),
            sampled_at: 0.0,
            watched: HashMap::new(),
            timing: Timing::default(),
        }
    }
}

impl Watch {
    /// Takes one sample of each running process. Returns the time until the next is due.
    pub fn sample(&mut self, roll: &Roll) -> Duration {
        let began = Instant::now();
        let mut pace = None;
        for process in roll.processes() {
            let watched = self.watched.entry(process.serial).or_insert_with(|| {
                let watched = Watched::new(process, self.sampled_at);
                if watched.is_proved {
                    self.timing.follow(process);
                }
                watched
            });
            if watched.end.is_none() {
                // An error is ignored here, since the final reading of the recording will report
                // it.
                _ = watched.sample(process, self.start.elapsed().as_secs_f64());
                if watched.end.is_some() {
                    self.timing.stop(process);
                }
                pace = Some(watched.pace().min(pace.unwrap_or(SLOWEST_PACE)));
            }
        }
        self.sampled_at = (began - self.start).as_secs_f64();
        pace.unwrap_or(QUICKEST_PACE)
            .max(began.elapsed() * IDLE_SHARE)
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    pub fn has_gone(&self, process: &Process) -> bool {
        self.watched
            .get(&process.serial)
            .is_some_and(|watched| watched.end.is_some())
    }

    pub fn forget(&mut self, process: &Process) {
        self.watched.remove(&process.serial);
        self.timing.forget(process);
    }

    /// A process's history so far, with its current recording `file` as the last sample.
    pub fn history(&self, process: &Process, file: &File<'_>) -> History {
        let watched = self.watched.get(&process.serial);
        let mut history = watched.map(|it| it.history.clone()).unwrap_or_default();
        let now = self.start.elapsed().as_secs_f64();
        let seconds = watched.map_or(0.0, |watched| watched.end.unwrap_or(now));
        let header = &file.header;
        if header.interval_seen == header.interval {
            let highest = by_call(file, Some(Mark::of_interval(header.interval_seen)));
            history.points.push(Point::new(seconds, highest));
        }
        let live = by_call(file, None);
        history.points.push(Point::new(seconds, live));
        history.times = self.timing.times(process);
        history
    }
}

impl Watched {
    /// Starts to watch a process. At the time `absent_at` it had no recording, and so held nothing.
    fn new(process: &Process, absent_at: f64) -> Watched {
        let mut watched = Watched {
            is_proved: process.is_running(),
            ..Watched::default()
        };
        watched.history.add(Point::new(absent_at, HashMap::new()));
        watched
    }

    /// The time between samples. It grows with the number of samples that found new allocations,
    /// and not with the time passed, so a process that has only waited is still sampled often.
    fn pace(&self) -> Duration {
        (QUICKEST_PACE * self.busy_samples / 200).clamp(QUICKEST_PACE, SLOWEST_PACE)
    }

    fn sample(&mut self, process: &Process, seconds: f64) -> Result<()> {
        let is_absent = cfg!(target_os = "linux") && !system::is_alive(process.id);
        if process.ended.is_some() || (is_absent && self.is_proved) {
            self.end = Some(seconds);
            return Ok(());
        }
        let before = process.start_interval()?;
        // A process updates `interval_seen` only when it allocates, so equal numbers mean that it
        // has allocated since the last sample. Otherwise it may still have freed memory, so its
        // recording is read once every `SLOWEST_PACE`.
        let has_allocated = before.interval_seen == before.interval;
        if is_absent && !has_allocated && !process.is_emulated() {
            self.end = Some(seconds);
        }
        let is_fresh = seconds - self.read_at < SLOWEST_PACE.as_secs_f64();
        if !has_allocated && is_fresh {
            return Ok(());
        }
        let mut bytes = Vec::new();
        let file = process.read(&mut bytes)?;
        let live = by_call(&file, None);
        let highest = if has_allocated {
            self.busy_samples += 1;
            by_call(&file, Some(Mark::of_interval(before.interval_seen)))
        } else {
            live.clone()
        };
        self.read_at = seconds;
        self.history.add(Point::new(seconds, highest));
        let allocations = file.tallies().map(|tally| tally.allocs()).sum::<i64>();
        self.history.floors.add(allocations as u64, live);
        Ok(())
    }
}

/// The bytes that each call stack held at the moment `mark`, or holds now if that is `None`. The
/// key is the id of the stack's innermost call. Stacks that held nothing are left out.
fn by_call(file: &File<'_>, mark: Option<Mark>) -> HashMap<u32, i64> {
    let mut held = HashMap::new();
    for tally in file.tallies() {
        let live = mark.map_or(tally.live, |mark| tally.live_at(mark, &file.header.marks));
        if live.bytes != 0 {
            *held.entry(tally.call()).or_default() += live.bytes;
        }
    }
    held
}
