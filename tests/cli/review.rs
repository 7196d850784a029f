//! How a change is explained to its reviewer. `versions.rs` has the code that is measured.

use crate::project::{Project, Ran};
use crate::replay::{MEASURED, Replay};

fn committed(version: &str) -> Replay {
    let replay = Replay::of(version);
    replay.0.commit("start");
    replay
}

/// What a check prints, and its job summary.
fn in_ci(replay: &Replay, words: &str) -> (Ran, String) {
    let mut check = replay.command(&format!("{words} --github"));
    replay.0.write("out/job.md", "");
    let ran = Ran::of(check.env("GITHUB_STEP_SUMMARY", replay.0.path("out/job.md")));
    (ran, replay.0.read("out/job.md"))
}

#[test]
fn a_new_call_of_an_old_helper_is_blamed_once_for_nine_scenarios() {
    let replay = committed("words");
    let project = replay
        .switch_to("words_with_a_second_copy")
        .0
        .commit("planted");
    let (ran, summary) = in_ci(&replay, "");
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
    check.arg(project.path(MEASURED));
    let phrases = ["9 worse", "src/util.rs:2 in copy", "This clone is shallow"];
    Ran::of(&mut check).expect(1, &phrases);
    shallow.plain("history").expect(2, &["fetch --unshallow"]);
    let bisect = shallow.plain("bisect join --good HEAD~1");
    bisect.expect(2, &["no revision \"HEAD~1\"", "fetch --unshallow"]);
}

#[test]
fn a_second_clone_is_told_from_the_first_and_a_rename_is_no_row() {
    let replay = committed("words");
    replay.switch_to("words_with_a_second_clone_and_a_rename");
    let ran = replay.only("parse/3").check("");
    let ran = ran.expect(1, &["\nsrc/lib.rs:9 in parse (added): String\n"]);
    assert!(!ran.text.contains("Vec<u8>"), "{}", ran.text);
}

#[test]
fn a_leak_is_blamed_on_its_own_type_and_rows_add_up() {
    let replay = committed("words");
    replay.switch_to("words_with_a_leak_and_boxes_for_a_clone");
    let ran = replay.only("parse/9").check("").expect(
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
    let replay = committed("words");
    let project = &replay.0;
    project.write("out/old.baseline", &project.read("boxscore.baseline"));
    replay.switch_to("words_with_less_capacity").only("join");
    let cause = "src/lib.rs:12 in join (changed): String growth at src/lib.rs:14\n";
    replay.check("--update").expect(0, &[cause]);
    let without_git = project.plain(&format!("compare out/old.baseline {MEASURED} --out out"));
    without_git.expect(
        1,
        &["src/lib.rs:14 in join: String growth, made at src/lib.rs:12"],
    );
    let gone = "No longer in join: String growth, made at src/lib.rs:12";
    replay
        .switch_to("words")
        .only("join")
        .check("")
        .expect(0, &[gone]);
}

#[test]
fn a_capacity_is_blamed_though_the_buffer_grows_in_another_function() {
    let replay = committed("filled");
    for (version, cause) in [
        (
            "filled_with_a_low_hint",
            "src/lib.rs:2 in work (changed): Vec<u32> growth",
        ),
        (
            "filled_with_no_capacity",
            "src/lib.rs:8 in empty (changed): Vec<u32> growth",
        ),
    ] {
        let ran = replay.switch_to(version).check("").expect(1, &[]);
        assert!(
            ran.text.lines().nth(1).unwrap().starts_with(cause),
            "{}",
            ran.text
        );
    }
}

#[test]
fn a_raised_baseline_is_said_by_the_update_the_pull_request_and_compare() {
    let replay = committed("words");
    let project = &replay.0;
    project.write("out/old.baseline", &project.read("boxscore.baseline"));
    project.git("update-ref refs/remotes/origin/trunk HEAD");
    let figures = "parse/1   2 -> 1,002 allocations per call (+1,000, +50,000%)";
    let update = replay.switch_to("words_with_1000_boxes").check("--update");
    update.expect(0, &["Accepted: 9 worse", figures]);
    project.commit("raise");

    let raised = "The baseline was raised for 9 scenarios since origin/trunk";
    let (ran, summary) = in_ci(&replay, "--base origin/trunk");
    ran.expect(0, &[raised, "::warning file=src/lib.rs,line=9,"]);
    assert!(summary.lines().next().unwrap().contains(raised) && summary.contains(figures));
    let mut on_github = replay.command("");
    Ran::of(on_github.env("GITHUB_BASE_REF", "trunk")).expect(0, &[raised]);
    Ran::of(on_github.env("GITHUB_BASE_REF", "unfetched"))
        .expect(0, &["Nothing was compared with origin/unfetched"]);
    replay
        .check("--base trnuk")
        .expect(2, &["no revision \"trnuk\""]);

    let compare = project.plain("compare out/old.baseline boxscore.baseline --out out");
    compare.expect(1, &["9 worse, 1 unchanged", figures, "in parse: Box<i32>"]);
}

#[test]
fn a_budget_and_a_new_or_gone_scenario_give_their_figures() {
    let replay = Replay::of("leaky");
    let project = &replay.0;
    project.write("before.json", &project.read(MEASURED));
    replay.switch_to("leaky_with_a_budget_and_a_new_name");
    let broken = "kept   over budget: leaked bytes: 1, where the budget is 0\n  Box<u8> at benches/allocs.rs:4";
    replay.check("").expect(1, &[broken]);

    let ran = project
        .plain(&format!("compare before.json {MEASURED} --out out"))
        .expect(
            1,
            &[
                "new   is new: 1 allocation of 2 bytes per call\n  Box<u16> at benches/allocs.rs:5",
                "old   has gone: 1 allocation of 2 bytes per call\n  Box<u16>",
            ],
        );
    assert!(!(ran.text + &project.read("out/index.html")).contains("--update"));
}

#[test]
fn swapping_in_the_boxing_comparer_names_the_box_and_its_line() {
    let replay = Replay::of("list");
    let comparers = replay.0.read("src/comparers.rs");
    let index = comparers
        .lines()
        .position(|line| line.contains("Box::new(*left)"));
    let line = index.unwrap() + 1;
    let cause = format!(
        "src/comparers.rs:{line} or :{} in Boxed::equals: Box<Colour>",
        line + 1
    );
    let ran = replay.switch_to("list_that_boxes").check("");
    ran.expect(1, &["0 -> 2 allocations", &cause]);
}
