//! Runs `cargo test` as the user would, and reads what it says.

use std::collections::BTreeSet;
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use boxscore_runner::process::Process;

use super::build::Verb;
use super::project::Project;

pub struct TestRun {
    pub has_passed: bool,
    /// The lines that name a failed test or target.
    failures: BTreeSet<String>,
    /// A target that crashes names none of the tests that it never reached.
    passes: usize,
}

impl TestRun {
    pub fn is_no_worse_than(&self, before: &TestRun) -> bool {
        self.has_passed
            || (!before.has_passed
                && self.passes >= before.passes
                && self.failures.is_subset(&before.failures))
    }

    fn of(output: &str, has_passed: bool) -> TestRun {
        let is_failure =
            |line: &&str| line.ends_with("... FAILED") || line.contains("to rerun pass");
        // A doctest's name has its line, which an edit may move.
        let name = |line: &str| line.split(" (line ").next().unwrap_or(line).to_owned();
        TestRun {
            has_passed,
            failures: output.lines().filter(is_failure).map(name).collect(),
            passes: output
                .lines()
                .filter(|line| line.ends_with("... ok"))
                .count(),
        }
    }
}

impl Project {
    /// Tests its packages and those that hold `files`. `None` if the tests do not compile, or
    /// do not end within `patience`.
    pub fn test(&self, files: &[PathBuf], patience: Duration) -> Result<Option<TestRun>> {
        let built = self.cargo_test(files).arg("--no-run").output();
        if !built.context("cannot run cargo")?.status.success() {
            return Ok(None);
        }
        let mut log = tempfile::tempfile()?;
        let mut cargo = self.cargo_test(files);
        cargo.arg("--no-fail-fast").stdin(Stdio::null());
        cargo.stdout(log.try_clone()?).stderr(log.try_clone()?);
        let Some(status) = Process::start(&mut cargo)?.wait(patience)? else {
            return Ok(None);
        };
        let mut output = Vec::new();
        log.rewind()?;
        log.read_to_end(&mut output)?;
        let output = String::from_utf8_lossy(&output);
        Ok(Some(TestRun::of(&output, status.success())))
    }

    fn cargo_test(&self, files: &[PathBuf]) -> Command {
        let mut cargo = self.cargo(Verb::Test);
        for package in files.iter().filter_map(|file| self.package_of(file)) {
            cargo.args((!self.args.workspace).then(|| format!("--package={}", package.name)));
        }
        cargo.arg("--target-dir").arg(&self.target_folder);
        cargo.env("CARGO_BUILD_BUILD_DIR", &self.target_folder);
        cargo
    }
}

#[cfg(test)]
mod tests {
    use super::TestRun;

    #[test]
    fn a_crash_is_worse_than_a_failure_in_the_same_target() {
        let end = "error: test failed, to rerun pass `--lib`";
        let before = TestRun::of(&format!("test a ... FAILED\ntest b ... ok\n{end}"), false);
        let crashed = TestRun::of(&format!("test a ... FAILED\n{end}"), false);
        assert!(before.is_no_worse_than(&before));
        assert!(!crashed.is_no_worse_than(&before));
    }
}
