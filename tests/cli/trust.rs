//! Ways in which a worse commit could pass, or a baseline lose entries.

use boxscore_format::results::Growth;

use crate::project::{Project, Ran, boxes, suite};

const BASELINE: &str = "boxscore.baseline";

#[cfg(unix)]
#[test]
fn a_slow_reader_loses_no_scenario_and_no_verdict() {
    let project = Project::new(
        "loud",
        r#"suite.add("loud", || println!("{}", "x".repeat(100_000))).calls(2).budget(boxscore::Budget::new().allocs(0));
        for n in 0..4 { suite.add(format!("line/{n}"), || println!("a line a call")); }"#,
    );
    let slowly = |words: &str| {
        let script = format!(
            "set -o pipefail; \"$0\" {words} --nocapture --profile dev --out out | (sleep 1; tail -n 20 | cut -c -200)"
        );
        Ran::of(
            project
                .command("bash", "-c")
                .arg(script)
                .arg(env!("CARGO_BIN_EXE_cargo-boxscore")),
        )
    };
    slowly("run").expect(1, &["line/3"]);
    assert_eq!(project.results().finished().count(), 5);
    project.edit("benches/allocs.rs", ".allocs(0)", "");
    slowly("check --update").expect(0, &[]);
    slowly("check --update").expect(0, &[]);
    assert_eq!(project.read(BASELINE).matches("suite = ").count(), 5);
    slowly("check").expect(0, &["Passed: 5 unchanged"]);
}

#[test]
fn updates_at_once_keep_each_others_entries_and_every_comment() {
    let project = Project::new(
        "racing",
        r#"for n in 0..7 { suite.add(format!("s{n}"), || 1).calls(1); }"#,
    );
    project.boxscore("check --update s0").expect(0, &[]);
    project.edit(BASELINE, "allocs = 0\n", "allocs = 0 # agreed\n");
    for n in 1..7 {
        project
            .plain(&format!("run s{n} --profile dev --out {n}"))
            .expect(0, &[]);
    }
    let updates: Vec<_> = (1..7)
        .map(|n| project.cli(&format!("check --update --from {n}/results.json --out {n}")))
        .collect();
    std::thread::scope(|scope| {
        for mut update in updates {
            scope.spawn(move || Ran::of(&mut update).expect(0, &[]));
        }
    });
    assert_eq!(project.read(BASELINE).matches("suite = ").count(), 7);
    assert!(project.read(BASELINE).contains("allocs = 0 # agreed\n"));

    project
        .boxscore("check s3")
        .expect(0, &["Passed in part", "left out 6 scenarios"]);
    project
        .boxscore("check --from 3/results.json")
        .expect(0, &["Passed in part"]);
    let passed = project
        .boxscore("check --export markdown")
        .expect(0, &["Passed: 7 unchanged"]);
    assert!(!passed.text.contains("to name types"));
    project
        .write("src/lib.rs", "broken")
        .boxscore("check")
        .expect(2, &["the build failed"]);
    // The last results stay, and nothing that holds the last verdict does.
    assert_eq!(project.results().scenarios.len(), 7);
    assert_eq!(std::fs::read_dir(project.path("out")).unwrap().count(), 1);
}

#[test]
fn a_suite_that_does_not_finish_says_why() {
    let project = Project::new("unfinished", r#"suite.add("n".repeat(70_000), || 1);"#);
    project
        .boxscore("run")
        .expect(2, &["is longer than 65536 bytes"]);
    project.write(
        "benches/allocs.rs",
        &suite(r#"suite.add("a", || 1); std::process::exit(0);"#),
    );
    project.boxscore("run").expect(
        2,
        &["while its scenarios were being added: it exited with code 0"],
    );
    let hangs = r#"struct Stuck; impl Drop for Stuck { fn drop(&mut self) { loop { std::thread::park() } } }
        let stuck = Stuck; suite.add("stuck", move || { black_box(&stuck); }); suite.add("fine", || 1);"#;
    project
        .write("benches/allocs.rs", &suite(hangs))
        .boxscore("run --timeout 3")
        .expect(2, &["while its values were dropped, it hung"]);
    assert!(project.scenario("stuck").error.is_some() && project.scenario("fine").error.is_none());
}

#[test]
fn the_first_call_and_the_growth_of_bytes_are_gated() {
    let project = Project::new(
        "memoised",
        r#"static TABLE: std::sync::OnceLock<Vec<Box<u32>>> = std::sync::OnceLock::new();
        suite.add("table", || TABLE.get_or_init(|| (0..10).map(Box::new).collect()).len());
        for one in suite.add_sizes("rows", [10, 30, 100], |n| move || (0..n).map(|_| vec![0u8; 8]).collect::<Vec<_>>()) { one.calls(2); }
        let mut calls = 0;
        suite.add("rare leak", move || { calls += 1; if calls == 500 { std::mem::forget(black_box(vec![1u8; 900])) } }).budget(boxscore::Budget::new().leaked_bytes(1000));"#,
    );
    project.boxscore("check --update").expect(
        0,
        &["growth of allocations: linear", "growth of bytes: linear"],
    );
    project
        .edit("benches/allocs.rs", "0..10)", "0..10_000)")
        .edit("benches/allocs.rs", "0u8; 8", "0u8; 100 * n");
    project
        .edit(
            "benches/allocs.rs",
            "leaked_bytes(1000)",
            "leaked_bytes(10)",
        )
        .boxscore("check")
        .expect(
            1,
            &[
                "table   11 -> 10,001 allocations in the first call",
                "benches/allocs.rs:5 in scenarios: Box<u32>",
                "growth of bytes: linear -> quadratic",
                "leaked bytes: 900, where the budget is 10",
            ],
        );
    assert_eq!(
        project.scenario("rows/100").repeats().unwrap().growth,
        Some(Growth::Linear)
    );
}

#[test]
fn a_scenario_reads_as_it_does_alone() {
    let body = r#"static CACHE: std::sync::OnceLock<String> = std::sync::OnceLock::new();
        suite.add("fills", || CACHE.get_or_init(|| "a".into()).len());
        suite.add("starts", || drop(std::thread::spawn(|| loop { drop(black_box(Box::new(1))) }))).calls(1);
        suite.add("later", || { std::thread::yield_now(); CACHE.get_or_init(|| "a".into()).len() });"#;
    let project = Project::new("ordered", body);
    // With a thread of its own, a worker cannot be copied.
    for start in [
        "",
        "std::thread::spawn(|| loop { std::thread::park() }); std::thread::sleep(std::time::Duration::from_millis(20));",
    ] {
        project.write(
            "benches/allocs.rs",
            &suite(&format!("{start}{body}{}", boxes("last", "2"))),
        );
        project.boxscore("run").expect(0, &[]);
        let later = project.scenario("later");
        assert_eq!(
            (
                later.repeats().unwrap().first_call.allocs,
                later.repeats().unwrap().max.allocs,
                project.scenario("last").repeats().unwrap().max.allocs
            ),
            (1.0, 0.0, 2.0)
        );
    }
}
