//! The rule, on a fake gauge.

use boxscore_format::results::{Figures, Results, ScenarioResult, Source};
use boxscore_format::{Frame, Site};
use boxscore_judge::{
    Change, Gauge, Judged, Lines, Measurement, Question, Request, Side, Version, judge,
};
use boxscore_reports::gate::{Policy, Why};
use boxscore_reports::review::{Diff, FileVersions};
use boxscore_source::{Statements, Touched};

const OLD: &str = "fn work() {\n    make();\n}\nfn rare() {\n    make();\n}\n";
/// It adds lines 3, 7 and 9.
const NEW: &str = "fn work() {\n    make();\n    copy();\n}\nfn rare() {\n    make();\n    twice();\n}\nfn unused() { more() }\n";

/// One run of a fake test.
#[derive(Clone, Copy)]
struct Run {
    version: Version,
    is_alone: bool,
    /// How many runs of any test came before it.
    number: usize,
}

impl Run {
    fn by_code<T>(self, old: T, new: T) -> T {
        if self.version.code == Side::Old {
            old
        } else {
            new
        }
    }

    fn by_tests<T>(self, old: T, new: T) -> T {
        if self.version.tests == Side::Old {
            old
        } else {
            new
        }
    }

    fn is_blend(self) -> bool {
        self.version.code != self.version.tests
    }
}

/// A test that allocates so many times at each of these lines of `src/lib.rs`, 8 bytes each time.
fn test(name: &str, lines: &[(u32, u32)]) -> ScenarioResult {
    let mut test = ScenarioResult::of_one_call(Figures::default());
    test.name = name.into();
    for &(line, allocs) in lines.iter().filter(|(_, allocs)| *allocs > 0) {
        let mut frame = Frame::new("app::work".into(), Some("src/lib.rs".into()), Some(line));
        frame.own = true;
        let mut site = Site::<f64>::default();
        (site.origin.file, site.origin.line) = (frame.file.clone(), frame.line);
        (site.origin.function, site.origin.call) =
            (Some("work".into()), Some(format!("call{line}")));
        (site.allocs, site.bytes) = (allocs.into(), f64::from(allocs) * 8.0);
        site.stack = vec![test.frames.len() as u32];
        test.per_call.allocs += site.allocs;
        test.per_call.bytes += site.bytes;
        test.frames.push(frame);
        test.sites.push(site);
    }
    test
}

fn sized(allocs: f64, bytes: f64, peak_bytes: f64) -> Vec<ScenarioResult> {
    let figures = Figures {
        allocs,
        bytes,
        peak_bytes,
        ..Figures::default()
    };
    vec![ScenarioResult {
        name: "t".into(),
        ..ScenarioResult::of_one_call(figures)
    }]
}

struct Fake<F> {
    tests: F,
    runs: usize,
    requests: Vec<Version>,
}

impl<F: Fn(Run) -> Vec<ScenarioResult>> Gauge for Fake<F> {
    fn measure(&mut self, request: &Request<'_>) -> anyhow::Result<Measurement> {
        self.requests.push(request.version);
        let mut results = Results::default();
        results.selection.source = Source::Tests;
        for _ in 0..request.runs {
            self.runs += 1;
            let mut tests = (self.tests)(Run {
                version: request.version,
                is_alone: request.is_alone,
                number: self.runs,
            });
            tests.retain(|test| request.only.is_none_or(|only| only.contains(&test.name)));
            tests
                .iter_mut()
                .zip(&results.scenarios)
                .for_each(|(test, earlier)| test.widen(earlier));
            results.scenarios = tests;
        }
        // Only `work` and `rare` are compiled, and a test runs the lines at which it allocates.
        let mut lines = Lines::default();
        (1..=8).for_each(|line| lines.note("src/lib.rs", line, false));
        for site in results.scenarios.iter().flat_map(|test| &test.sites) {
            lines.note("src/lib.rs", site.origin.line.unwrap(), true);
        }
        Ok(Measurement {
            results,
            lines: request.needs_lines.then_some(lines),
        })
    }
}

fn change(product: bool, tests: bool) -> Change {
    Change {
        touched: Touched { product, tests },
        diff: Diff::of(&[FileVersions {
            path: "src/lib.rs".into(),
            before: OLD.into(),
            after: NEW.into(),
        }]),
        ..Change::default()
    }
}

fn judged(change: &Change, tests: impl Fn(Run) -> Vec<ScenarioResult>) -> (Judged, Vec<Version>) {
    let mut fake = Fake {
        tests,
        runs: 0,
        requests: Vec::new(),
    };
    let question = Question {
        source: Source::Tests,
        change,
        policy: &Policy::default(),
        against: "main",
        needs_sites: false,
    };
    (judge(&mut fake, &question).unwrap(), fake.requests)
}

/// The verdict, and then what it says of each test.
fn verdict(change: &Change, tests: impl Fn(Run) -> Vec<ScenarioResult>) -> String {
    let comparison = judged(change, tests).0.comparison;
    let changes = comparison
        .changes
        .iter()
        .map(|change| format!(" | {} {}", change.name, change.headline()));
    comparison.verdict().replace(", against main", "") + &String::from_iter(changes)
}

#[track_caller]
fn assert_starts(text: String, start: &str) {
    assert!(text.starts_with(start), "{text}");
}

#[test]
fn a_passing_check_measures_each_side_once() {
    let (judged, requests) = judged(&change(true, false), |_| vec![test("t", &[(2, 1)])]);
    assert_eq!(
        judged.comparison.verdict(),
        "Passed: 1 unchanged, against main"
    );
    assert_eq!(requests, [Version::OLD, Version::NEW]);
}

#[test]
fn with_the_same_product_not_even_noise_is_a_change() {
    let noisy = |run: Run| vec![test("t", &[(2, run.number as u32)])];
    assert_eq!(verdict(&change(false, false), noisy), "Passed: 1 unchanged");
    assert_starts(
        verdict(&change(false, true), noisy),
        "Passed: 1 edited, 0 unchanged",
    );
}

#[test]
fn smaller_data_or_a_smaller_test_hides_no_rise() {
    let tests = |run: Run| {
        vec![test(
            "t",
            &[(2, 1 + run.by_code(1, 3) * run.by_tests(100, 10))],
        )]
    };
    assert_starts(
        verdict(&change(true, true), tests),
        "Failed: 1 worse, 0 unchanged | t 101 -> 301",
    );
}

#[test]
fn a_larger_test_is_no_rise() {
    let tests = |run: Run| vec![test("t", &[(2, run.by_tests(10, 100))])];
    assert_starts(
        verdict(&change(true, true), tests),
        "Passed: 1 edited, 0 unchanged",
    );
}

#[test]
fn a_renamed_or_removed_test_still_shows_a_rise_once() {
    let renamed = |run: Run| {
        vec![test(
            run.by_tests("old::t", "new::t"),
            &[(2, run.by_code(1, 2))],
        )]
    };
    assert_starts(
        verdict(&change(true, true), renamed),
        "Failed: 1 worse, 0 unchanged | new::t 1 -> 2",
    );
    let removed = |run: Run| run.by_tests(vec![test("t", &[(2, run.by_code(1, 2))])], Vec::new());
    let (judged, _) = judged(&change(true, true), removed);
    assert!(!judged.comparison.passed() && judged.results.scenarios[0].per_call.allocs == 2.0);
}

#[test]
fn a_new_test_is_compared_where_it_runs_on_the_old_code() {
    let rises = |run: Run| run.by_tests(Vec::new(), vec![test("t", &[(2, run.by_code(1, 2))])]);
    assert_starts(verdict(&change(true, true), rises), "Failed: 1 worse");
    let of_new_function =
        |run: Run| Vec::from_iter((run.version == Version::NEW).then(|| test("t", &[(3, 1000)])));
    assert_eq!(
        verdict(&change(true, true), of_new_function),
        "Passed: 1 new, 0 unchanged | t is new"
    );
}

#[test]
fn beside_a_new_signature_only_a_rise_at_a_changed_line_fails() {
    let with = |lines: [(u32, u32); 2]| {
        move |run: Run| {
            Vec::from_iter(
                (!run.is_blend()).then(|| run.by_code(test("t", &[(1, 1)]), test("t", &lines))),
            )
        }
    };
    assert_starts(
        verdict(&change(true, true), with([(1, 1), (3, 4)])),
        "Failed: 1 worse, 0 unchanged | t 1 -> 5",
    );
    let elsewhere = verdict(&change(true, true), with([(1, 5), (3, 0)]));
    assert!(
        elsewhere.starts_with("Passed in part: 1 not judged") && elsewhere.contains("1 -> 5"),
        "{elsewhere}"
    );
}

#[test]
fn small_sizes_count_for_nothing_and_a_larger_fall_pays_for_a_rise() {
    let cases = [
        (
            [9.0, 100.0, 100.0],
            [9.0, 164.0, 164.0],
            "Passed: 1 unchanged",
        ),
        (
            [9.0, 100_000.0, 100.0],
            [9.0, 91_000.0, 100.0],
            "Passed: 1 unchanged",
        ),
        ([9.0, 100.0, 100.0], [8.0, 100.0, 260.0], "Passed: 1 better"),
        (
            [1.0, 51_600.0, 51_600.0],
            [2.0, 4_600.0, 4_600.0],
            "Passed: 1 traded",
        ),
        (
            [9.0, 5_000.0, 100.0],
            [9.0, 40_000.0, 100.0],
            "Failed: 1 worse",
        ),
        (
            [9.0, 9_000.0, 100.0],
            [90.0, 6_000.0, 100.0],
            "Failed: 1 mixed",
        ),
        (
            [1000.0, 100.0, 100.0],
            [1001.0, 100.0, 100.0],
            "Failed: 1 worse",
        ),
    ];
    for (old, new, expected) in cases {
        let tests = |run: Run| {
            let [allocs, bytes, peak] = run.by_code(old, new);
            sized(allocs, bytes, peak)
        };
        assert_starts(verdict(&change(true, false), tests), expected);
    }
}

#[test]
fn noise_is_neither_better_nor_worse_and_a_rise_above_it_fails() {
    for period in 2..8 {
        let noisy = |rise| {
            move |run: Run| {
                vec![test(
                    "t",
                    &[(2, (10 + run.number % period) as u32 + run.by_code(0, rise))],
                )]
            }
        };
        assert_starts(
            verdict(&change(true, false), noisy(0)),
            "Passed: 1 unstable",
        );
        assert_starts(verdict(&change(true, false), noisy(8)), "Failed: 1 worse");
    }
}

#[test]
fn work_that_only_moves_between_tests_of_one_process_is_no_rise() {
    let tests = |run: Run| {
        let pays_for_the_static = run.is_alone || run.version.code == Side::New;
        vec![test(
            "second",
            &[(2, 1 + 50 * u32::from(pays_for_the_static))],
        )]
    };
    assert_eq!(verdict(&change(true, false), tests), "Passed: 1 unchanged");
}

#[test]
fn many_rises_take_as_few_measurements_as_one() {
    let tests = |run: Run| {
        Vec::from_iter((0..100).map(|number| test(&number.to_string(), &[(2, run.by_code(1, 2))])))
    };
    let (judged, requests) = judged(&change(true, false), tests);
    assert_eq!((judged.comparison.changes.len(), requests.len()), (100, 6));
}

#[test]
fn a_failing_test_is_a_failure_now_and_is_not_judged_if_it_failed_before() {
    let failing_on = |side| {
        move |run: Run| {
            let error = (run.version.code == side).then(|| "it panicked".into());
            vec![ScenarioResult {
                error,
                ..test("t", &[(2, 1)])
            }]
        }
    };
    assert_starts(
        verdict(&change(true, false), failing_on(Side::New)),
        "Failed: 1 failed",
    );
    assert_starts(
        verdict(&change(true, false), failing_on(Side::Old)),
        "Passed in part: 1 not judged",
    );
}

#[test]
fn changed_lines_are_named_unless_a_compared_test_ran_them() {
    let mut change = change(true, true);
    change
        .statements
        .insert("src/lib.rs".into(), Statements::of(NEW));
    let tests = |run: Run| {
        let new_test = (run.version == Version::NEW).then(|| test("new", &[(7, 1)]));
        Vec::from_iter(
            [test("t", &[(run.by_code(2, 3), 1)])]
                .into_iter()
                .chain(new_test),
        )
    };
    let comparison = judged(&change, tests).0.comparison;
    let unseen = comparison
        .unseen
        .iter()
        .map(|unseen| (unseen.location(), unseen.why));
    assert_eq!(
        Vec::from_iter(unseen),
        [
            ("src/lib.rs:7".into(), Why::NotRun),
            ("src/lib.rs:9".into(), Why::NotCompiled)
        ]
    );
    assert_starts(
        comparison.verdict(),
        "Passed in part: 1 new, 1 unchanged, 2 changed lines not seen to run",
    );
}

#[test]
fn the_line_at_which_a_test_rose_beside_a_new_signature_has_run() {
    let mut change = change(true, true);
    let statements = Statements::of(NEW);
    change.statements.insert("src/lib.rs".into(), statements);
    let tests = |run: Run| {
        let form = test("t", &[(2, 1), (3, run.by_code(0, 4))]);
        Vec::from_iter((!run.is_blend()).then_some(form))
    };
    let comparison = judged(&change, tests).0.comparison;
    let unseen = Vec::from_iter(comparison.unseen.iter().map(|unseen| unseen.location()));
    assert!(!comparison.passed());
    assert_eq!(unseen, ["src/lib.rs:7", "src/lib.rs:9"]);
}
