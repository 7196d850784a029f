//! Classifies the allocations that go through `Box`. Those include `Rc`, `Arc`, the nodes of a
//! B-tree and `vec![a, b]`, which std builds from a box.

use boxscore_format::Kind;

use super::counted;
use super::pointers::{BOXED, converted_to, is_counted, slice_of};
use super::verdict::{Verdict, split_after};
use crate::names;
use crate::symbol::Symbol;

pub(super) fn classify(frames: &[&Symbol], callers_text: &dyn Fn() -> Option<String>) -> Verdict {
    let (inner, owners) = split_after(frames, BOXED);
    // The payload is the type in the box. A PDB has no generic arguments for std's precompiled
    // code, so there the type comes from the conversion that made the box, or from a mangled name.
    let subject = inner.iter().find_map(|frame| frame.subject());
    let in_symbol = || {
        let frame = inner.iter().find(|frame| frame.has_real_arguments)?;
        frame.self_arguments.first().map(String::as_str)
    };
    let Some(payload) = subject.or_else(|| converted_to(frames)).or_else(in_symbol) else {
        let is_counted = owners.first().is_some_and(|owner| is_counted(owner));
        return Verdict::untyped(if is_counted { Kind::Rc } else { Kind::Box });
    };
    let in_pointer = owners.first().and_then(|it| counted::of_box(payload, it));
    if let Some(verdict) = in_pointer.or_else(|| tree_node(payload)) {
        return verdict;
    }
    // `vec![a, b]` expands to a call of `Box::new_uninit`, and leaves no frame of its own. Only the
    // caller's source text distinguishes the macro from a direct call. If the caller is in std, the
    // macro is assumed, since std only ever uses the macro.
    let is_uninit = inner.last().is_some_and(|it| it.name() == "new_uninit");
    if let Some(element) = array_element(payload).filter(|_| is_uninit) {
        let text = match owners {
            [] => callers_text().unwrap_or_default(),
            _ => "vec!".into(),
        };
        let callee = text.split_inclusive(['(', '!']).next().unwrap_or_default();
        if !callee.contains("new_uninit") {
            return Verdict {
                is_guess: !callee.ends_with('!'),
                ..Verdict::typed(Kind::Vec, format!("alloc::vec::Vec<{element}>"))
            };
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

/// The `BTreeMap` or `BTreeSet` that `payload` is a node of. `None` for any other type.
fn tree_node(payload: &str) -> Option<Verdict> {
    if !payload.starts_with("alloc::collections::btree::node::") {
        return None;
    }
    let path = match &names::trailing_generics(payload)[..] {
        [key, value] if value.ends_with("::SetValZST") => {
            format!("alloc::collections::BTreeSet<{key}>")
        }
        [key, value] => format!("alloc::collections::BTreeMap<{key}, {value}>"),
        _ => return None,
    };
    Some(Verdict::typed(Kind::BTree, path))
}

/// The element of an array type, such as `T` for `[T; 3]`.
fn array_element(path: &str) -> Option<&str> {
    let inside = path.strip_prefix('[')?.strip_suffix(']')?;
    match names::split_outside(inside, ";")[..] {
        [element, _] => Some(element),
        _ => None,
    }
}
