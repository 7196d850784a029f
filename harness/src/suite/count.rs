//! Counts one scenario: a first call, and then a fixed number of calls in steady state.

use std::sync::Arc;

use super::Plan;
use super::body::Body;
use crate::hook::thread;
use crate::ledger::Reach;
use crate::record::{Collector, Watcher};
use crate::results::{Figures, ScenarioResult};
use crate::{Stats, measure, resolve};

const CALLS: u64 = 1000;
/// A scenario stops here if it has passed either limit below. Unlike time, they are the same in
/// every run.
const HEAVY_CALLS: u64 = 100;
const HEAVY_ALLOCS: f64 = 100_000.0;
const HEAVY_BYTES: f64 = 100_000_000.0;

/// `between_calls` runs uncounted.
pub(crate) fn count(plan: &Plan, body: &mut dyn Body, sites: bool, between_calls: &mut dyn FnMut()) -> ScenarioResult {
    let first_call = call(body, None).figures;
    let collector = sites.then(Collector::new);
    let mut result =
        ScenarioResult { name: plan.name.clone(), series: plan.series.clone(), first_call, ..Default::default() };
    let mut sum = Figures::default();

    // A thread may free in one call what it allocated in another, so the leak is taken over all.
    let ((), whole) = measure::count(Reach::Process, || {
        while result.calls < plan.calls.unwrap_or(CALLS) {
            // Sites hold the peak of the worst call, so only a higher peak may replace it.
            let worst = result.max.peak_bytes as u64;
            let Call { figures, threaded } = call(body, collector.as_ref().map(|collector| (collector, worst)));
            result.min = if result.calls == 0 { figures } else { result.min.zip(figures, f64::min) };
            result.max = result.max.zip(figures, f64::max);
            result.threaded |= threaded;
            result.calls += 1;
            sum = sum.zip(figures, |sum, figure| sum + figure);

            let _paused = thread::pause();
            between_calls();
            if plan.calls.is_none()
                && result.calls == HEAVY_CALLS
                && (sum.allocs > HEAVY_ALLOCS || sum.bytes > HEAVY_BYTES)
            {
                break;
            }
        }
    });

    let calls = result.calls as f64;
    let leak = Figures::from(whole).leaked_bytes.min(sum.bytes) / calls;
    result.per_call = Figures {
        peak_bytes: result.max.peak_bytes,
        // Under a byte per call, with threads, is what they had in hand when the last call ended.
        leaked_bytes: if result.threaded { leak.floor() } else { leak },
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

struct Call {
    figures: Figures,
    threaded: bool,
}

/// `sites` is where to record them, and the peak that a call must pass to be recorded as the worst.
fn call(body: &mut dyn Body, sites: Option<(&Watcher, u64)>) -> Call {
    let mut step = |counted: bool, work: fn(&mut dyn Body)| {
        let watcher = sites.map(|(collector, _)| Arc::clone(collector));
        watcher.iter().for_each(|watcher| watcher.set_muted(!counted));
        let floor = if counted { sites.map_or(0, |(_, worst)| worst) } else { u64::from(u32::MAX) << 16 };
        measure::run(Reach::Process, watcher, floor, || work(body)).1
    };
    let setup = step(false, |body| body.set_up()).stats;
    let outcome = step(true, |body| body.call());
    let output = step(false, |body| body.drop_output()).stats;
    let input = step(false, |body| body.drop_input()).stats;

    let mut stats = outcome.stats;
    // A destructor's own temporaries are not the call's blocks.
    stats.frees += output.frees.saturating_sub(output.allocs - output.reallocs);
    stats.net_bytes += setup.net_bytes + output.net_bytes + input.net_bytes;
    Call { figures: stats.into(), threaded: outcome.threaded }
}
