//! The gate on existing tests: red must mean that the product got worse.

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
pub const AGAINST: &str = "check --tests --against HEAD";

/// A library with three tests. Its unit test is off, since a second test binary doubles the time.
pub struct Repository(pub Project);

impl Repository {
    pub fn new() -> Repository {
        let manifest = "[package]\nname = \"lib\"\nedition = \"2024\"\n[lib]\ntest = false\n";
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

    pub fn command(&self, words: &str) -> std::process::Command {
        self.0.cli(&format!("{words} --out out"))
    }

    pub fn run(&self, words: &str) -> Ran {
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
    project
        .edit("Cargo.toml", "test = false", "")
        .commit("unit");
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
        "Failed: 5 worse, 0 unchanged, against HEAD\nIn all, over 5 compared tests: 10 -> 15 allocations (+5, +50%)",
        "         +5     +7      5  src/lib.rs:4 in word (added): String",
        "lib/all/helped   2 -> 3 alloc",
    ];
    let mut check = repository.command(&format!("{AGAINST} --export markdown --github"));
    let forge = [
        ("SERVER_URL", "https://example.org"),
        ("REPOSITORY", "a/b"),
        ("SHA", "1"),
    ];
    check.envs(forge.map(|(name, value)| (format!("GITHUB_{name}"), value)));
    Ran::of(&mut check).expect(1, &said).expect(
        1,
        &[
            "::error file=src/lib.rs,line=4,",
            "+5 allocations and +7 bytes",
        ],
    );
    let row = "| +5 | +7 | 5 | [` src/lib.rs:4 in word (added): String `](https://example.org/a/b/blob/1/src/lib.rs#L4) |";
    assert!(
        project.read("out/summary.md").contains(row),
        "{}",
        project.read("out/summary.md")
    );
    assert!(
        project
            .read("out/index.html")
            .contains(r#"(added): String</a></td><td class="n">+5</td>"#)
    );
}

#[test]
fn a_line_in_a_message_accepts_only_what_rose_before_it() {
    let repository = Repository::new();
    let project = &repository.0;
    project.git("branch -M main");
    project.git("checkout -b work");
    repository.add_clone();
    let mut commit = project.command(
        "git",
        "-c user.name=t -c user.email=t@example.org commit -am",
    );
    Ran::of(commit.arg("Squashed\n\n* slower\n\n  Boxscore-Accept: it needs a copy\n\nCloses #12"))
        .expect(0, &[]);
    let accepted = [
        ": 3 worse",
        "it needs a copy",
        "::warning file=src/lib.rs,line=5",
    ];

    // A forge tests the merge with a main that has moved on, and has a rise of its own.
    project.git("checkout main");
    project
        .edit(
            "src/lib.rs",
            "Box<Word> {\n",
            "Box<Word> {\n    drop(vec![0_u16]);\n",
        )
        .commit("theirs");
    project.git("checkout --detach");
    project.git("merge work -m merge");
    repository
        .run("check --tests --github")
        .expect(0, &accepted);

    project
        .edit(
            "src/lib.rs",
            "    Box::new(Word",
            "    drop(Box::new(7_u8));\n    Box::new(Word",
        )
        .commit("later");
    repository.run("check --tests").expect(
        1,
        &["src/lib.rs:6 in word (added): Box<u8>", "4 -> 5 alloc"],
    );

    let event = format!(
        r#"{{"before": "{}", "repository": {{"default_branch": "main"}}}}"#,
        project.git("rev-parse HEAD~").trim()
    );
    let mut pushed = repository.command("check --tests");
    pushed.env(
        "GITHUB_EVENT_PATH",
        project
            .write("out/event.json", &event)
            .path("out/event.json"),
    );
    pushed
        .env("GITHUB_EVENT_NAME", "push")
        .env("GITHUB_REF", "refs/heads/main");
    Ran::of(&mut pushed).expect(0, &["3 worse", "has already been merged"]);
}

/// Only Linux tells which lines ran.
#[test]
#[cfg(target_os = "linux")]
fn a_new_signature_hides_no_rise_and_lines_that_did_not_run_are_named() {
    let repository = Repository::new();
    let project = &repository.0;
    let more = "pub fn rare(is_on: bool) {\n    if is_on {\n        word(\"d\");\n    }\n}\n#[cfg(windows)]\npub fn elsewhere() { word(\"e\"); }\n";
    project
        .write("src/lib.rs", &format!("{LIBRARY}{more}"))
        .edit(
            "tests/all.rs",
            "lib::word(\"b\");",
            "lib::word(\"b\"); lib::rare(false);",
        )
        .commit("more");
    project
        .edit("src/lib.rs", "word(\"d\")", "word(&\"d\".repeat(2))")
        .edit("src/lib.rs", "word(\"e\")", "word(\"ee\")");
    let unseen = [
        "Passed in part: 3 unchanged, 2 changed lines not seen to run",
        "src/lib.rs:13   not run",
        "src/lib.rs:17   not compiled",
    ];
    repository.run(AGAINST).expect(0, &unseen);

    project
        .edit(
            "src/lib.rs",
            "is_on: bool) {\n",
            "is_on: bool, _: u8) {\n    drop(Box::new(7_u8));\n",
        )
        .edit("tests/all.rs", "rare(false)", "rare(false, 0)");
    let mut check = repository.command(AGAINST);
    Ran::of(check.env("CARGO_BUILD_WARNINGS", "deny")).expect(
        1,
        &[
            "1 worse, 2 unchanged",
            "src/lib.rs:12 in rare",
            "plain   2 -> 3",
        ],
    );
}

const SIZES: &str = "pub enum Token {
    Small(u64),
    Large([u64; 2]),
}
pub fn tokens() -> Vec<Token> { (0..100).map(Token::Small).collect() }
pub fn spare() -> Vec<Vec<u8>> {
    let one = |_| {
        let mut list = Vec::with_capacity(1000);
        list.push(1);
        list.shrink_to_fit();
        list
    };
    (0..20).map(one).collect()
}
pub fn future() -> Box<dyn Future<Output = ()>> { Box::new(wait()) }
async fn wait() {
    let buffer = [0_u8; 100];
    std::future::ready(()).await;
    std::hint::black_box(&buffer);
}
macro_rules! cases { ($($name:ident: $work:expr),*) => { $(#[test] fn $name() { drop((vec![1; 9], $work)); })* } }
cases!(of_tokens: tokens(), of_spare: spare(), of_future: future());
";

#[test]
fn a_cause_says_what_grew_and_a_cure_passes() {
    let repository = Repository::new();
    let project = &repository.0;
    project
        .write("src/lib.rs", SIZES)
        .edit("Cargo.toml", "[lib]\ntest = false", "autotests = false")
        .commit("sizes");
    project
        .edit("src/lib.rs", "[u64; 2]", "[u64; 33]")
        .edit("src/lib.rs", "[0_u8; 100]", "[0_u8; 13_100]")
        .edit("src/lib.rs", "        list.shrink_to_fit();\n", "")
        .edit("src/lib.rs", "vec![1; 9]", "vec![1; 9], vec![2]");
    let causes = [
        "Token grew from 24 to 272 bytes (src/lib.rs:3): Vec<Token> at src/lib.rs:5",
        "grew from 102 to 13,102 bytes (src/lib.rs:16)",
        "src/lib.rs:10 in spare (a line was removed)",
        "3 compared tests: 23 allocations",
    ];
    repository.run(AGAINST).expect(1, &causes);
    repository.run("run --tests").expect(0, &[]);
    std::fs::rename(
        project.path("out/results.json"),
        project.path("out/before.json"),
    )
    .unwrap();

    project.commit("larger").write(
        "src/lib.rs",
        &SIZES.replace("vec![1; 9]", "vec![1; 9], vec![2]"),
    );
    repository.run(AGAINST).expect(
        0,
        &[
            "3 better",
            "0        0          +19      1  src/lib.rs:10",
            "Token shrank from 272 to 24 bytes",
        ],
    );
    repository.run("run --tests").expect(0, &[]);
    project
        .plain("compare out/before.json out/results.json --out out/compared")
        .expect(0, &["3 better"]);

    project.commit("cured").write(
        "boxscore.toml",
        "[tolerance.\"lib/typo*\"]\nallocs = [2, \"5%\"]\n",
    );
    repository.run(AGAINST).expect(2, &["matches no scenario"]);
    project.edit("boxscore.toml", "typo", "");
    repository
        .run(AGAINST)
        .expect(0, &["The tolerances were loosened for 3 scenarios"]);
}

#[test]
#[cfg(unix)]
fn a_dependency_is_named_with_its_versions_and_one_for_tests_alone_moves_nothing() {
    let repository = Repository::new();
    let project = &repository.0;
    let upstream = Project::empty();
    let release = |version: &str, count: u32| {
        for name in ["used", "snapshots"] {
            upstream.write(
                &format!("{name}/Cargo.toml"),
                &format!("[package]\nname = \"{name}\"\nversion = \"{version}\"\n"),
            );
            upstream.write(
                &format!("{name}/src/lib.rs"),
                &format!("pub fn work() {{ for n in 0..{count} {{ drop(Box::new(n)) }} }}"),
            );
        }
        upstream.commit(version);
    };
    let cargo = |mut command: std::process::Command| {
        Ran::of(
            command
                .env("CARGO_HOME", project.path("out/home"))
                .env("CARGO_NET_OFFLINE", "false"),
        )
    };
    release("1.0.0", 1);
    let source = format!(
        "{{ git = \"file://{}\" }}",
        upstream.path("").display().to_string().replace(' ', "%20")
    );
    let manifest = format!(
        "{}[dependencies]\nused = {source}\n[dev-dependencies]\nsnapshots = {source}\n",
        project.read("Cargo.toml")
    );
    project
        .write("Cargo.toml", &manifest)
        .edit("src/lib.rs", "after_the_tests() {}", "after_the_tests() { used::work() }")
        .write("tests/all.rs", "#[test] fn of_product() { lib::after_the_tests() }\n#[test] fn of_tests() { snapshots::work() }");
    cargo(project.command(env!("CARGO"), "generate-lockfile")).expect(0, &[]);
    project.commit("dependencies");
    release("1.1.0", 3);
    cargo(project.command(env!("CARGO"), "update")).expect(0, &[]);
    cargo(repository.command(AGAINST)).expect(
        1,
        &[
            "1 worse, 1 unchanged",
            "The dependency used went from 1.0.0 (",
            ") to 1.1.0 (",
        ],
    );
}

#[cfg(target_os = "linux")]
const OF_THE_MACHINE: &str = r#"use std::collections::HashSet;
#[test] fn path() { lib::word(env!("CARGO_MANIFEST_DIR")); }
#[test] fn ignored_data() { for line in std::fs::read_to_string("local/data").unwrap().lines() { lib::word(line); } }
#[test] fn order() { for n in HashSet::<u32>::from_iter(0..64).iter().take_while(|n| **n != 7) { lib::word(&n.to_string()); } }
#[test] fn commit() { assert!(std::process::Command::new("git").args(["rev-parse", "HEAD"]).output().unwrap().status.success()); }
#[test] fn by_chance() { for _ in 0..std::process::id() % 7 { lib::word("a"); } }
#[test] #[should_panic] fn noisy() { print!("test fake ... "); lib::word("a"); panic!() }
"#;

/// Only on Linux do hash tables have the same order in every run.
#[test]
#[cfg(target_os = "linux")]
fn neither_the_machine_nor_kept_figures_move_a_verdict() {
    let repository = Repository::new();
    let project = &repository.0;
    project
        .write("tests/all.rs", OF_THE_MACHINE)
        .write("local/.gitignore", "*")
        .write("local/data", &"a\n".repeat(100));
    project
        .commit("machine")
        .edit("src/lib.rs", "pub fn word", "// A comment.\npub fn word");
    repository.run(AGAINST).expect(0, &["Passed: 6 unchanged"]);
    project.edit("src/lib.rs", "after_the_tests", "harmless");
    repository
        .run("check --tests --skip by_chance --against HEAD")
        .expect(0, &["5 unchanged"]);

    project
        .write("local/data", &"a\n".repeat(10))
        .git("update-index --assume-unchanged src/lib.rs");
    repository.add_clone();
    repository
        .run("check --tests --skip by_chance --against HEAD")
        .expect(1, &["ignored_data   20 -> 30"]);
    repository
        .run("check --tests --update")
        .expect(2, &["only suites have a baseline"]);
}

#[test]
fn two_checks_at_once_each_find_their_own_base_and_verdict() {
    let repository = Repository::new();
    let project = &repository.0;
    project.git("branch -M main");
    project.git("checkout -b work");
    repository.add_clone();
    project.commit("slower");
    let head = project.git("rev-parse HEAD");
    project.write(
        "out/event.json",
        &format!(r#"{{"merge_group": {{"base_sha": "{}"}}}}"#, head.trim()),
    );

    let mut on_a_branch = project.cli("check --tests plain --against --out out/branch");
    let mut queued = project.cli("check --tests --out out/queued");
    queued.env("GITHUB_EVENT_PATH", project.path("out/event.json"));
    std::thread::scope(|scope| {
        scope.spawn(|| Ran::of(&mut on_a_branch).expect(1, &["against main at"]));
        Ran::of(&mut queued).expect(0, &["Passed: 3 unchanged", &head[..10]]);
    });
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
