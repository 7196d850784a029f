//! A build that failed.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};

/// The error of a build that cargo could not finish.
#[derive(Debug, Default)]
pub struct BuildFailure {
    /// The byte at which each error of a quiet build starts, by file.
    pub errors: BTreeMap<PathBuf, Vec<usize>>,
    /// Their first lines.
    pub messages: String,
    /// It is the build that names types.
    pub(super) is_unmerged: bool,
}

impl BuildFailure {
    /// rustc names files from the workspace's `root`.
    pub(super) fn note(&mut self, diagnostic: &Diagnostic, root: &Path) {
        if diagnostic.level != DiagnosticLevel::Error {
            return;
        }
        self.messages += &format!("{}\n", diagnostic.message);
        for mut span in diagnostic.spans.iter().filter(|span| span.is_primary) {
            // In a macro, it is the use that does not compile.
            while let Some(expansion) = &span.expansion {
                span = &expansion.span;
            }
            let file = root.join(&span.file_name);
            // A module may be named through a link, or with dots.
            let file = dunce::canonicalize(&file).unwrap_or(file);
            self.errors
                .entry(file)
                .or_default()
                .push(span.byte_start as usize);
        }
    }
}

impl fmt::Display for BuildFailure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if self.is_unmerged {
            "the build that names types failed. Fix the errors above; it also needs Rust 1.85 or later"
        } else {
            "the build failed. Fix the errors above, and run this again"
        })
    }
}

impl std::error::Error for BuildFailure {}
