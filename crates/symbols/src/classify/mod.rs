//! Infers an allocation's kind and type from the standard library's frames on its stack.
//!
//! The innermost frames say how the memory was obtained: as a buffer, a box or a
//! table. The frames just outside say what it is for, such as a `String` or an
//! `Rc`. Whatever does not fit a known shape stays unknown.

mod boxes;
mod buffers;
mod counted;
pub(crate) mod libraries;
mod pointers;
mod tables;
mod verdict;

use boxscore_format::Kind;

use crate::symbol::Symbol;
pub(crate) use verdict::Verdict;

/// Classifies one allocation. `std` holds std's frames just outside the allocator, innermost first,
/// and `caller` is the next frame out. `call_text` gives the source of a frame's call, or `None` if
/// that file has changed or gone since the build.
pub(crate) fn classify(
    std: &[&Symbol],
    caller: Option<&Symbol>,
    is_resized: bool,
    call_text: &dyn Fn(&Symbol) -> Option<String>,
) -> Verdict {
    // `core` cannot allocate, and `alloc.rs` only passes calls on, so their frames tell nothing.
    let mut frames = std.to_vec();
    frames.retain(|frame| !frame.is_in(&["core/", "alloc/src/alloc"]) && !frame.is_allocator_api());
    match frames.first() {
        Some(frame) if frame.is_in(buffers::RAW) => buffers::classify(&frames, is_resized),
        Some(frame) if frame.name() == "from_iter_in_place" => buffers::collected_in_place(frame),
        Some(frame) if frame.is_in(pointers::BOXED) => {
            boxes::classify(&frames, &|| caller.and_then(call_text))
        }
        Some(frame) if pointers::is_counted(frame) => counted::classify(&frames),
        Some(frame) if frame.is_in(&["hashbrown"]) => tables::classify(&frames),
        // Before Rust 1.95, `vec![a, b]` calls `exchange_malloc` directly, and no frame has the
        // element's type.
        None if std.last().is_some_and(|it| it.name() == "exchange_malloc") => {
            Verdict::typed(Kind::Vec, "alloc::vec::Vec<_>")
        }
        _ => Verdict::untyped(Kind::Other),
    }
}
