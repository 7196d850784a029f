//! Facts, advice, `fix`, and diagnostics for an editor.

use std::collections::BTreeMap;

use boxscore_format::savings;
use serde_json::Value;

use crate::project::{Project, Ran};

const SOURCE: &str = include_str!("fixtures/wasteful.rs.txt");

fn package(name: &str, source: &str) -> Project {
    let project = Project::with_manifest(&format!(
        "[package]\nname = \"{name}\"\nedition = \"2021\"\n"
    ));
    project.write("src/lib.rs", source);
    project
}

fn line_with(text: &str) -> u32 {
    SOURCE.lines().position(|line| line.contains(text)).unwrap() as u32 + 1
}

fn all_allocs(project: &Project) -> f64 {
    project
        .results()
        .scenarios
        .iter()
        .map(|one| one.per_call.allocs)
        .sum()
}

#[test]
fn each_piece_of_advice_holds_and_saves_what_it_says() {
    let crlf = SOURCE.replace('\n', "\r\n");
    let project = package("wasteful", &crlf);
    project.plain("run --tests --out out").expect(0, &[]);
    let (results, before) = (project.results(), all_allocs(&project));
    let savings = savings::of(results.scenarios.iter().flat_map(|one| &one.sites));
    let advised = savings.iter().map(|saving| {
        (
            saving.origin.line.unwrap(),
            (saving.advice.kind.name(), saving.saves),
        )
    });
    let advised = BTreeMap::from_iter(advised);
    let expected = [
        // One answer for two tests.
        ("all.push(number *", "reserve", 6.0),
        ("let copy = name.clone", "borrow", 100.0),
        ("weigh(&name.to_string", "borrow", 100.0),
        ("text.push_str(&format", "write", 100.0),
        ("ok_or(format", "defer", 100.0),
        ("let parts", "iterate", 100.0),
        ("key.push_str(name)", "reuse", 198.0),
        ("let one = letter", "inline", 100.0),
        ("let text = number", "inline", 100.0),
        ("let square", "unbox", 100.0),
        ("words.concat()", "borrow", 1.0),
    ];
    let expected = expected.map(|(text, kind, saves)| (line_with(text), (kind, saves)));
    assert_eq!(advised, BTreeMap::from(expected));
    let reuse = savings
        .iter()
        .find(|saving| saving.advice.kind.name() == "reuse")
        .unwrap()
        .to_string();
    let first = line_with("key.push_str(name)");
    let parts = format!("99 at src/lib.rs:{first}, 99 at src/lib.rs:{}", first + 1);
    assert!(
        reuse.contains(&format!("the loop at line {}", first - 2)) && reuse.contains(&parts),
        "{reuse}"
    );

    let printed = project.cli("fix --tests").output().unwrap();
    let patch = String::from_utf8(printed.stdout).unwrap();
    for (line, (kind, saves)) in &advised {
        let claim = format!("# {kind} at src/lib.rs:{line} saves {saves} allocation");
        assert!(
            patch.contains(&claim),
            "no {claim} in {patch}{}",
            String::from_utf8_lossy(&printed.stderr)
        );
    }
    assert_eq!(project.read("src/lib.rs"), crlf);

    project.write("fix.diff", &patch);
    project.git("apply fix.diff");
    assert!(
        !project
            .read("src/lib.rs")
            .replace("\r\n", "")
            .contains('\n')
    );
    let after = project.plain("run --tests --out out").expect(0, &[]);
    assert!(
        !after.text.contains("Avoidable") && !after.text.contains("warning"),
        "{}",
        after.text
    );
    assert_eq!(
        before - all_allocs(&project),
        advised.values().map(|(_, saves)| saves).sum::<f64>()
    );
}

#[test]
fn facts_name_the_freer_the_caller_the_loop_and_the_waste_but_no_content() {
    let project = package("factual", SOURCE);
    let at = |text| format!("src/lib.rs:{}", line_with(text));
    project.plain("run --tests is_sound --out out").expect(
        0,
        &[
            &format!(
                "100% in the loop at {}; 100% freed at {}; 100% hold the same bytes",
                at("// loops"),
                at("// frees")
            ),
            &format!("100% for kept at {}", at("// derived")),
            "75% of its bytes are never written, and it is 98% of the peak",
        ],
    );
    let scenario = &project.results().scenarios[0];
    let site = |text| {
        scenario
            .sites
            .iter()
            .find(|site| site.origin.line == Some(line_with(text)))
            .unwrap()
    };
    assert_eq!(site("// roomy").spare_bytes, Some(100.0 * 768.0));
    assert_eq!(site("// complains").same_content, Some(1.0));
    assert_eq!(
        site("// complains").freed_at.as_ref().unwrap().place.line,
        line_with("// frees")
    );
    assert!(!project.read("out/results.json").contains("secret"));
}

#[test]
fn fix_also_proves_changes_that_only_a_build_can_confirm() {
    let source = r#"pub fn escape(text: &str) -> String {
    let mut safe = text.replace('&', "&amp;").replace('<', "&lt;").replace(">", "&gt;");
    safe = safe.replace("--", "-");
    safe.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
#[test] fn escapes() { assert_eq!([escape("a  b"), escape("<a>")], ["a b", "&lt;a&gt;"]); }
"#;
    let project = package("attempted", source);
    assert!(
        !project
            .plain("run --tests --out out")
            .expect(0, &[])
            .text
            .contains("Avoidable")
    );
    let phrases = [
        "borrow at src/lib.rs:2 saves 2 ",
        "borrow at src/lib.rs:3 saves 2 ",
        "iterate at src/lib.rs:4 saves 2 ",
    ];
    project.plain("fix --tests").expect(0, &phrases);
}

const COPIES: &str =
    "pub fn length(name: &String) -> usize {\n    (0..9).map(|_| name.clone().len()).sum()\n}\n";

#[test]
fn fix_drops_a_change_that_fails_a_test_and_overwrites_no_edit() {
    let test = "#[test] fn sums() { assert_eq!(length(&\"a\".into()), 9); }";
    let project = package("careful", &format!("{COPIES}{test}"));
    project.write(
        "tests/text.rs",
        "#[test] fn text() { assert!(include_str!(\"../src/lib.rs\").contains(\"clone\")); }",
    );
    project.commit("first");
    project
        .plain("fix --lib --apply")
        .expect(0, &["a test fails", "no change that could be proved"]);

    // This test edits the real file while the copy is measured.
    let edits = format!(
        "#[test] fn text() {{ let path = {:?}; std::fs::write(path, std::fs::read_to_string(path).unwrap() + \"//\").unwrap(); }}",
        project.path("src/lib.rs")
    );
    project.write("tests/text.rs", &edits);
    project
        .plain("fix --lib --apply")
        .expect(2, &["src/lib.rs has changed since it was measured"]);
    assert!(project.read("src/lib.rs").contains("clone"));

    project.write("tests/text.rs", "");
    project
        .plain("fix --lib --apply")
        .expect(0, &["9 allocations fewer"]);
    assert!(project.read("src/lib.rs").contains("|_| name.len()"));
}

#[test]
fn an_editor_gets_advice_with_its_replacement_and_failures_at_their_line() {
    let test = "#[test] fn sums() { length(&\"é\".into()); }";
    let project = package("edited_in_place", &format!("// é\n{COPIES}{test}"));
    let messages = |words: &str, code| {
        let output = project
            .cli(&format!("{words} --tests --out out --message-format json"))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(code));
        let lines = String::from_utf8(output.stdout).unwrap();
        for line in cargo_metadata::Message::parse_stream(lines.as_bytes()) {
            assert!(
                !matches!(line.unwrap(), cargo_metadata::Message::TextLine(_)),
                "{lines}"
            );
        }
        Vec::from_iter(
            lines
                .lines()
                .map(|line| serde_json::from_str::<Value>(line).unwrap()),
        )
    };
    let span = messages("run", 0)[0]["message"]["children"][0]["spans"][0].clone();
    let [start, end] = ["byte_start", "byte_end"].map(|key| span[key].as_u64().unwrap() as usize);
    assert_eq!(&project.read("src/lib.rs")[start..end], "name.clone()");
    assert_eq!(
        (&span["suggested_replacement"], &span["line_start"]),
        (&"name".into(), &3.into())
    );

    Ran::of(&mut project.cli("check --tests --update --out out")).expect(0, &[]);
    project.edit("src/lib.rs", "0..9", "0..10");
    let failed = messages("check", 1);
    assert_eq!(failed[0]["message"]["level"], "error");
    assert_eq!(failed[0]["message"]["spans"][0]["line_start"], 3);
    assert_eq!(failed.last().unwrap()["success"], false);
}

#[test]
fn any_number_of_tests_takes_one_screen_with_their_lines_summed() {
    let tests =
        (0..200).map(|number| format!("#[test] fn t{number}() {{ make(); vec![1; {number}]; }}\n"));
    let source = format!(
        "pub fn make() -> Box<u64> {{ Box::new(1) }}\n{}",
        String::from_iter(tests)
    );
    let project = package("crowded", &source);
    let ran = project.plain("run --tests --out out").expect(
        0,
        &[
            "200  Box<u64> at src/lib.rs:1",
            "199 test lines",
            "192 more scenarios",
        ],
    );
    assert!(ran.text.lines().count() <= 50, "{}", ran.text);
    project
        .plain("show out/results.json --top 1")
        .expect(0, &["in make  [200 scenarios]"]);
    project
        .plain("show out/results.json --top 1 --each")
        .expect(0, &["in make  [crowded/"]);
}

#[test]
fn no_change_is_offered_that_would_alter_a_result() {
    // It asserts nothing of the results, so only the rules stand in the way.
    let source = r#"#![allow(unused)]
mod tempting;
pub struct User { pub id: std::net::Ipv6Addr }
pub fn cubes() { for cube in (0..5000).map(|n| n * n * n).collect::<Vec<u64>>() { std::hint::black_box(cube); } }
mod inner { pub fn shout(text: &mut String) { for n in 0..9 { text.push_str(&format!("{n}")); } } }
use std::fmt::Write;
#[test] fn calls() {
    use tempting::*;
    Stack { items: vec![1, 2] }.peek();
    ahead(vec![1, 2, 3].into_iter());
    swapped(Some("a".into()));
    read(std::io::Cursor::new(b"a\nb"));
    finish(&[false.into(), false.into()]);
    named(&User { id: [65535; 8].into() });
    once("a".into());
    cubes();
    inner::shout(&mut String::with_capacity(9));
}
"#;
    let project = package("tempting", source);
    project.write("src/tempting.rs", include_str!("fixtures/tempting.rs.txt"));
    project.plain("run --tests --out out").expect(0, &[]);
    let results = project.results();
    let sites = results.scenarios[0].sites.iter();
    let advised = sites.filter(|site| site.advice.is_some());
    let files = Vec::from_iter(advised.map(|site| site.origin.file.as_deref().unwrap()));
    assert_eq!(files, ["src/lib.rs"; 2]);

    let phrases = [".map(|item: u64| item)", "use std::fmt::Write as _;"];
    let ran = project.plain("fix --tests").expect(0, &phrases);
    assert!(!ran.text.contains("+++ b/src/tempting.rs"), "{}", ran.text);
}
