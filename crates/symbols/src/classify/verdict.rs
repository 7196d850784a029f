//! The result of classifying an allocation: its kind and its type.

use boxscore_format::Kind;

use crate::symbol::Symbol;

pub(crate) struct Verdict {
    pub(crate) kind: Kind,
    /// The type, with module paths.
    pub(crate) path: Option<String>,
    /// Whether the type is only likely, because another type could give the same frames.
    pub(crate) is_guess: bool,
}

impl Verdict {
    pub(super) fn new(kind: Kind, path: Option<String>) -> Verdict {
        Verdict {
            kind,
            path,
            is_guess: false,
        }
    }

    pub(super) fn typed(kind: Kind, path: impl Into<String>) -> Verdict {
        Verdict::new(kind, Some(path.into()))
    }

    pub(super) fn untyped(kind: Kind) -> Verdict {
        Verdict::new(kind, None)
    }
}

/// Splits `frames` before the first frame whose file starts with none of `files`.
pub(super) fn split_after<'a, 'b>(
    frames: &'a [&'b Symbol],
    files: &[&str],
) -> (&'a [&'b Symbol], &'a [&'b Symbol]) {
    let count = frames.iter().take_while(|frame| frame.is_in(files)).count();
    frames.split_at(count)
}

/// Whether the innermost of `frames` is in any of `files`.
pub(super) fn starts_in(frames: &[&Symbol], files: &[&str]) -> bool {
    frames.first().is_some_and(|frame| frame.is_in(files))
}
