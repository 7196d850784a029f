//! Classifies the buffer of a `Vec`, and of the types that are built on one, such as `String`.

use boxscore_format::Kind;

use super::pointers::slice_of;
use super::verdict::{Verdict, split_after, starts_in};
use crate::symbol::Symbol;

pub(super) const RAW: &[&str] = &["alloc/src/raw_vec"];
const VEC: &[&str] = &[
    "alloc/src/raw_vec",
    "alloc/src/vec/",
    "alloc/src/slice",
    "alloc/src/borrow",
];
const LISTS: &[&str] = &[
    "alloc/src/vec/mod.rs",
    "alloc/src/collections/vec_deque/mod.rs",
];
const TEXT: &[&str] = &["alloc/src/string", "alloc/src/str", "alloc/src/fmt"];
/// The files of `OsString` and `PathBuf`. On Windows, those keep their text as WTF-8.
const OS_TEXT: &[&str] = &[
    "alloc/src/wtf8",
    "std/src/sys_common/wtf8",
    "std/src/sys/os_str",
    "std/src/ffi/os_str",
    "std/src/path",
];

pub(super) fn classify(frames: &[&Symbol], is_resized: bool) -> Verdict {
    let (inner, owners) = split_after(frames, VEC);
    let element = element(frames);
    // String and path types only allocate buffers of bytes, so their frames decide the type even if
    // the element type is unknown.
    let may_be_text = element.is_none_or(|element| element == "u8");
    if let Some(verdict) = text(owners).filter(|_| may_be_text) {
        return verdict;
    }

    // A container may be making its own buffer, or only cloning a `Vec` that it holds.
    let held = owners.first().and_then(|owner| owner.subject());
    let is_held = |it: &str| held == Some(it) || held == Some(&format!("[{it}]"));
    let is_own_buffer = element.is_some_and(is_held) || inner.iter().all(|frame| frame.is_in(RAW));
    let is_owned_by = |file: &str| is_own_buffer && starts_in(owners, &[file]);
    if is_owned_by("alloc/src/boxed") {
        return Verdict::new(Kind::Box, element.map(|element| slice_of(element, owners)));
    }
    let container = if is_owned_by("alloc/src/collections/vec_deque") {
        "alloc::collections::VecDeque"
    } else if is_owned_by("alloc/src/collections/binary_heap") {
        "alloc::collections::BinaryHeap"
    } else {
        "alloc::vec::Vec"
    };
    let path = element.map(|element| format!("{container}<{element}>"));
    match is_resized {
        true => Verdict::new(Kind::VecGrowth, path),
        false => Verdict::new(Kind::Vec, path),
    }
}

/// Classifies a `collect` that reuses the buffer of its source. It shrinks that buffer to a whole
/// number of the new elements, and does so without going through `RawVec`.
pub(super) fn collected_in_place(frame: &Symbol) -> Verdict {
    // The function's generic parameters are the iterator and the element.
    let element = frame.generics.get(1).filter(|_| frame.generics.len() == 2);
    let path = element.map(|element| format!("alloc::vec::Vec<{element}>"));
    Verdict::new(Kind::Vec, path)
}

fn text(owners: &[&Symbol]) -> Option<Verdict> {
    let is_in = |frames: &[&Symbol], file| frames.iter().any(|frame| frame.is_in(&[file]));
    let (kind, path) = match (split_after(owners, TEXT).0, split_after(owners, OS_TEXT).0) {
        (text, _) if is_in(text, "alloc/src/fmt") => (Kind::Format, "alloc::string::String"),
        ([_, ..], _) => (Kind::String, "alloc::string::String"),
        (_, os_text) if is_in(os_text, "std/src/path") => (Kind::String, "std::path::PathBuf"),
        (_, [_, ..]) => (Kind::String, "std::ffi::OsString"),
        _ if starts_in(owners, &["alloc/src/ffi/c_str"]) => (Kind::String, "alloc::ffi::CString"),
        _ => return None,
    };
    Some(Verdict::typed(kind, path))
}

/// The type of the buffer's elements. The compiler shares `RawVec`'s out-of-line helpers between
/// types of one size, even in std's own build, so their generic arguments may be wrong. The element
/// is read from an inlined method of `RawVec`, or else from the method of `Vec` or `VecDeque` that
/// called the helper.
fn element<'a>(frames: &[&'a Symbol]) -> Option<&'a str> {
    let (raw, outer) = split_after(frames, RAW);
    let mut inlined = raw
        .iter()
        .filter(|frame| has_element(frame) && frame.name() != "grow_one");
    if let Some(element) = inlined.find_map(|frame| frame.subject()) {
        return Some(element);
    }
    // In a debug build, some releases of std supply a few methods of `Vec` already compiled, and
    // with no lines. Those frames are skipped.
    let is_bare = |frame: &&&Symbol| {
        frame.frame.file.is_none() && frame.frame.function.starts_with("alloc::vec::Vec::")
    };
    let method = outer.iter().find(|frame| !is_bare(frame))?;
    method.subject().filter(|_| method.is_in(LISTS))
}

/// Whether a frame is a method of `RawVec<T, A>`, and not of `RawVecInner<A>`, which has no element
/// type. In a build with only line tables, function names have no module path, so the number of
/// generic arguments is used to distinguish the two.
fn has_element(symbol: &Symbol) -> bool {
    let function = &symbol.frame.function;
    function.contains("RawVec::") || (!function.contains("::") && symbol.generics.len() > 1)
}
