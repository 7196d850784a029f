//! Recognises std's smart pointers and collections, and finds the offsets of their pointers,
//! lengths and capacities by field name.

use crate::debug_info::{DebugInfo, Entry};
use crate::shape::{List, Owner, Pointer, Remainder, Table, Tail, stem};

/// Describes the struct at `entry`, whose type has this `path`, if it is a smart pointer or a
/// collection of std's. Returns `None` for any other type, and also if std has renamed a field that
/// is needed.
pub(crate) fn recognise(info: &DebugInfo, entry: Entry, path: &str) -> Option<Owner> {
    let word = |name| Some(field(info, entry, name)?.0);
    let list = |with_item, head, is_text| {
        Some(Owner::List(List {
            item: info.argument(with_item)?,
            pointer: word("ptr")?,
            capacity: word("cap")?,
            length: word("len")?,
            head,
            is_text,
        }))
    };
    match stem(path) {
        // The debug information describes a box as a struct only if it is a wide pointer, such as
        // `Box<[T]>`. A thin box is described as a plain pointer, and does not get here.
        "alloc::boxed::Box" => pointer(info, entry, path)
            .filter(|pointer| pointer.tail != Tail::None)
            .map(Owner::Box),
        "alloc::rc::Rc" | "alloc::sync::Arc" => pointer(info, entry, path).map(Owner::Counted),
        "alloc::vec::Vec" => list(entry, None, false),
        "alloc::string::String" => list(field(info, entry, "vec")?.1, None, true),
        "alloc::collections::vec_deque::VecDeque" => list(entry, Some(word("head")?), false),
        "alloc::vec::into_iter::IntoIter" => Some(Owner::Remainder(Remainder {
            item: info.argument(entry)?,
            pointer: word("buf")?,
            capacity: word("cap")?,
            next: word("ptr")?,
            end: word("end")?,
        })),
        "hashbrown::raw::RawTable" | "hashbrown::raw::inner::RawTable" => {
            Some(Owner::Table(Table {
                item: info.argument(entry)?,
                control: word("ctrl")?,
                mask: word("bucket_mask")?,
                length: word("items")?,
            }))
        }
        "alloc::collections::btree::node::NodeRef"
            if path.contains("NodeRef<alloc::collections::btree::node::marker::Owned,") =>
        {
            pointer(info, entry, path).map(Owner::Tree)
        }
        _ => None,
    }
}

/// Describes the smart pointer at `entry`, whose type has this `path`, by the first raw pointer in
/// it. `None` if it has no raw pointer, or points to a struct whose last field is unsized.
fn pointer(info: &DebugInfo, entry: Entry, path: &str) -> Option<Pointer> {
    const TEXTS: [&str; 3] = ["str,", "std::path::Path,", "std::ffi::os_str::OsStr,"];

    let (_, held) = path.split_once('<')?;
    let is_text = TEXTS.iter().any(|text| held.starts_with(text));
    let is_dyn = held.trim_start_matches('(').starts_with("dyn ");
    let tail = match (field(info, entry, "length"), field(info, entry, "vtable")) {
        (None, None) => Tail::None,
        (Some((length, _)), _) if is_text => Tail::Text(length),
        (Some((length, _)), _) if held.starts_with('[') => Tail::Slice(length),
        (_, Some((vtable, _))) if is_dyn => Tail::Vtable(vtable),
        // The debug information has no layout for a struct whose last field is unsized.
        _ => return None,
    };
    let tag_of_type = |member| info.tag(info.type_of(member)?);
    let is_pointer = |member| tag_of_type(member) == Some(gimli::DW_TAG_pointer_type);
    let (offset, pointer) = search(info, entry, &is_pointer)?;
    Some(Pointer {
        offset,
        target: info.type_of(pointer)?,
        tail,
    })
}

/// The offset and the type of the field with this name, however deep it lies in the struct.
fn field(info: &DebugInfo, entry: Entry, name: &str) -> Option<(usize, Entry)> {
    search(info, entry, &|member| info.name(member) == Some(name))
}

/// The offset and the type of the first field that `is_it` accepts. A struct's own fields are tried
/// before the fields inside them.
fn search(info: &DebugInfo, entry: Entry, is_it: &dyn Fn(Entry) -> bool) -> Option<(usize, Entry)> {
    let members = || info.children_with(entry, gimli::DW_TAG_member);
    if let Some(member) = members().find(|&member| is_it(member)) {
        return Some((info.offset(member), info.type_of(member)?));
    }
    members().find_map(|member| {
        let (inner, ty) = search(info, info.type_of(member)?, is_it)?;
        Some((info.offset(member) + inner, ty))
    })
}
