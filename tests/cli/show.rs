//! `show`, on saved results.

use crate::project::Project;

const RESULTS: &str = r#"{"format": 1, "sources": {"a.rs": {"7": "Box::new(colour)"}},
"scenarios": [
  {"name": "one", "per_call": {"allocs": 7, "reallocs": 0, "frees": 7, "bytes": 924},
   "frames": [{"function": "paint", "file": "a.rs", "line": 7}, {"function": "wall", "file": "b.rs", "line": 3},
              {"function": "door", "file": "b.rs", "line": 9}],
   "sites": [
    {"kind": "box", "type": "Colour", "file": "a.rs", "line": 7, "function": "paint", "allocs": 4, "bytes": 16, "stack": [0, 1]},
    {"kind": "box", "type": "Colour", "file": "a.rs", "line": 7, "function": "paint", "allocs": 2, "bytes": 8, "stack": [0, 2]},
    {"kind": "string", "type": "String", "file": "a.rs", "line": 8, "function": "paint", "allocs": 1, "bytes": 900}]},
  {"name": "two\u001b[2J", "per_call": {"allocs": 3, "reallocs": 0, "frees": 2, "bytes": 30},
   "sites": [{"kind": "vec", "type": "Vec<u8>", "allocs": 3, "bytes": 30, "leaked_bytes": 10}]}]}"#;

/// The lines after the heading, with single spaces.
fn shown(words: &str) -> Vec<String> {
    let project = Project::empty();
    project.write("target/boxscore/results.json", RESULTS);
    let output = project.cli(&format!("show {words}")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let text = String::from_utf8(output.stdout).unwrap();
    let tidy = |line: &str| Vec::from_iter(line.split_whitespace()).join(" ");
    let lines = text.lines().skip(1).map(tidy);
    lines.filter(|line| !line.is_empty()).collect()
}

#[test]
fn rows_are_sorted_grouped_and_filtered() {
    assert_eq!(
        shown("--top 1"),
        [
            "1 6 24 0 0 Box<Colour> at a.rs:7 in paint [one]",
            "4 930 0 10 2 more rows"
        ]
    );
    assert_eq!(
        shown("--by bytes --group type")[0],
        "1 1 900 0 0 String [one]"
    );
    let by_waste = shown("one --by waste --group function");
    assert_eq!(by_waste.last().unwrap(), "1 unknown 7 924 0 0 paint");
    assert_eq!(shown("one --group function"), ["1 7 924 0 0 paint"]);
    assert_eq!(shown("target/boxscore/results.json --boxes").len(), 1);
    assert!(shown("--by leak")[0].ends_with(r"[two\u{1b}[2J]"));
}

#[test]
fn a_row_has_its_source_and_its_callers() {
    assert_eq!(
        shown("one --row 1")[1..],
        [
            "> 7 | Box::new(colour)",
            "4 16 0 0 through",
            "paint at a.rs:7",
            "wall at b.rs:3",
            "2 8 0 0 through",
            "paint at a.rs:7",
            "door at b.rs:9"
        ]
    );
}

#[test]
fn what_is_missing_is_named() {
    let project = Project::empty();
    project.plain("show").expect(2, &["no results at"]);
    project.write("r.json", RESULTS);
    project
        .plain("show r.json three")
        .expect(2, &["no scenario matches"]);
    project
        .plain("show r.json --row 0")
        .expect(2, &["no row 0"]);
}

/// A program whose one line does all its work in the dependency `json`.
const PROGRAM: &str = r#"{"format": 1, "scenarios": [
  {"name": "app", "is_program": true, "time_share": 0.3, "time_margin": 0.02, "cpu_seconds": 1.5,
   "per_call": {"allocs": 91, "reallocs": 0, "frees": 90, "bytes": 1090},
   "frames": [{"function": "main", "file": "a.rs", "line": 7, "own": true},
              {"function": "json::text", "file": "json-1.2.0/src/de.rs", "line": 3},
              {"function": "json::list", "file": "json-1.2.0/src/de.rs", "line": 9}],
   "sites": [
    {"kind": "string", "type": "String", "file": "a.rs", "line": 7, "allocs": 90, "bytes": 90, "time_share": 0.1, "stack": [1, 0]},
    {"kind": "vec", "type": "Vec<u8>", "file": "a.rs", "line": 7, "allocs": 1, "bytes": 1000, "peak_bytes": 1000, "time_share": 0.2, "stack": [2, 0]}]}]}"#;

#[test]
fn a_row_is_named_after_what_holds_its_measure_and_opens_a_dependency() {
    let project = Project::empty();
    project.write("r.json", PROGRAM);
    let show = |words: &str| project.plain(&format!("show r.json {words}"));
    let by_time = [
        "30% of its CPU time",
        "Vec<u8> at a.rs:7, and String\n",
        "of it, Vec<u8> at json-1.2.0/src/de.rs:9 in list\n",
    ];
    show("").expect(0, &by_time);
    show("--by allocs").expect(0, &["String at a.rs:7, and Vec<u8>\n"]);
    show("--by peak").expect(0, &["Vec<u8> at a.rs:7\n"]);
    show("--by leak").expect(0, &["No row has any of that figure"]);
    show("--crate json --row 2").expect(0, &["String at json-1.2.0/src/de.rs:3 in text"]);
    show("--crate js").expect(2, &["dependency called \"js\""]);
    let compared = project.plain("compare r.json r.json --out out");
    assert!(
        compared
            .text
            .starts_with("Since the earlier profile:\n  time ")
    );

    project.write("r.json", RESULTS);
    show("--by time").expect(2, &["have no times"]);
}
