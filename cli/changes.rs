//! Asks git what a change did, for a review to explain it.

use std::path::Path;

use anyhow::{Context as _, Result};
use boxscore_host::files;
use boxscore_reports::gate::{Baseline, Difference, Policy};
use boxscore_reports::review::{Context, Diff};

use crate::base::Base;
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
        add_diff(root, &commit, context);
    }
}

/// Adds what changed from a commit to the working tree.
fn add_diff(root: &Path, from: &str, context: &mut Context) {
    match git::changed_sources(root, from) {
        Ok(files) => context.diffs.push(Diff::of(&files)),
        Err(error) => context.lack = Some(format!("git could not say what changed: {error:#}")),
    }
}
