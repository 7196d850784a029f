//! Reads from git, without changing the checkout, its index or its repository.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

fn run(command: &mut Command) -> Result<String> {
    let output = command.output().context("cannot run git. Is it installed?")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into())
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder);
    command
}

/// Where `folder` is within its repository, with a slash at the end.
pub fn prefix(folder: &Path) -> Result<String> {
    run(git(folder).args(["rev-parse", "--show-prefix"]))
}

/// Copies a revision's files to a temporary folder. Also returns where `root` is in the copy.
pub fn export(root: &Path, revision: &str) -> Result<(TempDir, PathBuf)> {
    let commit = run(git(root).args(["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]))
        .with_context(|| format!("git has no revision {revision:?} here. In CI, fetch it first"))?;
    let top = PathBuf::from(run(git(root).args(["rev-parse", "--show-toplevel"]))?);
    let scratch = tempfile::tempdir()?;
    let (index, tree) = (scratch.path().join("index"), scratch.path().join("tree"));
    run(git(&top).env("GIT_INDEX_FILE", &index).args(["read-tree", "--no-sparse-checkout", &commit]))?;
    run(git(&top).env("GIT_INDEX_FILE", &index).args([
        "checkout-index",
        "--all",
        &format!("--prefix={}/", tree.display()),
    ]))?;
    Ok((scratch, tree.join(prefix(root)?)))
}
