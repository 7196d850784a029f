//! Existing tests and benchmarks as scenarios, in a package that knows nothing of boxscore.

use crate::prebuilt;
use crate::project::{ALLOCATOR_LINE, Project};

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
        .boxscore("run --tests")
        .expect(0, &["Box<u64> at src/lib.rs:3"]);
    assert_eq!(project.results().scenarios.len(), 4);
    for name in ["tested/lib:tested/three", "tested/test/three"] {
        assert_eq!(figures(&project, name), (3.0, 32.0, 32.0));
    }
    assert_eq!(figures(&project, "tested/lib:tested/none"), (0.0, 0.0, 0.0));
    let threaded = project.scenario("tested/lib:tested/threaded");
    assert_eq!(threaded.sites[0].allocs, 50.0);

    project.edit("src/lib.rs", "#[ignore]", "");
    project
        .boxscore("run --tests ignored")
        .expect(2, &["exited with code 101"]);
    let printed = project.scenario("tested/lib:tested/ignored").last_lines;
    assert!(printed.unwrap().contains("explicit panic"));
    let refused = project
        .boxscore("run --benches")
        .expect(2, &["found no criterion or divan benchmark"]);
    assert!(!refused.text.contains("Building"), "{}", refused.text);
}

/// Tests that each make the allocations of `three`, through one of the library's calls.
const MEASURING: &str = "use std::task::{Context, Waker};
fn poll(future: impl Future) { _ = std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop())); }
#[test] fn budget() { boxscore::Budget::new().leaked_bytes(32).assert(|| boxes(2)); }
#[test] fn counted() { boxscore::measure_all_threads(|| boxes(2)); }
#[test] fn sites() { assert!(!boxscore::profile(|| drop(boxes(2))).1.sites().is_empty()); }
#[test] fn future() { poll(boxscore::profile_future(async { boxes(2) })); }
#[test] fn carried() { boxscore::measure(|| boxscore::carry(|| boxes(2))()); }
#[test] fn pooled() { let pool = boxscore::Pool::new(); pool.enrol(); pool.profile(|| boxes(2)); }
";

#[test]
fn a_test_that_uses_boxscores_library_is_not_charged_for_it() {
    let dependency = format!("[dev-dependencies]\n{}", prebuilt::dependency("boxscore"));
    let project = package("budgeted", &dependency);
    let installed = [LIBRARY, ALLOCATOR_LINE, MEASURING].concat();
    project
        .write("tests/plain.rs", LIBRARY)
        .write("tests/installed.rs", &installed);
    project
        .boxscore("run --test plain --test installed")
        .expect(0, &[]);
    let of = |name: &str| figures(&project, &format!("budgeted/{name}"));
    assert_eq!(of("installed/none"), (0.0, 0.0, 0.0));
    assert_eq!(of("installed/threaded").0, of("plain/threaded").0);
    for name in "three budget counted sites future carried pooled".split(' ') {
        assert_eq!(
            of(&format!("installed/{name}")),
            (3.0, 32.0, 32.0),
            "{name}"
        );
    }
}

/// An allocator that calls the global allocator for notes of its own.
const NOTING: &str = "use std::alloc::{GlobalAlloc, Layout, System};
thread_local!(static IS_NOTING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });
struct Noting;
#[global_allocator] static NOTING: Noting = Noting;
unsafe impl GlobalAlloc for Noting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if !IS_NOTING.replace(true) {
            std::hint::black_box(vec![0_u8; 9]).push(1);
            IS_NOTING.set(false);
        }
        unsafe { System.alloc(layout) }
    }
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) { unsafe { System.dealloc(block, layout) } }
}
";

#[test]
fn what_an_allocator_takes_for_itself_is_not_the_tests() {
    let project = package("noting", "");
    project.write("src/lib.rs", &[LIBRARY, NOTING].concat());
    project.boxscore("run --tests three").expect(0, &[]);
    assert_eq!(
        figures(&project, "noting/lib:noting/three"),
        (3.0, 32.0, 32.0)
    );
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
    check_benchmarks(&["criterion", "divan"].map(prebuilt::dependency).concat());
}

#[test]
#[ignore = "it builds many dependencies, so scripts/slow-checks.sh runs it"]
fn so_it_is_under_link_time_optimisation() {
    check_benchmarks(
        "divan = \"0.1\"\ncriterion = { version = \"0.8\", default-features = false }\n\
    [profile.dev]\nopt-level = 1\nlto = true\npackage.\"*\".opt-level = 0\n",
    );
}

/// `rest` is the end of the manifest, from its first dev-dependency on.
fn check_benchmarks(rest: &str) {
    let targets = "[[bench]]\nname = \"c\"\nharness = false\n\
        [[bench]]\nname = \"d\"\nharness = false\n";
    let project = package("benched", &format!("{targets}[dev-dependencies]\n{rest}"));
    project.write("benches/c.rs", CRITERION);
    project.write("benches/d.rs", DIVAN);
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

const AWKWARD: &str = r#"use awkward::boxes;
use criterion::{Criterion, criterion_group, criterion_main};
fn all(c: &mut Criterion) {
    c.bench_function(&"long".repeat(30), |b| b.iter(|| boxes(2)));
    c.bench_function("twice", |b| b.iter(|| boxes(2)));
    c.bench_function("twice", |b| b.iter(|| boxes(3)));
    c.bench_function("custom", |b| b.iter_custom(|_| { boxes(4); std::time::Duration::from_secs(1) }));
}
criterion_group!(group, all);
criterion_main!(group);
"#;

#[test]
#[ignore = "it builds many dependencies, so scripts/slow-checks.sh runs it"]
fn codspeeds_harnesses_and_awkward_benchmarks_are_counted_labelled_or_refused() {
    let project = package(
        "awkward",
        "[dev-dependencies]\ndivan = { package = \"codspeed-divan-compat\", version = \"4\" }\n\
        criterion = { package = \"codspeed-criterion-compat\", version = \"4\", default-features = false }\n\
        [[bench]]\nname = \"c\"\nharness = false\n\
        [[bench]]\nname = \"d\"\nharness = false\n\
        [[bench]]\nname = \"own\"\nharness = false\n",
    );
    let threaded = "fn main() { eprint!(\"a warning \"); divan::main() }
        #[divan::bench(threads = [1, 2, 4])] fn many() -> Vec<Box<u64>> { awkward::boxes(2) }";
    project
        .write("benches/c.rs", AWKWARD)
        .write("benches/d.rs", threaded)
        .write("benches/own.rs", "fn main() {}");
    project.fetch();
    let said = [
        "another benchmark has the same id",
        "with any setup that is inside it",
        "first call",
    ];
    project.boxscore("run --benches").expect(2, &said);
    let long = format!("c/{}...", "long".repeat(25));
    for name in [&long, "d/d::many"] {
        assert_eq!(
            figures(&project, &format!("awkward/{name}")),
            (3.0, 32.0, 32.0)
        );
    }
    assert_eq!(figures(&project, "awkward/c/custom").0, 5.0);
    for name in ["awkward/c/twice", "awkward/c/twice #2"] {
        assert!(project.scenario(name).error.is_some());
    }

    project.commit("base").write("README.md", "words");
    let ran = project
        .boxscore("check --benches --skip twice --against HEAD")
        .expect(0, &["Passed: 3 unchanged"]);
    assert_eq!(ran.text.matches("awkward/own").count(), 1, "{}", ran.text);

    for flag in ["-Wl,--strip-debug", "-Wl,--compress-debug-sections=zstd"] {
        let script = format!("fn main() {{ println!(\"cargo::rustc-link-arg-benches={flag}\") }}");
        project.write("build.rs", &script);
        // A linker that has no zstd refuses by itself.
        let ran = project.boxscore("run --benches --bench d").expect(2, &[]);
        let has_cause = ["strips or compresses", "without stripping", "zstd"];
        assert!(
            has_cause.iter().any(|cause| ran.text.contains(cause)),
            "{}",
            ran.text
        );
    }
}

const MIMIC: &str = r#"use libtest_mimic::{Arguments, Trial};
fn main() {
    let trial = |count| Trial::test(format!("of {count}"), move || Ok(drop(custom::boxes(count))));
    let trials = vec![trial(2), trial(5), trial(9).with_ignored_flag(true)];
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}"#;

const TESTER: &str = r#"use tester::*;
fn main() {
    let test = |name, testfn| {
        let (should_panic, test_type) = (ShouldPanic::No, TestType::Unknown);
        let desc = TestDesc { name: StaticTestName(name), ignore: false, should_panic, allow_fail: false, test_type };
        TestDescAndFn { desc, testfn }
    };
    let tests = vec![
        test("of 2", StaticTestFn(|| drop(custom::boxes(2)))),
        test("of 5", DynTestFn(Box::new(|| drop(custom::boxes(5))))),
    ];
    test_main(&Vec::from_iter(std::env::args()), tests, None)
}"#;

const BY_HAND: &str = r#"fn main() {
    let words = Vec::from_iter(std::env::args());
    let has = |word: &str| words.iter().any(|own| own == word);
    let _prepared = custom::boxes(40);
    assert!(!has("--format") && !has("--nocapture"), "libtest2 refuses these");
    if has("--list") { println!("only: test") }
    if has("only") { custom::boxes(2); eprintln!("only passed") }
}"#;

#[test]
#[ignore = "it builds many dependencies, so scripts/slow-checks.sh runs it"]
fn a_custom_harness_gives_its_cases_or_is_counted_as_skipped() {
    let targets = ["mimic", "old", "hand", "mute"]
        .map(|name| format!("[[test]]\nname = \"{name}\"\nharness = false\n"));
    let project = package(
        "custom",
        &format!(
            "[dev-dependencies]\nlibtest-mimic = \"0.8\"\ntester = \"0.9\"\n{}",
            targets.concat()
        ),
    );
    project
        .write("tests/mimic.rs", MIMIC)
        .write("tests/old.rs", TESTER)
        .write("tests/hand.rs", BY_HAND)
        .write("tests/mute.rs", "fn main() {}");
    project.fetch();
    project
        .boxscore("run --test mimic --test old --test hand --test mute")
        .expect(
            0,
            &["Skipped custom/mute", "includes what the harness allocates"],
        );
    assert_eq!(project.results().scenarios.len(), 5);
    for target in ["mimic", "old"] {
        let of = |count| figures(&project, &format!("custom/{target}/of {count}"));
        assert_eq!((of(2), of(5).0), ((3.0, 32.0, 32.0), 6.0), "{target}");
    }
    assert_eq!(figures(&project, "custom/hand/only").0, 3.0);

    // In a check, the cases of each library share one process, and each still has its own figures.
    project.commit("base").edit(
        "src/lib.rs",
        "    list\n",
        "    if count == 5 { list.clone() } else { list }\n",
    );
    project
        .boxscore("check --test mimic --test old --against HEAD")
        .expect(
            1,
            &[
                "2 worse, 2 unchanged",
                "custom/mimic/of 5   6 -> 12",
                "custom/old/of 5   6 -> 12",
            ],
        );
}

#[test]
fn a_test_counts_its_packages_own_program_and_no_other() {
    let project = package("parent", "");
    let test = r#"#[test] fn runs() {
        std::process::Command::new(env!("CARGO_BIN_EXE_parent")).status().unwrap();
        std::process::Command::new("sh").args(["-c", "true"]).status().unwrap();
    }"#;
    project.write("tests/runs.rs", test);
    let mut counts = Vec::new();
    for count in [10, 17] {
        project.write(
            "src/main.rs",
            &format!("fn main() {{ parent::boxes({count}); }}"),
        );
        project
            .boxscore("run --test runs")
            .expect(0, &["Box<u64> at src/lib.rs:3"]);
        counts.push(figures(&project, "parent/runs/runs").0);
    }
    assert_eq!(counts[1] - counts[0], 7.0);
}
