//! Resolves addresses to frames, caches the results, and gives each distinct frame an id.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use boxscore_format::recording::file::PRELOADED_LIBRARY;
use boxscore_format::recording::{Call, Object, Recording, Stamp};
use rustc_hash::FxHashMap;

use crate::code::{Code, MachineCode, MapFile, Missing, Row, Skipped};
use crate::symbol::{Symbol, UNKNOWN};
use crate::workspace::{Built, Home, Roots, Workspace};

/// Identifies the file of a program or a library, whatever address it was loaded at.
type FileKey = (PathBuf, Stamp);

/// The symbols of one program and its libraries.
pub(crate) struct SymbolTable {
    map: MapFile,
    roots: Roots,
    built: Built,
    /// Each file that has been opened. The program's own file comes first.
    files: Vec<(FileKey, Result<Code, Missing>)>,
    /// The ids of the frames at an address, innermost first, by the file's index and that address.
    by_address: FxHashMap<(usize, u64), Arc<[u32]>>,
    /// The frames at an address in the program, followed by those that tail calls removed on the
    /// way there. The key is that address and the return address of the outer call.
    by_call: FxHashMap<(u64, u64), Arc<[u32]>>,
    ids: FxHashMap<Arc<Symbol>, u32>,
    all: Vec<Arc<Symbol>>,
}

impl SymbolTable {
    /// Opens `program`. If `file` is given, it is read in place of the program's recorded path.
    pub(crate) fn new(
        program: &Object,
        file: Option<&Path>,
        workspace: &Workspace,
        map: MapFile,
    ) -> SymbolTable {
        let code = Code::open(program, file.unwrap_or(&program.path), map);
        let compiled_in = code.as_ref().ok().and_then(Code::compiled_in);
        SymbolTable {
            map,
            roots: Roots::new(workspace, compiled_in),
            built: workspace.built,
            files: vec![(key_of(program), code)],
            by_address: FxHashMap::default(),
            by_call: FxHashMap::default(),
            ids: FxHashMap::default(),
            all: Vec::new(),
        }
    }

    pub(crate) fn is_for(&self, program: &Object) -> bool {
        self.files[0].0 == key_of(program)
    }

    pub(crate) fn program(&self) -> &Result<Code, Missing> {
        &self.files[0].1
    }

    /// Forgets every frame that has been looked up, but keeps the files open.
    pub(crate) fn forget_symbols(&mut self) {
        self.by_address.clear();
        self.by_call.clear();
        self.ids.clear();
        self.all.clear();
    }

    /// The rows of the program's line tables for the user's source files `files`.
    pub(crate) fn rows(&self, files: &[&str]) -> Option<Vec<Row>> {
        let names = Vec::from_iter(files.iter().filter_map(|file| file.rsplit('/').next()));
        let pick = |path: &str| {
            // Finding whose file a path is takes time, so the file's name is compared first.
            names.iter().find(|name| path.ends_with(*name))?;
            let (home, file) = self.roots.place(path);
            files.iter().position(|it| home == Home::Own && *it == file)
        };
        self.program().as_ref().ok()?.rows(&pick)
    }

    pub(crate) fn root(&self) -> Option<PathBuf> {
        self.roots.locate("")
    }

    pub(crate) fn get(&self, id: u32) -> &Symbol {
        &self.all[id as usize]
    }

    /// Whether any frame so far is in the user's own files. std has lines even in a build with no
    /// debug information, so its frames prove nothing.
    pub(crate) fn has_own_lines(&self) -> bool {
        self.all.iter().any(|symbol| symbol.home == Home::Own)
    }

    /// The frames of a call, innermost first, with those that tail calls removed on the way to it.
    pub(crate) fn at(&mut self, call: Call, recording: &Recording) -> Arc<[u32]> {
        let outer = recording.calls.get((call.outer as usize).wrapping_sub(1));
        match outer.filter(|outer| call.object == 1 && outer.object == 1) {
            Some(outer) if self.built == Built::ByBoxscore => {
                let bias = recording.objects[0].bias;
                let address = call.address.wrapping_sub(bias + 1);
                self.with_skipped(address, outer.address.wrapping_sub(bias))
            }
            _ => self.real_frames(call, recording),
        }
    }

    /// The frames of a call and of all its callers, innermost first. `number` is the call's
    /// position in `Recording::calls`, counted from 1.
    pub(crate) fn whole_stack(&mut self, mut number: u32, recording: &Recording) -> Vec<u32> {
        let mut ids = Vec::new();
        while let Some(&call) = recording.calls.get((number as usize).wrapping_sub(1)) {
            ids.extend_from_slice(&self.real_frames(call, recording));
            number = call.outer;
        }
        ids
    }

    /// The frames at a call's address, innermost first. Unlike `at`, this function does not try to
    /// recover the frames that tail calls removed from the stack.
    pub(crate) fn real_frames(&mut self, call: Call, recording: &Recording) -> Arc<[u32]> {
        let index = (call.object as usize).wrapping_sub(1);
        let Some(object) = recording.objects.get(index) else {
            return self.intern_all(Vec::new());
        };
        let file = self.file_of(object);
        // A return address is just past its call, so subtracting 1 gives an address inside the
        // call.
        let address = call.address.wrapping_sub(object.bias).wrapping_sub(1);
        self.at_address(file, address)
    }

    fn at_address(&mut self, file: usize, address: u64) -> Arc<[u32]> {
        if let Some(ids) = self.by_address.get(&(file, address)) {
            return Arc::clone(ids);
        }
        let found = self.find(file, address);
        let ids = self.intern_all(found);
        self.by_address.insert((file, address), Arc::clone(&ids));
        ids
    }

    /// The frames at an address in the program, and then those that tail calls removed on the
    /// way there from the call that returns to `outer`.
    fn with_skipped(&mut self, address: u64, outer: u64) -> Arc<[u32]> {
        if let Some(ids) = self.by_call.get(&(address, outer)) {
            return Arc::clone(ids);
        }
        let mut ids = self.at_address(0, address).to_vec();
        let code = self.machine_code();
        match code.and_then(|code| code.skipped(outer, address)) {
            Some(Skipped::Jumps(jumps)) => {
                for jump in jumps {
                    ids.extend_from_slice(&self.at_address(0, jump));
                }
            }
            Some(Skipped::Function(start)) => {
                let function = self.find(0, start).pop().unwrap_or_default();
                ids.push(self.gap(function));
            }
            // A missing frame is only noted if it called one of std's containers, since only there
            // could it change the type.
            Some(Skipped::CallersOf(start))
                if self.is_in_container(&ids) && self.is_jumped_to_from_outside_std(start) =>
            {
                ids.push(self.gap(Symbol::new(UNKNOWN, None, None)));
            }
            _ => {}
        }
        let ids = Arc::<[u32]>::from(ids);
        self.by_call.insert((address, outer), Arc::clone(&ids));
        ids
    }

    /// The id of a stand-in frame for `function`, which made a tail call on an unknown line.
    fn gap(&mut self, mut function: Symbol) -> u32 {
        (function.frame.line, function.column) = (None, None);
        (function.generics, function.subject_size) = (Vec::new(), None);
        (function.is_rust, function.is_gap) = (true, true);
        self.intern(function)
    }

    fn machine_code(&self) -> Option<&MachineCode> {
        self.program().as_ref().ok()?.machine_code()
    }

    fn is_in_container(&self, ids: &[u32]) -> bool {
        let function = ids.last().map(|&id| self.get(id));
        function.is_some_and(|it| it.home == Home::Std && it.is_in(&["alloc/", "hashbrown"]))
    }

    fn is_jumped_to_from_outside_std(&mut self, function: u64) -> bool {
        let jumps = self.machine_code().map(|code| code.jumps_to(function));
        jumps.into_iter().flatten().any(|jump| {
            let ids = self.at_address(0, jump);
            let mut frames = ids.iter().map(|&id| self.get(id));
            frames.any(|symbol| symbol.home != Home::Std && symbol.path.is_some())
        })
    }

    fn file_of(&mut self, object: &Object) -> usize {
        let is_same = |(path, stamp): &FileKey| {
            *stamp == object.stamp && path.as_os_str() == object.path.as_os_str()
        };
        if let Some(index) = self.files.iter().position(|(key, _)| is_same(key)) {
            return index;
        }
        let code = Code::open(object, &object.path, self.map);
        self.files.push((key_of(object), code));
        self.files.len() - 1
    }

    fn find(&self, file: usize, address: u64) -> Vec<Symbol> {
        let ((path, _), code) = &self.files[file];
        if path.ends_with(PRELOADED_LIBRARY) {
            return vec![Symbol::new("boxscore_runtime::hook::preloaded", None, None)];
        }
        let code = code.as_ref().ok();
        let mut found = code.map(|code| code.find(address)).unwrap_or_default();
        // If the program has no symbols, each frame is named after its address, so that different
        // call sites are not merged.
        if found.is_empty() && file == 0 && code.is_none_or(Code::is_stripped) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            found.push(Symbol {
                is_rust: true,
                ..Symbol::new(&format!("{name}+{address:#x}"), None, None)
            });
        }
        found
    }

    fn intern_all(&mut self, mut found: Vec<Symbol>) -> Arc<[u32]> {
        if found.is_empty() {
            found.push(Symbol::new(UNKNOWN, None, None));
        }
        found.into_iter().map(|found| self.intern(found)).collect()
    }

    /// Returns the symbol's id, which is the same for equal symbols.
    fn intern(&mut self, symbol: Symbol) -> u32 {
        let symbol = Arc::new(symbol.placed(&self.roots));
        *self.ids.entry(symbol).or_insert_with_key(|symbol| {
            self.all.push(Arc::clone(symbol));
            self.all.len() as u32 - 1
        })
    }

    /// The source from a frame's column to the end of its line. `None` if the frame has no line, or
    /// if its file cannot be read or has changed since the program was built.
    pub(crate) fn call_text(&self, symbol: &Symbol) -> Option<String> {
        let before = symbol.column.unwrap_or(1).saturating_sub(1) as usize;
        let source = self.source(symbol)?;
        let line = source.lines().nth(symbol.frame.line? as usize - 1)?;
        Some(line.chars().skip(before).collect())
    }

    /// The nearest line of source that opens an `impl`, at or above the frame's line.
    pub(crate) fn impl_line(&self, symbol: &Symbol) -> Option<String> {
        let source = self.source(symbol)?;
        let before = source.lines().take(symbol.frame.line? as usize);
        let opens_impl = |line: &&str| {
            let line = line.trim_start().trim_start_matches("unsafe ");
            line.starts_with("impl<") || line.starts_with("impl ")
        };
        before.filter(opens_impl).last().map(String::from)
    }

    /// The text of a frame's file. `None` if it cannot be read, or has changed since the build.
    fn source(&self, symbol: &Symbol) -> Option<String> {
        let own = symbol.frame.file.as_deref().filter(|_| symbol.frame.own);
        let located = own.and_then(|file| self.roots.locate(file));
        let path = located.or_else(|| symbol.path.as_ref().map(PathBuf::from))?;
        let ((_, program), _) = self.files[0];
        if program != Stamp::default() && last_change(&path, self.built)? > program.modified {
            return None;
        }
        std::fs::read_to_string(path).ok()
    }
}

fn key_of(object: &Object) -> FileKey {
    (object.path.clone(), object.stamp)
}

/// When a source file last changed, in nanoseconds since 1970. On Unix this is the `ctime`, so
/// moving an older file into its place counts as a change too. For a program that boxscore built,
/// the modification time is enough, since cargo has just checked that the build is up to date.
fn last_change(path: &Path, built: Built) -> Option<u64> {
    let file = path.metadata().ok()?;
    if built != Built::ByBoxscore {
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            return u64::try_from(file.ctime() * 1_000_000_000 + file.ctime_nsec()).ok();
        }
    }
    Some(Stamp::from(&file).modified)
}
