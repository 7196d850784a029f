//! How `check` reads, judges by and updates a baseline. `versions.rs` has the code that is measured.

use boxscore_format::results::{Growth, ScenarioResult, Source};

use crate::project::Ran;
use crate::replay::{MEASURED, Replay};

const BASELINE: &str = "boxscore.baseline";

/// Replaces the results with scenarios `a`, `b` and so on, which make this many allocations.
fn count(replay: &Replay, counts: &[u32]) {
    replay
        .switch_to("parser")
        .only("other")
        .edit_results(|results| {
            let idle = results.scenarios.remove(0);
            results.selection.filters.clear();
            for (name, &count) in ('a'..).zip(counts) {
                let mut scenario = ScenarioResult {
                    name: name.into(),
                    ..idle.clone()
                };
                scenario.per_call.allocs = count.into();
                results.scenarios.push(scenario);
            }
        });
}

#[test]
fn any_rise_fails_and_a_fall_passes() {
    let replay = Replay::of("parser");
    count(&replay, &[0, 200, 163_633, 5]);
    replay.check("--update").expect(0, &[]);
    count(&replay, &[1, 201, 164_434, 4]);
    let ran = replay.check("").expect(
        1,
        &[
            "a   0 -> 1 ",
            "b   200 -> 201 ",
            "c   163,633 -> 164,434 allocations per call (+801, +0.5%)",
            "3 worse, 1 better",
        ],
    );
    assert!(!ran.text.contains("NaN") && !ran.text.contains("inf "));
    replay
        .only("d")
        .check("")
        .expect(0, &["d   better: 5 -> 4 "]);
    replay.check("--fail-on-improvement").expect(1, &[]);
}

#[test]
fn a_tolerance_covers_a_rise_and_a_mistyped_one_is_refused() {
    let replay = Replay::of("parser");
    let project = &replay.switch_to("parser_with_a_clone").0;
    let tolerance = "[tolerance.\"parse/*\"]\nallocs = 1\nbytes = \"60%\"\npeak = 3\n";
    project.write("boxscore.toml", tolerance);
    replay.check("").expect(0, &["within tolerance"]);
    for (old, new, code, phrase) in [
        ("60%", "59%", 1, "5 -> 8 bytes"),
        ("parse/", "prase/", 2, "\"prase/*\" matches no scenario"),
        ("peak", "peek", 2, "unknown field `peek`"),
    ] {
        project.edit("boxscore.toml", old, new);
        replay.check("").expect(code, &[phrase]);
    }
}

#[test]
fn the_first_call_and_the_growth_of_bytes_are_gated() {
    let replay = Replay::of("memoised");
    std::fs::remove_file(replay.0.path(BASELINE)).unwrap();
    let growth = ["growth of allocations: linear", "growth of bytes: linear"];
    replay.check("--update").expect(0, &growth);
    replay.switch_to("memoised_and_larger").check("").expect(
        1,
        &[
            "table   11 -> 10,001 allocations in the first call",
            "benches/allocs.rs:5 in scenarios: Box<u32>",
            "growth of bytes: linear -> quadratic",
            "leaked bytes: 900, where the budget is 10",
        ],
    );
    replay.only("rows/100").edit_results(|results| {
        assert_eq!(
            results.scenarios[0].repeats().unwrap().growth,
            Some(Growth::Linear)
        );
    });
}

#[test]
fn a_bad_baseline_stops_the_gate_and_nothing_is_written() {
    let replay = Replay::of("parser");
    let project = &replay.0;
    let good = project.read(BASELINE);
    let conflict = "<<<<<<< HEAD\nallocs = 3\n=======\nallocs = 4\n>>>>>>> other\n";
    for (text, cause) in [
        (good[..good.len() - 20].to_owned(), "corrupt or cut short"),
        (
            good.replace("allocs = 3\n", conflict),
            "merge conflict markers",
        ),
        (
            good.replace("allocs = 3\n", "allocs = nan\n"),
            "must be finite",
        ),
        (
            good.replace("format = 3", "format = 4\nnew = true"),
            "Install a newer",
        ),
    ] {
        project.write(BASELINE, &text);
        replay.check("").expect(2, &[cause]);
        replay.check("--update").expect(2, &[cause]);
        assert_eq!(project.read(BASELINE), text);
    }
    project.write(BASELINE, "");
    replay.check("").expect(2, &["it is empty"]);
    std::fs::remove_file(project.path(BASELINE)).unwrap();
    replay.check("").expect(2, &["there is no baseline"]);
    replay.edit_results(|results| results.selection.source = Source::Tests);
    replay.check("").expect(2, &["only suites have a baseline"]);
    assert!(!project.path(BASELINE).exists());
}

#[test]
fn new_and_gone_scenarios_fail_and_an_update_keeps_what_it_did_not_run() {
    let replay = Replay::of("parser");
    let project = &replay.0;
    let other_target =
        "\n[scenarios.wasm32-wasip1.\"other\"]\nsuite = \"app/allocs\"\nallocs = 9\n";
    project
        .write(BASELINE, &(project.read(BASELINE) + other_target))
        .edit(BASELINE, "= \"rustc 1", "= \"rustc 0");
    let renamed = replay.switch_to("parser_with_a_new_name").check("");
    renamed.expect(1, &["another   is new", "other   has gone"]);

    // Replacing the file, and never writing into it, is what makes a kill safe.
    std::fs::hard_link(project.path(BASELINE), project.path("old")).unwrap();
    replay.only("other").check("--update").expect(0, &[]);
    assert!(
        project.read(BASELINE).contains(other_target) && !project.read("old").contains("another")
    );
    let whole = replay.switch_to("parser_with_a_new_name").check("");
    whole.expect(0, &["2 unchanged"]);
    let worse = replay
        .switch_to("parser_with_a_clone")
        .only("parse")
        .check("");
    worse.expect(1, &["The build differs: was rustc 0"]);
}

#[test]
fn updates_at_once_keep_each_others_entries_and_every_comment() {
    let replay = Replay::of("words");
    let project = &replay.0;
    std::fs::remove_file(project.path(BASELINE)).unwrap();
    replay.only("join").check("--update").expect(0, &[]);
    project.edit(BASELINE, "allocs = 1\n", "allocs = 1 # agreed\n");
    let updates = Vec::from_iter((1..=9).map(|n| {
        replay.switch_to("words").only(&format!("parse/{n}"));
        project.write(&format!("{n}.json"), &project.read(MEASURED));
        project.cli(&format!("check --update --from {n}.json --out {n}"))
    }));
    std::thread::scope(|scope| {
        for mut update in updates {
            scope.spawn(move || Ran::of(&mut update).expect(0, &[]));
        }
    });
    assert_eq!(project.read(BASELINE).matches("suite = ").count(), 10);
    assert!(project.read(BASELINE).contains("allocs = 1 # agreed\n"));
    replay
        .check("")
        .expect(0, &["Passed in part", "left out 9 scenarios"]);
    replay
        .switch_to("words")
        .check("")
        .expect(0, &["Passed: 10 unchanged"]);
}

#[test]
fn two_saved_results_are_compared_with_no_baseline() {
    let replay = Replay::of("parser");
    let project = &replay.0;
    project.write("before.json", &project.read(MEASURED));
    replay.switch_to("parser_with_a_clone");
    project
        .plain(&format!("compare before.json {MEASURED} --out again"))
        .expect(1, &["src/lib.rs:6 in Parser::key: String"]);
    project
        .plain(&format!("compare {MEASURED} before.json --out again"))
        .expect(0, &["4 -> 3"]);
}
