//! The gate works in a private copy. It changes none of the user's files, and gives a verdict on
//! whatever passes `cargo test`.

use crate::project::{Project, Ran};

const CHECK: &str = "check --tests --against HEAD";

/// A library whose `work` makes `count` boxes.
fn library(count: &str) -> String {
    format!(
        "pub fn work() {{ for n in 0..{count} {{ std::hint::black_box(Box::new(n as u64)); }} }}\n"
    )
}

/// A package with one test, which has this body.
fn package(name: &str, test: &str) -> Project {
    let project = Project::empty();
    let manifest = format!(
        "[package]\nname = \"{name}\"\nedition = \"2024\"\n[lib]\nname = \"lib\"\ntest = false\n"
    );
    project
        .write("Cargo.toml", &manifest)
        .write("src/lib.rs", &library("1"))
        .write("tests/it.rs", &format!("#[test]\nfn it() {{ {test} }}\n"));
    project
}

#[test]
fn an_old_test_reaches_no_ignored_file_of_the_users() {
    let project = package(
        "ignored_data",
        "lib::work(); _ = std::fs::remove_file(\"data/db\");",
    );
    project
        .write("tests/fixtures/in.txt", "the base's")
        .commit("base");
    project.git("rm -r --cached tests/fixtures");
    project
        .write(".gitignore", "out\ndata\ntests/fixtures\n")
        .write("data/db", "the only copy")
        .write("tests/fixtures/in.txt", "the user's")
        .write("src/lib.rs", &library("5"))
        .write("tests/it.rs", "#[test]\nfn it() { lib::work(); }\n");
    project
        .boxscore("check --tests --against HEAD")
        .expect(1, &["1 -> 5"]);
    assert_eq!(project.read("data/db"), "the only copy");
    assert_eq!(project.read("tests/fixtures/in.txt"), "the user's");
}

/// Every byte and every link under `folder`, apart from the reports.
#[cfg(unix)]
fn contents(folder: &std::path::Path) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let mut all = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        match std::fs::read_link(&path) {
            Ok(target) => all.push((path, target.into_os_string().into_encoded_bytes())),
            Err(_) if path.ends_with("out") => {}
            Err(_) if path.is_dir() => all.extend(contents(&path)),
            Err(_) => all.push((path.clone(), std::fs::read(path).unwrap())),
        }
    }
    all.sort();
    all
}

/// `crates/replica/tests/privacy.rs` tries many more repositories, with no cargo.
#[test]
#[cfg(unix)]
fn check_and_bisect_find_the_rise_and_leave_every_byte_as_it_was() {
    const PATHS: [&str; 6] = [
        "data/a",
        "linked/a",
        "absolute/a",
        "sub/a",
        "../beside/a",
        ".env",
    ];

    let mut random = fastrand::Rng::with_seed(0);
    let mut harm = || {
        let harm = |path| match random.bool() {
            true => format!("_ = std::fs::write({path:?}, \"harmed\");"),
            false => format!("_ = std::fs::remove_file({path:?});"),
        };
        PATHS.map(harm).concat()
    };
    let outer = Project::empty();
    outer.write("beside/a", "the user's");
    outer.git("-C beside init");
    outer.git("-C beside add .");
    outer.git("-C beside commit -m module");
    outer
        .write(
            "app/Cargo.toml",
            "[package]\nname = \"careless\"\nedition = \"2024\"\n",
        )
        .write("app/.gitignore", "data\n.env\nout\n")
        .write("app/data/a", "the user's")
        .write("app/.env", "the user's")
        .write("app/build.rs", &format!("fn main() {{ {} }}", harm()));
    std::os::unix::fs::symlink("../beside", outer.path("app/linked")).unwrap();
    std::os::unix::fs::symlink(outer.path("app/data"), outer.path("app/absolute")).unwrap();
    outer.git("-C app init");
    outer.git("-C app submodule add ../beside sub");
    // The second commit only makes the test do more, so it must not be blamed.
    for (subject, count, calls) in [("start", "1", 1), ("test", "1", 2), ("guilty", "5", 2)] {
        let test = format!(
            "#[test] fn it() {{ {} {} }}",
            "work();".repeat(calls),
            harm()
        );
        outer.write("app/src/lib.rs", &(library(count) + &test));
        outer.git("-C app add .");
        outer.git(&format!("-C app commit -m {subject}"));
    }

    let before = contents(&outer.path(""));
    let run = |words| Ran::of(outer.cli(words).current_dir(outer.path("app")));
    run("check --tests --against HEAD~ --out out").expect(1, &["2 -> 10"]);
    let found = [" guilty\n", "src/lib.rs:1 in work (changed)", "2 -> 10"];
    run("bisect it --tests --good HEAD~2").expect(0, &found);
    run("bisect it --tests --good HEAD~2 --bad HEAD~").expect(2, &["is no worse at HEAD~"]);
    assert!(before == contents(&outer.path("")));
}

#[test]
fn code_that_a_build_script_writes_into_an_ignored_folder_is_each_sides_own() {
    let project = package(
        "generating",
        "lib::work(); std::fs::write(\"target/out.txt\", \"\").unwrap();",
    );
    let script = r#"fn main() {
        println!("cargo::rerun-if-changed=count.txt");
        std::fs::create_dir_all("src/gen").unwrap();
        std::fs::copy("count.txt", "src/gen/count.rs").unwrap();
    }"#;
    project
        .write("build.rs", script)
        .write("count.txt", "1")
        .write("src/.gitignore", "gen\n")
        .write("src/lib.rs", &library("include!(\"gen/count.rs\")"))
        .commit("base");
    project
        .write("README.md", "words")
        .boxscore(CHECK)
        .expect(0, &["1 unchanged"]);
    project
        .write("count.txt", "5")
        .boxscore(CHECK)
        .expect(1, &["1 -> 5"]);
    assert!(!project.path("src/gen").exists() && !project.path("Cargo.lock").exists());

    project
        .write("src/gen/count.rs", "5")
        .boxscore(CHECK)
        .expect(1, &["1 -> 5"]);
    assert_eq!(project.read("src/gen/count.rs"), "5");
}

#[test]
fn a_branch_may_rename_a_member_add_one_and_add_a_feature() {
    let project = Project::empty();
    let member = |folder: &str, name: &str, rest: &str, count: &str| {
        project
            .write(&format!("{folder}/Cargo.toml"), &format!("[package]\nname = \"{name}\"\nversion = \"1.2.0\"\nedition = \"2024\"\n[lib]\ntest = false\n{rest}"))
            .write(&format!("{folder}/src/lib.rs"), &library(count))
            .write(&format!("{folder}/tests/it.rs"), &format!("#[test] fn it() {{ {name}::work(); {count}; }}"));
    };
    project.write(
        "Cargo.toml",
        "[workspace]\nresolver = \"3\"\nmembers = [\"crates/*\"]\n",
    );
    member("crates/old", "wanders", "", "1");
    project.commit("base");
    std::fs::remove_dir_all(project.path("crates/old")).unwrap();
    member("crates/new", "wanders", "[features]\nadded = []\n", "5");
    member("crates/other", "arrives", "", "2");
    project
        .boxscore(&format!(
            "{CHECK} -p wanders@1.2 -p arrives -F wanders/added"
        ))
        .expect(1, &["1 -> 5", "1 new"]);
}

#[test]
fn an_absolute_path_into_the_repository_leads_into_the_copy() {
    let project = package("absolute", "inner::work();");
    // It has the name of the package that uses it, as one of insta's dependencies has for `similar`.
    let inner = "[package]\nname = \"absolute\"\nversion = \"2.0.0\"\nedition = \"2024\"\n";
    let dependency = format!(
        "[dependencies]\ninner = {{ package = \"absolute\", path = {:?} }}\n",
        project.path("inner")
    );
    project
        .write("Cargo.toml", &(project.read("Cargo.toml") + &dependency))
        .write("inner/Cargo.toml", inner)
        .write("inner/src/lib.rs", &library("1"))
        .commit("base");
    project.write("inner/src/lib.rs", &library("5"));
    project
        .boxscore(&format!("{CHECK} -p absolute"))
        .expect(1, &["1 -> 5"]);
}

#[test]
fn a_crate_that_its_repository_ignores_is_refused() {
    let outer = Project::empty();
    outer.commit("empty").write(".gitignore", "scratch\n");
    outer
        .write(
            "scratch/Cargo.toml",
            "[package]\nname = \"ignored\"\nedition = \"2024\"\n",
        )
        .write("scratch/src/lib.rs", "#[test] fn it() {}");
    Ran::of(outer.cli(CHECK).current_dir(outer.path("scratch"))).expect(2, &["ignores this crate"]);
}

#[test]
fn a_test_that_needs_what_was_left_out_is_told_the_setting() {
    let project = package(
        "bulky",
        "lib::work(); std::fs::File::open(\"big/blob\").unwrap();",
    );
    project
        .commit("base")
        .write(".gitignore", "out\nbig\n")
        .write("big/blob", "");
    let blob = std::fs::File::create(project.path("big/blob")).unwrap();
    blob.set_len(129 << 20).unwrap();
    project
        .boxscore(CHECK)
        .expect(2, &["without big, since", "`copy = [\"PATH\"]`"]);
    project
        .write("boxscore.toml", "copy = [\"big\"]\n")
        .boxscore(CHECK)
        .expect(0, &[]);
}

#[test]
fn tests_that_must_run_one_at_a_time_do() {
    let project = package("serial", "lib::work();");
    let test = |name| {
        format!(
            "#[test] fn {name}() {{ std::fs::File::create_new(\"busy\").unwrap(); lib::work(); \
        std::thread::sleep(std::time::Duration::from_millis(50)); std::fs::remove_file(\"busy\").unwrap(); }}\n"
        )
    };
    project
        .write(".cargo/config.toml", "env.RUST_TEST_THREADS = \"1\"\n")
        .write("tests/it.rs", &["a", "b", "c"].map(test).concat())
        .write("tests/other.rs", &test("d"))
        .commit("base");
    project
        .write("src/lib.rs", &library("1_u8"))
        .boxscore(CHECK)
        .expect(0, &["4 unchanged"]);
    project.boxscore("run --tests").expect(0, &[]);
}
