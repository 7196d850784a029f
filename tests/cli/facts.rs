//! The facts of a line, and diagnostics for an editor.

use boxscore_format::Site;
use serde_json::Value;

use crate::project::Project;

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

#[test]
fn facts_name_the_freer_the_caller_the_loop_and_the_waste_but_no_content() {
    let project = package("factual", SOURCE);
    let at = |text| format!("src/lib.rs:{}", line_with(text));
    project.plain("run --tests --out out").expect(
        0,
        &[
            &format!(
                "100% are made in the loop at {}, one at a time; 100% are freed at {}; 100% are copies of one value",
                at("// loops"),
                at("// frees")
            ),
            &format!("100% are made for kept at {}", at("// derived")),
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

    let facts = |text| {
        let on_line = |site: &&Site<f64>| site.origin.line == Some(line_with(text));
        let sites = scenario.sites.iter().filter(on_line);
        let members = Vec::from_iter(sites.map(|site| (scenario, site)));
        boxscore_format::text::all_facts(&members, f64::MAX).join("; ")
    };
    let freed = format!("100% are freed at {}", at("// ends"));
    assert!(
        facts("// resized").contains(&freed),
        "{}",
        facts("// resized")
    );
    assert_eq!(site("// padded").spare_bytes, Some(0.0));
    assert!(facts("// unused").ends_with("; 100% of its bytes are never written"));
    assert!(!facts("// unused").contains("copies"));
    assert!(!facts("// later").contains("loop"), "{}", facts("// later"));
    let ran = project.plain("show out/results.json --by waste --top 1");
    ran.expect(0, &["never written", "76,800", &at("// roomy")]);
}

const COPIES: &str =
    "pub fn length(name: &String) -> usize {\n    (0..9).map(|_| name.clone().len()).sum()\n}\n";

#[test]
fn an_editor_gets_waste_failures_and_the_compilers_errors_at_their_lines() {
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
    let waste = messages("run", 0)[0]["message"].clone();
    assert!(
        waste["message"]
            .as_str()
            .unwrap()
            .starts_with("String: 9 allocations of 18 bytes"),
        "{waste}"
    );
    let [start, end] =
        ["byte_start", "byte_end"].map(|key| waste["spans"][0][key].as_u64().unwrap() as usize);
    assert_eq!(
        &project.read("src/lib.rs")[start..end],
        "(0..9).map(|_| name.clone().len()).sum()"
    );

    project.commit("base");
    project.edit("src/lib.rs", "0..9", "0..10");
    let failed = messages("check --against HEAD", 1);
    assert_eq!(failed[0]["message"]["level"], "error");
    assert_eq!(failed[0]["message"]["spans"][0]["line_start"], 3);
    assert_eq!(failed.last().unwrap()["success"], false);

    project.edit("src/lib.rs", "name.clone()", "missing");
    let broken = messages("run", 2);
    assert_eq!(broken[0]["message"]["code"]["code"], "E0425");
    assert_eq!(broken.last().unwrap()["success"], false);
}

#[test]
fn any_number_of_tests_takes_one_screen_with_their_lines_summed() {
    let tests =
        (0..60).map(|number| format!("#[test] fn t{number}() {{ make(); vec![1; {number}]; }}\n"));
    let source = format!(
        "pub fn make() -> Box<u64> {{ Box::new(1) }}\n{}",
        String::from_iter(tests)
    );
    let project = package("crowded", &source);
    let ran = project.plain("run --tests --out out").expect(
        0,
        &[
            "60  Box<u64> at src/lib.rs:1",
            "59 test lines",
            "52 more scenarios",
        ],
    );
    assert!(ran.text.lines().count() <= 50, "{}", ran.text);
    project
        .plain("show out/results.json --top 1")
        .expect(0, &["in make  [60 scenarios]"]);
    project
        .plain("show out/results.json --top 1 --each")
        .expect(0, &["in make  [crowded/"]);
}
