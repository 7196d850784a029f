//! Cargo passes rustc's options as `@FILE` when they are too long for the system, which on Windows
//! is past 32,767 characters. The file has one option on each line.

use std::ffi::OsString;
use std::fs;

use anyhow::{Context, Result};
use tempfile::TempPath;

/// A temporary file that passes the options on to rustc, once boxscore has changed them.
pub(super) struct ArgumentFile {
    /// How many words come before the options: the compiler, and any wrappers of it.
    start: usize,
    path: TempPath,
}

impl ArgumentFile {
    /// If cargo passed `@FILE` in place of all options, replaces that word with the file's lines,
    /// and returns a new file to `pack` them into. Otherwise returns `None`.
    pub(super) fn expand(words: &mut Vec<OsString>) -> Result<Option<ArgumentFile>> {
        let last = words
            .last()
            .and_then(|word| word.to_str()?.strip_prefix('@'));
        let has_options = words.iter().any(|word| word == "--crate-name");
        let Some(name) = last.filter(|_| !has_options) else {
            return Ok(None);
        };
        let text = fs::read_to_string(name).with_context(|| format!("cannot read {name}"))?;
        let start = words.len() - 1;
        words.splice(start.., text.lines().map(OsString::from));
        let path = tempfile::NamedTempFile::new()?.into_temp_path();
        Ok(Some(ArgumentFile { start, path }))
    }

    /// Writes the options among `words` to the file, and returns the words to run in their place.
    pub(super) fn pack(&self, words: &[OsString]) -> Result<Vec<OsString>> {
        let (compiler, options) = words.split_at(self.start);
        fs::write(&self.path, options.join("\n".as_ref()).as_encoded_bytes())?;
        let mut file = OsString::from("@");
        file.push(&self.path);
        Ok([compiler, &[file]].concat())
    }
}
