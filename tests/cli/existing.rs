//! Existing tests and benchmarks as scenarios, in a package that knows nothing of boxscore.

use crate::project::{Project, Ran};

const LIBRARY: &str = "pub fn boxes(count: u64) -> Vec<Box<u64>> {
    let mut list = Vec::with_capacity(count as usize);
    list.extend((0..count).map(Box::new));
    list
}
#[test] fn three() { std::hint::black_box(boxes(2)); }
#[test] fn none() { println!(\"printed\"); }
#[test] fn threaded() { std::thread::spawn(|| boxes(50).len()).join().unwrap(); }
#[test] #[ignore] fn ignored() { panic!() }
";

fn package(name: &str, rest: &str) -> Project {
    let manifest = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n{rest}");
    let project = Project::with_manifest(&manifest);
    project.write("src/lib.rs", LIBRARY);
    project
}

/// Allocations, bytes and the peak.
fn figures(project: &Project, name: &str) -> (f64, f64, f64) {
    let figures = project.scenario(name).per_call;
    (figures.allocs, figures.bytes, figures.peak_bytes)
}

#[test]
fn each_test_is_a_scenario_without_libtests_allocations() {
    let project = package("tested", "");
    // This crate has the name of libtest's own.
    project.write("tests/test.rs", "#[test] fn three() { tested::boxes(2); }");
    project
        .boxscore("check --tests --update")
        .expect(0, &["Box<u64> at src/lib.rs:3"]);
    assert_eq!(project.results().scenarios.len(), 4);
    for name in ["tested/lib:tested/three", "tested/test/three"] {
        assert_eq!(figures(&project, name), (3.0, 32.0, 32.0));
    }
    assert_eq!(figures(&project, "tested/lib:tested/none"), (0.0, 0.0, 0.0));
    let threaded = project.scenario("tested/lib:tested/threaded");
    assert_eq!(threaded.sites[0].allocs, 50.0);

    project.boxscore("check --tests").expect(0, &["Passed"]);
    project.edit("src/lib.rs", "boxes(2)", "boxes(3)");
    project
        .boxscore("check --tests")
        .expect(1, &["src/lib.rs:3 in boxes: Box<u64>"]);
    project.edit("src/lib.rs", "#[ignore]", "");
    project
        .boxscore("run --tests ignored")
        .expect(2, &["exited with code 101"]);
    project
        .boxscore("run --benches")
        .expect(2, &["found no criterion or divan benchmark"]);
}

const CRITERION: &str = r#"use benched::boxes;
use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
fn all(c: &mut Criterion) {
    let shared = boxes(100);
    c.bench_function("plain (1+1)", |b| { let _setup = boxes(7); b.iter(|| boxes(2)) });
    c.bench_function("plain", |b| b.iter(|| shared.len()));
    c.bench_function("batched", |b| b.iter_batched(|| boxes(9), |_| boxes(2), BatchSize::SmallInput));
    c.bench_function("many", |b| b.iter_batched_ref(|| boxes(9), |_| boxes(2), BatchSize::NumIterations(5)));
    c.bench_function("dropped", |b| b.iter_with_large_drop(|| boxes(2)));
}
criterion_group!(group, all);
criterion_main!(group);
"#;

const DIVAN: &str = "use benched::boxes;
fn main() { divan::main() }
#[divan::bench(args = [2, 20])] fn sized(count: u64) -> Vec<Box<u64>> { boxes(count) }
#[divan::bench] fn fed(b: divan::Bencher) { b.with_inputs(|| boxes(9)).bench_values(|_| boxes(2)) }
";

#[test]
fn a_benchmark_is_one_call_of_its_routine_without_its_setup() {
    let project = package(
        "benched",
        "[dev-dependencies]\ndivan = \"0.1\"\n\
        criterion = { version = \"0.8\", default-features = false }\n\
        [[bench]]\nname = \"c\"\nharness = false\n\
        [[bench]]\nname = \"d\"\nharness = false\n\
        [profile.dev]\nopt-level = 1\nlto = true\n",
    );
    project.write("benches/c.rs", CRITERION);
    project.write("benches/d.rs", DIVAN);
    // The workspace's own build downloads neither.
    let mut fetch = project.command("cargo", "fetch");
    Ran::of(fetch.env_remove("CARGO_NET_OFFLINE")).expect(0, &[]);
    project.boxscore("run --benches").expect(0, &[]);
    assert_eq!(project.results().scenarios.len(), 8);
    let alike = ["c/plain (1+1)", "c/batched", "c/many", "c/dropped"];
    for name in alike.into_iter().chain(["d/d::sized::2", "d/d::fed"]) {
        let found = figures(&project, &format!("benched/{name}"));
        assert_eq!(found, (3.0, 32.0, 32.0), "{name}");
    }
    assert_eq!(figures(&project, "benched/c/plain").0, 0.0);
    assert_eq!(figures(&project, "benched/d/d::sized::20").0, 21.0);
}
