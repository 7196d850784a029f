//! Asks git what a change did, for a review to explain it. No verdict depends on this.

use std::env;
use std::path::Path;

use anyhow::{Context as _, Result};
use boxscore_reports::gate::{Baseline, Difference, Policy};
use boxscore_reports::review::{Context, Diff};

use crate::files;
use crate::git::{self, DEEPEN};

/// The branch that a pull request is to be merged into.
pub struct Base {
    name: String,
    /// Where the change branched off, or why that is unknown.
    commit: Result<String, String>,
}

impl Base {
    /// `--base`, or else what GitHub or GitLab says.
    pub fn find(given: Option<&str>, root: &Path) -> Result<Option<Base>> {
        // With the whole history at hand, a name that git does not know is mistyped.
        if let Some(name) =
            given.filter(|_| !git::is_shallow(root) && git::commit(root, "HEAD").is_ok())
        {
            git::commit(root, name)?;
        }
        Ok(Base::named(given, root))
    }

    fn named(given: Option<&str>, root: &Path) -> Option<Base> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let on_github = || Some(format!("origin/{}", variable("GITHUB_BASE_REF")?));
        let name = given
            .map(String::from)
            .or_else(on_github)
            .or_else(|| variable("CI_MERGE_REQUEST_DIFF_BASE_SHA"))?;
        let tip = git::commit(root, &name).ok();
        let commit = tip.and_then(|tip| git::merge_base(root, &tip));
        let why = format!(
            "Nothing was compared with {name}: git has no commit here that it shares with HEAD. If this clone is shallow: {DEEPEN}."
        );
        Some(Base {
            name,
            commit: commit.ok_or(why),
        })
    }

    /// Says in `context` how `baseline` differs from the file at `path` on this branch.
    pub fn compare_baseline(&self, path: &Path, baseline: &Baseline, context: &mut Context) {
        let commit = match &self.commit {
            Ok(commit) => commit,
            Err(why) => return context.notes.push(why.clone()),
        };
        match baseline_at(commit, path) {
            Ok(earlier) => {
                let difference = Difference::of(&earlier, baseline, &Policy::default(), &self.name);
                context.baseline = Some(difference);
            }
            Err(error) => context.notes.push(format!(
                "The baseline was not compared with that of {}: {error:#}",
                self.name
            )),
        }
    }
}

fn baseline_at(commit: &str, path: &Path) -> Result<Baseline> {
    let (folder, name) = files::folder_and_name(path)?;
    let mut text = None;
    git::read_each(&folder, &[(commit, &name)], |found| text = found)?;
    Ok(Baseline::parse(&text.context("there is none")?)?)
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
