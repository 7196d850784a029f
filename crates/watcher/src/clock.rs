//! Samples what each thread of a process is doing, and adds up where its CPU time goes.
//!
//! A sample counts only if the thread was running. A thread that has called the allocator since the
//! last sample was running. Any other thread may be in a long call, asleep or waiting for a
//! processor, so the system is asked how much of that stretch the thread ran for.

use std::collections::HashMap;
use std::time::Duration;

use boxscore_format::recording::activity::{Activity, Row};

/// The scheduler's figures for a thread are read at least this often, unless the thread is idle.
const SETTLE_EVERY: Duration = Duration::from_millis(8);
const SETTLE_IDLE_EVERY: Duration = Duration::from_millis(500);
/// With fewer samples than this, a share of time could be off by over five percentage points.
const FEWEST_SAMPLES: f64 = 400.0;

/// What the system's scheduler says about a thread.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Scheduled {
    /// The thread's total time on a processor. The figure is exact once the thread has left the
    /// processor, and may lag by one scheduler tick while the thread runs.
    pub(super) ran: Duration,
    /// How many times the thread has been put on a processor.
    pub(super) turns: u64,
}

/// Gives the scheduler's current figures for the thread with this id, or `None` if the thread has
/// ended.
pub(super) type Scheduler<'a> = &'a mut dyn FnMut(i64) -> Option<Scheduled>;

/// A process's CPU time in seconds, split between the program, the allocator and the recorder.
#[derive(Clone, Debug, Default)]
pub struct Times {
    program: f64,
    recorder: f64,
    /// The seconds spent in the allocator for each call stack. The key is the id of the stack's
    /// innermost call.
    pub(super) by_call: HashMap<u32, f64>,
    /// How many samples found a thread running the program or the allocator.
    samples: f64,
    /// How long the threads ran in all, according to the scheduler. This includes the recorder's
    /// time.
    ran: Duration,
}

impl Times {
    fn add(&mut self, activity: Activity, seconds: f64, samples: f64) {
        match activity {
            Activity::Recorder => return self.recorder += seconds,
            Activity::Program => self.program += seconds,
            Activity::Allocator(call) => *self.by_call.entry(call).or_default() += seconds,
        }
        self.samples += samples;
    }

    pub(super) fn are_enough(&self) -> bool {
        self.samples >= FEWEST_SAMPLES
    }

    /// The sampled seconds in the program and the allocator, without those in the recorder. Every
    /// share of time is a fraction of this total.
    pub(super) fn whole(&self) -> f64 {
        self.program + self.by_call.values().sum::<f64>()
    }

    /// The CPU time that the process would have taken without the recorder.
    pub(super) fn cpu_seconds(&self) -> f64 {
        self.ran.as_secs_f64() * self.whole() / (self.whole() + self.recorder)
    }

    /// The margin of error of a share of time. It is two standard errors, for 95% confidence.
    pub(super) fn margin(&self, share: f64) -> f64 {
        let least = 1.0 / self.samples;
        2.0 * ((share * (1.0 - share)).max(least) / self.samples).sqrt()
    }
}

/// Adds up the samples of one process's threads.
#[derive(Default)]
pub(super) struct Clock {
    /// The state of each thread, indexed by the thread's row in the process's activity file. A
    /// thread keeps its row up to date with what it is doing.
    threads: Vec<Thread>,
    pub(super) times: Times,
}

#[derive(Default)]
struct Thread {
    /// What the thread said it was doing, at the last sample.
    row: Row,
    /// The scheduler's last answer about this thread, which was given at `asked_at`. The first
    /// answer is only a starting point, since it includes what the thread did before an `exec`.
    scheduled: Option<Scheduled>,
    asked_at: Duration,
    /// Whether the thread did not run at all between the scheduler's last two answers.
    was_idle: bool,
    /// The latest time at which to ask the scheduler about this thread again.
    due_at: Duration,
    /// How many samples have found `row` unchanged since `asked_at`, and the seconds that they
    /// stand for. They wait here until the scheduler says how much of that time the thread ran.
    waiting: Option<(f64, f64)>,
}

impl Clock {
    /// Takes in one sample of each thread. The samples were taken at `now`, and each stands for
    /// `seconds`.
    pub(super) fn add(
        &mut self,
        rows: impl Iterator<Item = Row>,
        now: Duration,
        seconds: f64,
        scheduler: Scheduler<'_>,
    ) {
        for (index, row) in rows.enumerate() {
            if index == self.threads.len() {
                self.threads.push(Thread::default());
            }
            let thread = &mut self.threads[index];
            if (row.thread, row.system_id) != (thread.row.thread, thread.row.system_id) {
                thread.settle(None, true, now, &mut self.times);
                *thread = Thread::default();
            }
            if row.thread != 0 {
                thread.add(row, now, seconds, &mut self.times, scheduler);
            }
        }
    }
}

impl Thread {
    fn add(
        &mut self,
        row: Row,
        now: Duration,
        seconds: f64,
        times: &mut Times,
        scheduler: Scheduler<'_>,
    ) {
        let is_unchanged = row == self.row;
        if let Some((samples, waited)) = self.waiting.as_mut().filter(|_| is_unchanged) {
            *samples += 1.0;
            *waited += seconds;
        }
        // The scheduler is read when the row stops changing and when it changes again, to learn how
        // long the thread ran in between. It is also read whenever `due_at` has passed.
        if is_unchanged != self.waiting.is_some() || now >= self.due_at {
            let is_first = is_unchanged && self.waiting.is_none();
            self.settle(scheduler(row.system_id), !is_unchanged, now, times);
            let first = if is_first { (1.0, seconds) } else { (0.0, 0.0) };
            self.waiting = is_unchanged.then_some(first);
        }
        if !is_unchanged {
            times.add(Activity::from_word(row.activity), seconds, 1.0);
            self.row = row;
        }
    }

    /// Adds the samples in `waiting` to `times`, scaled by the share of their time that the thread
    /// ran. `scheduled` has the scheduler's new figures, or is `None` if the thread has ended.
    /// `has_moved_on` says that the thread's row has changed since those samples.
    fn settle(
        &mut self,
        scheduled: Option<Scheduled>,
        has_moved_on: bool,
        now: Duration,
        times: &mut Times,
    ) {
        let Some(scheduled) = scheduled else {
            return self.end(has_moved_on, now, times);
        };
        let Some(before) = self.scheduled.replace(scheduled) else {
            (self.asked_at, self.due_at) = (now, now + SETTLE_EVERY);
            return;
        };
        let ran = scheduled.ran.saturating_sub(before.ran);
        let passed = now - self.asked_at;
        if let Some((samples, seconds)) = self.waiting {
            // If the row has changed and `turns` has not, the thread never left its processor, so
            // all of the samples in `waiting` count in full.
            let running = if has_moved_on && scheduled.turns == before.turns {
                1.0
            } else if has_moved_on {
                (ran.as_secs_f64() / passed.as_secs_f64()).min(1.0)
            } else {
                // This ratio is not capped at 1. The scheduler counts in ticks, so a reading may
                // include time that the previous reading missed.
                ran.as_secs_f64() / passed.as_secs_f64()
            };
            let activity = Activity::from_word(self.row.activity);
            times.add(activity, seconds * running, samples * running);
        }
        times.ran += ran;
        let pause = if ran.is_zero() {
            (passed * 2).clamp(SETTLE_EVERY, SETTLE_IDLE_EVERY)
        } else {
            SETTLE_EVERY
        };
        // A gap shorter than `SETTLE_EVERY` may contain no scheduler tick, so `ran` can then be
        // zero even for a busy thread.
        self.was_idle = ran.is_zero() && passed >= SETTLE_EVERY;
        (self.asked_at, self.due_at) = (now, now + pause);
    }

    /// Counts the last samples of a thread that has ended, for which the scheduler has no figures.
    /// They count in full if its row has changed since (`has_moved_on`) and it was not idle just
    /// before them. Otherwise they are dropped.
    fn end(&mut self, has_moved_on: bool, now: Duration, times: &mut Times) {
        let was_running = self.scheduled.take().is_some() && has_moved_on && !self.was_idle;
        if was_running {
            let (samples, seconds) = self.waiting.unwrap_or_default();
            times.add(Activity::from_word(self.row.activity), seconds, samples);
            times.ran += now - self.asked_at;
        }
        self.due_at = Duration::MAX;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PERIOD: Duration = Duration::from_micros(100);

    /// One stretch of a made-up thread's life: what its row says, for how many samples, whether it
    /// calls the allocator between them, and whether it is on a processor.
    type Stretch = (Activity, u32, bool, bool);

    /// The share of the time that goes to the stack with the number 1.
    fn share(stretches: &[Stretch]) -> f64 {
        let (mut clock, mut scheduled) = (Clock::default(), Scheduled::default());
        let (mut now, mut calls, mut was_running) = (Duration::ZERO, 0, true);
        for &(activity, samples, is_calling, is_running) in stretches.repeat(10).iter() {
            scheduled.turns += u64::from(is_running && !was_running);
            was_running = is_running;
            for _ in 0..samples {
                now += PERIOD;
                scheduled.ran += PERIOD * u32::from(is_running);
                calls += i64::from(is_calling);
                let row = Row {
                    activity: activity.to_word(),
                    calls,
                    system_id: 7,
                    thread: 1,
                };
                let seconds = PERIOD.as_secs_f64();
                clock.add([row].into_iter(), now, seconds, &mut |_| Some(scheduled));
            }
        }
        assert!(clock.times.are_enough());
        (clock.times.by_call[&1] / clock.times.whole() * 20.0).round() / 20.0
    }

    const IN_PROGRAM: Stretch = (Activity::Program, 300, true, true);
    const IN_ALLOCATOR: Stretch = (Activity::Allocator(1), 100, true, true);

    #[test]
    fn the_recorders_own_time_is_left_out() {
        let in_recorder = (Activity::Recorder, 500, true, true);
        assert_eq!(share(&[IN_PROGRAM, IN_ALLOCATOR, in_recorder]), 0.25);
    }

    #[test]
    fn one_long_call_counts_in_full() {
        let long_resize = (Activity::Allocator(1), 100, false, true);
        let long_sum = (Activity::Program, 300, false, true);
        assert_eq!(share(&[long_resize, long_sum]), 0.25);
    }

    #[test]
    fn threads_that_end_within_one_stretch_count_and_what_ran_before_does_not() {
        let (mut clock, mut now) = (Clock::default(), Duration::ZERO);
        for thread in 1..=100 {
            let row = Row {
                thread,
                system_id: thread,
                ..Row::default()
            };
            let scheduled = Scheduled {
                ran: Duration::from_secs(2),
                turns: 1,
            };
            for _ in 0..50 {
                now += PERIOD;
                let seconds = PERIOD.as_secs_f64();
                clock.add([row].into_iter(), now, seconds, &mut |_| Some(scheduled));
            }
        }
        let both = [clock.times.whole(), clock.times.cpu_seconds()];
        assert_eq!(both.map(|seconds| (seconds * 10.0).round()), [5.0; 2]);
    }

    #[test]
    fn time_off_a_processor_counts_for_nothing() {
        let asleep = (Activity::Program, 5000, false, false);
        let put_aside = (Activity::Allocator(1), 1000, false, false);
        assert_eq!(share(&[IN_PROGRAM, asleep, IN_ALLOCATOR, put_aside]), 0.25);
    }
}
