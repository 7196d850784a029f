//! A build that failed.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};

/// The error of a build that cargo could not finish.
#[derive(Debug, Default)]
pub struct BuildFailure {
    /// By file, the byte offset of each error. It is filled only if cargo gave its errors as JSON.
    pub errors: BTreeMap<PathBuf, Vec<usize>>,
    /// The first line of each error.
    pub messages: String,
}

impl BuildFailure {
    /// If `diagnostic` is an error, adds it to `messages` and `errors`. Its paths are relative to
    /// the workspace's `root`.
    pub(super) fn note(&mut self, diagnostic: &Diagnostic, root: &Path) {
        if diagnostic.level != DiagnosticLevel::Error {
            return;
        }
        self.messages += &format!("{}\n", diagnostic.message);
        for mut span in diagnostic.spans.iter().filter(|span| span.is_primary) {
            // For an error inside a macro, the code to blame is the call of that macro.
            while let Some(expansion) = &span.expansion {
                span = &expansion.span;
            }
            let file = root.join(&span.file_name);
            // rustc's path may go through a symbolic link, or have `..` in it.
            let file = dunce::canonicalize(&file).unwrap_or(file);
            let offsets = self.errors.entry(file).or_default();
            offsets.push(span.byte_start as usize);
        }
    }
}

impl fmt::Display for BuildFailure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(
            "the build failed. Fix the errors above, or give the flags that cargo needs here, such as `--all-features`. boxscore needs Rust 1.85 or later",
        )
    }
}

impl std::error::Error for BuildFailure {}
