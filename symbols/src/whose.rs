//! Tells a program's own allocations from others that `malloc` sees.

use boxscore_format::recording::Recording;

use crate::symbol::{Route, Symbol};
use crate::table::Table;

/// Who a site allocated for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whose {
    /// The program, through Rust's global allocator.
    Program,
    /// std, through the same, for a buffer or a cache that it keeps to the end.
    Std,
    /// Somebody who went to the system's allocator directly: C code, std or boxscore.
    Foreign,
}

/// What std sets up once, and never frees.
const KEPT_BY_STD: [&str; 8] = [
    "std::backtrace_rs::symbolize",
    "std::io::stdio::stdin",
    "std::io::stdio::stdout",
    "std::rt::init",
    "std::sync::mpmc::context",
    "std::sys::pal::unix::stack_overflow",
    "std::sys::thread_local::destructors",
    "std::thread::current",
];

/// `inner` runs from the allocator to the user's own frame, if there is one.
/// `is_through_rust` says that a frame of Rust's global allocator was seen.
pub(crate) fn whose(inner: &[&Symbol], is_through_rust: bool) -> Whose {
    let is_c = inner.first().is_none_or(|caller| !caller.is_rust);
    let is_system = inner
        .iter()
        .take(4)
        .any(|frame| frame.frame.function.contains("::alloc::System::"));
    if !is_through_rust && (is_c || is_system) {
        return Whose::Foreign;
    }
    let is_kept = |frame: &&Symbol| {
        KEPT_BY_STD
            .iter()
            .any(|start| frame.frame.function.starts_with(start))
    };
    if inner.iter().any(is_kept) {
        Whose::Std
    } else {
        Whose::Program
    }
}

/// Whether the innermost frame outside the preloaded library is in the crate `alloc`. That can
/// reach `malloc` only through the global allocator.
pub(crate) fn is_plainly_rusts(mut number: u32, recording: &Recording, table: &mut Table) -> bool {
    while let Some(&call) = recording.calls.get((number as usize).wrapping_sub(1)) {
        let innermost = table.real_frames(call, recording)[0];
        let symbol = table.get(innermost);
        if call.object == 1 || symbol.route() != Some(Route::Direct) {
            return symbol.frame.function.starts_with("alloc::alloc::");
        }
        number = call.outer;
    }
    false
}
