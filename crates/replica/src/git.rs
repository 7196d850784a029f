//! Runs git. Nothing here changes the checkout, its index or its repository.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};

/// Advice for an error message: how to give a shallow clone its full history.
pub const DEEPEN: &str = "run `git fetch --unshallow`, or set `fetch-depth: 0` in CI";

/// Git sets these environment variables when it runs a hook. If they were inherited, git would use
/// the repository that they name, and not the one that its working folder is in.
const REPOSITORY_VARIABLES: [&str; 7] = [
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
];

/// Clears variables such as `GIT_DIR`, so that any git that `command` runs finds its repository
/// from its working folder.
pub fn forget_repository(command: &mut Command) {
    for variable in REPOSITORY_VARIABLES {
        command.env_remove(variable);
    }
}

/// A `git` command, with no arguments yet, for the repository that `folder` is in.
pub fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    forget_repository(command.current_dir(folder));
    command
}

/// Runs git in `folder`. Returns what git prints, without the last line's end.
pub fn ask(folder: &Path, words: &[&str]) -> Result<String> {
    run(git(folder).args(words))
}

/// Runs a prepared git command. Returns what git prints, without the last line's end.
pub fn run(command: &mut Command) -> Result<String> {
    let text = String::from_utf8_lossy(&output_of(command)?).into_owned();
    Ok(text.trim_end_matches('\n').into())
}

/// All the bytes that a git command prints. If it fails, the error is git's own message.
pub fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output();
    let output = output.context("cannot run git. Is it installed?")?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", errors.trim());
    Ok(output.stdout)
}

/// The path of `folder` within its repository, with a slash at the end. It is empty at the top.
pub fn prefix(folder: &Path) -> Result<String> {
    ask(folder, &["rev-parse", "--show-prefix"])
}

/// If git refuses the repository because another user owns it, a message that gives the fix.
pub fn refusal(folder: &Path) -> Option<String> {
    let error = prefix(folder).err()?.to_string();
    // Git translates its messages, so the line is found by the setting's name, which is the same in
    // every language.
    let fix = error.lines().find(|line| line.contains("safe.directory"))?;
    Some(format!(
        "git refuses this folder as not safe, until you run `{}`",
        fix.trim()
    ))
}

/// The canonical path of the top folder of the working tree that `folder` is in.
pub fn top(folder: &Path) -> Result<PathBuf> {
    let explain = |error: anyhow::Error| match refusal(folder) {
        Some(refusal) => anyhow!(refusal),
        None => error.context("this needs a git repository"),
    };
    let top = ask(folder, &["rev-parse", "--show-toplevel"]).map_err(explain)?;
    Ok(dunce::canonicalize(top)?)
}

/// The hash of the commit that `revision` names.
pub fn commit(folder: &Path, revision: &str) -> Result<String> {
    let resolve = |name: &str| ask(folder, &["rev-parse", "--verify", "--end-of-options", name]);
    // In a revision such as `:/text`, a `^{commit}` at the end would become part of the text to
    // search for. So the revision is resolved first, and the suffix is added to its hash.
    let commit = resolve(revision).and_then(|object| resolve(&format!("{object}^{{commit}}")));
    if commit.is_err() {
        // If there is no repository at all, the error must say so, and not blame the revision.
        top(folder)?;
    }
    commit.with_context(|| {
        format!("git has no revision {revision:?} here. Check its name. If this clone is shallow: {DEEPEN}")
    })
}

/// Whether the commit `earlier` is `later`, or an ancestor of it.
pub fn is_ancestor(folder: &Path, earlier: &str, later: &str) -> bool {
    ask(folder, &["merge-base", "--is-ancestor", earlier, later]).is_ok()
}

/// Whether a tracked file differs from `HEAD`.
pub fn has_changes(folder: &Path) -> bool {
    let words = ["--no-optional-locks", "status", "--porcelain", "-uno"];
    ask(folder, &words).is_ok_and(|status| !status.is_empty())
}
