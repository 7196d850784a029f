//! Recognises std's boxes and collections, and finds their words by the names of their fields.

use gimli::DW_AT_type;

use crate::debug_info::{DebugInfo, Entry};
use crate::shape::{Owner, Pointer, Tail, WORD, stem};

pub(crate) struct Owners<'a> {
    pub info: &'a DebugInfo,
}

impl Owners<'_> {
    /// `None` for any other type, and for one of std's whose fields are not those that are known here.
    pub fn owner(&self, entry: Entry, path: &str) -> Option<Owner> {
        let word = |name| Some(self.find(entry, name)?.0);
        let list = |item, head, is_text| {
            Some(Owner::List {
                item,
                pointer: word("ptr")?,
                capacity: word("cap")?,
                length: word("len")?,
                head,
                is_text,
            })
        };
        match stem(path) {
            "alloc::boxed::Box" => self
                .pointer(entry, path)
                .filter(|it| it.tail != Tail::None)
                .map(Owner::Box),
            "alloc::rc::Rc" | "alloc::sync::Arc" => self.pointer(entry, path).map(Owner::Counted),
            "alloc::vec::Vec" => list(self.argument(entry)?, None, false),
            "alloc::string::String" => list(self.argument(self.find(entry, "vec")?.1)?, None, true),
            "alloc::collections::vec_deque::VecDeque" => {
                list(self.argument(entry)?, Some(word("head")?), false)
            }
            "alloc::vec::into_iter::IntoIter" => Some(Owner::Remainder {
                item: self.argument(entry)?,
                pointer: word("buf")?,
                capacity: word("cap")?,
                next: word("ptr")?,
                end: word("end")?,
            }),
            "hashbrown::raw::RawTable" | "hashbrown::raw::inner::RawTable" => Some(Owner::Table {
                item: self.argument(entry)?,
                control: word("ctrl")?,
                mask: word("bucket_mask")?,
                length: word("items")?,
            }),
            "alloc::collections::btree::node::NodeRef"
                if path.contains("NodeRef<alloc::collections::btree::node::marker::Owned,") =>
            {
                let (offset, node) = self.find(entry, "node")?;
                let pointer = self.pointer(node, "")?;
                Some(Owner::Tree(Pointer {
                    offset: offset + pointer.offset,
                    ..pointer
                }))
            }
            _ => None,
        }
    }

    /// The first pointer inside a struct. `path` is that of the smart pointer around it.
    fn pointer(&self, entry: Entry, path: &str) -> Option<Pointer> {
        let target_of = |pointer| self.info.follow(pointer, DW_AT_type);
        if self.info.tag(entry)? == gimli::DW_TAG_pointer_type {
            return Some(Pointer {
                offset: 0,
                target: target_of(entry)?,
                tail: Tail::None,
            });
        }
        let held = path.split_once('<').map_or("", |(_, held)| held);
        let (offset, pointer, tail) = if let Some((length, _)) = self.find(entry, "length") {
            let (offset, pointer) = self.find(entry, "data_ptr")?;
            let is_text = held.starts_with("str,")
                || held.starts_with("std::path::Path,")
                || held.starts_with("std::ffi::os_str::OsStr,");
            // The layout of a struct that only ends in a slice is not described.
            (is_text || held.starts_with('[')).then_some(())?;
            (
                offset,
                pointer,
                if is_text {
                    Tail::Text(length)
                } else {
                    Tail::Slice(length)
                },
            )
        } else if let Some((vtable, _)) = self.find(entry, "vtable") {
            held.trim_start_matches('(')
                .starts_with("dyn ")
                .then_some(())?;
            let (_, pointer) = self.find_pointer(entry)?;
            (vtable - WORD, pointer, Tail::Vtable(vtable))
        } else {
            let (offset, pointer) = self.find_pointer(entry)?;
            (offset, pointer, Tail::None)
        };
        Some(Pointer {
            offset,
            target: target_of(pointer)?,
            tail,
        })
    }

    fn find_pointer(&self, entry: Entry) -> Option<(usize, Entry)> {
        self.search(entry, &|member| {
            let ty = self.info.follow(member, DW_AT_type);
            ty.and_then(|ty| self.info.tag(ty)) == Some(gimli::DW_TAG_pointer_type)
        })
    }

    /// The offset and the type of the field with this name, however deep it lies.
    fn find(&self, entry: Entry, name: &str) -> Option<(usize, Entry)> {
        self.search(entry, &|member| self.info.name(member) == Some(name))
    }

    fn search(&self, entry: Entry, is_it: &dyn Fn(Entry) -> bool) -> Option<(usize, Entry)> {
        let typed = |member| {
            Some((
                self.info.offset(member),
                self.info.follow(member, DW_AT_type)?,
            ))
        };
        let inside = |(offset, ty)| {
            self.search(ty, is_it)
                .map(|(inner, ty)| (offset + inner, ty))
        };
        let direct = self
            .info
            .members(entry)
            .find(|&member| is_it(member))
            .and_then(typed);
        direct.or_else(|| self.info.members(entry).filter_map(typed).find_map(inside))
    }

    /// The first generic argument of a type.
    pub fn argument(&self, entry: Entry) -> Option<Entry> {
        self.info.follow(
            self.info
                .child(entry, gimli::DW_TAG_template_type_parameter)?,
            DW_AT_type,
        )
    }
}
