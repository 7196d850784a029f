//! Users' text stays text, and each export keeps its format's rules.

mod common;

use boxscore_format::results::{Ended, Program, Results, Shape, Timeline};
use boxscore_format::{Advice, Kind, text};
use boxscore_reports::explore::{Grouping, Query, Rows};
use boxscore_reports::gate::{Baseline, Policy, compare};
use boxscore_reports::review::{Context, Review};
use boxscore_reports::{export, html};
use common::{results, scenario};
use serde_json::{Value, json};

const AWKWARD: &str =
    "::x Vec<T> </script></noscript><img src=x> \"q\" 'q' a|b `c`; 한글, 5%\r\n##[error]";

fn regression(names: &[&str]) -> (Results, Review) {
    let with = |allocs: fn(f64) -> f64| {
        results(
            (1..)
                .zip(names)
                .map(|(rank, name)| scenario(name, allocs(rank.into()))),
        )
    };
    let mut after = with(|rank| 1.0 + rank);
    after.scenarios[0].timeline = Some(Timeline {
        x: names[0].into(),
        y: names[0].into(),
        points: vec![(0.0, 0.0), (1.0, 2.0)],
        ..Timeline::default()
    });
    after
        .sources
        .insert(names[0].into(), [(7, names[0].into())].into());
    let comparison = compare(
        &Baseline::of(&with(|_| 1.0)),
        &after,
        &Policy::default(),
        names[0],
    );
    let review = Review::of(comparison, &after, Context::default());
    (after, review)
}

#[test]
fn in_the_page() {
    let (after, review) = regression(&[AWKWARD]);
    let page = html::page(&after, Some(&review), None);
    assert!(page.contains("Vec&lt;T&gt; &lt;/script&gt;") && page.contains("한글"));
    assert_eq!(
        (
            page.matches("</script>").count(),
            page.contains("<img"),
            page.matches("</noscript>").count()
        ),
        (3, false, 1)
    );
}

#[test]
fn in_the_page_s_title_and_saved_advice() {
    let mut all = results([scenario(AWKWARD, 2.0)]);
    let mut advice = Advice::default();
    (advice.saves, advice.text) = (1.0, AWKWARD.into());
    let site = &mut all.scenarios[0].sites[0];
    site.origin.kind = Kind::Box;
    site.advice = Some(advice.into());
    let page = html::page(&all, None, None);
    assert!(page.contains("<title>boxscore: ::x Vec&lt;T&gt;"));
    assert!(page.contains(":7: ::x Vec&lt;T&gt;"));
    assert!(page.contains("<code>Box&lt;::x") && !page.contains("<img"));
}

#[test]
fn in_the_terminal_and_markdown() {
    let (after, review) = regression(&[AWKWARD]);
    for output in [text::table(&after.scenarios), review.details().join("\n")] {
        assert!(
            output
                .lines()
                .all(|line| !line.trim_start().starts_with("::") && !line.contains("##[")),
            "{output}"
        );
    }
    let table = export::markdown(&after, None);
    let row = table.lines().last().unwrap();
    assert!(row.starts_with("| `` \\::x Vec<T>"), "{row}");
    assert_eq!(row.replace("\\|", "").matches('|').count(), 5);

    let summary = export::markdown(&after, Some(&review));
    for line in summary.lines() {
        assert!(line.contains(" `` ") && line.ends_with(" ``"), "{line}");
    }
}

#[test]
fn in_csv() {
    let names = ["=1+1", "+a", "-a", "@a", AWKWARD];
    let all = results(names.map(|name| scenario(name, 0.01)));
    for table in [export::scenarios_csv(&all), export::sites_csv(&all)] {
        let rows: Vec<_> = csv::Reader::from_reader(&table[..])
            .into_records()
            .map(Result::unwrap)
            .collect();
        assert_eq!(
            Vec::from_iter(rows.iter().map(|row| &row[0])),
            ["'=1+1", "'+a", "'-a", "'@a", AWKWARD]
        );
        assert!(
            rows.iter()
                .flatten()
                .all(|cell| !cell.starts_with(['=', '+', '-', '@']))
        );
    }
}

#[test]
fn in_folded_stacks() {
    let folded = export::folded(&results([scenario(AWKWARD, 2.0)]));
    assert_eq!(
        (
            folded.lines().count(),
            folded.split(';').nth(1),
            folded.split(';').count()
        ),
        (1, Some("main"), 4)
    );
    assert!(folded.ends_with(" 20\n"));
}

#[test]
fn annotations_are_escaped_and_the_ten_worst_come_first() {
    let names: Vec<_> = (0..11)
        .map(|n| n.to_string())
        .chain(["a,b:c%\r\nd".into()])
        .collect();
    let (_, review) = regression(&Vec::from_iter(names.iter().map(String::as_str)));
    let annotations = export::annotations(&review, "sub/");
    assert_eq!(annotations.lines().count(), 10);
    let first = annotations.lines().next().unwrap();
    assert!(
        first.starts_with("::error file=sub/a%2Cb%3Ac%25%0D%0Ad,line=7,title="),
        "{first}"
    );
    assert!(first.contains("%0A  a,b:c%25\\r\\nd   1 -> 13 "), "{first}");
}

#[test]
fn a_summary_fits_in_a_comment() {
    let names: Vec<_> = (0..10_000).map(|n| format!("scenario/{n}")).collect();
    let (after, review) = regression(&Vec::from_iter(names.iter().map(String::as_str)));
    let markdown = export::markdown(&after, Some(&review));
    assert!(markdown.len() < 65_536 && markdown.lines().count() <= 15);
    assert!(markdown.contains("more are in the HTML report."));
}

#[test]
fn dhat_stacks_are_innermost_first_and_merged() {
    let mut twice = scenario("a", 2.0);
    let mut lifetimes = boxscore_format::Lifetimes::default();
    (lifetimes.total, lifetimes.most_bytes, lifetimes.most_blocks) = (30, 16, 2);
    twice.sites[0].lifetimes = Some(lifetimes);
    twice.sites.push(twice.sites[0].clone());
    let dhat: Value = serde_json::from_str(&export::dhat(&results([twice]))).unwrap();
    assert_eq!(
        dhat["ftbl"],
        json!(["[root]", "a (a:7)", "main (a:7)", "scenario a", "a at a:7"])
    );
    assert_eq!(
        dhat["pps"],
        json!([{"tb": 320, "tbk": 40, "tl": 60, "mb": 32, "mbk": 4,
            "gb": 0, "gbk": 0, "eb": 0, "ebk": 0, "fs": [4, 1, 2, 3]}])
    );
}

#[test]
fn trackers_get_their_documented_shapes_and_no_figure_for_a_failure() {
    let mut all = results([scenario("a", 2.0), scenario("b", 0.0)]);
    all.scenarios[1].error = Some("it hung".into());
    let [bencher, github] = [export::bencher(&all), export::github_benchmark(&all)]
        .map(|json| serde_json::from_str::<Value>(&json).unwrap());
    assert_eq!(
        bencher,
        json!({"a": [{"measures": {"allocs": {"value": 2.0}, "bytes": {"value": 16.0}, "peak": {"value": 0.0}, "leak": {"value": 0.0}}}]})
    );
    assert_eq!(
        (&github[0], &github[4]),
        (
            &json!({"name": "a (allocs)", "unit": "allocations per call", "value": 2.0}),
            &Value::Null
        )
    );
}

#[test]
fn a_crash_after_exec_is_in_the_page_the_summary_and_the_terminal() {
    let outputs = |ending| {
        let processes = [("script", Ended::Exec), ("app", ending)].map(|(name, ended)| {
            let mut process = scenario(name, 1.0);
            process.shape = Shape::Program(Program {
                ended: Some(ended),
                ..Program::default()
            });
            process
        });
        let all = results(processes);
        let page = html::page(&all, None, None);
        let headline = &page[page.find("<h1").unwrap()..page.find("</h1>").unwrap()];
        let query = Query {
            filter: String::new(),
            order: None,
            grouping: Grouping::Line,
            only_boxes: false,
            each: false,
        };
        let shown = Rows::find(&all, &query).unwrap().table(10);
        [headline.to_owned(), export::markdown(&all, None), shown]
    };
    for text in outputs(Ended::Signal(6)) {
        assert!(text.contains("app was killed by signal 6"), "{text}");
    }
    for text in outputs(Ended::Code(0)) {
        assert!(!text.contains("app exited"), "{text}");
    }
}
