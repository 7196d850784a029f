//! Times the catalogue with criterion, with each scenario's allocations beside its time.

use std::time::Duration;

use boxscore_scenarios::memory::{Machine, Policy, programs};
use criterion::{BatchSize, Criterion, Throughput};

#[global_allocator]
static ALLOC: boxscore::Alloc = boxscore::Alloc::system();

fn main() {
    // Short runs keep the whole catalogue to about two minutes.
    let quick = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(500));
    let mut criterion = quick
        .sample_size(20)
        .nresamples(10_000)
        .configure_from_args();
    boxscore::criterion::bench_suite(&mut criterion, boxscore_scenarios::scenarios);
    collection(&mut criterion);
    criterion.final_summary();
}

/// One collection of a heap in which every location is live. The processor's caches are flushed
/// first, since only the smaller heap would fit in them.
fn collection(criterion: &mut Criterion) {
    let mut filler = vec![0u64; 16 << 20];
    let mut group = criterion.benchmark_group("collect");
    for locations in [100_000u32, 1_000_000] {
        let chain = programs::chain(locations.into());
        let mut machine = None;
        group
            .throughput(Throughput::Elements(locations.into()))
            .bench_function(locations.to_string(), |bencher| {
                let machine = machine.get_or_insert_with(|| {
                    let mut machine = Machine::new(Policy::Collected(1024));
                    machine
                        .define("kept", &chain)
                        .expect("the chain is well formed");
                    machine
                });
                bencher.iter_batched(
                    || filler.iter_mut().for_each(|word| *word += 1),
                    |()| machine.collect(),
                    BatchSize::PerIteration,
                );
            });
    }
}
