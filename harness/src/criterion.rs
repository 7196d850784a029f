//! Exact counts beside criterion's times. Needs the `criterion` feature, and `boxscore::Alloc` as
//! the global allocator.
//!
//! The counts do not go through criterion's statistics, which cannot handle a figure with no
//! variance. `cargo boxscore run` and `check` treat a bench that uses this module as a suite.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use boxscore_format::text::number;
use boxscore_runtime::Detail;
use criterion::{Bencher, Criterion};

use crate::suite::body::{self, Body};
use crate::suite::{Plan, Suite, count};
use crate::worker::Worker;

/// Use this in place of `bencher.iter(routine)`. It also counts the allocations of `routine`, and
/// reports them under `name`.
///
/// ```no_run
/// fn bench(criterion: &mut criterion::Criterion) {
///     criterion.bench_function("greet", |b| boxscore::criterion::iter(b, "greet", || format!("hello {}", 1)));
/// }
/// ```
pub fn iter<T>(bencher: &mut Bencher<'_>, name: &str, mut routine: impl FnMut() -> T) {
    let plan = Plan {
        name: name.into(),
        ..Plan::default()
    };
    let mut body = body::without_setup(&mut routine);
    if let Some(worker) = Worker::inside_criterion() {
        worker.run(&plan, &mut body);
        return bencher.iter(|| ());
    }
    print_counts_once(&plan, &mut body);
    drop(body);
    bencher.iter(routine);
}

/// Times and counts every scenario that `scenarios` defines.
///
/// ```no_run
/// fn scenarios(suite: &mut boxscore::Suite) {
///     suite.add("greet", || format!("hello {}", 1));
/// }
///
/// fn bench(criterion: &mut criterion::Criterion) {
///     boxscore::criterion::bench_suite(criterion, scenarios);
/// }
/// ```
pub fn bench_suite(criterion: &mut Criterion, scenarios: impl FnOnce(&mut Suite)) {
    let worker = Worker::inside_criterion();
    let mut suite = Suite::of(scenarios);
    if let Some(worker) = worker {
        return worker.run_suite(&mut suite);
    }
    for scenario in suite.scenarios() {
        criterion.bench_function(&scenario.plan.name, |bencher| {
            print_counts_once(&scenario.plan, &mut *scenario.body);
            bencher.iter_custom(|calls| time(&mut *scenario.body, calls));
        });
    }
}

fn time(body: &mut dyn Body, calls: u64) -> Duration {
    fn timed(work: impl FnOnce()) -> Duration {
        let start = Instant::now();
        work();
        start.elapsed()
    }
    if body.has_setup() {
        (0..calls).map(|_| body.around(|call| timed(call))).sum()
    } else {
        timed(|| body.repeat(calls))
    }
}

/// Counts and prints only the first time for each name, since criterion calls a benchmark again for
/// every sample. Panics if the budget is broken.
fn print_counts_once(plan: &Plan, body: &mut dyn Body) {
    static PRINTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

    let mut printed = PRINTED.lock().unwrap_or_else(PoisonError::into_inner);
    if !printed.insert(plan.name.clone()) {
        return;
    }
    let result = count::count(plan, body, Detail::Counts, &mut || {}).result;
    let allocs = number(result.per_call.allocs);
    let bytes = number(result.per_call.bytes);
    println!(
        "\n{}: {allocs} allocations and {bytes} bytes per call",
        plan.name
    );
    assert!(
        result.over_budget().is_empty(),
        "{} is over budget: {}",
        plan.name,
        result.over_budget().join("; ")
    );
}
