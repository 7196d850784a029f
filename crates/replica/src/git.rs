//! Runs git. Nothing here changes the checkout, its index or its repository.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};

/// The fix for a shallow clone.
pub const DEEPEN: &str = "run `git fetch --unshallow`, or set `fetch-depth: 0` in CI";

/// A hook is given these, and they would override the folder that git is run in.
const REPOSITORY_VARIABLES: [&str; 7] = [
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
];

/// Makes any git that `command` runs find its repository by its folder.
pub fn forget_repository(command: &mut Command) {
    for variable in REPOSITORY_VARIABLES {
        command.env_remove(variable);
    }
}

/// A command for the repository that `folder` is in.
pub fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    forget_repository(command.current_dir(folder));
    command
}

/// What `command` prints, without the last line's end.
pub fn run(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .context("cannot run git. Is it installed?")?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout)
        .trim_end_matches('\n')
        .into())
}

/// Where `folder` is within its repository, with a slash at the end.
pub fn prefix(folder: &Path) -> Result<String> {
    run(git(folder).args(["rev-parse", "--show-prefix"]))
}

/// Says so, if git will not use the repository because it belongs to another user.
pub fn refusal(folder: &Path) -> Option<String> {
    let error = prefix(folder).err()?.to_string();
    // The name of the setting is the same in every language.
    let fix = error.lines().find(|line| line.contains("safe.directory"))?;
    Some(format!(
        "git refuses this folder as not safe, until you run `{}`",
        fix.trim()
    ))
}

/// The real path of the repository's working tree.
pub fn top(folder: &Path) -> Result<PathBuf> {
    let explain = |error: anyhow::Error| match refusal(folder) {
        Some(refusal) => anyhow!(refusal),
        None => error.context("this needs a git repository"),
    };
    let top = run(git(folder).args(["rev-parse", "--show-toplevel"])).map_err(explain)?;
    Ok(dunce::canonicalize(top)?)
}

/// The hash of the commit that `revision` names.
pub fn commit(folder: &Path, revision: &str) -> Result<String> {
    let resolve =
        |name: &str| run(git(folder).args(["rev-parse", "--verify", "--end-of-options", name]));
    // A suffix would become part of the text in `:/text`, so this takes two steps.
    let commit = resolve(revision).and_then(|object| resolve(&format!("{object}^{{commit}}")));
    if commit.is_err() {
        // Outside a repository, that is the error to give.
        top(folder)?;
    }
    commit.with_context(|| {
        format!("git has no revision {revision:?} here. Check its name. If this clone is shallow: {DEEPEN}")
    })
}

/// Whether a tracked file differs from `HEAD`.
pub fn has_changes(folder: &Path) -> bool {
    let words = ["--no-optional-locks", "status", "--porcelain", "-uno"];
    run(git(folder).args(words)).is_ok_and(|status| !status.is_empty())
}
