//! Reads commits and their files, without changing the checkout, its index or its repository. A
//! `folder` argument may be any folder in the repository.

use std::io::{BufRead, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result};
use boxscore_host::files;
pub use boxscore_replica::git::{DEEPEN, commit, has_changes, is_ancestor, prefix, refusal};
use boxscore_replica::git::{ask, git, output_of};
use boxscore_reports::history::Commit;

pub fn is_shallow(folder: &Path) -> bool {
    ask(folder, &["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
}

/// Whether the clone is shallow and has no parent for `commit`. git then shows that commit as
/// adding every file.
pub fn is_cut_off(folder: &Path, commit: &str) -> bool {
    is_shallow(folder) && ask(folder, &["rev-parse", "--verify", &format!("{commit}^")]).is_err()
}

/// The commit at which `HEAD` branched off from `commit`. `None` if git finds no common ancestor.
pub fn merge_base(folder: &Path, commit: &str) -> Option<String> {
    ask(folder, &["merge-base", "HEAD", commit]).ok()
}

/// The commits that `git rev-list` lists for the arguments `words`. This does not run `git log`,
/// whose output the user's settings can change.
pub fn log(folder: &Path, words: &[&str]) -> Result<Vec<Commit>> {
    let mut commits = Vec::new();
    for (hash, text) in rev_list(folder, "%cs %s", words)? {
        let (date, subject) = text.split_once(' ').unwrap_or((&text, ""));
        commits.push(Commit {
            hash,
            date: date.into(),
            subject: subject.into(),
        });
    }
    Ok(commits)
}

/// The hash and the whole message of each commit after `base`, newest first.
pub fn messages_since(folder: &Path, base: &str) -> Result<Vec<(String, String)>> {
    rev_list(folder, "%B", &["--topo-order", &format!("{base}..HEAD")])
}

/// The hash of each commit, and the text that `format` gives for it.
fn rev_list(folder: &Path, format: &str, words: &[&str]) -> Result<Vec<(String, String)>> {
    let format = format!("--format={format}%x00");
    let start = ["--literal-pathspecs", "rev-list", &format];
    let text = ask(folder, &[&start, words].concat())?;
    let entry = |entry: &str| {
        let entry = entry.trim_start().strip_prefix("commit ")?;
        let (hash, text) = entry.split_once('\n')?;
        Some((hash.into(), text.into()))
    };
    Ok(text.split('\0').filter_map(entry).collect())
}

/// The text of the file at `path` in a commit, or `None` if the commit lacks that file.
pub fn file_at(commit: &str, path: &Path) -> Result<Option<String>> {
    let (folder, name) = files::folder_and_name(path)?;
    Ok(read_files(&folder, &[(commit, &name)])?.remove(0))
}

/// The text of each file, given as a commit and a path relative to `folder`. An entry is `None` if
/// the commit lacks that file.
pub fn read_files(folder: &Path, files: &[(&str, &str)]) -> Result<Vec<Option<String>>> {
    let mut requests = tempfile::tempfile()?;
    for (commit, path) in files {
        writeln!(requests, "{commit}:./{path}")?;
    }
    requests.rewind()?;
    let words = ["cat-file", "--batch=%(objectsize)"];
    let output = output_of(git(folder).args(words).stdin(requests))?;

    let mut answers = &output[..];
    let mut texts = Vec::new();
    for _ in files {
        let mut heading = String::new();
        answers.read_line(&mut heading)?;
        // For a missing file, the heading has the file's name in the place of its size.
        let Ok(size) = heading.trim_end().parse::<usize>() else {
            texts.push(None);
            continue;
        };
        // Git adds a line end after each file.
        let bytes = answers.split_off(..size + 1).context("git was cut short")?;
        texts.push(Some(String::from_utf8_lossy(&bytes[..size]).into()));
    }
    Ok(texts)
}

/// The Rust files and lock file in `folder` that may differ between `from` and the working tree.
pub fn changed_sources(folder: &Path, from: &str) -> Result<Vec<String>> {
    let list = |words: &[&str]| {
        ask(
            folder,
            &[words, &["-z", "--", "*.rs", "Cargo.lock"]].concat(),
        )
    };
    let tracked = list(&["diff-index", "--name-only", "--relative", from])?;
    let names = tracked + &list(&["ls-files", "--others", "--exclude-standard"])?;
    // Names with a newline are left out. `read_files` sends git one name on each line, so it cannot
    // ask for them.
    let names = names
        .split_terminator('\0')
        .filter(|name| !name.contains('\n'));
    Ok(names.map(String::from).collect())
}
