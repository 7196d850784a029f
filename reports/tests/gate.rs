//! The gate's rules, and the files that users edit.

mod common;

use boxscore_format::results::{FirstCall, Growth, Range, Repeats, Results, ScenarioResult};
use boxscore_reports::gate::{Baseline, Policy, Status, compare};
use common::{results, scenario};

fn status(before: ScenarioResult, after: ScenarioResult, policy: &str) -> Option<Status> {
    let baseline = Baseline::parse(&Baseline::of(&results([before])).render()).unwrap();
    compare(
        &baseline,
        &results([after]),
        &Policy::parse(policy).unwrap(),
        "",
    )
    .changes
    .first()
    .map(|change| change.status)
}

fn unstable(low: f64, high: f64) -> ScenarioResult {
    let [low, high] = [low, high].map(|allocs| scenario("a", allocs));
    ScenarioResult {
        unstable: Some(Range {
            low: low.per_call,
            high: high.per_call,
        }),
        ..low
    }
}

fn repeats(scenario: &mut ScenarioResult) -> &mut Repeats {
    scenario.repeats_mut().unwrap()
}

#[test]
fn each_figure_and_the_growth_class_can_fail_alone() {
    let changes: [fn(&mut ScenarioResult); 8] = [
        |after| after.per_call.allocs += 0.001,
        |after| after.per_call.bytes += 1.0,
        |after| after.per_call.peak_bytes += 1.0,
        |after| after.per_call.leaked_bytes += 0.01,
        |after| repeats(after).growth = Some(Growth::Quadratic),
        |after| repeats(after).bytes_growth = Some(Growth::Quadratic),
        |after| repeats(after).first_call.allocs += 1.0,
        |after| repeats(after).first_call.bytes += 1.0,
    ];
    let mut before = scenario("a", 1.0 / 3.0);
    *repeats(&mut before) = Repeats {
        growth: Some(Growth::NLogN),
        bytes_growth: Some(Growth::Linear),
        first: Some(FirstCall::default()),
        ..Repeats::default()
    };
    assert_eq!(status(before.clone(), before.clone(), ""), None);
    for change in changes {
        let mut after = before.clone();
        change(&mut after);
        assert_eq!(
            status(before.clone(), after.clone(), ""),
            Some(Status::Worse)
        );
        assert_eq!(status(after, before.clone(), ""), Some(Status::Better));
    }
}

#[test]
fn an_unstable_scenario_is_stored_and_judged_as_a_range() {
    assert!(
        Baseline::of(&results([unstable(10.0, 12.0)]))
            .render()
            .contains("allocs = [10, 12]")
    );
    assert_eq!(status(unstable(10.0, 12.0), unstable(11.0, 13.0), ""), None);
    assert_eq!(
        status(unstable(10.0, 12.0), unstable(13.0, 14.0), ""),
        Some(Status::Worse)
    );
    assert_eq!(
        status(unstable(10.0, 12.0), unstable(10.0, 100.0), ""),
        Some(Status::Worse)
    );
    assert_eq!(
        status(scenario("a", 10.0), unstable(10.0, 11.0), ""),
        Some(Status::Worse)
    );
}

#[test]
fn the_most_specific_tolerance_wins_in_any_order_and_any_way_of_saving() {
    let (wide, narrow) = (
        "[tolerance.\"*\"]\nallocs = 9\nbytes = \"100%\"\n",
        "# why\n[tolerance.a]\nallocs = 1 # more\n",
    );
    for text in [
        format!("{wide}{narrow}"),
        format!("\u{feff}{narrow}\n{wide}").replace('\n', "\r\n"),
    ] {
        assert_eq!(
            status(scenario("a", 10.0), scenario("a", 11.0), &text),
            Some(Status::Tolerated)
        );
        assert_eq!(
            status(scenario("a", 10.0), scenario("a", 12.0), &text),
            Some(Status::Worse)
        );
    }
    assert_eq!(
        status(
            scenario("a", 0.0),
            scenario("a", 1.0),
            "tolerance.a = { allocs = \"500%\", bytes = 8 }"
        ),
        Some(Status::Worse)
    );
    for bad in [
        "tolerence = {}",
        "tolerance.a.allocs = -1",
        "tolerance.a.allocs = inf",
        "tolerance.a.allocs = \"5\"",
    ] {
        assert!(Policy::parse(bad).is_err(), "{bad}");
    }
}

#[test]
fn a_baseline_reads_the_same_however_it_was_saved() {
    let text = Baseline::of(&results(
        ["b \"quoted\" \\ 한글", "a\u{7f}", "c"].map(|name| scenario(name, 2.5)),
    ))
    .render();
    let (head, tables) = text.split_once("\n\n").unwrap();
    let reordered = tables.rsplit("\n\n").fold(head.to_owned(), |text, table| {
        format!("{text}\n\n# a comment\n{table}")
    });
    for variant in [
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        reordered,
    ] {
        assert_eq!(
            Baseline::parse(&variant)
                .unwrap()
                .render()
                .replace("# a comment\n", ""),
            text
        );
    }
}

#[test]
fn an_update_keeps_every_comment() {
    let text = Baseline::of(&results(["a", "b", "c"].map(|name| scenario(name, 2.0)))).render();
    let commented = text
        .replacen("format = 3", "# one\nformat = 3 # two", 1)
        .replacen("\"a\"]\n", "\"a\"] # three\n# four\n", 1)
        .replacen("allocs = 2\n", "allocs = 2 # five\n", 1)
        .replacen("sites = [\n", "sites = [\n  # six\n", 1)
        .replacen("\"b\"]\n", "\"b\"]\n# seven\n", 1)
        + "# eight\n";
    let mut baseline = Baseline::parse(&commented.replace('\n', "\r\n")).unwrap();
    assert_eq!(
        baseline.update(&results(["a", "c"].map(|name| scenario(name, 3.0)))),
        ["b"]
    );
    let updated = baseline.render();
    for kept in [
        "# one\nformat = 3 # two\n",
        "\"a\"] # three\n# four\nsuite",
        "allocs = 3 # five\n",
        "# six\nsites",
        "# seven\n# eight\n",
    ] {
        assert!(updated.contains(kept), "no {kept:?} in:\n{updated}");
    }
    assert_eq!(Baseline::parse(&updated).unwrap().render(), updated);
}

#[test]
fn the_comment_of_a_figure_that_has_gone_moves_to_its_table() {
    let text = "format = 3\n[scenarios.\"thumbv8m.main-none-eabi\".a] # one\nleak = 8 # two\n\
        # three\n[[scenarios.\"thumbv8m.main-none-eabi\".a.sites]]\nallocs = 1 # four\n";
    let mut baseline = Baseline::parse(text).unwrap();
    baseline.update(&results([scenario("a", 2.0)]));
    let updated = baseline.render();
    for kept in [
        "# two\n[scenarios.",
        "\"a\"] # one\n",
        "# three\n# four\nsites",
    ] {
        assert!(updated.contains(kept), "no {kept:?} in:\n{updated}");
    }
}

#[test]
fn a_peak_of_threads_fails_when_any_timing_could_give_more_or_every_call_does() {
    let threaded = |least: f64, most: f64, ceiling: f64| {
        let mut threaded = scenario("a", 1e6);
        repeats(&mut threaded).min.peak_bytes = least;
        repeats(&mut threaded).max.peak_bytes = most;
        repeats(&mut threaded).max.bytes = 8e6;
        threaded.per_call.peak_bytes = most;
        repeats(&mut threaded).peak_ceiling = Some(ceiling);
        threaded
    };
    let before = || threaded(1e5, 1e5, 4e5);
    assert_eq!(status(before(), threaded(1e5, 4e5, 4e5 + 100.0), ""), None);
    assert_eq!(
        status(before(), threaded(1e5, 1e5, 4.1e5), ""),
        Some(Status::Worse)
    );
    assert_eq!(
        status(before(), threaded(2e5, 4e5, 4e5), ""),
        Some(Status::Worse)
    );
}

#[test]
fn a_figure_that_an_old_baseline_lacks_is_not_yet_gated() {
    let mut saved =
        boxscore_reports::saved::parse(include_bytes!("format-1/results.json")).unwrap();
    for scenario in &mut saved.scenarios {
        repeats(scenario).first = Some(FirstCall::default());
        repeats(scenario).first_call.allocs = 1e6;
    }
    let baseline = Baseline::parse(include_str!("format-1/boxscore.baseline")).unwrap();
    let comparison = compare(&baseline, &saved, &Policy::default(), "");
    assert!(
        comparison.passed() && comparison.caveats()[0].starts_with("Not yet gated in 4 scenarios")
    );
}

#[test]
fn deep_nesting_is_an_error() {
    for opening in ["[", "{a="] {
        assert!(Baseline::parse(&format!("format = 1\nx = {}", opening.repeat(100_000))).is_err());
    }
    for (filler, cause) in [("1,", "a line of over"), ("[\n", "brackets")] {
        let error =
            Baseline::parse(&format!("format = 1\nx = [{}", filler.repeat(2_000_000))).unwrap_err();
        assert!(error.to_string().contains(cause));
    }
}

/// These two files were written by the first release. They must open, whole, in every later one.
#[test]
fn format_2_opens_whole_and_an_update_gives_each_test_a_line() {
    let (json, text) = (
        include_str!("format-2/results.json"),
        include_str!("format-2/boxscore.baseline"),
    );
    let saved = boxscore_reports::saved::parse(json.as_bytes()).unwrap();
    let as_value = serde_json::from_str::<serde_json::Value>(json).unwrap();
    assert_eq!(serde_json::to_value(&saved).unwrap(), as_value);

    let mut baseline = Baseline::parse(text).unwrap();
    assert_eq!(
        compare(&baseline, &saved, &Policy::default(), "").unchanged,
        2
    );
    assert!(
        baseline
            .render()
            .contains(r#"type = "String", in = "boxes""#)
    );
    baseline.update(&saved);
    let updated = baseline.render();
    assert!(
        updated.ends_with("\n\"boxes\" = [2, 8, 8, 8]\n\"none\" = [0, 0, 0, 0]\n"),
        "{updated}"
    );

    let typed = updated
        .replace("[0, 0, 0, 0]", "[[0, 2], 0, 0, 0] # varies")
        .replace('\n', "\r\n");
    let mut ranged = Baseline::parse(&typed).unwrap();
    ranged.update(&saved);
    assert!(ranged.render().contains("[[0, 2], 0, 0, 0] # varies"));
    assert!(Baseline::parse(&updated.replace("8, 8, 8]", "8, 8]")).is_err());
}

#[test]
fn format_1_still_opens() {
    let (json, text) = (
        include_str!("format-1/results.json"),
        include_str!("format-1/boxscore.baseline"),
    );
    let saved: Results = boxscore_reports::saved::parse(json.as_bytes()).unwrap();
    assert_eq!(
        serde_json::to_value(&saved).unwrap(),
        serde_json::from_str::<serde_json::Value>(json).unwrap()
    );
    let comparison = compare(
        &Baseline::parse(text).unwrap(),
        &saved,
        &Policy::default(),
        "",
    );
    assert_eq!(
        (comparison.changes.len(), comparison.unchanged),
        (0, saved.scenarios.len())
    );
    assert_eq!(
        Baseline::parse(text).unwrap().render(),
        text.replace("format = 1", "format = 3")
    );
}

#[test]
fn format_3_opens_whole_and_shows_its_advice_as_text() {
    let json = include_str!("format-3/results.json");
    let saved = boxscore_reports::saved::parse(json.as_bytes()).unwrap();
    let as_value = serde_json::from_str::<serde_json::Value>(json).unwrap();
    assert_eq!(serde_json::to_value(&saved).unwrap(), as_value);
    let page = boxscore_reports::html::page(&saved, None, None);
    assert!(page.contains("src/lib.rs:4: <code>all</code> grows in the loop at line 3"));

    let text = include_str!("format-3/boxscore.baseline");
    let baseline = Baseline::parse(text).unwrap();
    assert_eq!(baseline.render(), text);
    let comparison = compare(&baseline, &saved, &Policy::default(), "");
    assert_eq!((comparison.changes.len(), comparison.unchanged), (0, 2));
}
