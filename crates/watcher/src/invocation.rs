//! Describes the command that made a set of results. Results get shared, so secrets are left out.

use std::path::Path;
use std::time::SystemTime;

use boxscore_format::results::Invocation;
use boxscore_replica::git;

use crate::sharing;

/// Describes the running `cargo boxscore` command, with the current time. `root` is the folder of
/// the workspace that the command builds, if any.
pub fn now(root: Option<&Path>) -> Invocation {
    let here = std::env::current_dir().unwrap_or_default();
    let mut words = Vec::new();
    for word in std::env::args_os().skip(1) {
        let word = word.to_string_lossy();
        words.push(sharing::without_local_folders(&word, root.unwrap_or(&here)));
    }
    if words.first().is_some_and(|word| word == "boxscore") {
        words.remove(0);
    }
    Invocation {
        command: format!("cargo boxscore {}", fit_to_share(&words).join(" ")),
        time: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        commit: root.and_then(|root| git::commit(root, "HEAD").ok()),
        modified: root.is_some_and(git::has_changes),
    }
}

/// Hides each word after `--`, since a program's arguments may be secrets. In boxscore's own
/// arguments, it only hides the folders of absolute paths.
fn fit_to_share(words: &[String]) -> Vec<String> {
    let mut parts = words.splitn(2, |word| word == "--");
    let mut shown = Vec::new();
    for word in parts.next().unwrap_or_default() {
        shown.push(match word.split_once('=') {
            Some((name, value)) => format!("{name}={}", without_folder(value)),
            None => without_folder(word),
        });
    }
    if let Some(hidden) = parts.next() {
        shown.push("--".into());
        shown.extend(hidden.iter().map(|_| "***".into()));
    }
    shown
}

fn without_folder(word: &str) -> String {
    let path = Path::new(word);
    match path.file_name().filter(|_| path.is_absolute()) {
        Some(name) => format!("…/{}", name.display()),
        None => word.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_argument_of_a_program_is_kept() {
        let cases = [
            ("keys::parse", "keys::parse"),
            ("--exec=/srv/acme/tool", "--exec=…/tool"),
            ("--", "--"),
            ("hunter2", "***"),
            ("--", "***"),
        ];
        let words = cases.map(|(word, _)| word.to_owned());
        assert_eq!(fit_to_share(&words), cases.map(|(_, shown)| shown));
    }
}
