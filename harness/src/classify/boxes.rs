//! `Box`, and the `Rc`, `Arc`, B-tree nodes and `vec![a, b]` that start as one.

use super::{Verdict, is_in, subject};
use crate::Kind;
use crate::resolve::{Symbol, names};

const BOXED: &[&str] = &["alloc/src/boxed"];
pub(super) const COUNTED: &[&str] = &["alloc/src/rc", "alloc/src/sync"];

pub(super) fn classify(frames: &[&Symbol], caller: Option<&Symbol>) -> Verdict {
    let (inner, owners) = frames.split_at(frames.iter().take_while(|frame| is_in(frame, BOXED)).count());
    let typed = inner.iter().find_map(|frame| Some((frame, subject(frame)?)));
    let owner = owners.first();
    let owned_by = |files: &[&str]| owner.is_some_and(|owner| is_in(owner, files));
    let Some((maker, payload)) = typed else {
        return (if owned_by(COUNTED) { Kind::Rc } else { Kind::Box }, None);
    };

    let (head, arguments) = (payload.split('<').next().unwrap_or(payload), names::trailing_generics(payload));
    // `new_cyclic` makes the block before the value.
    let is_cyclic = owner.is_some_and(|owner| owner.name().starts_with("new_cyclic"));
    let arguments = if is_cyclic {
        arguments.iter().flat_map(|value| names::trailing_generics(value)).collect()
    } else {
        arguments
    };
    match (head, &arguments[..]) {
        ("alloc::rc::RcInner", [value]) => return (Kind::Rc, Some(format!("alloc::rc::Rc<{value}>"))),
        ("alloc::sync::ArcInner", [value]) => return (Kind::Rc, Some(format!("alloc::sync::Arc<{value}>"))),
        (_, [key, value]) if head.starts_with("alloc::collections::btree::node::") => {
            let path = match value.ends_with("::SetValZST") {
                true => format!("alloc::collections::BTreeSet<{key}>"),
                false => format!("alloc::collections::BTreeMap<{key}, {value}>"),
            };
            return (Kind::BTree, Some(path));
        }
        _ => {}
    }
    if let Some(element) =
        array_element(payload).filter(|_| maker.name() == "new_uninit" && inner.last() == Some(maker))
    {
        // `vec![a, b]` expands to this call, and leaves no frame of its own.
        if !owner.copied().or(caller).is_some_and(calls_new_uninit_by_hand) {
            return (Kind::Vec, Some(format!("alloc::vec::Vec<{element}>")));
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
    (kind, Some(if payload == "[u8]" { slice_of("u8", frames) } else { payload.into() }))
}

/// `T`, for `[T; 3]`.
fn array_element(path: &str) -> Option<&str> {
    match names::split_outside(path.strip_prefix('[')?.strip_suffix(']')?, ";")[..] {
        [element, _] => Some(element),
        _ => None,
    }
}

fn calls_new_uninit_by_hand(caller: &Symbol) -> bool {
    let call = || {
        let source = std::fs::read_to_string(caller.path.as_ref()?).ok()?;
        let line = source.lines().nth(caller.frame.line? as usize - 1)?;
        Some(line.chars().skip(caller.column.unwrap_or(1).saturating_sub(1) as usize).collect::<String>())
    };
    call().is_some_and(|call| call.split(['(', '!']).next().is_some_and(|callee| callee.contains("new_uninit")))
}

/// An `Rc` or `Arc` that goes to the allocator by itself.
pub(super) fn counted_slice(frames: &[&Symbol]) -> Verdict {
    let inner = &frames[..frames.iter().take_while(|frame| is_in(frame, COUNTED)).count()];
    let pointer = if is_in(inner[0], &["alloc/src/rc"]) { "alloc::rc::Rc" } else { "alloc::sync::Arc" };
    let value = inner.iter().find(|frame| frame.name() == "allocate_for_layout").and_then(|frame| subject(frame));
    let value = value.map(|value| match value {
        "[u8]" => slice_of("u8", frames),
        _ => value.into(),
    });
    (Kind::Rc, value.map(|value| format!("{pointer}<{value}>")))
}

/// `[T]`. Text and paths are copied as bytes too, so for those the conversion that asked tells.
pub(super) fn slice_of(element: &str, frames: &[&Symbol]) -> String {
    const UNSIZED: [(&str, &str); 4] = [
        ("std/src/path", "std::path::Path"),
        ("std/src/ffi/os_str", "std::ffi::OsStr"),
        ("std/src/sys/os_str", "std::ffi::OsStr"),
        ("alloc/src/ffi/c_str", "std::ffi::CStr"),
    ];
    let (pointer, outer) =
        frames.split_at(frames.iter().take_while(|frame| is_in(frame, BOXED) || is_in(frame, COUNTED)).count());
    let converts_text = |frame: &&Symbol| {
        matches!(frame.name(), "from" | "clone" | "default") && subject(frame).is_none_or(|of| of == "str")
    };
    let converters = outer.iter().map_while(|frame| UNSIZED.iter().find(|(file, _)| is_in(frame, &[file])));
    match converters.last() {
        _ if element != "u8" => format!("[{element}]"),
        Some((_, path)) => (*path).into(),
        None if pointer.iter().any(converts_text) => "str".into(),
        None => "[u8]".into(),
    }
}
