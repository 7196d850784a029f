//! Finds where the work under review began.

use std::env;
use std::path::Path;

use anyhow::{Result, anyhow, bail};

use crate::git::{self, DEEPEN};

/// The revision that a change is to be merged into.
pub struct Base {
    pub name: String,
    /// Where the change branched off, or why that is unknown.
    pub commit: Result<String, String>,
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
        let name = given
            .map(String::from)
            .or_else(of_request)
            .or_else(|| of_push(root));
        Ok(name.map(|name| Base::named(name, root)))
    }

    /// For `--against`: the revision that was given, or else the base, or else the default branch.
    /// Returns its name and its commit.
    pub fn to_check_against(given: Option<&str>, root: &Path) -> Result<(String, String)> {
        const DEFAULT_BRANCHES: [&str; 5] = [
            "origin/HEAD",
            "origin/main",
            "origin/master",
            "main",
            "master",
        ];

        if let Some(name) = given {
            return Ok((name.into(), git::commit(root, name)?));
        }
        git::commit(root, "HEAD")?;
        let on_gitlab = variable("CI_DEFAULT_BRANCH").map(|branch| format!("origin/{branch}"));
        let mut branches = on_gitlab
            .into_iter()
            .chain(DEFAULT_BRANCHES.map(String::from));
        let of_branch = || {
            Some(Base::named(
                branches.find(|name| git::commit(root, name).is_ok())?,
                root,
            ))
        };
        let Some(base) = Base::find(None, root)?.or_else(of_branch) else {
            bail!(
                "found no base: this is no pull request, and there is no branch `main` or `master`. Give --against a revision"
            );
        };
        let commit = base.commit.map_err(|why| anyhow!(why))?;
        // A clone of one commit has only that, whatever a branch is called.
        if git::is_cut_off(root, &commit)
            && commit == git::commit(root, "HEAD")?
            && !git::has_changes(root)
        {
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
        Base {
            name,
            commit: commit.ok_or(why),
        }
    }
}

/// Whether CI is running for a push to the default branch, where all has been merged already.
pub fn is_push_to_default_branch() -> bool {
    let is_push = variable("GITHUB_EVENT_NAME").is_some_and(|event| event == "push");
    let on_github = in_event("/repository/default_branch")
        .filter(|_| is_push)
        .map(|name| format!("refs/heads/{name}"));
    let is_set_to = |name, value: Option<String>| value.is_some() && variable(name) == value;
    is_set_to("GITHUB_REF", on_github)
        || is_set_to("CI_COMMIT_BRANCH", variable("CI_DEFAULT_BRANCH"))
}

/// Where GitHub or GitLab shows the files of the commit that CI is running for. It is empty elsewhere.
pub fn address_of_files() -> String {
    let on_github = || {
        let [server, repository, commit] =
            ["GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_SHA"].map(variable);
        Some(format!("{}/{}/blob/{}/", server?, repository?, commit?))
    };
    let on_gitlab = || {
        Some(format!(
            "{}/-/blob/{}/",
            variable("CI_PROJECT_URL")?,
            variable("CI_COMMIT_SHA")?
        ))
    };
    on_github().or_else(on_gitlab).unwrap_or_default()
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// A text in the event that started a GitHub workflow.
fn in_event(pointer: &str) -> Option<String> {
    let json = std::fs::read(variable("GITHUB_EVENT_PATH")?).ok()?;
    let event: serde_json::Value = serde_json::from_slice(&json).ok()?;
    Some(event.pointer(pointer)?.as_str()?.into())
}

/// That of a pull request, a merge queue or a merge train.
fn of_request() -> Option<String> {
    let on_github = variable("GITHUB_BASE_REF").map(|branch| format!("origin/{branch}"));
    on_github
        .or_else(|| in_event("/merge_group/base_sha"))
        // It is set where HEAD is already a merge with that branch.
        .or_else(|| variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"))
        .or_else(|| variable("CI_MERGE_REQUEST_DIFF_BASE_SHA"))
}

/// A new branch has zeros there, and a forced push may name a commit that has gone.
fn of_push(root: &Path) -> Option<String> {
    let before = in_event("/before").or_else(|| variable("CI_COMMIT_BEFORE_SHA"))?;
    let is_commit = before.bytes().any(|digit| digit != b'0');
    (is_commit && (git::is_shallow(root) || git::commit(root, &before).is_ok())).then_some(before)
}
