//! Counts one scenario: a first call, and then a fixed number of calls in steady state.

use std::sync::Arc;

use super::Plan;
use super::body::Body;
use crate::hook::thread;
use crate::ledger::Reach;
use crate::record::{Collector, Watcher};
use crate::results::{Figures, ScenarioResult};
use crate::{Stats, measure, resolve};

/// Higher than any real peak, for steps that must not set one.
const NO_PEAK: u64 = 1 << 60;
const CALLS: u64 = 1000;
/// A scenario stops here if it has passed either limit below. Unlike time, they are the same in
/// every run.
const HEAVY_CALLS: u64 = 100;
const HEAVY_ALLOCS: f64 = 100_000.0;
const HEAVY_BYTES: f64 = 100_000_000.0;

/// `between_calls` must not allocate, unless it pauses counting.
pub(crate) fn count(plan: &Plan, body: &mut dyn Body, sites: bool, between_calls: &mut dyn FnMut()) -> ScenarioResult {
    let first_call = call(body, None).figures;
    let collector = sites.then(Collector::new);
    let mut result =
        ScenarioResult { name: plan.name.clone(), series: plan.series.clone(), first_call, ..Default::default() };
    let mut sum = Figures::default();

    let wanted = plan.calls.unwrap_or(CALLS);
    let mut call_until = |last: u64| {
        while result.calls < last {
            if plan.calls.is_none()
                && result.calls == HEAVY_CALLS
                && (sum.allocs > HEAVY_ALLOCS || sum.bytes > HEAVY_BYTES)
            {
                break;
            }
            // Sites hold the peak of the worst call, so only a higher peak may replace it.
            let worst = result.max.peak_bytes as u64;
            let Call { figures, peak_ceiling } = call(body, collector.as_ref().map(|collector| (collector, worst)));
            result.min = if result.calls == 0 { figures } else { result.min.zip(figures, f64::min) };
            result.max = result.max.zip(figures, f64::max);
            result.raise_peak_ceiling(peak_ceiling.map(|bytes| bytes as f64));
            result.calls += 1;
            sum = sum.zip(figures, |sum, figure| sum + figure);
            between_calls();
        }
    };
    // A thread may free in one call what it allocated in another, so the leak is taken over all.
    let mut first_half = 0;
    let mut leak = net_bytes(|| {
        first_half = net_bytes(|| call_until(wanted / 2));
        call_until(wanted);
    });
    // Threads have a few blocks in hand at any moment. Unlike a leak, those do not grow in both halves.
    let is_in_hand =
        result.peak_ceiling.is_some() && leak < result.calls.cast_signed() && !(0 < first_half && first_half < leak);
    if is_in_hand {
        leak = 0;
    } else if leak > 0 && body.has_setup() {
        // What setup leaks by itself is not the body's.
        leak -= net_bytes(|| {
            for _ in 0..result.calls {
                body.set_up();
                body.drop_input();
                between_calls();
            }
        });
    }

    let calls = result.calls as f64;
    result.per_call = Figures {
        peak_bytes: result.max.peak_bytes,
        leaked_bytes: (leak as f64).clamp(0.0, sum.bytes) / calls,
        ..sum.zip(sum, |sum, _| sum / calls)
    };
    result.over_budget = plan.budget.broken_by(&Stats {
        allocs: result.max.allocs as u64,
        bytes: result.max.bytes as u64,
        peak_bytes: result.max.peak_bytes as u64,
        net_bytes: result.per_call.leaked_bytes.ceil() as i64,
        ..Stats::default()
    });
    if let Some(collector) = collector {
        add_sites(&mut result, &collector);
    }
    result
}

pub(crate) fn add_sites(result: &mut ScenarioResult, collector: &Collector) {
    let _paused = thread::pause();
    let resolved = resolve::resolve(&collector.sums());
    result.sites = resolved.sites.into_iter().map(|site| site.per_call(result.calls)).collect();
    result.frames = resolved.frames;
    result.hint = resolved.hint.map(String::from);
}

fn net_bytes(work: impl FnOnce()) -> i64 {
    measure::count(Reach::Process, work).1.net_bytes
}

struct Call {
    figures: Figures,
    peak_ceiling: Option<u64>,
}

/// `sites` is where to record them, and the peak that a call must pass to be recorded as the worst.
fn call(body: &mut dyn Body, sites: Option<(&Watcher, u64)>) -> Call {
    let step = |counted: bool, work: &mut dyn FnMut()| {
        let watcher = sites.map(|(collector, _)| Arc::clone(collector));
        watcher.iter().for_each(|watcher| watcher.set_muted(!counted));
        let floor = if counted { sites.map_or(0, |(_, worst)| worst) } else { NO_PEAK };
        measure::run(Reach::Process, watcher, floor, work).1
    };
    let has_setup = body.has_setup();
    let input_step =
        |work: &mut dyn FnMut()| if has_setup { step(false, work).stats } else { (work(), Stats::default()).1 };
    let setup = input_step(&mut || body.set_up());
    let outcome = step(true, &mut || body.call());
    let output = step(false, &mut || body.drop_output()).stats;
    let input = input_step(&mut || body.drop_input());

    let mut stats = outcome.stats;
    // A destructor's own temporaries are not the call's blocks.
    stats.frees += output.frees.saturating_sub(output.allocs - output.reallocs);
    stats.net_bytes += setup.net_bytes + output.net_bytes + input.net_bytes;
    Call { figures: stats.into(), peak_ceiling: outcome.peak_ceiling }
}
