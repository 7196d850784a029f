//! How a change is explained to its reviewer.

use crate::project::{Project, Ran};

const LIBRARY: &str = "use std::hint::black_box;
pub mod util;

pub fn parse(key: &String) {
    black_box(key.clone());
    black_box(util::copy(key));
    let count = key.len();
    black_box(count);
}

pub fn join(key: &str) -> String {
    let mut text = String::with_capacity(64);
    for _ in 0..16 {
        text.push_str(key);
    }
    text
}
";
const UTIL: &str = "pub fn copy(key: &str) -> Vec<u8> {\n    key.as_bytes().to_vec()\n}\n";
const LAST_LINE: &str = "    black_box(count);\n";

/// Nine scenarios call `parse`, and one calls `join`.
fn committed(name: &str) -> Project {
    let body = format!(
        r#"for n in 1..=9 {{ let key = "k".repeat(n); suite.add(format!("parse/{{n}}"), move || {name}::parse(&key)).calls(2); }}
        suite.add("join", || {name}::join("four")).calls(2);"#
    );
    let project = Project::new(name, &body);
    project
        .write("src/lib.rs", LIBRARY)
        .write("src/util.rs", UTIL);
    project.boxscore("check --update").expect(0, &[]);
    project.commit("start");
    project
}

fn add_line(project: &Project, line: &str) {
    project.edit("src/lib.rs", LAST_LINE, &format!("{LAST_LINE}    {line}\n"));
}

/// What it prints, and the job summary.
fn in_ci(project: &Project, words: &str) -> (Ran, String) {
    let mut check = project.cli(&format!("{words} --profile dev --out out --github"));
    project.write("out/job.md", "");
    let ran = Ran::of(check.env("GITHUB_STEP_SUMMARY", project.path("out/job.md")));
    (ran, project.read("out/job.md"))
}

#[test]
fn a_new_call_of_an_old_helper_is_blamed_once_for_nine_scenarios() {
    let project = committed("helped");
    add_line(&project, "black_box(util::copy(&key[..]));");
    project.commit("planted");
    let (ran, summary) = in_ci(&project, "check");
    let cause = "src/lib.rs:9 in parse (added): Vec<u8>, through copy at src/util.rs:2";
    let lines = Vec::from_iter(ran.text.lines().take(3));
    assert_eq!(
        lines,
        [
            "Failed: 9 worse, 1 unchanged, against the baseline",
            cause,
            "  parse/1   2 -> 3 allocations per call (+1, +50%), 2 -> 3 bytes (+1, +50%)",
        ]
    );
    assert_eq!(ran.text.matches("::error").count(), 1);
    ran.expect(1, &["::error file=src/lib.rs,line=9,"]);
    assert!(summary.lines().nth(1).unwrap().contains(cause));
    assert!(summary.lines().count() <= 15, "{summary}");
    assert!(
        project
            .read("out/index.html")
            .contains("&amp;key[..]));</mark>")
    );

    // A shallow clone gives the same verdict, and says what it lacks.
    let shallow = Project::empty();
    let mut clone = shallow.command("git", "clone --depth 1 --no-local");
    Ran::of(clone.arg(project.path("")).arg(".")).expect(0, &[]);
    let mut check = shallow.cli("check --out out --from");
    check.arg(project.path("out/results.json"));
    let phrases = ["9 worse", "src/util.rs:2 in copy", "This clone is shallow"];
    Ran::of(&mut check).expect(1, &phrases);
    shallow.plain("history").expect(2, &["fetch --unshallow"]);
    let bisect = shallow.plain("bisect join --good HEAD~1");
    bisect.expect(2, &["no revision \"HEAD~1\"", "fetch --unshallow"]);
}

#[test]
fn a_second_clone_is_told_from_the_first_and_a_rename_is_no_row() {
    let project = committed("cloned");
    add_line(&project, "black_box(key.clone());");
    project.edit("src/lib.rs", "util::copy", "util::duplicate");
    project.edit("src/util.rs", "copy", "duplicate");
    let ran = project.boxscore("check parse/3");
    let ran = ran.expect(1, &["\nsrc/lib.rs:9 in parse (added): String\n"]);
    assert!(!ran.text.contains("Vec<u8>"), "{}", ran.text);
}

#[test]
fn a_leak_is_blamed_on_its_own_type_and_rows_add_up() {
    let project = committed("leaked");
    add_line(&project, "std::mem::forget(black_box(Box::new(1_u8)));");
    project.edit(
        "src/lib.rs",
        "black_box(key.clone())",
        "black_box(key.len())",
    );
    project.edit(
        "src/lib.rs",
        "let count",
        "black_box([Box::new(7_u16), Box::new(8)]);\nlet count",
    );
    let ran = project.boxscore("check parse/9").expect(
        1,
        &[
            "Failed: 1 mixed",
            "parse/9   +2 allocations (+100%), +4 bytes (+22%)",
            "No longer in parse: String\n  parse/9   -1 allocation (-50%), -9 bytes (-50%)",
            "parse/9   mixed: 2 -> 4 allocations per call (+2, +100%), 18 -> 14 bytes (-4, -22%)",
        ],
    );
    let lines = Vec::from_iter(ran.text.lines().skip(1).take(2));
    assert_eq!(
        lines,
        [
            "src/lib.rs:10 in parse (added): Box<u8>",
            "  parse/9   +1 allocation (+50%), +1 byte (+6%), +1 leaked byte",
        ]
    );
}

#[test]
fn growth_is_labelled_with_the_line_that_made_the_buffer() {
    let project = committed("regrown");
    project.edit("src/lib.rs", "with_capacity(64)", "with_capacity(4)");
    let cause = "src/lib.rs:12 in join (changed): String growth at src/lib.rs:14\n";
    project.boxscore("check --update join").expect(0, &[cause]);
    project.write("out/regrown.json", &project.read("out/results.json"));
    project.write(
        "out/old.baseline",
        &project.git("show HEAD:boxscore.baseline"),
    );
    let without_git = project.plain("compare out/old.baseline out/regrown.json --out out");
    without_git.expect(
        1,
        &["src/lib.rs:14 in join: String growth, made at src/lib.rs:12"],
    );
    project.edit("src/lib.rs", "with_capacity(4)", "with_capacity(64)");
    let gone = "No longer in join: String growth, made at src/lib.rs:12";
    project.boxscore("check join").expect(0, &[gone]);
}

#[test]
fn a_capacity_is_blamed_though_the_buffer_grows_in_another_function() {
    let library = "pub fn work() -> Vec<u32> {
    let hint = 64;
    let mut list = empty(hint);
    fill(&mut list);
    list
}
fn empty(_room: usize) -> Vec<u32> {
    Vec::with_capacity(_room)
}
fn fill(list: &mut Vec<u32>) {
    (0..64).for_each(|n| list.push(n));
}
";
    let project = Project::new("roomy", r#"suite.add("work", roomy::work).calls(2);"#);
    project.write("src/lib.rs", library);
    project.boxscore("check --update").expect(0, &[]);
    project.commit("start");
    for (old, new, cause) in [
        (
            "hint = 64",
            "hint = 2",
            "src/lib.rs:2 in work (changed): Vec<u32> growth",
        ),
        (
            "with_capacity(_room)",
            "new()",
            "src/lib.rs:8 in empty (changed): Vec<u32> growth",
        ),
    ] {
        project.write("src/lib.rs", &library.replace(old, new));
        let ran = project.boxscore("check").expect(1, &[]);
        assert!(
            ran.text.lines().nth(1).unwrap().starts_with(cause),
            "{}",
            ran.text
        );
    }
}

#[test]
fn a_raised_baseline_is_said_by_the_update_the_pull_request_and_compare() {
    let project = committed("raised");
    project.write("out/old.baseline", &project.read("boxscore.baseline"));
    project.git("update-ref refs/remotes/origin/trunk HEAD");
    add_line(
        &project,
        "(0..1000).for_each(|n| drop(black_box(Box::new(n))));",
    );
    let figures = "parse/1   2 -> 1,002 allocations per call (+1,000, +50,000%)";
    let update = project.boxscore("check --update");
    update.expect(0, &["Accepted: 9 worse", figures]);
    project.commit("raise");

    let raised = "The baseline was raised for 9 scenarios since origin/trunk";
    let (ran, summary) = in_ci(&project, "check --base origin/trunk");
    ran.expect(0, &[raised, "::warning file=src/lib.rs,line=9,"]);
    assert!(summary.lines().next().unwrap().contains(raised) && summary.contains(figures));
    let mut on_github = project.cli("check --from out/results.json --out out");
    Ran::of(on_github.env("GITHUB_BASE_REF", "trunk")).expect(0, &[raised]);
    Ran::of(on_github.env("GITHUB_BASE_REF", "unfetched"))
        .expect(0, &["Nothing was compared with origin/unfetched"]);
    project
        .boxscore("check --base trnuk")
        .expect(2, &["no revision \"trnuk\""]);

    let compare = project.plain("compare out/old.baseline boxscore.baseline --out out");
    compare.expect(1, &["9 worse, 1 unchanged", figures, "in parse: Box<i32>"]);
}

#[test]
fn a_budget_and_a_new_or_gone_scenario_give_their_figures() {
    let body = r#"suite.add("kept", || (black_box(String::from("larger and older")), std::mem::forget(black_box(Box::new(1_u8))))).calls(2);
        suite.add("old", || Box::new(1_u16)).calls(2);"#;
    let project = Project::new("budgeted", body);
    project.boxscore("check --update").expect(0, &[]);
    project.write("before.json", &project.read("out/results.json"));
    let budget = ")).calls(2).budget(boxscore::Budget::new().leaked_bytes(0));\n";
    project.edit(
        "benches/allocs.rs",
        "))).calls(2);\n",
        &format!("){budget}"),
    );
    project.edit("benches/allocs.rs", "\"old\"", "\"new\"");
    let broken = "kept   over budget: leaked bytes: 1, where the budget is 0\n  Box<u8> at benches/allocs.rs:4";
    project.boxscore("check").expect(1, &[broken]);

    let ran = project
        .plain("compare before.json out/results.json --out out")
        .expect(
            1,
            &[
                "new   is new: 1 allocation of 2 bytes per call\n  Box<u16> at benches/allocs.rs:5",
                "old   has gone: 1 allocation of 2 bytes per call\n  Box<u16>",
            ],
        );
    assert!(!(ran.text + &project.read("out/index.html")).contains("--update"));
}
