//! Prepares results for sharing: adds excerpts of the user's source, and hides local folders.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;

use boxscore_format::results::Results;
use boxscore_format::{Frame, Place};

const CONTEXT: u32 = 2;
const LONGEST_LINE: usize = 200;

/// Reads the source in `root`, and adds to `results` both excerpts and facts about lines, such as
/// the loop around a line. Also hides local folders and secrets in errors and captured output.
pub fn finish(results: &mut Results, root: &Path) {
    boxscore_source::mark(results, root);
    add_excerpts(results, root);
    for scenario in &mut results.scenarios {
        // A panic's message may have any path in it.
        for text in scenario.error.iter_mut().chain(&mut scenario.last_lines) {
            *text = without_secrets(&without_local_folders(text, root), std::env::vars_os());
        }
    }
}

/// Adds the lines of source around each of the user's own frames, and around each heap finding.
pub fn add_excerpts(results: &mut Results, root: &Path) {
    let mut wanted = BTreeMap::<String, BTreeSet<u32>>::new();
    let scenarios = || results.scenarios.iter();
    let own_frames = scenarios().flat_map(|it| &it.frames).filter(|it| it.own);
    let findings = scenarios()
        .flat_map(|it| &it.heap)
        .flat_map(|it| &it.findings);
    let of_findings = findings.filter_map(|finding| finding.definition.place());
    for Place { file, line } in own_frames.filter_map(Frame::place).chain(of_findings) {
        let around = line.saturating_sub(CONTEXT)..=line + CONTEXT;
        wanted.entry(file).or_default().extend(around);
    }
    for (file, numbers) in wanted {
        let Some(source) = own_source(root, &file) else {
            continue;
        };
        let excerpts = results.sources.entry(file).or_default();
        for (number, line) in (1..).zip(source.lines()) {
            if numbers.contains(&number) {
                excerpts.insert(number, line.chars().take(LONGEST_LINE).collect());
            }
        }
    }
}

/// Replaces the workspace's folder with `.`, cargo's with `$CARGO_HOME` and the user's with `~`.
pub fn without_local_folders(text: &str, root: &Path) -> String {
    let cargo_home = std::env::var_os("CARGO_HOME").map(std::path::PathBuf::from);
    let folders = [
        (Some(root.into()), "."),
        (cargo_home, "$CARGO_HOME"),
        (std::env::home_dir(), "~"),
    ];
    let mut text = text.to_owned();
    for (folder, stand_in) in &folders {
        if let Some(folder) = folder.as_ref().filter(|folder| folder.parent().is_some()) {
            text = replace_folder(&text, &folder.to_string_lossy(), stand_in);
        }
    }
    text
}

/// Replaces `folder` with `stand_in`, except where it is only the start of a longer name. For
/// example, `/work/app` is left alone in `/work/app2`.
fn replace_folder(text: &str, folder: &str, stand_in: &str) -> String {
    let is_in_name = |letter: char| letter.is_alphanumeric() || matches!(letter, '-' | '_');
    let folder = folder.trim_end_matches(std::path::is_separator);
    let mut parts = text.split(folder);
    let mut replaced = String::from_iter(parts.next());
    for rest in parts {
        // A dot may end a sentence, or go on with the name, as in `app.old`.
        let name_goes_on = rest.trim_start_matches('.').starts_with(is_in_name);
        replaced += if name_goes_on { folder } else { stand_in };
        replaced += rest;
    }
    replaced
}

/// Hides the value of each variable whose name suggests a secret, such as `API_TOKEN`. CI hides
/// secrets in its logs, but not in the files that it keeps.
fn without_secrets(text: &str, variables: impl Iterator<Item = (OsString, OsString)>) -> String {
    const WORDS: [&str; 5] = ["CREDENTIAL", "KEY", "PASSWORD", "SECRET", "TOKEN"];
    /// A value shorter than this is not hidden, since it is likely a setting such as `1` or `true`.
    const SHORTEST: usize = 6;

    let mut text = text.to_owned();
    for (name, value) in variables.filter(|(_, value)| value.len() >= SHORTEST) {
        let name = name.to_string_lossy().to_uppercase();
        if WORDS.iter().any(|word| name.contains(word)) {
            text = text.replace(&*value.to_string_lossy(), "***");
        }
    }
    text
}

/// The text of `file`. `None` unless it is a readable Rust file that is inside `root` once links
/// and `..` are resolved.
fn own_source(root: &Path, file: &str) -> Option<String> {
    let path = root.join(file).canonicalize().ok()?;
    let is_own =
        path.starts_with(root.canonicalize().ok()?) && path.extension()? == "rs" && path.is_file();
    is_own.then(|| std::fs::read_to_string(path).ok())?
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_folder_is_hidden_only_where_its_name_is_whole() {
        let text = "/w/app/a.rs, /w/app2/a.rs and /w/app.old are not in /w/app.";
        for folder in ["/w/app", "/w/app/"] {
            let shown = super::replace_folder(text, folder, "~");
            assert_eq!(shown, "~/a.rs, /w/app2/a.rs and /w/app.old are not in ~.");
        }
    }

    #[test]
    fn what_a_failed_test_printed_keeps_no_secret_of_the_environment() {
        let variables = [("API_TOKEN", "hunter22"), ("TERM", "wanted"), ("KEYS", "1")];
        let variables = variables.map(|(name, value)| (name.into(), value.into()));
        let shown = super::without_secrets("wanted 1, got hunter22", variables.into_iter());
        assert_eq!(shown, "wanted 1, got ***");
    }
}
