//! Follows the live bytes of running processes, from outside.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use anyhow::Result;
use boxscore_format::recording::Mark;
use boxscore_format::recording::file::File;

use super::folder::{Process, Recordings};
use super::history::History;

const QUICKEST_PACE: Duration = Duration::from_millis(5);
const SLOWEST_PACE: Duration = Duration::from_millis(250);
/// Reading takes no more than one part in this many of a processor.
const IDLE_SHARE: u32 = 20;

pub struct Watch {
    start: Instant,
    histories: BTreeMap<Process, History>,
}

impl Watch {
    pub fn new() -> Watch {
        Watch {
            start: Instant::now(),
            histories: BTreeMap::new(),
        }
    }

    /// Takes one sample of each process. Returns the time until the next is due.
    pub fn sample(&mut self, recordings: &Recordings) -> Duration {
        let began = Instant::now();
        for process in recordings.processes().unwrap_or_default() {
            // One that has not written its header yet is sampled next time.
            _ = self.sample_one(process);
        }
        let pace = (self.start.elapsed() / 500).clamp(QUICKEST_PACE, SLOWEST_PACE);
        pace.max(began.elapsed() * IDLE_SHARE)
    }

    fn sample_one(&mut self, process: Process) -> Result<()> {
        let before = process.start_interval()?;
        let seconds = self.start.elapsed().as_secs_f64();
        let history = self.histories.entry(process.clone()).or_default();
        // It notices a new interval when it allocates.
        let has_allocated = before.interval_seen == before.interval;
        if !has_allocated && history.repeat_if_settled(seconds) {
            return Ok(());
        }
        let mut bytes = Vec::new();
        let file = process.read(&mut bytes)?;
        let highest = has_allocated.then(|| Mark::of_interval(before.interval_seen));
        history.add(
            seconds,
            by_call(&file, highest),
            by_call(&file, None),
            has_allocated,
        );
        Ok(())
    }

    /// What has been seen of a process, up to `file`, which is its state now.
    pub fn history(&self, process: &Process, file: &File<'_>) -> History {
        let mut history = self.histories.get(process).cloned().unwrap_or_default();
        let seconds = self.start.elapsed().as_secs_f64();
        let header = &file.header;
        if header.interval_seen == header.interval {
            history.add_point(
                seconds,
                by_call(file, Some(Mark::of_interval(header.interval_seen))),
            );
        }
        history.add_point(seconds, by_call(file, None));
        history
    }
}

/// The bytes that each stack held at `mark`, or else now. Those that held none are left out.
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
