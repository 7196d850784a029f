//! Which line a review blames, on made-up sites.

mod common;

use boxscore_format::results::{Ended, Program, ScenarioResult, Shape};
use boxscore_format::{Frame, Kind, Site};
use boxscore_reports::gate::{Baseline, Difference, Policy, compare, compare_runs};
use boxscore_reports::history::{self, Commit, History};
use boxscore_reports::review::{Context, Diff, FileVersions, Review};
use common::{results, scenario};

/// A scenario whose function `f` makes this many `String`s of 8 bytes on each of these lines.
fn strings(lines: &[(u32, f64)]) -> ScenarioResult {
    let mut all = scenario("s", lines.iter().map(|(_, allocs)| allocs).sum());
    all.sites.clear();
    all.frames.clear();
    for &(line, allocs) in lines {
        let mut frame = Frame::new("app::f".into(), Some("a.rs".into()), Some(line));
        frame.own = true;
        let mut site = Site::default();
        site.origin.file = frame.file.clone();
        site.origin.line = frame.line;
        site.origin.function = Some("f".into());
        site.origin.kind = Kind::String;
        site.origin.type_name = Some("String".into());
        site.allocs = allocs;
        site.bytes = 8.0 * allocs;
        site.stack = vec![all.frames.len() as u32];
        all.frames.push(frame);
        all.sites.push(site);
    }
    all
}

fn review(before: ScenarioResult, after: ScenarioResult, [old, new]: [&str; 2]) -> Review {
    let after = results([after]);
    let baseline = Baseline::of(&results([before]));
    let versions = FileVersions {
        path: "a.rs".into(),
        before: old.into(),
        after: new.into(),
    };
    let context = Context {
        diffs: vec![Diff::of(&[versions])],
        ..Context::default()
    };
    let comparison = compare(&baseline, &after, &Policy::default(), "");
    Review::of(comparison, &after, context)
}

/// The first heading, when line 2 goes from one allocation to five.
fn blamed(old: &str, new: &str) -> String {
    let review = review(strings(&[(2, 1.0)]), strings(&[(2, 5.0)]), [old, new]);
    review.blocks[0].heading.text.clone()
}

#[test]
fn a_line_outside_the_function_or_with_only_a_method_in_common_is_not_blamed() {
    let code = "fn f() {\n    keep(name.to_string());\n}\n";
    for (old, new) in [
        (
            "struct S {\n    name: u32,\n}\n",
            "struct S {\n    name: u64,\n}\n",
        ),
        ("fn g() {\n    log(name);\n}\n", ""),
    ] {
        let heading = blamed(&format!("{code}{old}"), &format!("{code}{new}"));
        assert_eq!(heading, "a.rs:2 in f: String");
    }
    let unrelated = code.replace(");\n}", ");\n    other.to_string();\n}");
    assert_eq!(blamed(code, &unrelated), "a.rs:2 in f: String");
    assert_eq!(
        blamed(&code.replace('\n', "\r\n"), code),
        "a.rs:2 in f: String"
    );
}

#[test]
fn each_of_several_removed_lines_is_seen_and_none_is_quoted() {
    let old = "fn f() {\n    text.reserve(9);\n    trace();\n    text.push('a');\n}\n";
    let new = "fn f() {\n    text.push('a');\n}\n";
    let review = review(strings(&[(4, 1.0)]), strings(&[(2, 5.0)]), [old, new]);
    let block = &review.blocks[0];
    assert_eq!(
        block.heading.text,
        "a.rs:2 in f (a line was removed): String"
    );
    assert_eq!(block.code, None);
}

#[test]
fn a_reworded_line_is_not_charged_for_what_it_always_made() {
    let old = "fn f() {\n    keep(\"a\".to_owned());\n    keep(b.to_owned());\n}\n";
    let new = old.replace("\"a\"", "\"c\"");
    for (own, rise) in [(1.0, 100.0), (5.0, 3.0)] {
        let before = strings(&[(2, own), (3, 1.0)]);
        let review = review(before, strings(&[(2, own), (3, 1.0 + rise)]), [old, &new]);
        assert_eq!(review.blocks.len(), 1);
        assert_eq!(review.blocks[0].heading.text, "a.rs:2 or :3 in f: String");
    }
}

#[test]
fn the_largest_cause_leads_and_c_code_makes_no_row() {
    let old = "fn f() {\n    keep(a.to_owned());\n}\n";
    let new = old.replace("}\n", "    send(b.clone());\n}\n");
    let mut before = strings(&[(2, 1.0)]);
    before.sites.extend(scenario("c", 50.0).sites);
    before.sites[1].foreign = true;
    let review = review(before, strings(&[(2, 1001.0), (3, 1.0)]), [old, &new]);
    let headings = Vec::from_iter(review.blocks.iter().map(|block| &block.heading.text));
    assert_eq!(
        headings,
        [
            "a.rs:2 in f: String",
            "a.rs:3 in f (added): String",
            "In all:"
        ]
    );
}

#[test]
fn a_program_that_was_cut_short_never_passes() {
    let program = |allocs, ended, partial| {
        let whole = ScenarioResult {
            shape: Shape::Program(Program {
                lacks: Vec::from_iter(bool::then(partial, || "a child".into())),
                ended,
            }),
            ..scenario("app", allocs)
        };
        results([whole])
    };
    let good = Some(Ended::Code(0));
    let before = program(10.0, good, false);
    for (ended, partial, cause) in [
        (good, true, "partial"),
        (None, false, "not been seen to end"),
        (Some(Ended::Signal(11)), false, "SIGSEGV"),
    ] {
        let after = program(1.0, ended, partial);
        let comparison = compare_runs(&before, &after, &Policy::default(), "");
        let review = Review::of(comparison, &after, Context::default());
        assert!(review.verdict.starts_with("Failed") && review.details().concat().contains(cause));
    }
}

#[test]
fn a_verdict_on_programs_says_that_it_leaves_out_shrinks() {
    let program = |allocs, shrinks| {
        let shape = Shape::Program(Program {
            lacks: Vec::new(),
            ended: Some(Ended::Code(0)),
        });
        results([ScenarioResult {
            shape,
            shrinks,
            ..scenario("app", allocs)
        }])
    };
    let totals = |shrinks_before, shrinks_after| {
        let (before, after) = (program(10.0, shrinks_before), program(13.0, shrinks_after));
        let comparison = compare_runs(&before, &after, &Policy::default(), "");
        let review = Review::of(comparison, &after, Context::default());
        review.totals.unwrap()
    };
    assert_eq!(
        totals(Some([0, 0]), Some([3, 24])),
        "In all, over 1 program: 10 allocations, 80 bytes. Unlike a profile's totals, \
        these leave out resizes that only shrank a block: 0 before and 3 after"
    );
    // An earlier release did not count shrinks, so they are left out of neither side.
    for (before, after) in [(None, Some([3, 24])), (Some([0, 0]), Some([0, 0]))] {
        let totals = totals(before, after);
        assert!(totals.contains("10 -> 13 allocations") && !totals.contains("shrank"));
    }
}

#[test]
fn a_second_target_neither_splits_a_history_nor_hides_a_tolerance() {
    let baseline = |text: &str| Baseline::parse(&format!("format = 2\n{text}")).unwrap();
    let versions = [
        baseline("scenarios.linux.s.allocs = 1"),
        baseline("scenarios.linux.s.allocs = 99\nscenarios.mac.s.allocs = 1"),
    ];
    let mut all = History::default();
    for version in versions.clone() {
        let [hash, date, subject] = ["0"; 3].map(String::from);
        all.add(
            Commit {
                hash,
                date,
                subject,
            },
            version,
        );
    }
    assert!(history::text(&all).contains("s [linux]   1 -> 99 allocations"));

    let policy = Policy::parse("tolerance.s.allocs = 98").unwrap();
    let difference = Difference::of(&versions[0], &versions[1], &policy, "");
    assert_eq!(
        difference.comparison.tally(),
        "1 new, 1 within tolerance, 0 unchanged"
    );
}

#[test]
fn a_changed_constant_is_blamed_and_a_changed_layout_is_not() {
    let old = "fn f() {\n    make(ROOM);\n}\nconst ROOM: usize = 8;\n";
    assert_eq!(
        blamed(old, &old.replace('8', "1")),
        "a.rs:4 in ROOM (changed): String, through f at a.rs:2"
    );
    let tidied = old.replace("make(ROOM);", "return make(ROOM)");
    assert_eq!(blamed(old, &tidied), "a.rs:2 in f: String");
}

#[test]
fn a_broken_budget_gives_its_limit_and_then_its_lines() {
    let mut after = strings(&[(2, 6.0)]);
    after.repeats_mut().unwrap().over_budget = vec!["allocations: 6, where the budget is 1".into()];
    assert_eq!(
        review(strings(&[(2, 6.0)]), after, ["", ""]).details(),
        ["s   over budget: allocations: 6, where the budget is 1\n  \
        String at a.rs:2 in f: 6 allocations of 48 bytes"]
    );
}
