//! `check`, from the first baseline to a regression in CI.

use crate::project::{Project, REPOSITORY, Ran};

const BASELINE: &str = "boxscore.baseline";
const PARSER: &str = "pub struct Parser(pub String);
impl Parser {
    #[inline(never)]
    pub fn key(&self) -> (String, Box<u8>, Vec<u8>) {
        let key = String::from(self.0.as_str());
        (key, Box::new(1), vec![1])
    }
}
";

fn parser(name: &str) -> Project {
    let body = format!(
        r#"let parser = {name}::Parser("key".into()); suite.add("parse/small", move || parser.key()); suite.add("other", || 1);"#
    );
    let project = Project::new(name, &body);
    project
        .write("src/lib.rs", PARSER)
        .boxscore("check --update")
        .expect(0, &["Updated"]);
    project
}

fn add_a_clone(project: &Project) {
    project.edit(
        "src/lib.rs",
        "        (key,",
        "        std::hint::black_box(key.clone());\n        (key,",
    );
}

#[test]
fn one_added_clone_is_named_though_the_code_has_moved() {
    let project = parser("moved");
    let baseline = project.read(BASELINE);
    project
        .edit(
            "src/lib.rs",
            "pub struct",
            &("\n".repeat(20) + "pub struct"),
        )
        .edit("src/lib.rs", "inline(never)", "inline(always)");
    project
        .boxscore("check")
        .expect(0, &["Passed: 2 unchanged"]);
    project.boxscore("check --update");
    assert_eq!(project.read(BASELINE), baseline);

    add_a_clone(&project);
    let mut in_ci = project.cli("check --profile dev --out out --github");
    let explanation = "src/lib.rs:26 in Parser::key: String\n  parse/small   3 -> 4 allocations per call (+1, +33%), 5 -> 8 bytes (+3, +60%)";
    Ran::of(in_ci.env("GITHUB_STEP_SUMMARY", project.path("summary.md"))).expect(
        1,
        &[
            explanation,
            "::error file=src/lib.rs,line=26,",
            "This is outside git",
        ],
    );
    assert!(project.read("summary.md").contains("src/lib.rs:26"));
    assert!(
        project
            .read("out/index.html")
            .contains("black_box(key.clone());</mark>")
    );
    assert_eq!(project.read(BASELINE), baseline);

    project
        .write(
            "boxscore.toml",
            "[tolerance.\"parse/*\"]\nallocs = 1\nbytes = \"60%\"\npeak = 3\n",
        )
        .boxscore("check")
        .expect(0, &["within tolerance"]);
    project
        .edit("boxscore.toml", "60%", "59%")
        .boxscore("check")
        .expect(1, &["5 -> 8 bytes"]);
    project
        .edit("boxscore.toml", "parse/", "prase/")
        .boxscore("check")
        .expect(2, &["\"prase/*\" matches no scenario"]);
    project
        .edit("boxscore.toml", "peak", "peek")
        .boxscore("check")
        .expect(2, &["unknown field `peek`"]);
}

#[test]
fn any_rise_fails_and_a_fall_passes() {
    let body = |counts: [u32; 4]| {
        crate::project::suite(&format!(
            r#"for (name, count) in ["a", "b", "c", "d"].into_iter().zip({counts:?}) {{
                suite.add(name, move || (0..count).for_each(|n: u32| drop(black_box(Box::new(n))))).calls(1);
            }}"#
        ))
    };
    let project = Project::new("rises", "");
    project
        .write("benches/allocs.rs", &body([0, 200, 163_633, 5]))
        .boxscore("check --update")
        .expect(0, &[]);
    project.write("benches/allocs.rs", &body([1, 201, 164_434, 4]));
    let ran = project.boxscore("check").expect(
        1,
        &[
            "a   0 -> 1 ",
            "b   200 -> 201 ",
            "c   163,633 -> 164,434 allocations per call (+801, +0.5%)",
            "3 worse, 1 better",
        ],
    );
    assert!(!ran.text.contains("NaN") && !ran.text.contains("inf "));
    project
        .boxscore("check d")
        .expect(0, &["d   better: 5 -> 4 "]);
    project
        .boxscore("check d --fail-on-improvement")
        .expect(1, &[]);
}

#[test]
fn a_bad_baseline_or_filter_stops_the_gate_and_nothing_is_written() {
    let project = parser("broken");
    let good = project.read(BASELINE);
    project
        .boxscore("check nothing")
        .expect(2, &["no scenario matches \"nothing\""]);
    project.boxscore("check --update nothing").expect(2, &[]);
    for (text, cause) in [
        (good[..good.len() - 20].to_owned(), "corrupt or cut short"),
        (
            good.replace(
                "allocs = 3\n",
                "<<<<<<< HEAD\nallocs = 3\n=======\nallocs = 4\n>>>>>>> other\n",
            ),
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
        project
            .write(BASELINE, &text)
            .boxscore("check")
            .expect(2, &[cause]);
        project.boxscore("check --update").expect(2, &[cause]);
        assert_eq!(project.read(BASELINE), text);
    }
    project
        .write(BASELINE, "")
        .boxscore("check")
        .expect(2, &["it is empty"]);
    std::fs::remove_file(project.path(BASELINE)).unwrap();
    project
        .boxscore("check")
        .expect(2, &["there is no baseline"]);
    assert!(!project.path(BASELINE).exists());
}

#[test]
fn new_and_gone_scenarios_fail_and_an_update_keeps_what_it_did_not_run() {
    let project = parser("renamed");
    let other_target =
        "\n[scenarios.wasm32-wasip1.\"other\"]\nsuite = \"renamed/allocs\"\nallocs = 9\n";
    project
        .write(BASELINE, &(project.read(BASELINE) + other_target))
        .edit(BASELINE, "= \"rustc 1", "= \"rustc 0");
    project
        .edit("benches/allocs.rs", "\"other\"", "\"another\"")
        .boxscore("check")
        .expect(1, &["another   is new", "other   has gone"]);

    // Replacing the file, and never writing into it, is what makes a kill safe.
    std::fs::hard_link(project.path(BASELINE), project.path("old")).unwrap();
    project.boxscore("check --update other").expect(0, &[]);
    assert!(
        project.read(BASELINE).contains(other_target) && !project.read("old").contains("another")
    );
    project.boxscore("check").expect(0, &["2 unchanged"]);
    add_a_clone(&project);
    project
        .boxscore("check")
        .expect(1, &["The build differs: was rustc 0"]);
}

#[test]
fn shards_merge_into_one_verdict() {
    let project = Project::new(
        "sharded",
        r#"for n in 0..12 { suite.add(format!("s{n}"), move || (n == 99).then(|| Box::new(n))); }"#,
    );
    project.boxscore("check --update").expect(0, &[]);
    project
        .edit("benches/allocs.rs", "99", "7")
        .edit("benches/allocs.rs", "0..12", "0..11");
    (1..=3).for_each(|shard| {
        drop(
            project
                .plain(&format!(
                    "run --profile dev --shard {shard}/3 --out {shard}"
                ))
                .expect(0, &[]),
        )
    });
    project
        .boxscore("check --from 1/results.json 3/results.json 2/results.json")
        .expect(1, &["s7   0 -> 1", "1 worse, 1 gone, 10 unchanged"]);
    project
        .boxscore("check --from 1/results.json 3/results.json")
        .expect(2, &["shard 2/3 is missing"]);
    project
        .boxscore("check --from 1/results.json")
        .expect(2, &["is missing"]);
    project
        .boxscore("check --from 1/results.json 1/results.json")
        .expect(2, &["twice"]);
}

#[test]
fn the_working_tree_is_compared_with_a_revision_or_with_saved_results() {
    let project = parser("revised");
    let git = |words: &str| {
        Ran::of(&mut project.command("git", words))
            .expect(0, &[])
            .text
    };
    std::fs::rename(
        project.path("out/results.json"),
        project.path("before.json"),
    )
    .unwrap();
    project.write(".gitignore", "out\n");
    git("init");
    git("add .");
    git("-c user.name=test -c user.email=test@example.org -c commit.gpgsign=false commit -m first");
    add_a_clone(&project);
    let status = git("status --porcelain");
    project.boxscore("check --against HEAD").expect(
        1,
        &[
            "src/lib.rs:6 in Parser::key (added): String",
            "against HEAD",
        ],
    );
    assert_eq!(git("status --porcelain"), status);
    project
        .plain("compare before.json out/results.json --out again")
        .expect(1, &["src/lib.rs:6 in Parser::key: String"]);
    project
        .plain("compare out/results.json before.json --out again")
        .expect(0, &["4 -> 3"]);
    project
        .boxscore("check --against nowhere")
        .expect(2, &["no revision \"nowhere\""]);
}

#[test]
fn swapping_in_the_boxing_comparer_names_the_box_and_its_line() {
    let project = Project::new(
        "swapped",
        r#"use swapped::*;
        #[derive(Clone, Copy, PartialEq, Eq)] enum Colour { Red, Green }
        impl Enum for Colour { const UNDERLYING: Underlying = Underlying::U8; fn bits(self) -> u64 { self as u64 } }
        let list = List::new(Mono, [Colour::Red, Colour::Green]);
        suite.add("contains", move || list.contains(Colour::Red));"#,
    );
    let mut library = String::new();
    for module in ["collections", "comparers", "underlying"] {
        project.write(
            &format!("src/{module}.rs"),
            &std::fs::read_to_string(format!("{REPOSITORY}/scenarios/src/enums/{module}.rs"))
                .unwrap(),
        );
        library += &format!("mod {module}; pub use {module}::*;\n");
    }
    project
        .write("src/lib.rs", &library)
        .boxscore("check --update")
        .expect(0, &[]);
    let line = project
        .read("src/comparers.rs")
        .lines()
        .position(|line| line.contains("Box::new(*left)"))
        .unwrap()
        + 1;
    let cause = format!(
        "src/comparers.rs:{line} or :{} in Boxed::equals: Box<Colour>",
        line + 1
    );
    project
        .edit("benches/allocs.rs", "Mono", "Boxed")
        .boxscore("check")
        .expect(1, &["0 -> 2 allocations", &cause]);
}
