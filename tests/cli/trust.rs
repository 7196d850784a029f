//! Ways in which a worse commit could pass, or a baseline lose entries.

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
