//! Reads recordings, with what is known about their program.

use std::borrow::Borrow;
use std::path::PathBuf;

use boxscore_format::recording::{Object, Recording};

use crate::code::{MapFile, Row};
use crate::probe;
use crate::sites::{self, Named, Resolved};
use crate::table::SymbolTable;
use crate::workspace::Workspace;

/// Reads recordings, and keeps what it learns about their program for the next.
pub struct Reader {
    workspace: Workspace,
    map: MapFile,
    program_file: Option<PathBuf>,
    table: Option<SymbolTable>,
}

impl Reader {
    /// A reader that has read nothing yet.
    pub fn new(workspace: Workspace, map: MapFile) -> Reader {
        Reader {
            workspace,
            map,
            program_file: None,
            table: None,
        }
    }

    /// Reads the program from `file` in place of its own path, which a rebuild could take over.
    #[must_use]
    pub fn with_program_file(mut self, file: PathBuf) -> Reader {
        self.program_file = Some(file);
        self
    }

    /// Runs the [`probe`] on a recording of [`probe::allocate`] in this very program.
    pub fn prove(&mut self, recording: &Recording) {
        self.workspace.is_proved = probe::check(&self.resolve(vec![recording])).is_ok();
        if let Some(table) = &mut self.table {
            table.forget_symbols();
        }
    }

    /// The folder of the user's own files, as the last recording showed it.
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

    /// Says whether the [`probe`] has passed, in a program that was built alike.
    pub fn set_proved(&mut self, is_proved: bool) {
        self.workspace.is_proved = is_proved;
    }

    /// Where the program that was last read has machine code for these files of the user's. `None`
    /// if the program's debug information is not DWARF, or lies in other files.
    pub fn code_of(&self, files: &[&str]) -> Option<Vec<Row>> {
        self.table.as_ref()?.rows(files)
    }

    /// The table of the program that made `recording`. It replaces any other program's table.
    pub(crate) fn table_for(&mut self, recording: &Recording) -> &mut SymbolTable {
        let unknown = Object::default();
        let program = recording.objects.first().unwrap_or(&unknown);
        let file = self.program_file.as_deref();
        self.table.take_if(|table| !table.is_for(program));
        let new = || SymbolTable::new(program, file, &self.workspace, self.map);
        self.table.get_or_insert_with(new)
    }
}
