//! Resolves the addresses in recordings, using the debug information of the recorded program.

use std::borrow::Borrow;
use std::path::PathBuf;

use boxscore_format::recording::{Object, Recording};

use crate::code::{MapFile, Row};
use crate::probe;
use crate::sites::{self, Named, Resolved};
use crate::table::SymbolTable;
use crate::workspace::Workspace;

/// Turns recordings into types and lines. It keeps a program's debug information between calls.
pub struct Reader {
    workspace: Workspace,
    map: MapFile,
    program_file: Option<PathBuf>,
    table: Option<SymbolTable>,
}

impl Reader {
    /// Creates a reader. No file is opened until a recording is read.
    pub fn new(workspace: Workspace, map: MapFile) -> Reader {
        Reader {
            workspace,
            map,
            program_file: None,
            table: None,
        }
    }

    /// Makes the reader open the program at `file` instead of at its recorded path, which a rebuild
    /// may overwrite.
    #[must_use]
    pub fn with_program_file(mut self, file: PathBuf) -> Reader {
        self.program_file = Some(file);
        self
    }

    /// Runs the [`probe`], which checks that allocations of known types are classified correctly.
    /// `recording` must be of [`probe::allocate`] in this same program. Types are reported as
    /// certain only if the probe passes.
    pub fn prove(&mut self, recording: &Recording) {
        self.workspace.is_proved = probe::check(&self.resolve(vec![recording])).is_ok();
        if let Some(table) = &mut self.table {
            table.forget_symbols();
        }
    }

    /// The folder of the user's own files. `None` if it is unknown, or no recording has been read.
    pub fn root(&self) -> Option<PathBuf> {
        self.table.as_ref()?.root()
    }

    /// Turns the stacks of recordings, which must all be of one program, into sites. A recording
    /// that is given by value is freed as early as possible, which matters with a million stacks.
    pub fn resolve(&mut self, recordings: Vec<impl Borrow<Recording>>) -> Resolved {
        let mut borrowed = recordings.iter().map(Borrow::borrow);
        let Some(recording) = borrowed.find(|it: &&Recording| !it.stacks.is_empty()) else {
            return Resolved {
                recordings: vec![Named::default(); recordings.len()],
                ..Resolved::default()
            };
        };
        let workspace = self.workspace.clone();
        let table = self.table_for(recording);
        sites::resolve(recordings, table, &workspace)
    }

    /// Sets whether the [`probe`] has passed in another program that was built in the same way.
    pub fn set_proved(&mut self, is_proved: bool) {
        self.workspace.is_proved = is_proved;
    }

    /// The line-table rows for the user's source files `files`, in the program that was last read.
    /// `None` if no program has been read, or if it has no readable DWARF. DWARF that Apple's
    /// linker left in the object files is not searched.
    pub fn code_of(&self, files: &[&str]) -> Option<Vec<Row>> {
        self.table.as_ref()?.rows(files)
    }

    /// The symbol table of the program that made `recording`. Any other program's table is dropped.
    pub(crate) fn table_for(&mut self, recording: &Recording) -> &mut SymbolTable {
        let unknown = Object::default();
        let program = recording.objects.first().unwrap_or(&unknown);
        let file = self.program_file.as_deref();
        self.table.take_if(|table| !table.is_for(program));
        let new = || SymbolTable::new(program, file, &self.workspace, self.map);
        self.table.get_or_insert_with(new)
    }
}
