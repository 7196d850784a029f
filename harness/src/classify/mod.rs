//! Reads an allocation's kind and type from the frames of the standard library above it.
//!
//! The innermost frames say how the memory was obtained: as a buffer, a box or a table. The frames
//! just outside say what it is for, such as a `String` or an `Rc`. Whatever does not fit a known
//! shape stays unknown.

mod boxes;
mod buffers;
mod tables;

use crate::Kind;
use crate::resolve::workspace::Home;
use crate::resolve::{Symbol, names};

/// A kind, and the full path of the type if it is known.
type Verdict = (Kind, Option<String>);

/// `stack` is innermost first, and starts just outside the allocator.
pub(crate) fn classify(stack: &[&Symbol], resized: bool) -> Verdict {
    let (std, callers) = stack.split_at(stack.iter().take_while(|symbol| symbol.home == Home::Std).count());
    // `core` cannot allocate, and `alloc.rs` is only the way to the allocator.
    let frames: Vec<_> = std.iter().copied().filter(|frame| !is_in(frame, &["core/", "alloc/src/alloc"])).collect();
    let (kind, path) = match frames.first() {
        Some(frame) if is_in(frame, &["alloc/src/raw_vec"]) => buffers::classify(&frames, resized),
        Some(frame) if is_in(frame, &["alloc/src/boxed"]) => boxes::classify(&frames, callers.first().copied()),
        Some(frame) if is_in(frame, boxes::COUNTED) => boxes::counted_slice(&frames),
        Some(frame) if is_in(frame, &["hashbrown"]) => tables::classify(&frames),
        _ => (Kind::Other, None),
    };
    (kind, path.map(|path| names::without_defaults(&path)))
}

fn is_in(frame: &Symbol, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| frame.file().starts_with(prefix))
}

/// The first generic argument, unless the function is generic only over its allocator.
fn subject(frame: &Symbol) -> Option<&str> {
    frame.generics.first().map(String::as_str).filter(|first| !first.ends_with("::Global"))
}
