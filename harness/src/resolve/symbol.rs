//! Looks each address up once, and keeps the answer for the rest of the process.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::workspace::{Home, Workspace};
use super::{names, portable};
use crate::Frame;

/// Stands for a function that has no symbol.
pub(super) const UNKNOWN: &str = "unknown";

/// One frame, as the debug information has it.
#[derive(Default)]
pub(super) struct Found {
    /// Demangled.
    pub(super) function: String,
    pub(super) generics: Vec<String>,
    pub(super) path: Option<String>,
    pub(super) line: Option<u32>,
    pub(super) column: Option<u32>,
}

/// A frame, with what is needed to classify the allocations under it.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Symbol {
    pub(crate) frame: Frame,
    pub(crate) home: Home,
    /// The generic arguments of its `impl`, and then its own.
    pub(crate) generics: Vec<String>,
    /// The file as it is on this machine. It never goes into results.
    pub(crate) path: Option<String>,
    pub(crate) column: Option<u32>,
}

impl Symbol {
    pub(crate) fn name(&self) -> &str {
        self.frame.function.rsplit("::").next().unwrap_or_default()
    }

    /// For a frame of std, its file, or else the start of one that its module path implies.
    pub(crate) fn file(&self) -> Cow<'_, str> {
        let Frame { function, file, .. } = &self.frame;
        file.as_deref().map_or_else(|| function.replacen("::", "/src/", 1).replace("::", "/").into(), Cow::from)
    }

    pub(super) fn is_unknown(&self) -> bool {
        self.frame.function == UNKNOWN
    }

    pub(super) fn is_allocator(&self) -> bool {
        matches!(self.name(), "__rust_alloc" | "__rust_alloc_zeroed" | "__rust_realloc")
            || ["boxscore::hook::allocated", "boxscore::hook::Alloc", "boxscore::capture"]
                .iter()
                .any(|prefix| self.frame.function.starts_with(prefix))
    }

    /// Where a thread or a scenario starts. What lies outside is the same for every site.
    pub(super) fn is_start(&self) -> bool {
        matches!(self.name(), "__rust_begin_short_backtrace" | "boxscore_scenario_starts_here")
    }
}

pub(super) struct Symbols {
    pub(super) workspace: Workspace,
    #[cfg(target_os = "linux")]
    program: Option<super::dwarf::Program>,
    by_address: FxHashMap<usize, Vec<u32>>,
    ids: FxHashMap<Arc<Symbol>, u32>,
    all: Vec<Arc<Symbol>>,
}

impl Symbols {
    pub(super) fn new(workspace: Workspace) -> Symbols {
        Symbols {
            workspace,
            #[cfg(target_os = "linux")]
            program: (!*crate::capture::PORTABLE).then(super::dwarf::Program::load).flatten(),
            by_address: FxHashMap::default(),
            ids: FxHashMap::default(),
            all: Vec::new(),
        }
    }

    pub(super) fn get(&self, id: u32) -> &Symbol {
        &self.all[id as usize]
    }

    /// std carries its own lines into builds that have none, so only other code tells.
    pub(super) fn has_debug_info(&self) -> bool {
        self.all.iter().any(|symbol| symbol.home == Home::Own)
    }

    /// The frames at a return address, innermost first.
    pub(super) fn at(&mut self, address: usize) -> Vec<u32> {
        if let Some(ids) = self.by_address.get(&address) {
            return ids.clone();
        }
        let mut found = self.find(address);
        if found.is_empty() {
            found.push(Found { function: UNKNOWN.into(), ..Found::default() });
        }
        let ids: Vec<_> = found.into_iter().map(|found| self.intern(found)).collect();
        self.by_address.insert(address, ids.clone());
        ids
    }

    fn find(&self, address: usize) -> Vec<Found> {
        #[cfg(target_os = "linux")]
        if let Some(found) = self.program.as_ref().and_then(|program| program.find(address)) {
            return found;
        }
        portable::find(address)
    }

    fn intern(&mut self, Found { function, generics, path, line, column }: Found) -> u32 {
        let function = names::plain_function(&function);
        let (mut home, file) = path.as_deref().map(|path| self.workspace.place(path)).unzip();
        if function.starts_with("boxscore::") && home != Some(Home::Own) {
            home = Some(Home::Boxscore);
        }
        // A generic function of std may come from a crate that was built without debug information.
        let is_std = ["core::", "alloc::", "std::", "hashbrown::"].iter().any(|name| function.starts_with(name));
        let home = home.unwrap_or(if is_std { Home::Std } else { Home::Library });
        let frame = Frame { function, file, line: line.filter(|&line| line > 0) };
        let symbol = Arc::new(Symbol { frame, home, generics, path, column });
        *self.ids.entry(symbol).or_insert_with_key(|symbol| {
            self.all.push(Arc::clone(symbol));
            self.all.len() as u32 - 1
        })
    }
}
