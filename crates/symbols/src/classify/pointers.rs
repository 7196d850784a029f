//! What `Box`, `Rc` and `Arc` have in common.

use crate::symbol::Symbol;

pub(super) const BOXED: &[&str] = &["alloc/src/boxed"];
const RC: &str = "alloc::rc::Rc";
const ARC: &str = "alloc::sync::Arc";

/// The public path of `Rc` or `Arc`, if the frame is a method of either.
pub(super) fn pointer(frame: &Symbol) -> Option<&'static str> {
    if !frame.is_in(&["alloc/"]) {
        return None;
    }
    let owner = frame.frame.function.rsplit("::").nth(1);
    match owner {
        // `contains` also matches their helper types, such as `UniqueRcUninit`.
        Some(name) if name.contains("Arc") => Some(ARC),
        Some(name) if name.contains("Rc") => Some(RC),
        // In a PDB, the path of a closure or of a trait's method has the module but not the type.
        Some("sync" | "arc") => Some(ARC),
        Some("rc") => Some(RC),
        Some(_) => None,
        // In a build with only line tables, function names have no module path, so the file's name
        // is used.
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

/// The name of a slice of `element`, such as `[u16]`. A `str` or a `Path` is also copied as a slice
/// of bytes. So if `element` is `u8`, the name comes from the conversion in `frames` that made the
/// copy.
pub(super) fn slice_of(element: &str, frames: &[&Symbol]) -> String {
    if element != "u8" {
        return format!("[{element}]");
    }
    if let Some(path) = converted_to(frames) {
        return path.into();
    }
    let converts_text = |frame: &Symbol| {
        matches!(frame.name(), "from" | "clone" | "default")
            && frame.subject().is_none_or(|of| of == "str")
    };
    // A PDB may give a frame the name of a function that was inlined just before it.
    let file = frames.first().map(|frame| frame.file());
    let is_own = |frame: &&Symbol| is_of_pointer(frame) || Some(frame.file()) == file;
    if frames.iter().copied().take_while(is_own).any(converts_text) {
        "str".into()
    } else {
        "[u8]".into()
    }
}

/// The unsized type, such as `Path`, that std was converting into a `Box`, an `Rc` or an `Arc`.
/// `None` if `frames` show no such conversion.
pub(super) fn converted_to(frames: &[&Symbol]) -> Option<&'static str> {
    const UNSIZED: [(&str, &str); 6] = [
        ("std/src/path", "std::path::Path"),
        ("std/src/ffi/os_str", "std::ffi::OsStr"),
        ("std/src/sys/os_str", "std::ffi::OsStr"),
        ("alloc/src/wtf8", "std::ffi::OsStr"),
        ("std/src/sys_common/wtf8", "std::ffi::OsStr"),
        ("alloc/src/ffi/c_str", "std::ffi::CStr"),
    ];

    let outer = frames.iter().skip_while(|frame| is_of_pointer(frame));
    let converters = outer.map_while(|frame| UNSIZED.iter().find(|(file, _)| frame.is_in(&[file])));
    converters.last().map(|&(_, path)| path)
}

fn is_of_pointer(frame: &Symbol) -> bool {
    frame.is_in(BOXED) || is_counted(frame)
}
