//! `Vec`, and all that is built on its buffer.

use super::{Verdict, is_in, subject};
use crate::Kind;
use crate::resolve::Symbol;

const RAW: &[&str] = &["alloc/src/raw_vec"];
const VEC: &[&str] = &["alloc/src/raw_vec", "alloc/src/vec/", "alloc/src/slice", "alloc/src/borrow"];
const DEQUE: &[&str] = &["alloc/src/collections/vec_deque"];
const TEXT: &[&str] = &["alloc/src/string", "alloc/src/str", "alloc/src/fmt"];

pub(super) fn classify(frames: &[&Symbol], resized: bool) -> Verdict {
    let (inner, owners) = frames.split_at(frames.iter().take_while(|frame| is_in(frame, VEC)).count());
    let element = element(frames);
    let owned_by = |files: &[&str]| owners.first().is_some_and(|owner| is_in(owner, files));

    // Text and paths only ever make buffers of bytes, so their frames are enough without the element.
    let maybe_bytes = element.is_none_or(|element| element == "u8");
    if maybe_bytes && owned_by(TEXT) {
        let text_frames = &owners[..count(owners, TEXT)];
        let kind =
            if text_frames.iter().any(|frame| is_in(frame, &["alloc/src/fmt"])) { Kind::Format } else { Kind::String };
        return (kind, Some("alloc::string::String".into()));
    }
    if maybe_bytes {
        let os_text = ["std/src/sys/os_str", "std/src/ffi/os_str", "std/src/path"];
        if owned_by(&os_text) {
            let is_path = owners[..count(owners, &os_text)].iter().any(|frame| is_in(frame, &["std/src/path"]));
            return (Kind::String, Some(if is_path { "std::path::PathBuf" } else { "std::ffi::OsString" }.into()));
        }
        if owned_by(&["alloc/src/ffi/c_str"]) {
            return (Kind::String, Some("alloc::ffi::CString".into()));
        }
    }
    // A container may be making its own buffer, or only cloning a `Vec` that it holds.
    let holds_element = |owner: &&Symbol| {
        subject(owner).zip(element).is_some_and(|(of, element)| of == element || of == format!("[{element}]"))
    };
    let is_own_buffer = inner.len() == count(inner, RAW) || owners.first().is_some_and(holds_element);
    if is_own_buffer && owned_by(&["alloc/src/boxed"]) {
        return (Kind::Box, element.map(|element| super::boxes::slice_of(element, owners)));
    }
    let container = if is_own_buffer && owned_by(DEQUE) {
        "alloc::collections::VecDeque"
    } else if is_own_buffer && owned_by(&["alloc/src/collections/binary_heap"]) {
        "alloc::collections::BinaryHeap"
    } else {
        "alloc::vec::Vec"
    };
    (if resized { Kind::VecGrowth } else { Kind::Vec }, element.map(|element| format!("{container}<{element}>")))
}

fn count(frames: &[&Symbol], files: &[&str]) -> usize {
    frames.iter().take_while(|frame| is_in(frame, files)).count()
}

/// `RawVec`'s out-of-line helpers are shared between types of one size, even in std's own build.
/// So they are never asked: the method of `Vec` or `VecDeque` that called them is.
fn element<'a>(frames: &[&'a Symbol]) -> Option<&'a str> {
    let (raw, outer) = frames.split_at(count(frames, RAW));
    // `RawVecInner` has no element type. Line tables alone give no path, but its one argument tells.
    let is_typed = |Symbol { frame, generics, .. }: &Symbol| {
        frame.function.contains("RawVec::") || (!frame.function.contains("::") && generics.len() > 1)
    };
    let inlined =
        raw.iter().filter(|frame| is_typed(frame) && frame.name() != "grow_one").find_map(|frame| subject(frame));
    inlined.or_else(|| {
        let caller = outer.first()?;
        is_in(caller, &["alloc/src/vec/mod.rs", "alloc/src/collections/vec_deque/mod.rs"]).then(|| subject(caller))?
    })
}
