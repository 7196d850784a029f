//! Asks git what a change did, for a review to explain it.

use std::path::Path;

use anyhow::{Context as _, Result};
use boxscore_reports::gate::{Baseline, Difference, Policy};
use boxscore_reports::review::{Context, Diff};

use crate::base::Base;
use crate::files;
use crate::git::{self, DEEPEN};

/// Says in `context` how `baseline` differs from the file at `path` on the base.
pub fn compare_baseline(base: &Base, path: &Path, baseline: &Baseline, context: &mut Context) {
    let commit = match &base.commit {
        Ok(commit) => commit,
        Err(why) => return context.notes.push(why.clone()),
    };
    match baseline_at(commit, path) {
        Ok(earlier) => {
            let difference = Difference::of(&earlier, baseline, &Policy::default(), &base.name);
            context.baseline = Some(difference);
        }
        Err(error) => context.notes.push(format!(
            "The baseline was not compared with that of {}: {error:#}",
            base.name
        )),
    }
}

/// The commit that wrote what `baseline` says about `section`, or else why there is none.
///
/// A later commit that changed only another section may also have raised this one's figures.
pub fn commit_of_section(
    path: &Path,
    baseline: &Baseline,
    section: &str,
) -> Result<String, &'static str> {
    const MOST_VERSIONS: usize = 1000;

    let (folder, name) = files::folder_and_name(path).or(Err("The baseline has no folder"))?;
    let commits = git::changers_of(&folder, &name, MOST_VERSIONS);
    let agrees = |commit: &String| {
        baseline_at(commit, path).is_ok_and(|old| old.agrees_on(section, baseline))
    };
    match commits.into_iter().take_while(agrees).last() {
        Some(commit) if git::is_cut_off(&folder, &commit) => {
            Err("This clone is too shallow to have the baseline's commit")
        }
        Some(commit) => Ok(commit),
        None => Err("The baseline is not committed"),
    }
}

/// The text of a file at a commit.
pub fn file_at(commit: &str, path: &Path) -> Result<Option<String>> {
    let (folder, name) = files::folder_and_name(path)?;
    let mut text = None;
    git::read_each(&folder, &[(commit, &name)], |found| text = found)?;
    Ok(text)
}

fn baseline_at(commit: &str, path: &Path) -> Result<Baseline> {
    Ok(Baseline::parse(
        &file_at(commit, path)?.context("there is none")?,
    )?)
}

/// The edits that are not yet committed, those of the branch, and all since the baseline's commit.
pub fn since_baseline(root: &Path, path: &Path, base: Option<&Base>, context: &mut Context) {
    let head = match git::commit(root, "HEAD") {
        Ok(head) => head,
        Err(_) => {
            let cause = git::refusal(root).unwrap_or_else(|| "This is outside git".into());
            context.lack = Some(format!(
                "{cause}, so the lines that allocate are named, and not those that changed."
            ));
            return;
        }
    };
    let file = files::folder_and_name(path).ok();
    let of_baseline = file.and_then(|(folder, name)| git::last_commit_of(&folder, &name));
    let of_base = base.and_then(|base| base.commit.clone().ok());
    context.lack = match &of_baseline {
        Some(commit) if git::is_cut_off(root, commit) => Some(format!(
            "This clone is shallow, so the line that changed may be missing. To name it, {DEEPEN}."
        )),
        Some(_) => None,
        None => {
            Some("The baseline is not committed, so the line that changed may be missing.".into())
        }
    };
    let mut commits = Vec::from_iter([Some(head), of_base, of_baseline].into_iter().flatten());
    commits.dedup();
    for commit in commits {
        add_diff(root, &commit, None, context);
    }
}

/// Adds what changed from one commit to another, or to the working tree.
pub fn add_diff(root: &Path, from: &str, to: Option<&str>, context: &mut Context) {
    match git::changed_sources(root, from, to) {
        Ok(files) => context.diffs.push(Diff::of(&files)),
        Err(error) => context.lack = Some(format!("git could not say what changed: {error:#}")),
    }
}
