//! The error for an input file that cannot be used, such as a corrupt baseline.

use std::fmt::Display;

/// Why an input was refused. The message gives the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

/// Refuses a file whose format is from a later release.
pub(crate) fn check_format(found: u64, known: u32) -> Result<(), Error> {
    if found > known.into() {
        return Err(Error(format!(
            "it has format {found}, and this cargo-boxscore reads format {known}. Install a newer cargo-boxscore"
        )));
    }
    Ok(())
}

/// Cuts an error message down to a few short lines. A parser's message may quote a line of the
/// input file, and that line can be of any length.
pub(crate) fn brief(error: impl Display) -> String {
    let text = error.to_string();
    let lines = text.lines().take(8);
    Vec::from_iter(lines.map(|line| &line[..line.floor_char_boundary(200)])).join("\n")
}
