//! Finds the base of a change: the git revision that the change is compared with.

use std::path::Path;

use anyhow::{Result, anyhow, bail};

use crate::forge;
use crate::git::{self, DEEPEN};

/// The revision that a change is to be merged into.
pub struct Base {
    pub name: String,
    /// The hash of the commit at which the change branched off from `name`, or a message that says
    /// why git cannot find that commit.
    pub commit: Result<String, String>,
}

impl Base {
    /// The revision that was given to `--base`, or else the base that GitHub or GitLab names for a
    /// pull request or a push. `None` if there is neither.
    pub fn find(given: Option<&str>, root: &Path) -> Result<Option<Base>> {
        // In a full clone, a name that git does not know must be mistyped, so it is an error.
        if let Some(name) = given
            && !git::is_shallow(root)
            && git::commit(root, "HEAD").is_ok()
        {
            git::commit(root, name)?;
        }
        let name = given.map(String::from).or_else(forge::base_of_request);
        Ok(name
            .or_else(|| of_push(root))
            .map(|name| Base::named(name, root)))
    }

    /// The commit that `--against` compares with, as a name for messages and a hash. It is the
    /// `given` revision, if there is one. Otherwise it is the commit at which `HEAD` branched off
    /// from the base that CI names, or from the default branch.
    pub fn to_check_against(given: Option<&str>, root: &Path) -> Result<(String, String)> {
        if let Some(name) = given {
            return Ok((name.into(), git::commit(root, name)?));
        }
        let head = git::commit(root, "HEAD")?;
        let of_branch = || default_branch(root).map(|name| Base::named(name, root));
        let Some(base) = Base::find(None, root)?.or_else(of_branch) else {
            bail!(
                "found no base: this is no pull request, and there is no branch `main` or `master`. Give --against a revision"
            );
        };
        let commit = base.commit.map_err(|why| anyhow!(why))?;
        // In a clone of depth 1, the base may be `HEAD` itself. Comparing a commit with itself
        // would always pass, so that is an error.
        if commit == head && git::is_cut_off(root, &commit) && !git::has_changes(root) {
            bail!("this clone is shallow, so the base that it has is the change itself: {DEEPEN}");
        }
        let name = if commit.starts_with(&base.name) {
            commit[..10].into()
        } else {
            format!("{} at {}", base.name, &commit[..10])
        };
        Ok((name, commit))
    }

    fn named(name: String, root: &Path) -> Base {
        let tip = git::commit(root, &name).ok();
        let commit = tip.and_then(|tip| git::merge_base(root, &tip));
        let why = format!(
            "Nothing was compared with {name}: git has no commit here that it shares with HEAD. If this clone is shallow: {DEEPEN}."
        );
        let commit = commit.ok_or(why);
        Base { name, commit }
    }
}

fn default_branch(root: &Path) -> Option<String> {
    let usual = [
        "origin/HEAD",
        "origin/main",
        "origin/master",
        "main",
        "master",
    ];
    let mut names = forge::default_branch()
        .into_iter()
        .chain(usual.map(String::from));
    names.find(|name| git::commit(root, name).is_ok())
}

/// The commit before the push that CI is running for. `None` if this is no push, or if a full clone
/// lacks that commit, as it may after a forced push.
fn of_push(root: &Path) -> Option<String> {
    let is_usable = |hash: &String| git::is_shallow(root) || git::commit(root, hash).is_ok();
    forge::commit_before_push().filter(is_usable)
}
