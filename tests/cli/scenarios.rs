//! What a suite counts, and what it survives.

use boxscore_format::results::{Growth, Metric};

use crate::project::{Project, Ran};

#[test]
fn what_is_counted() {
    let project = Project::new(
        "counted",
        r#"let mut calls = 0;
        suite.add("rare", move || { calls += 1; (calls % 100 == 0).then(|| Box::new(1)) }).budget(boxscore::Budget::new().allocs(0));
        struct Input(Vec<Box<u32>>);
        impl Drop for Input { fn drop(&mut self) { (0..50).for_each(|n| drop(black_box(Box::new(n)))) } }
        suite.add_with_setup("setup", || Input((0..999).map(Box::new).collect()), |input| Box::new(input.0.len())).calls(20);
        suite.add("lazy", || { static CACHE: std::sync::OnceLock<String> = std::sync::OnceLock::new(); CACHE.get_or_init(|| "a".into()).len() });
        suite.add("forget", || std::mem::forget(black_box(Box::new(0u64))));
        let size = std::process::id() as usize % 997 + 1;
        suite.add("varies", move || (0..size).map(Box::new).collect::<Vec<_>>()).calls(2);
        suite.add_async("async", async || std::future::ready(1).await);
        suite.add_sizes("linear", [10, 100, 1000], |n| move || (0..n).map(Box::new).collect::<Vec<_>>()).iter_mut().for_each(|one| _ = one.calls(2));
        suite.add("thread", || std::thread::scope(|scope| drop(scope.spawn(|| drop(black_box(vec![0u8; 100_000])))))).calls(50);
        suite.add("macros", || (vec![1u16, 2], format!("{}", black_box(1))));
        suite.add("direct", || unsafe { let layout = std::alloc::Layout::new::<u8>(); std::alloc::dealloc(black_box(std::alloc::alloc(layout)), layout) });"#,
    );
    project.boxscore("run").expect(
        1,
        &[
            "OVER BUDGET: allocations: 1, where the budget is 0",
            "unstable: ",
            "leaks 8 bytes per call",
        ],
    );

    let rare = project.scenario("rare");
    assert_eq!(
        (
            rare.per_call.allocs,
            rare.repeats().unwrap().min.allocs,
            rare.repeats().unwrap().max.allocs,
            rare.sites[0].allocs
        ),
        (0.01, 0.0, 1.0, 0.01)
    );
    let setup = project.scenario("setup");
    assert_eq!(
        (
            setup.per_call.allocs,
            setup.per_call.frees,
            setup.per_call.leaked_bytes
        ),
        (1.0, 1.0, 0.0)
    );
    assert_eq!(
        Vec::from_iter(setup.sites.iter().map(|site| site.origin.to_string())),
        ["Box<usize> at benches/allocs.rs:8 in scenarios"]
    );
    assert_eq!(
        (setup.sites[0].peak_bytes, setup.sites[0].leaked_bytes),
        (8, 0.0)
    );
    let lazy = project.scenario("lazy");
    assert_eq!(
        (
            lazy.repeats().unwrap().first_call.allocs,
            lazy.per_call.allocs
        ),
        (1.0, 0.0)
    );
    assert_eq!(project.scenario("forget").sites[0].leaked_bytes, 8.0);
    let varies = project.scenario("varies").unstable.unwrap();
    assert!(varies.low.allocs < varies.high.allocs);
    let of_async = project.scenario("async");
    assert_eq!(
        (
            of_async.repeats().unwrap().first_call.allocs,
            of_async.per_call.allocs
        ),
        (0.0, 0.0)
    );
    assert_eq!(
        project.scenario("linear/1000").repeats().unwrap().growth,
        Some(Growth::Linear)
    );
    let thread = project.scenario("thread");
    assert!(
        thread.repeats().unwrap().peak_ceiling.is_some()
            && thread.per_call.bytes > 100_000.0
            && thread.per_call.leaked_bytes == 0.0
    );
    assert_eq!(
        Vec::from_iter(
            project
                .scenario("macros")
                .sites
                .iter()
                .map(|site| site.origin.line)
        ),
        [Some(16); 2]
    );
    assert_eq!(
        project.scenario("direct").sites[0].origin.label(),
        "unknown"
    );
    for scenario in project
        .results()
        .scenarios
        .iter()
        .filter(|scenario| scenario.unstable.is_none())
    {
        let sites: f64 = scenario.sites.iter().map(|site| site.allocs).sum();
        assert!(
            (sites - scenario.per_call.allocs).abs() < 1e-9,
            "{}",
            scenario.name
        );
    }
    let root = project.path("");
    assert!(
        !(project.read("out/results.json") + &project.read("out/index.html"))
            .contains(root.file_name().unwrap().to_str().unwrap())
    );
}

#[test]
fn threads_setup_and_the_second_build_hide_nothing_and_add_nothing() {
    let project = Project::new(
        "honest",
        r#"let spawn = || std::thread::spawn(|| ()).join().unwrap();
        let mut calls = 0;
        suite.add("slow leak", move || { spawn(); calls += 1; if calls % 10 == 0 { std::mem::forget(black_box(Box::new(0u64))) } }).calls(100);
        suite.add("heavy", move || { spawn(); calls += 1; black_box(vec![0u8; 2 << 20]); if calls % 10 == 0 { std::mem::forget(black_box(Box::new(0u64))) } });
        suite.add("in turn", move || { spawn(); (0..5).for_each(|_| drop(black_box(vec![1u8; 200_000]))) }).calls(5);
        suite.add_with_setup("setup leaks", || std::mem::forget(black_box(vec![1u8; 1000])), |()| drop(black_box(Box::new(1u64))));
        let size = std::process::id() as usize % 997 + 1;
        suite.add("differs", move || (vec![1u8; size], cfg!(boxscore_unmerged).then(|| Box::new(1))));"#,
    );
    project
        .boxscore("run")
        .expect(0, &["differs made 2 allocations"]);
    assert_eq!(project.scenario("slow leak").per_call.leaked_bytes, 0.8);
    let heavy = project.scenario("heavy");
    assert_eq!((heavy.calls, heavy.per_call.leaked_bytes), (100, 0.8));
    assert!(project.scenario("in turn").range(Metric::Peak).high < 203_000.0);
    assert_eq!(project.scenario("setup leaks").per_call.leaked_bytes, 0.0);
    assert_eq!(project.scenario("differs").range(Metric::Allocs).high, 1.0);
}

#[test]
fn a_bad_scenario_is_named_and_the_others_still_run() {
    let project = Project::new(
        "bad",
        r#"suite.add("prints", || { print!("{{ no newline"); eprintln!("noise") }).calls(3);
        suite.add("panics", || if black_box(true) { panic!("in {}", env!("CARGO_MANIFEST_DIR")) });
        suite.add("aborts", || if black_box(true) { std::process::abort() });
        suite.add("exits", || if black_box(true) { std::process::exit(0) });
        suite.add("hangs", || while black_box(true) { std::thread::park() });
        suite.add("fine", || Box::new(1));"#,
    );
    project
        .boxscore("run --timeout 3")
        .expect(2, &["in .", "it hung", "it ended the process"]);
    let failed: Vec<_> = project
        .results()
        .scenarios
        .into_iter()
        .filter_map(|scenario| scenario.error.and(Some(scenario.name)))
        .collect();
    assert_eq!(failed, ["panics", "aborts", "exits", "hangs"]);
    assert_eq!(project.scenario("fine").per_call.allocs, 1.0);
    project
        .boxscore("check --update panics")
        .expect(2, &["left as it is"]);
    assert!(!project.path("boxscore.baseline").exists());
}

#[test]
fn cargo_and_nextest_can_drive_a_suite_with_no_cli() {
    let project = Project::new(
        "driven",
        r#"println!("adding"); suite.add("a", || println!("hello")).calls(1); suite.add("a/b", || Box::new(1u8));"#,
    );
    let stdout = |words: &str| {
        let mut cargo = project.command(env!("CARGO"), &format!("test --bench allocs -- {words}"));
        let output = cargo.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(stdout("--list --format terse"), "a: test\na/b: test\n");
    assert_eq!(stdout("--list --format terse --ignored"), "");
    assert_eq!(
        stdout("--list --format terse --bench a/b"),
        "a/b: benchmark\n"
    );
    let unusual = "-Z unstable-options --logfile log --exclude-should-panic --report-time";
    assert!(stdout(unusual).contains("per call"));
    let only = stdout("a --exact --nocapture");
    assert!(only.contains("hello") && !only.contains("a/b"), "{only}");
    project
        .cargo("test --benches")
        .expect(0, &["1 per call: Box<u8> at benches/allocs.rs:4"]);
    // The library's own harness hears these too, and rejects any flag that it does not know.
    project
        .cargo("bench --profile dev -- a/b --exact")
        .expect(0, &["a/b"]);
    project
        .cargo("test --bench allocs -- --nonsense")
        .expect(2, &["--nonsense"]);

    project.edit(
        "benches/allocs.rs",
        "Box::new(1u8))",
        "Box::new(1u8)).budget(boxscore::Budget::new().bytes(0))",
    );
    project
        .cargo("test --benches")
        .expect(1, &["OVER BUDGET: bytes: 1"]);
}

#[test]
fn the_experiment_runs_on_any_scenario() {
    let project = Project::new(
        "sampled",
        r#"suite.add_with_setup("box", || vec![1u8], |_| Box::new([0u8; 20]));"#,
    );
    project
        .boxscore("experiment box --duration 0.3 --interval 0.1 --nursery 4000")
        .expect(0, &["(modelled)"]);
    let samples = &project.results().experiments[0].samples;
    assert_eq!(samples.len(), 4);
    // Each object takes 16 + 24 bytes.
    assert!(
        samples.iter().all(|sample| sample.allocs == sample.calls
            && sample.modelled_collections == sample.calls / 100)
    );
    Ran::of(&mut project.cli("experiment box --interval 0")).expect(2, &["seconds"]);
}
