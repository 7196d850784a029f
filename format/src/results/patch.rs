//! Exact changes to source files.

use serde::{Deserialize, Serialize};

use crate::{AdviceKind, Place};

/// What carries out one piece of advice. The sites that it saves have the same `text`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    /// The line of the expression that allocates. Every edit is in that file.
    pub at: Place,
    /// The sort of change.
    pub kind: AdviceKind,
    /// As in [`Advice`](crate::Advice).
    pub text: String,
    /// In the order of the file. None overlaps another.
    pub edits: Vec<Edit>,
    /// The same as the hunks of a unified diff.
    pub diff: String,
}

/// Text that takes the place of some bytes of a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    /// Counted from the file's start.
    pub bytes: std::ops::Range<usize>,
    /// What comes in their place.
    pub text: String,
}
