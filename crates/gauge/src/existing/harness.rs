//! How each harness lists its cases, and runs one of them once.

use std::collections::HashSet;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use boxscore_builder::{Executable, Library};
use boxscore_format::results::Source;
use boxscore_watcher::{Binary, preload};
use memchr::memmem;

use super::{divan_tree, process};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Libtest,
    /// A library that stands in for libtest: libtest-mimic or tester.
    Mimic,
    /// Any other harness that lists and runs its cases as libtest does.
    Custom,
    Criterion,
    Divan,
}

/// The harness of one binary.
#[derive(Clone, Copy)]
pub(super) struct Harness<'a> {
    pub kind: Kind,
    /// The crate that the harness is in. `None` for libtest and for a custom harness.
    pub library: Option<&'a Library>,
    /// Whether boxscore's recording library can be loaded into the binary with `LD_PRELOAD`.
    pub is_preloadable: bool,
}

/// The crate `tester` 0.9 is a copy of an old libtest. Any other crate of this name, or any other
/// version, counts as a custom harness.
pub(super) const TESTER: &str = "tester";
const TESTER_FOLDER: &str = "tester-0.9.";

/// The known harnesses, by the name of their crate. CodSpeed's drop-in replacements for criterion
/// and divan pass the work on to CodSpeed's own copies of them, the `_walltime` crates.
const LIBRARIES: [(&str, Kind); 6] = [
    ("libtest_mimic", Kind::Mimic),
    (TESTER, Kind::Mimic),
    ("codspeed_criterion_compat_walltime", Kind::Criterion),
    ("codspeed_divan_compat_walltime", Kind::Divan),
    ("criterion", Kind::Criterion),
    ("divan", Kind::Divan),
];

impl<'a> Harness<'a> {
    /// The harness of `binary`, and the names of the cases that cargo would run. `None` for a
    /// benchmark that uses neither criterion nor divan, and for a test that does not list its cases.
    pub fn with_cases(
        binary: &'a Executable,
        source: Source,
        timeout: Duration,
    ) -> Result<Option<(Harness<'a>, Vec<String>)>> {
        let file = Binary::open(&binary.path)?;
        let (kind, library) = if binary.compilation()?.has_libtest() {
            (Kind::Libtest, None)
        } else {
            library_in(binary, &file, source)
        };
        let harness = Harness {
            kind,
            library,
            is_preloadable: preload::suits(binary, &file),
        };
        if source != Source::Tests && !harness.has_benchmarks() {
            return Ok(None);
        }
        Ok(harness.list(binary, timeout)?.map(|names| (harness, names)))
    }

    pub fn has_benchmarks(self) -> bool {
        matches!(self.kind, Kind::Criterion | Kind::Divan)
    }

    /// The cases that cargo would run. `None` if a custom harness does not list them.
    fn list(self, binary: &Executable, timeout: Duration) -> Result<Option<Vec<String>>> {
        const TERSE: [&str; 3] = ["--list", "--format", "terse"];

        let mut command = binary.command();
        match self.kind {
            Kind::Criterion => command.args(["--bench", "--list"]),
            // divan lists the full names of its benchmarks only if it believes that nextest is
            // running it.
            Kind::Divan => command.args(TERSE).env("NEXTEST", "1"),
            _ => command.args(TERSE),
        };
        let mut names = match (listed_by(&mut command, timeout), self.kind) {
            (Err(_), Kind::Divan) => self.list_by_running(binary, timeout)?,
            // libtest2 takes `--format` only as an unstable option.
            (Err(_), Kind::Custom) => {
                command = binary.command();
                listed_by(command.arg("--list"), timeout).unwrap_or_default()
            }
            (names, _) => names?,
        };
        if self.kind == Kind::Custom && names.is_empty() {
            return Ok(None);
        }
        if !self.has_benchmarks() {
            let ignored = HashSet::<_>::from_iter(listed_by(command.arg("--ignored"), timeout)?);
            // A harness that does not know `--ignored` may list every case. Then none is dropped.
            let lists_all = self.kind == Kind::Custom && ignored.len() == names.len();
            names.retain(|name| lists_all || !ignored.contains(name));
        }
        Ok(Some(names))
    }

    /// Lists the benchmarks of an older divan, which shows their arguments only when it runs them.
    fn list_by_running(self, binary: &Executable, timeout: Duration) -> Result<Vec<String>> {
        /// All the benchmarks together may take this many times the limit for one call.
        const PATIENCE: u32 = 20;

        let mut command = binary.command();
        self.choose(&mut command, None);
        let tree = process::listing_of(&mut command, timeout * PATIENCE)?;
        Ok(divan_tree::leaves(&tree))
    }

    /// Adds the arguments that make `command` run only the case `name`, or every case if that is
    /// `None`. A benchmark runs its routine once.
    pub fn choose(self, command: &mut Command, name: Option<&str>) {
        match self.kind {
            // If the harness captured output, its buffers would count as the test's allocations.
            Kind::Libtest | Kind::Mimic => command.args(["--nocapture", "--test-threads=1"]),
            // Custom harnesses spell `--nocapture` in more than one way, so they get no flag.
            Kind::Custom => &mut *command,
            Kind::Criterion => command.arg("--test"),
            // Without `--threads=1`, divan runs the routine once on each of several threads.
            Kind::Divan => command.args(["--test", "--threads=1"]),
        };
        match (self.kind, name) {
            (_, None) => {}
            // criterion has no `--exact` before 0.5, so a regular expression selects the benchmark.
            (Kind::Criterion, Some(title)) => _ = command.arg(pattern_of(title)),
            (_, Some(name)) => _ = command.args(["--exact", name]),
        }
        // Capturing a backtrace allocates, so a test that should panic would otherwise have figures
        // that depend on the user's environment.
        command.env("RUST_BACKTRACE", "0");
        command.env("RUST_LIB_BACKTRACE", "0");
    }

    /// Checks that `output` shows that the case `name` ran, and that no other did. Returns `None`
    /// if so, and otherwise the reason why the run must not be counted.
    pub fn doubt(self, name: &str, output: &[u8]) -> Option<&'static str> {
        const NOT_RUN: &str = "its harness did not run it to its end";
        const SHARED: &str = "criterion cannot run it alone, since another benchmark has the same id, \
            or the same first 100 bytes. Give each its own";

        let says = |text: &str| memmem::find(output, text.as_bytes()).is_some();
        match self.kind {
            Kind::Libtest | Kind::Mimic => (!says(" 1 passed;")).then_some(NOT_RUN),
            Kind::Criterion => {
                let title = name.rsplit_once(" #").map_or(name, |(title, _)| title);
                let has_run = says(&format!("Testing {name}"));
                let has_twin = says(&format!("Testing {title} #2"));
                match (has_run, has_twin, title == name) {
                    (true, false, _) => None,
                    (false, _, true) => Some(NOT_RUN),
                    _ => Some(SHARED),
                }
            }
            Kind::Divan | Kind::Custom => {
                let last_part = name.rsplit("::").next().unwrap_or(name);
                (!says(last_part)).then_some(NOT_RUN)
            }
        }
    }
}

/// The kind and the crate of the harness in a binary that does not have libtest.
fn library_in<'a>(
    binary: &'a Executable,
    file: &Binary,
    source: Source,
) -> (Kind, Option<&'a Library>) {
    for (name, kind) in LIBRARIES {
        let mut versions = Vec::from_iter(binary.build.libraries_named(name));
        versions.retain(|library| name != TESTER || library.folder.starts_with(TESTER_FOLDER));
        let suits_source = (source == Source::Tests) == (kind == Kind::Mimic);
        if suits_source && !versions.is_empty() && file.has_code_of(name) {
            let is_used = |library: &&&Library| file.contains(&library.folder);
            return (
                kind,
                versions.iter().find(is_used).or(versions.first()).copied(),
            );
        }
    }
    (Kind::Custom, None)
}

fn listed_by(command: &mut Command, timeout: Duration) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for line in process::listing_of(command, timeout)?.lines() {
        if let Some((name, "test" | "bench" | "benchmark")) = line.rsplit_once(": ") {
            names.push(name.into());
        }
    }
    Ok(names)
}

/// A regular expression that picks the benchmark with this title. criterion lists titles, but matches
/// ids. A title is the same as its id, unless the id was so long that criterion cut it short.
fn pattern_of(title: &str) -> String {
    /// The fewest bytes that remain of an id that criterion has shortened. It cuts at 100 bytes, or
    /// up to 3 bytes earlier so as not to split a character.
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
