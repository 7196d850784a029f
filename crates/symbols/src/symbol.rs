//! A frame, with what is needed to classify the allocations under it.

use std::borrow::Cow;

use boxscore_format::Frame;

use crate::workspace::Home;

/// Stands for a function that has no symbol.
pub(crate) const UNKNOWN: &str = "unknown";

/// One frame, as the debug information has it.
#[derive(Default)]
pub(crate) struct Found {
    /// Demangled.
    pub(crate) function: String,
    pub(crate) generics: Vec<String>,
    /// The size of the first of those, if the debug information has it.
    pub(crate) subject_size: Option<u64>,
    pub(crate) path: Option<String>,
    pub(crate) line: Option<u32>,
    pub(crate) column: Option<u32>,
    /// It is Rust code, or nothing says otherwise.
    pub(crate) is_rust: bool,
    /// See [`Symbol::is_gap`].
    pub(crate) is_gap: bool,
}

/// How a stack came to the hook.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Route {
    /// No frame says that it was through Rust's global allocator.
    Direct,
    Rust,
    /// Through `realloc` there, which `System` may do with a new block and a copy.
    RustResize,
    /// From boxscore's own work, inside a program that has the allocator line.
    Boxscore,
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Symbol {
    pub(crate) frame: Frame,
    pub(crate) home: Home,
    /// The generic arguments of its `impl`, and then its own.
    pub(crate) generics: Vec<String>,
    /// The size of the first of those, if the debug information has it.
    pub(crate) subject_size: Option<u64>,
    /// Those of the type that it is a method of, as its symbol has them.
    pub(crate) self_arguments: Vec<String>,
    /// They are types, as in a v0 symbol, and not the names of parameters.
    pub(crate) has_real_arguments: bool,
    /// The file as the compiler saw it. It never goes into results.
    pub(crate) path: Option<String>,
    pub(crate) column: Option<u32>,
    /// It is Rust code, or nothing says otherwise.
    pub(crate) is_rust: bool,
    /// It stands for frames that a tail call removed, and that could not be found again.
    pub(crate) is_gap: bool,
}

impl Symbol {
    pub(crate) fn name(&self) -> &str {
        self.frame.function.rsplit("::").next().unwrap_or_default()
    }

    /// For a frame of std, its file, or else the start of one that its module path implies.
    pub(crate) fn file(&self) -> Cow<'_, str> {
        match &self.frame.file {
            Some(file) => file.into(),
            None => self
                .frame
                .function
                .replacen("::", "/src/", 1)
                .replace("::", "/")
                .into(),
        }
    }

    pub(crate) fn is_in(&self, prefixes: &[&str]) -> bool {
        let file = self.file();
        prefixes.iter().any(|prefix| file.starts_with(prefix))
    }

    /// The first generic argument, unless the function is generic only over its allocator.
    pub(crate) fn subject(&self) -> Option<&str> {
        let first = self.generics.first()?;
        (!first.ends_with("::Global")).then_some(first)
    }

    /// It is the stable copy of std's way to the allocator, which hashbrown and others use.
    pub(crate) fn is_allocator_api(&self) -> bool {
        self.is_in(&["allocator-api2-", "allocator_api2/"])
    }

    pub(crate) fn is_unknown(&self) -> bool {
        self.frame.function == UNKNOWN
    }

    /// If it and all that it calls are the way to the allocator, and not part of a site: which way.
    pub(crate) fn route(&self) -> Option<Route> {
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

    /// It is boxscore's own work, in which the hook counts nothing but `malloc` is still called.
    pub(crate) fn is_bookkeeping(&self) -> bool {
        const MODULES: [&str; 6] = [
            "boxscore_recorder::start::",
            "boxscore_runtime::book::",
            "boxscore_runtime::ledger::",
            "boxscore_runtime::own::Own::",
            "boxscore_runtime::thread::spawn::Start::",
            "boxscore_runtime::thread::start_up::",
        ];
        MODULES
            .iter()
            .any(|module| self.frame.function.starts_with(module))
    }

    /// Where a thread or a scenario starts. What lies outside is the same for every site.
    pub(crate) fn is_start(&self) -> bool {
        matches!(
            self.name(),
            "__rust_begin_short_backtrace" | "boxscore_scenario_starts_here"
        )
    }
}
