//! Classifies `HashMap` and `HashSet`, which are both a hashbrown table of pairs.

use boxscore_format::Kind;

use super::verdict::{Verdict, split_after};
use crate::names;
use crate::symbol::Symbol;

pub(super) fn classify(frames: &[&Symbol]) -> Verdict {
    let (raw, owners) = frames.split_at(frames.iter().take_while(|frame| is_raw(frame)).count());
    // The inner methods may be helpers that several types share, so the entry type is taken from
    // the outermost method that has one.
    let mut methods = raw.iter().rev().filter(|frame| is_table_method(frame));
    let Some(entry) = methods.find_map(|frame| frame.subject()) else {
        return Verdict::untyped(Kind::HashTable);
    };

    let is_map = matches!(owners, [owner, ..] if !owner.file().ends_with("/table.rs"));
    let (collection, _) = split_after(owners, &["hashbrown", "std/src/collections"]);
    let is_set = collection.iter().any(|it| it.file().ends_with("/set.rs"));
    let module = match collection.iter().any(|frame| frame.is_in(&["std/"])) {
        true => "std::collections",
        false => "hashbrown",
    };
    let pair = entry
        .strip_prefix('(')
        .and_then(|pair| pair.strip_suffix(')'));
    let path = match pair.map(|pair| names::split_outside(pair, ", ")).as_deref() {
        Some([key, "()"]) if is_set => format!("{module}::HashSet<{key}>"),
        Some([key, value]) if is_map => format!("{module}::HashMap<{key}, {value}>"),
        _ => format!("hashbrown::HashTable<{entry}>"),
    };
    Verdict::typed(Kind::HashTable, path)
}

fn is_raw(frame: &Symbol) -> bool {
    let file = frame.file();
    file.starts_with("hashbrown") && (file.contains("/src/raw") || file.contains("/src/alloc.rs"))
}

/// Whether a frame may be a method of `RawTable`. In a build with only line tables, function names
/// have no module path, so this is true for every function.
fn is_table_method(symbol: &Symbol) -> bool {
    let function = &symbol.frame.function;
    function.contains("RawTable::") || !function.contains("::")
}
