//! What boxscore's own build must leave as it is, and projects as they are really laid out.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use crate::project::{Project, Ran};

fn package(name: &str, rest: &str) -> Project {
    Project::with_manifest(&format!(
        "[package]\nname = \"{name}\"\nedition = \"2024\"\n{rest}"
    ))
}

const RECURSION: &str = r#"use std::hint::black_box;
#[inline(never)] fn down(n: u64, sum: u64) -> u64 { if n == 0 { sum } else { down(n - 1, sum * 3 % 7 + 1) } }
#[inline(never)] fn even(n: u64) -> bool { if n == 0 { true } else { odd(n - 1) } }
#[inline(never)] fn odd(n: u64) -> bool { if n == 0 { false } else { even(n - 1) } }
#[inline(never)] fn inner(n: u64) -> Box<u64> { Box::new(n) }
#[inline(never)] fn jumps(n: u64) -> Box<u64> { inner(n * 3) }
#[inline(never)] fn grows(list: &mut Vec<u16>) { list.reserve(black_box(100)) }
#[test] fn deep() {
    assert!(down(black_box(10_000_000), 0) > 0 && even(black_box(10_000_000)));
    black_box(jumps(black_box(1)));
    grows(black_box(&mut Vec::new()));
}"#;

#[test]
fn tail_calls_stay_and_their_frames_are_found() {
    let project = package("tails", "");
    project
        .write("src/lib.rs", RECURSION)
        .plain("run --lib --release --frozen -j 1 --out out")
        .expect(2, &["--frozen"]);
    project
        .plain("run --lib --release -j 1 --out out")
        .expect(0, &[" Vec<u16> at src/lib.rs:7 in grows"]);
    let deep = project.scenario("tails/lib:tails/deep");
    let boxed = deep.sites.iter().find(|site| site.bytes == 8.0).unwrap();
    let own = deep.stack(boxed).filter(|frame| frame.own);
    let lines = Vec::from_iter(own.filter_map(|frame| frame.line));
    assert_eq!(lines[..3], [5, 6, 10]);
}

const ASKS_RUSTC: &str = r##"fn main() {
    let variable = |name| std::env::var(name).unwrap();
    let out = variable("OUT_DIR");
    std::fs::write(format!("{out}/made.rs"), "pub fn made() -> Box<u8> { Box::new(1) }").unwrap();
    std::fs::write(format!("{out}/asks.rs"), "#![feature(test)]").unwrap();
    let accepts = |mut rustc: std::process::Command| {
        rustc.args(["--crate-name", "asks", "--crate-type=lib", "--emit=metadata", "--out-dir", &out]);
        rustc.arg(format!("{out}/asks.rs")).output().unwrap().status.success()
    };
    let mut wrapped = std::process::Command::new(variable("RUSTC_WRAPPER"));
    wrapped.arg(variable("RUSTC"));
    assert_eq!(accepts(wrapped), accepts(std::process::Command::new(variable("RUSTC"))));
}"##;

#[test]
fn a_build_script_sees_the_same_compiler_and_its_code_is_not_the_users() {
    let project = package("scripted", "");
    let library =
        "include!(concat!(env!(\"OUT_DIR\"), \"/made.rs\"));\n#[test] fn calls() { made(); }";
    project
        .write("build.rs", ASKS_RUSTC)
        .write("src/lib.rs", library);
    project
        .boxscore("run --tests --target-dir built")
        .expect(0, &["Box<u8> at src/lib.rs:2 in calls"]);
    assert!(project.path("built").is_dir());
}

#[test]
fn a_package_beside_the_library_has_the_librarys_lines() {
    let project = package("beside", "");
    let manifest = "[package]\nname = \"side\"\nedition = \"2024\"\n[workspace]\n[dependencies]\nbeside.path = \"..\"\n";
    project
        .write("src/lib.rs", "pub fn boxed() -> Box<u8> { Box::new(1) }")
        .write("side/Cargo.toml", manifest)
        .write("side/src/lib.rs", "#[test] fn calls() { beside::boxed(); }")
        .commit("start");
    let mut run = project.cli("run --tests --out ../out");
    Ran::of(run.current_dir(project.path("side"))).expect(0, &["Box<u8> at src/lib.rs:1 in boxed"]);
    assert!(project.results().sources["src/lib.rs"][&1].contains("fn boxed"));
}

#[test]
fn a_repository_that_git_refuses_is_named_as_that() {
    let project = package("foreign", "");
    project
        .write("src/lib.rs", "#[test] fn one() {}")
        .commit("start");
    let mut check = project.cli("check --tests --against HEAD --out out");
    check.env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    check
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_CONFIG_NOSYSTEM", "1");
    Ran::of(&mut check).expect(2, &["not safe", "safe.directory"]);
}

#[test]
#[cfg(unix)]
fn options_that_come_in_a_file_are_read_and_the_recorder_is_linked() {
    let project = Project::with_manifest("[package]\nname = \"filed\"\nedition = \"2024\"\n");
    // It stands in for cargo on Windows, and hands boxscore each call's options as `@FILE`.
    let cargo = r#"#!/bin/sh
case $1 in --pack) shift; file=$(mktemp -p "$PACKED"); rustc=$1; shift
  printf '%s\n' "$@" >"$file"; exec "$INNER" "$rustc" "@$file" ;; esac
if [ -n "$RUSTC_WRAPPER" ]; then export INNER=$RUSTC_WRAPPER RUSTC_WRAPPER=$PACKED/pack; fi
exec "$REAL_CARGO" "$@"
"#;
    project
        .write("cargo", cargo)
        .write("pack", "#!/bin/sh\nexec \"$PACKED/cargo\" --pack \"$@\"\n")
        .write(
            "src/lib.rs",
            "#[test] fn it() { std::hint::black_box(Box::new(1_u16)); }",
        );
    Ran::of(&mut project.command("chmod", "+x cargo pack")).expect(0, &[]);
    let mut run = project.cli("run --tests --out out");
    run.env("CARGO", project.path("cargo"))
        .env("REAL_CARGO", env!("CARGO"))
        .env("PACKED", project.path(""));
    Ran::of(&mut run).expect(0, &["Box<u16> at src/lib.rs:1"]);
    let mut files = project.path("").read_dir().unwrap().flatten();
    assert!(files.any(|file| file.file_name().to_string_lossy().starts_with("tmp.")));
}
