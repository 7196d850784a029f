//! How each harness lists its cases, and runs one of them once.

use std::process::Command;

use anyhow::{Result, bail};
use boxscore_format::results::Source;
use boxscore_symbols::Harness;

use super::process;
use crate::args::Suites;
use crate::cargo::Executable;
use crate::program::Binary;

/// The harness in a binary, by the mangled names of the code that calls a case.
pub(super) fn of(binary: &Binary, source: Source) -> Option<Harness> {
    let known: &[_] = match source {
        Source::Tests => &[("4test16test_main_static", Harness::Libtest)],
        _ => &[
            ("9criterion7bencher", Harness::Criterion),
            ("5divan9benchmark", Harness::Divan),
            ("5divan5bench", Harness::Divan),
        ],
    };
    let found = known.iter().find(|(name, _)| binary.contains(name));
    found.map(|&(_, harness)| harness)
}

/// The cases that cargo would run.
pub(super) fn list(harness: Harness, binary: &Executable, args: &Suites) -> Result<Vec<String>> {
    const TERSE: [&str; 3] = ["--list", "--format", "terse"];

    let mut command = binary.command();
    match harness {
        Harness::Libtest => command.args(TERSE),
        Harness::Criterion => command.args(["--bench", "--list"]),
        // divan lists whole names only for nextest.
        Harness::Divan => command.args(TERSE).env("NEXTEST", "1"),
    };
    let mut names = listed_by(&mut command, args)?;
    if harness == Harness::Libtest {
        let ignored = listed_by(command.arg("--ignored"), args)?;
        names.retain(|name| !ignored.contains(name));
    }
    Ok(names)
}

fn listed_by(command: &mut Command, args: &Suites) -> Result<Vec<String>> {
    let finished = process::run(command, args.timeout)?;
    if let Some(why) = &finished.failure {
        bail!(
            "it {why} while listing its cases:\n{}",
            finished.last_lines()?
        );
    }
    let mut names = Vec::new();
    for line in finished.output()?.lines() {
        if let Some((name, "test" | "bench" | "benchmark")) = line.rsplit_once(": ") {
            names.push(name.into());
        }
    }
    Ok(names)
}

/// Runs the case `name` alone, and a benchmark's routine once.
pub(super) fn command_for(harness: Harness, binary: &Executable, name: &str) -> Command {
    let mut command = binary.command();
    match harness {
        // Captured output would be allocated on the test's own stack.
        Harness::Libtest => command.args(["--nocapture", "--test-threads=1", "--exact", name]),
        // `--exact` is missing before criterion 0.5.
        Harness::Criterion => command.args(["--test", &whole_name_pattern(name)]),
        Harness::Divan => command.args(["--test", "--exact", name]),
    };
    // Otherwise a test that should panic would allocate as the environment pleases.
    command.env("RUST_BACKTRACE", "0");
    command.env("RUST_LIB_BACKTRACE", "0");
    command
}

fn whole_name_pattern(name: &str) -> String {
    let mut pattern = String::from("^");
    for character in name.chars() {
        if r"\.+*?()|[]{}^$".contains(character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern + "$"
}

/// Whether the harness said that it ran the case. One that did not run must never read as zero.
pub(super) fn says_it_ran(harness: Harness, name: &str, output: &str) -> bool {
    match harness {
        Harness::Libtest => output.contains(" 1 passed;"),
        Harness::Criterion => output.contains(&format!("Testing {name}")),
        Harness::Divan => output.contains(name.rsplit("::").next().unwrap_or(name)),
    }
}
