//! Reads recordings, with what is known about their program.

use std::borrow::Borrow;
use std::path::PathBuf;

use boxscore_format::Frame;
use boxscore_format::recording::{Object, Recording};

use crate::code::MapFile;
use crate::probe;
use crate::product::{self, Part};
use crate::roles::{Harness, Role, Unclear};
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
    pub fn with_program_file(self, file: PathBuf) -> Reader {
        Reader {
            program_file: Some(file),
            ..self
        }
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

    /// Names the stacks of recordings that are all of one program. One that is given by
    /// value is freed before its sites get their names, which a million stacks need.
    pub fn resolve(&mut self, recordings: Vec<impl Borrow<Recording>>) -> Resolved {
        let borrowed = Vec::from_iter(recordings.iter().map(Borrow::borrow));
        if borrowed.iter().all(|recording| recording.stacks.is_empty()) {
            return Resolved {
                recordings: vec![Named::default(); recordings.len()],
                ..Resolved::default()
            };
        }
        let workspace = self.workspace.clone();
        let table = self.table_for(&borrowed);
        sites::resolve(recordings, table, &workspace)
    }

    /// Says whether the [`probe`] has passed, in a program that was built alike.
    pub fn set_proved(&mut self, is_proved: bool) {
        self.workspace.is_proved = is_proved;
    }

    /// Adds to `harness` what a recording of a probe shows.
    pub fn learn(&mut self, harness: &mut Harness, recording: &Recording) {
        harness.learn(recording, self.table_for(&[recording]));
    }

    /// Fails unless the recording's harness has the lines that were learned.
    pub fn check_lines(&mut self, recording: &Recording, harness: &Harness) -> Result<(), Unclear> {
        harness.check_lines(recording, self.table_for(&[recording]))
    }

    /// What each stack of a test's or a benchmark's process was doing.
    pub fn roles(
        &mut self,
        recording: &Recording,
        harness: &Harness,
    ) -> Result<Vec<Role>, Unclear> {
        harness.roles(recording, self.table_for(&[recording]))
    }

    /// For each stack, the weightiest of the parts that `part_of` finds its frames to be in.
    /// `has_asides` says whether that could ever be [`Part::Aside`].
    pub fn parts(
        &mut self,
        recording: &Recording,
        part_of: &dyn Fn(&Frame) -> Part,
        has_asides: bool,
    ) -> Vec<Part> {
        let enough = if has_asides {
            Part::Aside
        } else {
            Part::Product
        };
        product::parts(recording, self.table_for(&[recording]), part_of, enough)
    }

    /// Where the program that was last read has code for these files of the user's: the index of a
    /// file, a line, and an address unless the linker has dropped that code. `None` if its debug
    /// information is not DWARF, or lies in other files.
    pub fn code_of(&self, files: &[&str]) -> Option<Vec<(usize, u32, Option<u64>)>> {
        let rows = self.table.as_ref()?.rows(files)?.into_iter();
        Some(rows.map(|row| (row.file, row.line, row.address)).collect())
    }

    fn table_for(&mut self, recordings: &[&Recording]) -> &mut SymbolTable {
        let unknown = Object::default();
        let program = recordings
            .iter()
            .find_map(|recording| recording.objects.first())
            .unwrap_or(&unknown);
        self.table.take_if(|table| !table.is_for(program));
        self.table.get_or_insert_with(|| {
            SymbolTable::new(
                program,
                self.program_file.as_deref(),
                &self.workspace,
                self.map,
            )
        })
    }
}
