//! Counts one scenario: a first call, and then a fixed number of calls in steady state.

use boxscore_format::Stats;
use boxscore_format::protocol::Counted;
use boxscore_format::recording::Recording;
use boxscore_format::results::{Figures, FirstCall, Repeats, ScenarioResult};
use boxscore_runtime::{Detail, Series};

use super::body::Body;
use super::scenario::Plan;
use crate::budget::Usage;
use crate::measure::measure_all_threads;

const CALLS: u64 = 1000;
/// A scenario stops after this many calls if they exceed `HEAVY_ALLOCS` or `HEAVY_BYTES` in all,
/// unless it sets its own number of calls. Unlike a time limit, this acts the same in every run.
const HEAVY_CALLS: u64 = 100;
const HEAVY_ALLOCS: f64 = 100_000.0;
const HEAVY_BYTES: f64 = 100_000_000.0;

/// Counts the first call of `body`, and then the later calls. `between_calls` must not allocate.
pub(crate) fn count(
    plan: &Plan,
    body: &mut dyn Body,
    detail: Detail,
    between_calls: &mut dyn FnMut(),
) -> Counted {
    let first_series = Series::new(detail);
    let (first_call, _) = call(body, &first_series, 0);
    let mut run = Run {
        plan,
        body,
        between_calls,
        series: Series::new(detail),
        calls: 0,
        repeats: Repeats {
            series: plan.series.clone(),
            first_call,
            first: Some(FirstCall::default()),
            ..Repeats::default()
        },
        sum: Figures::default(),
    };
    let leak = run.make_calls();
    let (calls, mut repeats) = (run.calls, run.repeats);

    let per_call = Figures {
        peak_bytes: repeats.max.peak_bytes,
        leaked_bytes: (leak.bytes as f64).clamp(0.0, run.sum.bytes) / calls as f64,
        ..run.sum.divided_by(calls)
    };
    let setup_leak = leak.by_setup as f64 / calls as f64;
    let usage = worst_usage(repeats.max, per_call.leaked_bytes, setup_leak);
    repeats.over_budget = plan.budget.broken_by(usage);
    let result = ScenarioResult {
        name: plan.name.clone(),
        calls,
        per_call,
        shape: repeats.into(),
        ..ScenarioResult::default()
    };

    let is_recorded = detail == Detail::Blocks;
    let first_differs =
        (first_call.allocs, first_call.bytes) != (result.per_call.allocs, result.per_call.bytes);
    Counted {
        steady: is_recorded.then(|| recording(&run.series)),
        first: (is_recorded && first_differs).then(|| recording(&first_series)),
        result,
    }
}

fn recording(series: &Series) -> Recording {
    series.tallies().recording().with(Recording::clone)
}

/// The highest value that each figure reached in any one call, to check against the budget.
fn worst_usage(most: Figures, mean_leak: f64, setup_leak: f64) -> Usage {
    // If the calls leaked nothing overall, then what one call kept was freed by a later call, and
    // is not a leak.
    let worst_leak = if mean_leak > 0.0 {
        mean_leak.max(most.leaked_bytes - setup_leak)
    } else {
        0.0
    };
    Usage {
        allocs: most.allocs as u64,
        bytes: most.bytes as u64,
        peak_bytes: most.peak_bytes as u64,
        leaked_bytes: worst_leak.ceil() as u64,
    }
}

/// What stayed live over all the calls.
#[derive(Default)]
struct Leak {
    /// The bytes that the body leaked, without those of `by_setup`.
    bytes: i64,
    by_setup: i64,
}

/// The calls after the first.
struct Run<'a> {
    plan: &'a Plan,
    body: &'a mut dyn Body,
    between_calls: &'a mut dyn FnMut(),
    series: Series,
    calls: u64,
    repeats: Repeats,
    sum: Figures,
}

impl Run<'_> {
    fn make_calls(&mut self) -> Leak {
        let wanted = self.plan.calls.unwrap_or(CALLS);
        // A thread may free in one call what it allocated in another, so the leak is measured over
        // all the calls together.
        let (mut half_of_heavy, mut half_of_wanted) = (0, 0);
        let total = net_bytes(|| {
            half_of_wanted = net_bytes(|| {
                half_of_heavy = net_bytes(|| self.call_until(wanted.min(HEAVY_CALLS) / 2));
                self.call_until(wanted / 2);
            });
            self.call_until(wanted);
        });
        // A heavy scenario stops early, so its first half is shorter.
        let first_half = if self.is_heavy() {
            half_of_heavy
        } else {
            half_of_wanted
        };

        // Other threads may hold a few blocks whenever the count ends. So with several threads,
        // less than a byte for each call is a leak only if the live bytes rose in both halves of
        // the run.
        let has_threads = self.repeats.peak_ceiling.is_some();
        let is_tiny = total < self.calls as i64;
        let grows_throughout = 0 < first_half && first_half < total;
        if total <= 0 || (has_threads && is_tiny && !grows_throughout) {
            return Leak::default();
        }
        let by_setup = if self.body.has_setup() {
            self.leak_of_setup()
        } else {
            0
        };
        Leak {
            bytes: total - by_setup,
            by_setup,
        }
    }

    fn call_until(&mut self, last: u64) {
        while self.calls < last && !self.is_heavy() {
            let repeats = &mut self.repeats;
            let peak_so_far = repeats.max.peak_bytes as u64;
            let (figures, peak_ceiling) = call(self.body, &self.series, peak_so_far);
            repeats.min = if self.calls == 0 {
                figures
            } else {
                repeats.min.zip(figures, f64::min)
            };
            repeats.max = repeats.max.zip(figures, f64::max);
            if let Some(ceiling) = peak_ceiling {
                repeats.peak_ceiling =
                    Some(repeats.peak_ceiling.unwrap_or(0.0).max(ceiling as f64));
            }
            self.calls += 1;
            self.sum = self.sum.zip(figures, |sum, figure| sum + figure);
            (self.between_calls)();
        }
    }

    fn is_heavy(&self) -> bool {
        let is_time_to_decide = self.plan.calls.is_none() && self.calls == HEAVY_CALLS;
        is_time_to_decide && (self.sum.allocs > HEAVY_ALLOCS || self.sum.bytes > HEAVY_BYTES)
    }

    /// The bytes that setup leaks when it runs alone, as many times as the body was called.
    fn leak_of_setup(&mut self) -> i64 {
        net_bytes(|| {
            for _ in 0..self.calls {
                self.body.set_up();
                self.body.drop_input();
                (self.between_calls)();
            }
        })
    }
}

fn net_bytes(work: impl FnOnce()) -> i64 {
    let ((), stats) = measure_all_threads(work);
    stats.net_bytes
}

/// Makes one call, and returns its figures. If several threads allocated, it also returns an upper
/// bound on the call's peak: the sum of the threads' own peaks.
fn call(body: &mut dyn Body, series: &Series, peak_so_far: u64) -> (Figures, Option<u64>) {
    let has_setup = body.has_setup();
    let input_step = |work: &mut dyn FnMut()| {
        if has_setup {
            return series.aside(work).stats;
        }
        work();
        Stats::default()
    };
    let setup = input_step(&mut || body.set_up());
    let outcome = series.call(peak_so_far, || body.call());
    let output = series.aside(|| body.drop_output()).stats;
    let input = input_step(&mut || body.drop_input());

    let mut stats = outcome.stats;
    // Count the frees from dropping the result, but not those of blocks that the drop itself made.
    stats.frees += output.frees.saturating_sub(output.allocs - output.reallocs);
    stats.net_bytes += setup.net_bytes + output.net_bytes + input.net_bytes;
    (stats.into(), outcome.peak_ceiling)
}
