//! Questions about commits. Each is asked in a folder of the repository.

use std::path::Path;

use anyhow::Result;
use boxscore_reports::history::Commit;

use boxscore_replica::git::{git, run};

pub fn is_shallow(folder: &Path) -> bool {
    let answer = run(git(folder).args(["rev-parse", "--is-shallow-repository"]));
    answer.is_ok_and(|answer| answer == "true")
}

/// Whether a shallow clone ends at `commit`. It then seems to have added every file.
pub fn is_cut_off(folder: &Path, commit: &str) -> bool {
    let parent = format!("{commit}^");
    is_shallow(folder) && run(git(folder).args(["rev-parse", "--verify", &parent])).is_err()
}

pub fn is_ancestor(folder: &Path, earlier: &str, later: &str) -> bool {
    run(git(folder).args(["merge-base", "--is-ancestor", earlier, later])).is_ok()
}

/// Where `HEAD` branched off from `commit`.
pub fn merge_base(folder: &Path, commit: &str) -> Option<String> {
    run(git(folder).args(["merge-base", "HEAD", commit])).ok()
}

/// The last commit that changed the file `name`.
pub fn last_commit_of(folder: &Path, name: &str) -> Option<String> {
    let words = [
        "--literal-pathspecs",
        "rev-list",
        "--topo-order",
        "-1",
        "HEAD",
        "--",
        name,
    ];
    run(git(folder).args(words))
        .ok()
        .filter(|hash| !hash.is_empty())
}

/// The newest commit after `base` whose message has a line `KEY: REASON`: its hash, and that reason.
/// The line may be anywhere, since a squash merge puts it in the middle, indented or after a bullet.
pub fn accepting_commit(folder: &Path, base: &str, key: &str) -> Result<Option<(String, String)>> {
    let range = format!("{base}..HEAD");
    let text = run(git(folder).args(["rev-list", "--topo-order", "--format=%B%x00", &range]))?;
    let reason = |line: &str| {
        let (name, reason) = line
            .trim_start_matches([' ', '\t', '*', '-'])
            .split_once(':')?;
        (name.eq_ignore_ascii_case(key) && !reason.trim().is_empty())
            .then(|| reason.trim().to_owned())
    };
    Ok(text.split('\0').find_map(|entry| {
        let (hash, message) = entry
            .trim_start()
            .strip_prefix("commit ")?
            .split_once('\n')?;
        Some((hash.into(), message.lines().find_map(reason)?))
    }))
}

/// The commits of this branch that changed the file `name`, oldest first. A merge stands for
/// all that it brought in.
pub fn commits_of_file(folder: &Path, name: &str) -> Result<Vec<Commit>> {
    log(folder, &["--first-parent", "--reverse", "HEAD", "--", name])
}

/// The commits after `good` that descend from it and lead to `bad`.
pub fn on_the_way(folder: &Path, good: &str, bad: &str) -> Result<Vec<Commit>> {
    log(folder, &["--ancestry-path", &format!("{good}..{bad}")])
}

/// `bad` and those of its ancestors that lead to none of `goods`, latest first.
pub fn since(folder: &Path, goods: &[String], bad: &str) -> Result<Vec<String>> {
    let words = ["rev-list", "--topo-order", bad, "--not"];
    let hashes = run(git(folder).args(words).args(goods))?;
    Ok(hashes.lines().map(String::from).collect())
}

pub fn describe(folder: &Path, commit: &str) -> Result<Commit> {
    Ok(log(folder, &["-1", commit])?.remove(0))
}

fn log(folder: &Path, words: &[&str]) -> Result<Vec<Commit>> {
    // `rev-list` reads none of the user's settings for `git log`.
    let start = ["--literal-pathspecs", "rev-list", "--format=%cs %s"];
    let text = run(git(folder).args(start).args(words))?;
    let lines = Vec::from_iter(text.split('\n'));
    let mut commits = Vec::new();
    for pair in lines.chunks_exact(2) {
        let (date, subject) = pair[1].split_once(' ').unwrap_or((pair[1], ""));
        commits.push(Commit {
            hash: pair[0].trim_start_matches("commit ").into(),
            date: date.into(),
            subject: subject.into(),
        });
    }
    Ok(commits)
}
