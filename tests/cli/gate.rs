//! `check`, from the first baseline to a regression in CI.

use crate::project::{Project, Ran};
use crate::versions::{CLONE, PARSER};

const BASELINE: &str = "boxscore.baseline";

#[test]
fn one_added_clone_is_named_though_the_code_has_moved() {
    let body = r#"let parser = moved::Parser("key".into()); suite.add("parse/small", move || parser.key()); suite.add("other", || 1);"#;
    let project = Project::new("moved", body);
    project
        .write("src/lib.rs", PARSER)
        .boxscore("check --update")
        .expect(0, &["Updated"]);
    let baseline = project.read(BASELINE);
    project
        .edit(
            "src/lib.rs",
            "pub struct",
            &("\n".repeat(20) + "pub struct"),
        )
        .edit("src/lib.rs", "inline(never)", "inline(always)");
    let passed = project
        .boxscore("check --export markdown")
        .expect(0, &["Passed: 2 unchanged"]);
    assert!(!passed.text.contains("to name types"));
    project
        .boxscore("check other")
        .expect(0, &["Passed in part", "left out 1 scenario"]);
    project
        .boxscore("check nothing")
        .expect(2, &["no scenario matches \"nothing\""]);
    project.boxscore("check --update nothing").expect(2, &[]);
    project.boxscore("check --update");
    assert_eq!(project.read(BASELINE), baseline);

    project.edit("src/lib.rs", CLONE[0], CLONE[1]);
    let mut in_ci = project.cli("check --profile dev --out out --github");
    let explanation = "src/lib.rs:26 in Parser::key: String\n  parse/small   3 -> 4 allocations per call (+1, +33%), 5 -> 8 bytes (+3, +60%)";
    Ran::of(in_ci.env("GITHUB_STEP_SUMMARY", project.path("summary.md"))).expect(
        1,
        &[
            explanation,
            "::error file=src/lib.rs,line=26,",
            "This is outside git",
        ],
    );
    assert!(project.read("summary.md").contains("src/lib.rs:26"));
    assert!(
        project
            .read("out/index.html")
            .contains("black_box(key.clone());</mark>")
    );
    assert_eq!(project.read(BASELINE), baseline);

    project
        .write("src/lib.rs", "broken")
        .boxscore("check")
        .expect(2, &["the build failed"]);
    // The last results stay, and nothing that holds the last verdict does.
    assert_eq!(project.results().scenarios.len(), 2);
    assert_eq!(std::fs::read_dir(project.path("out")).unwrap().count(), 1);
}

#[test]
fn shards_merge_into_one_verdict() {
    let project = Project::new(
        "sharded",
        r#"for n in 0..12 { suite.add(format!("s{n}"), move || (n == 99).then(|| Box::new(n))); }"#,
    );
    project.boxscore("check --update").expect(0, &[]);
    project
        .edit("benches/allocs.rs", "99", "7")
        .edit("benches/allocs.rs", "0..12", "0..11");
    (1..=3).for_each(|shard| {
        drop(
            project
                .plain(&format!(
                    "run --profile dev --shard {shard}/3 --out {shard}"
                ))
                .expect(0, &[]),
        )
    });
    project
        .boxscore("check --from 1/results.json 3/results.json 2/results.json")
        .expect(1, &["s7   0 -> 1", "1 worse, 1 gone, 10 unchanged"]);
    project
        .boxscore("check --from 1/results.json 3/results.json")
        .expect(2, &["shard 2/3 is missing"]);
    project
        .boxscore("check --from 1/results.json")
        .expect(2, &["is missing"]);
    project
        .boxscore("check --from 1/results.json 1/results.json")
        .expect(2, &["twice"]);
}
