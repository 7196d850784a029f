//! The gate on existing tests: red must mean that the product got worse.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use crate::project::{Project, Ran};

const LIBRARY: &str = "pub struct Word { pub text: String, pub spare: [u8; 976] }
pub fn word(text: &str) -> Box<Word> {
    let text = text.to_owned();
    Box::new(Word { text, spare: [0; 976] })
}
#[cfg(test)]
mod tests {
    #[test] fn unit() { super::word(\"a\"); }
}
pub fn after_the_tests() {}
";

const TESTS: &str = r#"mod helper;
#[test] fn plain() { lib::word("b"); }
#[test] fn helped() { helper::words(); }
#[test] fn fed() { std::fs::read_to_string("tests/data.txt").unwrap().lines().for_each(|line| drop(lib::word(line))); }
"#;

const CLONE: [&str; 2] = [
    "    Box::new(Word",
    "    let text = text.clone();\n    Box::new(Word",
];
const AGAINST: &str = "check --tests --against HEAD";

/// Each has a target folder of its own, so that none waits for another's lock.
struct Repository(Project);

impl Repository {
    fn new() -> Repository {
        let manifest = "[package]\nname = \"lib\"\nedition = \"2024\"\n";
        let project = Project::empty();
        project
            .write("Cargo.toml", manifest)
            .write("src/lib.rs", LIBRARY)
            .write("tests/all.rs", TESTS)
            .write(
                "tests/helper/mod.rs",
                "pub fn words() { lib::word(\"c\"); }",
            )
            .write("tests/data.txt", "one\n")
            .commit("start");
        Repository(project)
    }

    fn command(&self, words: &str) -> std::process::Command {
        self.0
            .cli(&format!("{words} --out out --target-dir out/target"))
    }

    fn run(&self, words: &str) -> Ran {
        Ran::of(&mut self.command(words))
    }

    fn add_clone(&self) {
        self.0.edit("src/lib.rs", CLONE[0], CLONE[1]);
    }
}

#[test]
fn edited_tests_pass_and_a_rise_beside_them_fails_at_its_line_alone() {
    let repository = Repository::new();
    let project = &repository.0;
    repository.run(AGAINST).expect(0, &["Passed: 4 unchanged"]);
    project
        .edit(
            "src/lib.rs",
            "super::word(\"a\");",
            "super::word(\"a\");\nsuper::word(\"a\");",
        )
        .edit("tests/all.rs", "fn plain", "fn renamed")
        .edit(
            "tests/helper/mod.rs",
            "lib::word(\"c\");",
            "lib::word(\"c\"); lib::word(\"c\");",
        )
        .write("tests/data.txt", "one\ntwo\n");
    repository
        .run(AGAINST)
        .expect(0, &["Passed: 1 new, 1 gone, 3 edited"]);

    repository.add_clone();
    let said = [
        "Failed: 3 worse, 1 new, 1 gone",
        "src/lib.rs:4 in word (changed): String",
        "lib/all/helped   2 -> 3 alloc",
    ];
    let ran = repository.run(AGAINST).expect(1, &said);
    let verdict = &ran.text[..ran.text.find("If this is intended").unwrap()];
    assert_eq!(verdict.lines().count(), 6, "{verdict}");

    project.git("add .");
    let mut commit = project.command(
        "git",
        "-c user.name=t -c user.email=t@example.org commit -m slower -m",
    );
    Ran::of(commit.arg("Boxscore-Accept: it needs its own copy")).expect(0, &[]);
    let accepted = [
        "Passed: 3 worse",
        "it needs its own copy",
        "::warning file=src/lib.rs,line=4",
    ];
    repository
        .run("check --tests --github --against HEAD~")
        .expect(0, &accepted);
}

#[test]
fn an_edit_that_saves_allocations_hides_no_rise() {
    let repository = Repository::new();
    repository
        .0
        .edit("tests/helper/mod.rs", "lib::word(\"c\");", "");
    repository.add_clone();
    repository
        .run("check --tests helped --against HEAD")
        .expect(1, &["helped   2 -> 3"]);
}

#[test]
fn only_a_test_whose_earlier_form_does_not_compile_is_not_judged() {
    let repository = Repository::new();
    let project = &repository.0;
    project
        .edit(
            "tests/all.rs",
            "mod helper;",
            "mod helper; use lib::{after_the_tests, word};",
        )
        .edit(
            "tests/all.rs",
            "lib::word(\"b\");",
            "word(\"b\"); after_the_tests();",
        )
        .commit("more");
    for file in ["src/lib.rs", "tests/all.rs"] {
        project.edit(file, "after_the_tests", "renamed");
    }
    repository.add_clone();
    let said = [
        "3 worse, 1 not judged",
        "lib/all/plain   not judged: its earlier form does not compile",
    ];
    repository.run(AGAINST).expect(1, &said);
}

#[test]
fn a_small_rise_in_bytes_is_shown_and_a_large_one_or_a_looser_tolerance_is_too() {
    let repository = Repository::new();
    repository.0.edit("src/lib.rs", "976", "1000");
    repository
        .run(AGAINST)
        .expect(0, &["4 within tolerance", "1,001 -> 1,025 bytes"]);
    repository.0.edit("src/lib.rs", "1000", "1200");
    repository.run(AGAINST).expect(1, &["4 worse"]);
    repository.0.write(
        "boxscore.toml",
        "[tolerance.\"*\"]\nbytes = \"50%\"\npeak = \"50%\"\n",
    );
    repository
        .run(AGAINST)
        .expect(0, &["The tolerances were loosened for 4 scenarios"]);
}

const OF_THE_MACHINE: &str = r#"use std::collections::HashSet;
#[test] fn path() { lib::word(env!("CARGO_MANIFEST_DIR")); }
#[test] fn environment() { std::hint::black_box(Vec::from_iter(std::env::vars_os())); }
#[test] fn order() { for n in HashSet::<u32>::from_iter(0..64).iter().take_while(|n| **n != 7) { lib::word(&n.to_string()); } }
#[test] fn commit() { assert!(std::process::Command::new("git").args(["rev-parse", "HEAD"]).output().unwrap().status.success()); }
#[test] fn threads() {
    let (sender, receiver) = std::sync::mpsc::sync_channel(1);
    std::thread::scope(|scope| { scope.spawn(move || (0..50).for_each(|n| sender.send(Box::new(n)).unwrap())); receiver.iter().count() });
    std::thread::spawn(|| vec![0u8; 1000]);
}
"#;

#[test]
fn a_baseline_from_elsewhere_passes_and_still_catches_a_rise() {
    let first = Repository::new();
    first.0.write("tests/machine.rs", OF_THE_MACHINE);
    Ran::of(
        first
            .command("check --tests --update")
            .env("ONLY_THERE", "1"),
    )
    .expect(0, &[]);
    assert!(first.0.scenario("lib/machine/order").unstable.is_none());
    assert!(
        first
            .0
            .read("boxscore.baseline")
            .contains("\n\"plain\" = [2, 1001, 1001, 0]\n")
    );
    first.0.commit("baseline");

    let elsewhere = Repository(Project::empty());
    let mut clone = elsewhere.0.command("git", "clone");
    Ran::of(clone.arg(first.0.path("")).arg("a/longer/path")).expect(0, &[]);
    let check = || {
        Ran::of(
            elsewhere
                .command("check --tests")
                .current_dir(elsewhere.0.path("a/longer/path")),
        )
    };
    elsewhere
        .0
        .edit("a/longer/path/src/lib.rs", "after_the_tests", "harmless");
    check().expect(0, &["Passed"]);
    elsewhere
        .0
        .edit("a/longer/path/src/lib.rs", CLONE[0], CLONE[1]);
    check().expect(
        1,
        &["src/lib.rs:4 in word (changed)", "machine/path   2 -> 3"],
    );
}

#[test]
fn two_checks_at_once_each_have_their_own_verdict() {
    let repository = Repository::new();
    repository.add_clone();
    repository.0.commit("slower");
    std::thread::scope(|scope| {
        for (revision, code) in [("HEAD", 0), ("HEAD~", 1)] {
            let words = format!(
                "check --tests --against {revision} --target-dir out/target --out out/{code}"
            );
            let project = &repository.0;
            scope.spawn(move || project.plain(&words).expect(code, &[]));
        }
    });
}

#[test]
fn the_base_is_that_of_a_merge_queue_or_else_of_the_default_branch() {
    let repository = Repository::new();
    let project = &repository.0;
    project.git("branch -M main");
    project.git("checkout -b work");
    repository.add_clone();
    project.commit("slower");
    repository
        .run("check --tests unit --against")
        .expect(1, &["against main at"]);

    let head = project.git("rev-parse HEAD");
    project.write(
        "out/event.json",
        &format!(r#"{{"merge_group": {{"base_sha": "{}"}}}}"#, head.trim()),
    );
    let mut queued = repository.command("check --tests unit --against");
    Ran::of(queued.env("GITHUB_EVENT_PATH", project.path("out/event.json")))
        .expect(0, &[&head[..10]]);
}

const TROUBLE: &str = r#"#[test] fn fails() { panic!("on purpose") }
unsafe extern "C" { fn setrlimit(resource: i32, limits: &[u64; 2]) -> i32; }
fn deep(n: u32) { if n > 0 { lib::word("a"); deep(n - 1); deep(n - 1) } }
#[test] fn lowers_its_limit() { unsafe { setrlimit(7, &[0, 0]) }; deep(10) }
"#;

#[test]
fn a_test_that_cannot_be_counted_is_named_and_the_rest_are_judged() {
    let repository = Repository::new();
    repository.0.write("tests/trouble.rs", TROUBLE);
    repository
        .run("check --tests --update")
        .expect(2, &["trouble/fails", "on purpose", "Updated"]);
    repository
        .run("check --tests")
        .expect(2, &["failed", "unchanged", "--skip"]);
    repository
        .run("check --tests --skip trouble")
        .expect(0, &["4 unchanged"]);
}

const HANGS: &str = r#"#[test] fn hangs() {
    let child = std::process::Command::new("sleep").arg("600").spawn().unwrap();
    std::fs::write(std::env::var("NUMBERS").unwrap(), format!("{} {}", std::process::id(), child.id())).unwrap();
    (0..200_000).for_each(|n| println!("line {n}"));
    std::thread::sleep(std::time::Duration::from_secs(600));
}"#;

/// Waits for something that another process is about to do.
#[track_caller]
fn soon(has_happened: impl Fn() -> bool) {
    let start = std::time::Instant::now();
    while !has_happened() {
        assert!(start.elapsed().as_secs() < 120, "it never happened");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

#[test]
fn nothing_outlives_a_timeout_or_a_killed_check() {
    let repository = Repository::new();
    let project = &repository.0;
    project.write("tests/hangs.rs", HANGS).commit("hangs");
    let temporary = Project::empty();
    let numbers = project.path("out/numbers");
    let command = |words| {
        let mut command = repository.command(words);
        command
            .env("NUMBERS", &numbers)
            .env("TMPDIR", temporary.path(""));
        command
    };
    let all_has_gone = || {
        let is_running = |number| {
            std::fs::read(format!("/proc/{number}/cmdline")).is_ok_and(|line| !line.is_empty())
        };
        !project.read("out/numbers").split(' ').any(is_running)
            && temporary.path("").read_dir().unwrap().count() == 0
    };

    let ran = Ran::of(&mut command("run --test hangs --timeout 5"))
        .expect(2, &["ran for over 5 s", "| line 199999"]);
    assert!(ran.text.lines().count() < 100);
    soon(all_has_gone);

    std::fs::remove_file(&numbers).unwrap();
    let mut check = command("check --test hangs --against HEAD");
    let mut check = check.stderr(std::process::Stdio::null()).spawn().unwrap();
    soon(|| std::fs::read_to_string(&numbers).is_ok_and(|text| text.contains(' ')));
    check.kill().unwrap();
    check.wait().unwrap();
    soon(all_has_gone);
}

#[test]
fn data_that_a_build_script_reads_is_the_products_though_a_test_includes_it() {
    let repository = Repository::new();
    let script = r#"fn main() {
        let code = format!("const COPIES: usize = {};", std::fs::read_to_string("copies.txt").unwrap());
        std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", code).unwrap();
    }"#;
    let library = r#"include!(concat!(env!("OUT_DIR"), "/made.rs"));
        pub fn copies() { for _ in 0..COPIES { word("a"); } }"#;
    let test =
        r#"#[test] fn copies() { lib::copies(); assert!(include_str!("../copies.txt") > "0"); }"#;
    let project = &repository.0;
    project
        .write(
            ".cargo/config.toml",
            "build.rustflags = [\"--cap-lints=warn\"]",
        )
        .write("build.rs", script)
        .write("copies.txt", "1")
        .write("src/lib.rs", &format!("{LIBRARY}{library}"))
        .write("tests/all.rs", test)
        .commit("script");
    project.write("copies.txt", "2");
    repository.run(AGAINST).expect(1, &["lib/all/copies"]);
}
