//! Applies edits to a file's text, and shows what they do.

use boxscore_format::results::Edit;

/// `text` after `edits`, which may be in any order but must not [`overlap`].
pub fn apply<'a>(text: &str, edits: impl IntoIterator<Item = &'a Edit>) -> String {
    let mut edits = Vec::from_iter(edits);
    edits.sort_by_key(|edit| (edit.bytes.start, edit.bytes.end));
    // Two changes may need one import.
    edits.dedup();
    let mut text = text.to_owned();
    for edit in edits.into_iter().rev() {
        text.replace_range(edit.bytes.clone(), &edit.text);
    }
    text
}

/// Whether two different edits touch the same text.
pub fn overlap(a: &Edit, b: &Edit) -> bool {
    a != b && a.bytes.start < b.bytes.end && b.bytes.start < a.bytes.end
}

/// The hunks of a unified diff.
pub fn diff(before: &str, after: &str) -> String {
    let lines = similar::TextDiff::from_lines(before, after);
    lines.unified_diff().to_string()
}
