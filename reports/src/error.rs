//! What can be wrong with a file that is read.

/// Why an input was refused. Each message gives the cause and the fix.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file is from a later release.
    #[error(
        "it has format {found}, and this cargo-boxscore reads format {known}. Install a newer cargo-boxscore"
    )]
    NewerFormat {
        /// The file's version.
        found: u64,
        /// The newest version that this release knows.
        known: u32,
    },
    /// Not valid results.
    #[error("{0}. Make it again with `cargo boxscore run`")]
    Results(String),
    /// Not a valid baseline.
    #[error(
        "{0}\nRestore it from version control, or delete it and run `cargo boxscore check --update`"
    )]
    Baseline(String),
    /// Not a valid `boxscore.toml`.
    #[error("{0}")]
    Policy(String),
    /// Results that do not make up one run.
    #[error("{0}")]
    Merge(String),
}

/// The first few lines of a parser's message, which may quote a line of any length.
pub(crate) fn brief(error: impl ToString) -> String {
    let text = error.to_string();
    let lines: Vec<_> = text
        .lines()
        .take(8)
        .map(|line| &line[..line.floor_char_boundary(200)])
        .collect();
    lines.join("\n")
}
