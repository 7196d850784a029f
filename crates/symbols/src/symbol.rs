//! A stack frame, with the details that are needed to classify an allocation made through it.

use std::borrow::Cow;

use boxscore_format::Frame;

use crate::names;
use crate::workspace::{Home, Roots};

/// The placeholder name for a function that has no symbol.
pub(crate) const UNKNOWN: &str = "unknown";

const BOXSCORE_CRATES: [&str; 5] = [
    "boxscore::",
    "boxscore_recorder::",
    "boxscore_runtime::",
    "boxscore_format::",
    "boxscore_preload::",
];

/// The path prefixes of the functions that do boxscore's own bookkeeping. Their allocations do not
/// count as the program's.
const BOOKKEEPING: [&str; 11] = [
    "boxscore_recorder::start::",
    "boxscore_runtime::book::",
    "boxscore_runtime::ledger::",
    "boxscore_runtime::measure::closure::Open::",
    "boxscore_runtime::measure::future::Open::",
    "boxscore_runtime::measure::installed::",
    "boxscore_runtime::measure::outcome::",
    "boxscore_runtime::measure::stragglers::",
    "boxscore_runtime::own::Own::",
    "boxscore_runtime::thread::spawn::Start::",
    "boxscore_runtime::thread::start_up::",
];

/// The functions in which a thread or a scenario (a function that boxscore measures) starts.
const STARTS: [&str; 2] = [
    "__rust_begin_short_backtrace",
    "boxscore_scenario_starts_here",
];

/// How a stack reached the code that records allocations.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Route {
    /// No frame shows Rust's global allocator, as when C code calls `malloc`.
    Direct,
    Rust,
    /// Through the global allocator's `realloc`. `System` may implement that by allocating a new
    /// block and copying, so the recorded call may be a plain allocation.
    RustResize,
    /// From boxscore's own work, in a program that has made boxscore its global allocator.
    Boxscore,
}

/// One frame of a stack. It is filled in from debug information, and [`Symbol::placed`] then works
/// out whose code it is.
#[derive(Default, PartialEq, Eq, Hash)]
pub(crate) struct Symbol {
    pub(crate) frame: Frame,
    pub(crate) home: Home,
    /// The generic arguments of the function's `impl`, and then the function's own.
    pub(crate) generics: Vec<String>,
    /// The size of the first generic argument, if the debug information has it.
    pub(crate) subject_size: Option<u64>,
    /// For a method, the generic arguments of its type, as the mangled name has them.
    pub(crate) self_arguments: Vec<String>,
    /// Whether `self_arguments` are real types, as in a v0 name, and not parameters such as `T`.
    pub(crate) has_real_arguments: bool,
    /// The file as the compiler saw it. It names local folders, so it never goes into results.
    pub(crate) path: Option<String>,
    pub(crate) column: Option<u32>,
    /// Whether the function is Rust code. That is assumed for a stripped program's own frames.
    pub(crate) is_rust: bool,
    /// Whether the symbol stands for frames that a tail call removed, and that were not recovered.
    pub(crate) is_gap: bool,
    /// Whether a thread or a scenario starts in this frame. The frames further out are not shown.
    pub(crate) is_start: bool,
    pub(crate) is_bookkeeping: bool,
    /// How the allocator is reached, if this function only passes a request on to it. Such a frame,
    /// and all that it calls, are left out of a site's stack.
    pub(crate) route: Option<Route>,
}

impl Symbol {
    /// A frame of the function with this demangled name.
    pub(crate) fn new(function: &str, path: Option<String>, line: Option<u32>) -> Symbol {
        let (self_arguments, has_real_arguments) = names::self_arguments(function);
        let line = line.filter(|&line| line > 0);
        let mut frame = Frame::new(names::plain_function(function), None, line);
        frame.in_closure = function.contains("{closure") || function.contains("{async_block");
        Symbol {
            frame,
            self_arguments,
            has_real_arguments,
            path,
            ..Symbol::default()
        }
    }

    /// A frame of which only the function's mangled name is known.
    pub(crate) fn from_mangled(mangled: &str) -> Symbol {
        let function = names::demangle(mangled);
        let mut symbol = Symbol::new(&function, None, None);
        symbol.is_rust = function != mangled;
        // Only v0 names hold the real arguments. In a legacy name, `T` is the parameter.
        if symbol.is_rust && mangled.trim_start_matches('_').starts_with('R') {
            symbol.generics = names::v0_generics(&function);
        }
        symbol
    }

    /// Works out whose code the frame is (`home`), whether a thread or a scenario starts in it
    /// (`is_start`), and whether it enters the allocator (`route`).
    pub(crate) fn placed(mut self, roots: &Roots) -> Symbol {
        let function = &self.frame.function;
        let is_from = |starts: &[&str]| starts.iter().any(|start| function.starts_with(start));
        let (home, file) = self.path.as_deref().map(|path| roots.place(path)).unzip();
        self.home = match home {
            _ if is_from(&BOXSCORE_CRATES) => Home::Boxscore,
            Some(home) => home,
            // A generic function of std may come from a crate that was built without debug information.
            None if names::is_of_std(function) => Home::Std,
            None => Home::Library,
        };
        self.is_bookkeeping = is_from(&BOOKKEEPING);
        self.is_start = STARTS.contains(&self.name());
        self.is_rust |= self.path.as_ref().is_some_and(|path| path.ends_with(".rs"));
        self.route = self.find_route();
        self.frame.file = file;
        self.frame.own = self.home == Home::Own;
        self.frame.in_closure &= self.frame.own;
        self
    }

    pub(crate) fn name(&self) -> &str {
        self.frame.function.rsplit("::").next().unwrap_or_default()
    }

    /// The frame's file. Without debug information, it is guessed from the function's path, which
    /// is enough to match std's folders: `alloc::vec::Vec::push` gives `alloc/src/vec/Vec/push`.
    pub(crate) fn file(&self) -> Cow<'_, str> {
        match &self.frame.file {
            Some(file) => file.into(),
            None => {
                let in_crate = self.frame.function.replacen("::", "/src/", 1);
                in_crate.replace("::", "/").into()
            }
        }
    }

    pub(crate) fn is_in(&self, prefixes: &[&str]) -> bool {
        let file = self.file();
        prefixes.iter().any(|prefix| file.starts_with(prefix))
    }

    /// The function's first generic argument, such as the `T` of `Vec<T, A>`. `None` if there is
    /// none, or if that argument is the `Global` allocator.
    pub(crate) fn subject(&self) -> Option<&str> {
        let first = self.generics.first()?;
        (!first.ends_with("::Global")).then_some(first)
    }

    /// Whether the frame is in allocator-api2, which hashbrown and others use in place of std's
    /// unstable `Allocator` trait.
    pub(crate) fn is_allocator_api(&self) -> bool {
        self.is_in(&["allocator-api2-", "allocator_api2/"])
    }

    pub(crate) fn is_unknown(&self) -> bool {
        self.frame.function == UNKNOWN
    }

    fn find_route(&self) -> Option<Route> {
        let function = &self.frame.function;
        match self.name() {
            "__rust_realloc" | "__rdl_realloc" => Some(Route::RustResize),
            "__rust_alloc" | "__rust_alloc_zeroed" | "__rdl_alloc" | "__rdl_alloc_zeroed" => {
                Some(Route::Rust)
            }
            "realloc" if function.starts_with("boxscore_recorder::") => Some(Route::RustResize),
            _ if function.starts_with("boxscore_recorder::") => Some(Route::Rust),
            "allocated_slowly" | "preloaded"
                if self.home != Home::Own || !function.contains("::") =>
            {
                Some(Route::Direct)
            }
            _ => function
                .starts_with("boxscore_runtime::hook::")
                .then_some(Route::Rust),
        }
    }
}
