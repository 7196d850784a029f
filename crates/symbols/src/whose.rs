//! Distinguishes a program's own allocations from those that std, C code or boxscore make for
//! themselves.

use crate::symbol::Symbol;

/// Who a site allocated for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whose {
    /// The program, through Rust's global allocator.
    Program,
    /// std, through Rust's global allocator, for a buffer or a cache that it keeps to the end.
    Std,
    /// std, for its own record of a thread, before that thread runs any of the program.
    StartUp,
    /// Somebody who went to the system's allocator directly: C code, std or boxscore.
    Foreign,
}

/// The path prefixes of std's functions that allocate something once, and never free it.
const KEPT_BY_STD: [&str; 6] = [
    "std::backtrace_rs::symbolize",
    "std::io::stdio::stdin",
    "std::io::stdio::stdout",
    "std::sync::mpmc::context",
    "std::sys::thread_local::destructors",
    "std::thread::current",
];

/// What std runs at the start of the program, and of each thread.
const START_UP: [&str; 2] = ["std::rt::init", "std::sys::pal::unix::stack_overflow"];

/// The probe of types, which boxscore's library runs inside the user's own process.
const LIBRARYS_PROBE: [&str; 1] = ["boxscore_symbols::probe::known_allocations"];

/// Decides who a stack allocated for. `inner` holds the stack's frames from the allocator to the
/// first frame of the user's own code, or all of them if there is no such frame. `is_through_rust`
/// says whether a frame of Rust's global allocator was seen.
pub(crate) fn whose(inner: &[&Symbol], is_through_rust: bool) -> Whose {
    let is_c = inner.first().is_none_or(|caller| !caller.is_rust);
    let is_system = inner
        .iter()
        .take(4)
        .any(|frame| frame.frame.function.contains("::alloc::System::"));
    if !is_through_rust && (is_c || is_system) {
        return Whose::Foreign;
    }
    let passes_through = |paths: &[&str]| {
        let mut functions = inner.iter().map(|symbol| &symbol.frame.function);
        functions.any(|function| paths.iter().any(|path| function.starts_with(path)))
    };
    if passes_through(&LIBRARYS_PROBE) {
        Whose::Foreign
    } else if passes_through(&START_UP) {
        Whose::StartUp
    } else if passes_through(&KEPT_BY_STD) {
        Whose::Std
    } else {
        Whose::Program
    }
}
