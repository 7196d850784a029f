//! How each harness lists its cases, and runs one of them once.

use std::collections::HashSet;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};
use boxscore_builder::{Executable, Library};
use boxscore_format::results::Source;
use boxscore_watcher::Binary;

use super::{divan_tree, process};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Libtest,
    /// A library that stands in for libtest: libtest-mimic or tester.
    Mimic,
    /// Any other that lists and runs its cases as libtest does.
    Custom,
    Criterion,
    Divan,
}

/// The harness of one binary.
#[derive(Clone, Copy)]
pub(super) struct Harness<'a> {
    pub kind: Kind,
    /// The crate that it is in, if that is known and is not libtest.
    pub library: Option<&'a Library>,
}

/// A copy of an old libtest. Other versions, and a user's own crate of this name, are custom harnesses.
pub(super) const TESTER: &str = "tester";
const TESTER_FOLDER: &str = "tester-0.9.";

/// By the name of their crate. CodSpeed's drop-in packages hand over to its own copies.
const LIBRARIES: [(&str, Kind); 6] = [
    ("libtest_mimic", Kind::Mimic),
    (TESTER, Kind::Mimic),
    ("codspeed_criterion_compat_walltime", Kind::Criterion),
    ("codspeed_divan_compat_walltime", Kind::Divan),
    ("criterion", Kind::Criterion),
    ("divan", Kind::Divan),
];

/// Several cases, for one process to run.
pub(super) enum Group<'a> {
    Only(Vec<&'a str>),
    AllBut(Vec<&'a str>),
}

impl<'a> Group<'a> {
    pub fn has(&self, name: &str) -> bool {
        match self {
            Group::Only(names) => names.contains(&name),
            Group::AllBut(names) => !names.contains(&name),
        }
    }

    /// Takes out those of `all` that are done. Returns whether any was, and any is left.
    pub fn leave_out(&mut self, all: &'a [String], is_done: impl Fn(&str) -> bool) -> bool {
        let (done, left): (Vec<_>, Vec<_>) = all
            .iter()
            .map(String::as_str)
            .filter(|name| self.has(name))
            .partition(|name| is_done(name));
        let goes_on = !done.is_empty() && !left.is_empty();
        match self {
            Group::Only(names) => *names = left,
            Group::AllBut(names) => names.extend(done),
        }
        goes_on
    }
}

const TERSE: [&str; 3] = ["--list", "--format", "terse"];

impl<'a> Harness<'a> {
    /// `None` for a benchmark whose harness is neither criterion nor divan.
    pub fn of(
        binary: &'a Executable,
        file: &Binary,
        source: Source,
    ) -> Result<Option<Harness<'a>>> {
        let is_test = source == Source::Tests;
        let plain = |kind| Harness {
            kind,
            library: None,
        };
        if binary.compilation()?.has_libtest() {
            return Ok(is_test.then(|| plain(Kind::Libtest)));
        }
        for (name, kind) in LIBRARIES {
            let mut versions = Vec::from_iter(binary.build.libraries_named(name));
            versions.retain(|library| name != TESTER || library.folder.starts_with(TESTER_FOLDER));
            if is_test == (kind == Kind::Mimic) && !versions.is_empty() && file.has_code_of(name) {
                let is_used = |library: &&&Library| file.contains(&library.folder);
                let library = versions.iter().find(is_used).or(versions.first()).copied();
                return Ok(Some(Harness { kind, library }));
            }
        }
        Ok(is_test.then(|| plain(Kind::Custom)))
    }

    pub fn has_benchmarks(self) -> bool {
        matches!(self.kind, Kind::Criterion | Kind::Divan)
    }

    /// The cases that cargo would run. `None` if a custom harness does not list them.
    pub fn list(self, binary: &Executable, timeout: Duration) -> Result<Option<Vec<String>>> {
        let mut command = binary.command();
        match self.kind {
            Kind::Criterion => command.args(["--bench", "--list"]),
            // divan lists whole names only for nextest.
            Kind::Divan => command.args(TERSE).env("NEXTEST", "1"),
            _ => command.args(TERSE),
        };
        let mut names = match listed_by(&mut command, timeout) {
            Ok(names) if self.kind != Kind::Custom || !names.is_empty() => names,
            Err(_) if self.kind == Kind::Divan => self.list_by_running(binary, timeout)?,
            Err(error) if self.kind != Kind::Custom => return Err(error),
            // libtest2 takes `--format` only as an unstable option.
            Err(_) => {
                command = binary.command();
                match listed_by(command.arg("--list"), timeout) {
                    Ok(names) if !names.is_empty() => names,
                    _ => return Ok(None),
                }
            }
            Ok(_) => return Ok(None),
        };
        if !self.has_benchmarks() {
            let ignored = HashSet::<_>::from_iter(listed_by(command.arg("--ignored"), timeout)?);
            // A custom harness may only learn that a case is ignored by running it.
            let lists_all = self.kind == Kind::Custom && ignored.len() == names.len();
            names.retain(|name| lists_all || !ignored.contains(name));
        }
        Ok(Some(names))
    }

    /// Only a run of every benchmark shows their arguments.
    fn list_by_running(self, binary: &Executable, timeout: Duration) -> Result<Vec<String>> {
        /// All of them together may take as long as this many.
        const PATIENCE: u32 = 20;

        let mut command = binary.command();
        self.choose(&mut command, None);
        Ok(divan_tree::leaves(&output_of(
            &mut command,
            timeout * PATIENCE,
        )?))
    }

    /// Has `command` run the case `name` alone, or else every case. A routine runs once.
    pub fn choose(self, command: &mut Command, name: Option<&str>) {
        match self.kind {
            // Captured output would be allocated on the test's own stack.
            Kind::Libtest | Kind::Mimic => command.args(["--nocapture", "--test-threads=1"]),
            // They spell `--nocapture` in more than one way.
            Kind::Custom => &mut *command,
            Kind::Criterion => command.arg("--test"),
            // Otherwise it runs the routine on each thread of each count that the benchmark names.
            Kind::Divan => command.args(["--test", "--threads=1"]),
        };
        match (self.kind, name) {
            (_, None) => {}
            // `--exact` is missing before criterion 0.5.
            (Kind::Criterion, Some(title)) => _ = command.arg(pattern_of(title)),
            (_, Some(name)) => _ = command.args(["--exact", name]),
        }
        // Otherwise a test that should panic would allocate as the environment pleases.
        command.env("RUST_BACKTRACE", "0");
        command.env("RUST_LIB_BACKTRACE", "0");
    }

    /// Has libtest or libtest-mimic run a group of cases, one after another.
    pub fn choose_group(self, command: &mut Command, group: &Group<'_>) {
        self.choose(command, None);
        command.args(["--color=never", "--format=pretty", "--exact"]);
        match group {
            Group::Only(names) => command.args(names),
            Group::AllBut(names) => command.args(names.iter().map(|name| format!("--skip={name}"))),
        };
    }

    /// Why the output does not show that the case ran, and ran alone. Such a run must never read as a count.
    pub fn doubt(self, name: &str, output: &str) -> Option<&'static str> {
        const NOT_RUN: &str = "its harness did not run it to its end";
        const SHARED: &str = "criterion cannot run it alone, since another benchmark has the same id, \
            or the same first 100 bytes. Give each its own";

        match self.kind {
            Kind::Libtest | Kind::Mimic => (!output.contains(" 1 passed;")).then_some(NOT_RUN),
            Kind::Criterion => {
                let title = name.rsplit_once(" #").map_or(name, |(title, _)| title);
                let has_run = output.contains(&format!("Testing {name}"));
                let has_twin = output.contains(&format!("Testing {title} #2"));
                match (has_run, has_twin, title == name) {
                    (true, false, _) => None,
                    (false, _, true) => Some(NOT_RUN),
                    _ => Some(SHARED),
                }
            }
            Kind::Divan | Kind::Custom => {
                let last_part = name.rsplit("::").next().unwrap_or(name);
                (!output.contains(last_part)).then_some(NOT_RUN)
            }
        }
    }
}

fn output_of(command: &mut Command, timeout: Duration) -> Result<String> {
    let (finished, output) = process::run_for_output(command, timeout)?;
    if let Some(why) = &finished.failure {
        bail!(
            "it {why} while listing its cases:\n{}",
            finished.last_lines()?
        );
    }
    Ok(output)
}

fn listed_by(command: &mut Command, timeout: Duration) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for line in output_of(command, timeout)?.lines() {
        if let Some((name, "test" | "bench" | "benchmark")) = line.rsplit_once(": ") {
            names.push(name.into());
        }
    }
    Ok(names)
}

/// criterion lists titles and matches ids. A title is its id, unless that was cut short.
fn pattern_of(title: &str) -> String {
    /// An id is cut at 100 bytes, or just before, between two characters.
    const SHORTEST_CUT: usize = 97;

    let start = title
        .strip_suffix("...")
        .filter(|start| start.len() >= SHORTEST_CUT);
    let mut pattern = String::from("^");
    for character in start.unwrap_or(title).chars() {
        if r"\.+*?()|[]{}^$".contains(character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern + if start.is_some() { "." } else { "$" }
}
