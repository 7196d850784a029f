//! What `Box`, `Rc` and `Arc` have in common.

use crate::symbol::Symbol;

pub(super) const BOXED: &[&str] = &["alloc/src/boxed"];
const RC: &str = "alloc::rc::Rc";
const ARC: &str = "alloc::sync::Arc";

/// The public path of the pointer that a frame is a method of.
pub(super) fn pointer(frame: &Symbol) -> Option<&'static str> {
    if !frame.is_in(&["alloc/"]) {
        return None;
    }
    let owner = frame.frame.function.rsplit("::").nth(1);
    match owner {
        // That takes in their helpers, such as `UniqueRcUninit`.
        Some(name) if name.contains("Arc") => Some(ARC),
        Some(name) if name.contains("Rc") => Some(RC),
        Some(_) => None,
        // Line tables alone give a function no path.
        None => match frame.file().rsplit('/').next()? {
            "arc.rs" | "sync.rs" => Some(ARC),
            "rc.rs" => Some(RC),
            _ => None,
        },
    }
}

/// Whether a frame is a method of `Rc` or `Arc`.
pub(super) fn is_counted(frame: &Symbol) -> bool {
    pointer(frame).is_some()
}

/// `[T]`. Text and paths are copied as bytes too, so for those the conversion that asked tells.
pub(super) fn slice_of(element: &str, frames: &[&Symbol]) -> String {
    const UNSIZED: [(&str, &str); 6] = [
        ("std/src/path", "std::path::Path"),
        ("std/src/ffi/os_str", "std::ffi::OsStr"),
        ("std/src/sys/os_str", "std::ffi::OsStr"),
        ("alloc/src/wtf8", "std::ffi::OsStr"),
        ("std/src/sys_common/wtf8", "std::ffi::OsStr"),
        ("alloc/src/ffi/c_str", "std::ffi::CStr"),
    ];

    if element != "u8" {
        return format!("[{element}]");
    }
    let is_pointer = |frame: &&&Symbol| frame.is_in(BOXED) || is_counted(frame);
    let (pointer, outer) = frames.split_at(frames.iter().take_while(is_pointer).count());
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
