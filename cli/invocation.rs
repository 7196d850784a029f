//! What results say about the command that made them. They get shared, so it keeps no secrets.

use std::path::Path;
use std::time::SystemTime;

use boxscore_format::results::Invocation;

use crate::{git, sharing};

/// An option or a setting with one of these in its name has its value hidden.
const SECRET_WORDS: [&str; 8] = [
    "auth", "bearer", "cookie", "cred", "key", "pass", "secret", "token",
];
const HIDDEN: &str = "***";

/// This command, starting now. `root` is the workspace, if the command builds one.
pub fn now(root: Option<&Path>) -> Invocation {
    let arguments = std::env::args_os().skip(1);
    let mut words = Vec::from_iter(arguments.map(|word| word.to_string_lossy().into_owned()));
    if words.first().is_some_and(|word| word == "boxscore") {
        words.remove(0);
    }
    let here = std::env::current_dir().unwrap_or_default();
    for word in &mut words {
        *word = sharing::without_local_folders(word, root.unwrap_or(&here));
        let path = Path::new(word);
        if let Some(name) = path.file_name().filter(|_| path.is_absolute()) {
            *word = format!("…/{}", name.display());
        }
    }
    Invocation {
        command: format!("cargo boxscore {}", without_secrets(&words).join(" ")),
        time: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        commit: root.and_then(|root| git::commit(root, "HEAD").ok()),
        modified: root.is_some_and(git::has_changes),
    }
}

fn without_secrets(words: &[String]) -> Vec<String> {
    let mut shown = Vec::new();
    let mut is_secret_next = false;
    for word in words {
        shown.push(if is_secret_next {
            HIDDEN.into()
        } else {
            without_secret(word)
        });
        is_secret_next = word.starts_with('-') && !word.contains('=') && names_secret(word);
    }
    shown
}

fn without_secret(word: &str) -> String {
    if let Some((scheme, rest)) = word.split_once("://")
        && !names_secret(scheme)
    {
        let place = rest.rsplit('@').next().unwrap_or_default();
        let place = place.split('?').next().unwrap_or_default();
        return format!("{scheme}://{place}");
    }
    for (at, mark) in word.match_indices(['=', ':', ' ']) {
        // A test's name has such colons.
        let is_path = word[at..].starts_with("::") || word[..at].ends_with(':');
        if names_secret(&word[..at]) && !is_path {
            return format!("{}{mark}{HIDDEN}", &word[..at]);
        }
    }
    if word.contains(char::is_whitespace) {
        format!("{word:?}")
    } else {
        word.into()
    }
}

fn names_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    SECRET_WORDS.iter().any(|word| name.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_hidden_and_the_rest_stays() {
        let words = [
            "keys::parse",
            "--password",
            "hunter2",
            "--api-key=abc",
            "postgres://ann:pw@db/app?password=pw",
            "Authorization: Bearer abc",
            "two words",
        ];
        assert_eq!(
            without_secrets(&words.map(String::from)).join(" "),
            "keys::parse --password *** --api-key=*** postgres://db/app Authorization:*** \"two words\""
        );
    }
}
