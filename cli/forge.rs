//! Reads what GitHub Actions or GitLab CI says about the current job, such as the base of its pull
//! request.

/// The base of a pull request, a merge request, a merge queue or a merge train.
pub fn base_of_request() -> Option<String> {
    let on_github = variable("GITHUB_BASE_REF").map(|branch| format!("origin/{branch}"));
    on_github
        .or_else(|| in_event("/merge_group/base_sha"))
        // GitLab sets this variable where HEAD is already a merge with the target branch.
        .or_else(|| variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"))
        .or_else(|| variable("CI_MERGE_REQUEST_DIFF_BASE_SHA"))
}

/// The commit that the branch was at before a push. `None` if CI names none, or gives only zeros,
/// as GitHub and GitLab do for a new branch.
pub fn commit_before_push() -> Option<String> {
    let before = in_event("/before").or_else(|| variable("CI_COMMIT_BEFORE_SHA"));
    before.filter(|hash| hash.bytes().any(|digit| digit != b'0'))
}

/// The default branch, such as `origin/main`. `None` outside GitLab's CI.
pub fn default_branch() -> Option<String> {
    variable("CI_DEFAULT_BRANCH").map(|branch| format!("origin/{branch}"))
}

/// Whether CI is running for a push to the default branch, which means that the change has already
/// been merged.
pub fn is_push_to_default_branch() -> bool {
    let is_push = variable("GITHUB_EVENT_NAME").is_some_and(|event| event == "push");
    let on_github = in_event("/repository/default_branch")
        .filter(|_| is_push)
        .map(|name| format!("refs/heads/{name}"));
    let is_set_to = |name, value: Option<String>| value.is_some() && variable(name) == value;
    is_set_to("GITHUB_REF", on_github)
        || is_set_to("CI_COMMIT_BRANCH", variable("CI_DEFAULT_BRANCH"))
}

/// The URL under which GitHub or GitLab shows the files of this job's commit. Empty outside CI.
pub fn address_of_files() -> String {
    let on_github = || {
        let [server, repository, commit] =
            ["GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_SHA"].map(variable);
        Some(format!("{}/{}/blob/{}/", server?, repository?, commit?))
    };
    let on_gitlab = || {
        let [project, commit] = ["CI_PROJECT_URL", "CI_COMMIT_SHA"].map(variable);
        Some(format!("{}/-/blob/{}/", project?, commit?))
    };
    on_github().or_else(on_gitlab).unwrap_or_default()
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The string at a JSON `pointer` in the event that started a GitHub workflow, if there is one.
fn in_event(pointer: &str) -> Option<String> {
    let json = std::fs::read(variable("GITHUB_EVENT_PATH")?).ok()?;
    let event: serde_json::Value = serde_json::from_slice(&json).ok()?;
    Some(event.pointer(pointer)?.as_str()?.into())
}
