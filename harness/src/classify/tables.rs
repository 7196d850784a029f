//! `HashMap` and `HashSet`, which are both a hashbrown table of pairs.

use super::{Verdict, is_in, subject};
use crate::Kind;
use crate::resolve::{Symbol, names};

pub(super) fn classify(frames: &[&Symbol]) -> Verdict {
    let is_raw = |frame: &Symbol| frame.file().contains("/src/raw") || frame.file().contains("/src/alloc.rs");
    let (raw, owners) =
        frames.split_at(frames.iter().take_while(|frame| is_in(frame, &["hashbrown"]) && is_raw(frame)).count());
    // The outermost is the one that cannot be a helper shared between types.
    let entry = raw
        .iter()
        .rev()
        .filter(|frame| frame.frame.function.contains("RawTable::") || !frame.frame.function.contains("::"))
        .find_map(|frame| subject(frame));
    let is_map = owners.first().is_some_and(|owner| !owner.file().ends_with("/table.rs"));
    let is_set = owners
        .iter()
        .take_while(|frame| is_in(frame, &["hashbrown", "std/src/collections"]))
        .any(|frame| frame.file().ends_with("/set.rs"));

    let path = entry.map(|entry| {
        let pair = entry
            .strip_prefix('(')
            .and_then(|pair| pair.strip_suffix(')'))
            .map(|pair| names::split_outside(pair, ", "));
        match pair.as_deref() {
            Some([key, "()"]) if is_set => format!("std::collections::HashSet<{key}>"),
            Some([key, value]) if is_map => format!("std::collections::HashMap<{key}, {value}>"),
            _ => format!("hashbrown::HashTable<{entry}>"),
        }
    });
    (Kind::HashTable, path)
}
