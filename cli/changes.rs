//! Gets from git the diffs of the source and of the baseline. A review uses them to explain why
//! allocations changed.

use std::path::Path;

use anyhow::{Context as _, Result};
use boxscore_host::files;
use boxscore_reports::gate::{Baseline, Difference, Policy};
use boxscore_reports::review::{Context, Diff, FileVersions};

use crate::base::Base;
use crate::git::{self, DEEPEN};

/// Sets `context.baseline` to the difference between `baseline` and the file at `path` in the
/// base's commit. If the two cannot be compared, adds the reason to `context.notes`.
pub fn compare_baseline(base: &Base, path: &Path, baseline: &Baseline, context: &mut Context) {
    let commit = match &base.commit {
        Ok(commit) => commit,
        Err(why) => return context.notes.push(why.clone()),
    };
    let read = || {
        let text = git::file_at(commit, path)?.context("there is none")?;
        anyhow::Ok(Baseline::parse(&text)?)
    };
    let name = &base.name;
    match read() {
        Ok(old) => {
            context.baseline = Some(Difference::of(&old, baseline, &Policy::default(), name))
        }
        Err(error) => context.notes.push(format!(
            "The baseline was not compared with that of {name}: {error:#}"
        )),
    }
}

/// Adds up to three diffs to `context`, each ending at the working tree. They start from `HEAD`,
/// from the base's commit, and from the last commit of the baseline at `path`.
pub fn since_baseline(root: &Path, path: &Path, base: Option<&Base>, context: &mut Context) {
    let Ok(head) = git::commit(root, "HEAD") else {
        let cause = git::refusal(root).unwrap_or_else(|| "This is outside git".into());
        context.lack = Some(format!(
            "{cause}, so the lines that allocate are named, and not those that changed."
        ));
        return;
    };
    let of_baseline = last_commit_of(path);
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
        match diff_since(root, &commit) {
            Ok(diff) => context.diffs.push(diff),
            Err(error) => context.lack = Some(format!("git could not say what changed: {error:#}")),
        }
    }
}

fn last_commit_of(path: &Path) -> Option<String> {
    let (folder, name) = files::folder_and_name(path).ok()?;
    let commits = git::log(&folder, &["--topo-order", "-1", "HEAD", "--", &name]);
    Some(commits.ok()?.pop()?.hash)
}

/// What changed from a commit to the working tree.
fn diff_since(root: &Path, commit: &str) -> Result<Diff> {
    let paths = git::changed_sources(root, commit)?;
    let wanted = Vec::from_iter(paths.iter().map(|path| (commit, &**path)));
    let earlier = git::read_files(root, &wanted)?;
    let files = paths
        .into_iter()
        .zip(earlier)
        .map(|(path, before)| FileVersions {
            before: before.unwrap_or_default(),
            after: std::fs::read_to_string(root.join(&path)).unwrap_or_default(),
            path,
        });
    Ok(Diff::of(&Vec::from_iter(
        files.filter(|file| file.before != file.after),
    )))
}
