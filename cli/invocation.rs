//! What results say about the command that made them. They get shared, so it keeps no secrets.

use std::path::Path;
use std::time::SystemTime;

use boxscore_format::results::Invocation;

use crate::{git, sharing};

/// An option with one of these in its name has its value hidden.
const SECRET_WORDS: [&str; 8] = [
    "auth", "bearer", "cookie", "cred", "key", "pass", "secret", "token",
];
const HIDDEN: &str = "***";

/// This command, starting now. `root` is the workspace, if the command builds one.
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

/// boxscore's own arguments hold no secret. Those after `--` are a program's, and may hold any.
fn fit_to_share(words: &[String]) -> Vec<String> {
    let mut shown = Vec::new();
    let mut is_the_programs = false;
    let mut previous = "";
    for word in words {
        let (start, value) = match word.split_once('=') {
            Some((name, value)) if is_plain(name) => (&word[..=name.len()], value),
            _ => ("", &word[..]),
        };
        let follows_secret =
            previous.starts_with('-') && !previous.contains('=') && names_secret(previous);
        let is_safe = is_plain(value) && !names_secret(start) && !follows_secret;
        shown.push(match (is_the_programs && !is_safe, start) {
            (true, _) if follows_secret => HIDDEN.into(),
            (true, _) => format!("{start}{HIDDEN}"),
            (false, _) => format!("{start}{}", without_folder(value)),
        });
        is_the_programs |= word == "--";
        previous = word;
    }
    shown
}

/// An option, a number, a short word or a file's path.
fn is_plain(word: &str) -> bool {
    /// A longer run of letters and digits may be a key.
    const LONGEST_RUN: usize = 15;

    // As in `-pVALUE`.
    let has_joined_value = word.len() > 4 && word.starts_with('-') && !word.starts_with("--");
    let mut runs = word.split(['-', '_', '.', ',', '/', '\\', '~']);
    let is_short_word =
        |run: &str| run.len() <= LONGEST_RUN && run.chars().all(char::is_alphanumeric);
    !has_joined_value && runs.all(is_short_word)
}

fn names_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    SECRET_WORDS.iter().any(|word| name.contains(word))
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
    fn only_plain_arguments_of_a_program_are_kept() {
        let cases = [
            ("keys::parse", "keys::parse"),
            ("--", "--"),
            ("--password", "--password"),
            ("hunter2", "***"),
            ("--api-key=abc", "--api-key=***"),
            ("data/in.json", "data/in.json"),
            ("--input=/srv/acme/rows.csv", "--input=…/rows.csv"),
            ("--url=https://ann:pw@h.invalid", "--url=***"),
            ("https://h.invalid/?a=b@c&token=abc", "***"),
            ("app --token abc", "***"),
            (r#"{"password":"abc"}"#, "***"),
            ("-phunter2", "***"),
            ("ghp_0123456789abcdefghij", "***"),
            ("-n", "-n"),
            ("100", "100"),
        ];
        let words = cases.map(|(word, _)| word.to_owned());
        assert_eq!(fit_to_share(&words), cases.map(|(_, shown)| shown));
    }
}
