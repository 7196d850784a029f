//! The gate works in a private copy. It changes none of the user's files, and gives a verdict on
//! whatever passes `cargo test`.

use crate::project::Project;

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
