//! `Box`, and the `Rc`, `Arc`, B-tree nodes and `vec![a, b]` that start as one.

use boxscore_format::Kind;

use super::verdict::{Verdict, split_after, starts_in};
use crate::names;
use crate::symbol::Symbol;

pub(super) const BOXED: &[&str] = &["alloc/src/boxed"];
pub(super) const COUNTED: &[&str] = &["alloc/src/rc", "alloc/src/sync"];
const POINTERS: &[&str] = &["alloc/src/boxed", "alloc/src/rc", "alloc/src/sync"];

pub(super) fn classify(frames: &[&Symbol], callers_text: &dyn Fn() -> Option<String>) -> Verdict {
    let (inner, owners) = split_after(frames, BOXED);
    let Some(payload) = inner.iter().find_map(|frame| frame.subject()) else {
        return Verdict::untyped(if starts_in(owners, COUNTED) {
            Kind::Rc
        } else {
            Kind::Box
        });
    };
    if let Some(verdict) = part_of_container(payload, owners) {
        return verdict;
    }
    // `vec![a, b]` expands to this call, and leaves no frame of its own.
    let is_uninit = inner
        .last()
        .is_some_and(|frame| frame.name() == "new_uninit");
    if let Some(element) = array_element(payload).filter(|_| is_uninit) {
        let list = Verdict::typed(Kind::Vec, format!("alloc::vec::Vec<{element}>"));
        // std itself only ever uses the macro.
        let text = if owners.is_empty() {
            callers_text()
        } else {
            Some("vec!".into())
        };
        match text
            .as_deref()
            .and_then(|text| text.split_inclusive(['(', '!']).next())
        {
            Some(callee) if callee.contains("new_uninit") => {}
            Some(callee) if callee.ends_with('!') => return list,
            _ => {
                return Verdict {
                    is_guess: true,
                    ..list
                };
            }
        }
    }

    let last = names::split_outside(payload, "::").pop().unwrap_or(payload);
    let is_pinned = inner.iter().any(|frame| frame.name() == "pin");
    let kind = if last.starts_with("{async_") || (is_pinned && last.starts_with("{closure#")) {
        Kind::BoxedFuture
    } else if last.starts_with("{closure") {
        Kind::BoxedClosure
    } else {
        Kind::Box
    };
    match payload {
        "[u8]" => Verdict::typed(kind, slice_of("u8", frames)),
        _ => Verdict::typed(kind, payload),
    }
}

/// The box that an `Rc`, an `Arc` or a B-tree is made of.
fn part_of_container(payload: &str, owners: &[&Symbol]) -> Option<Verdict> {
    let (head, _) = payload.split_once('<')?;
    let mut arguments = names::trailing_generics(payload);
    // `new_cyclic` makes the block before the value, so it holds a `MaybeUninit`.
    if owners
        .first()
        .is_some_and(|owner| owner.name().starts_with("new_cyclic"))
    {
        arguments = names::trailing_generics(arguments.first()?);
    }
    let is_node = head.starts_with("alloc::collections::btree::node::");
    let (kind, path) = match (head, &arguments[..]) {
        ("alloc::rc::RcInner", [value]) => (Kind::Rc, format!("alloc::rc::Rc<{value}>")),
        ("alloc::sync::ArcInner", [value]) => (Kind::Rc, format!("alloc::sync::Arc<{value}>")),
        (_, [key, value]) if is_node && value.ends_with("::SetValZST") => {
            (Kind::BTree, format!("alloc::collections::BTreeSet<{key}>"))
        }
        (_, [key, value]) if is_node => (
            Kind::BTree,
            format!("alloc::collections::BTreeMap<{key}, {value}>"),
        ),
        _ => return None,
    };
    Some(Verdict::typed(kind, path))
}

/// `T`, for `[T; 3]`.
fn array_element(path: &str) -> Option<&str> {
    let inside = path.strip_prefix('[')?.strip_suffix(']')?;
    match names::split_outside(inside, ";")[..] {
        [element, _] => Some(element),
        _ => None,
    }
}

/// An `Rc` or `Arc` that goes to the allocator by itself.
pub(super) fn counted_slice(frames: &[&Symbol]) -> Verdict {
    let (inner, _) = split_after(frames, COUNTED);
    let pointer = if starts_in(inner, &["alloc/src/rc"]) {
        "alloc::rc::Rc"
    } else {
        "alloc::sync::Arc"
    };
    let maker = inner
        .iter()
        .find(|frame| frame.name() == "allocate_for_layout");
    match maker.and_then(|frame| frame.subject()) {
        Some("[u8]") => Verdict::typed(Kind::Rc, format!("{pointer}<{}>", slice_of("u8", frames))),
        Some(value) => Verdict::typed(Kind::Rc, format!("{pointer}<{value}>")),
        None => Verdict::untyped(Kind::Rc),
    }
}

/// `[T]`. Text and paths are copied as bytes too, so for those the conversion that asked tells.
pub(super) fn slice_of(element: &str, frames: &[&Symbol]) -> String {
    const UNSIZED: [(&str, &str); 4] = [
        ("std/src/path", "std::path::Path"),
        ("std/src/ffi/os_str", "std::ffi::OsStr"),
        ("std/src/sys/os_str", "std::ffi::OsStr"),
        ("alloc/src/ffi/c_str", "std::ffi::CStr"),
    ];

    if element != "u8" {
        return format!("[{element}]");
    }
    let (pointer, outer) = split_after(frames, POINTERS);
    let converters = outer
        .iter()
        .map_while(|frame| UNSIZED.iter().find(|(file, _)| frame.is_in(&[file])));
    if let Some((_, path)) = converters.last() {
        return (*path).into();
    }
    let converts_text = |frame: &&Symbol| {
        matches!(frame.name(), "from" | "clone" | "default")
            && frame.subject().is_none_or(|of| of == "str")
    };
    if pointer.iter().any(converts_text) {
        "str".into()
    } else {
        "[u8]".into()
    }
}
