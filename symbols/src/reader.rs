//! Reads recordings, with what is known about their program.

use std::path::PathBuf;

use boxscore_format::Frame;
use boxscore_format::recording::{Object, Recording};

use crate::elf::MapFile;
use crate::roles::{self, Harness, Role, SourceMissing};
use crate::sites::{Builder, Named};
use crate::stacks::Stacks;
use crate::table::Table;
use crate::workspace::Workspace;

/// Reads recordings, and keeps what it learns about their program for the next.
pub struct Reader {
    workspace: Workspace,
    map: MapFile,
    program_file: Option<PathBuf>,
    table: Option<Table>,
}

/// The sites of some recordings.
#[derive(Debug, Default)]
pub struct Resolved {
    /// In the order that they were given.
    pub recordings: Vec<Named>,
    /// What the sites' stacks point into.
    pub frames: Vec<Frame>,
    /// How to get types and lines, if some are missing or only likely.
    pub hint: Option<&'static str>,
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

    /// The folder of the user's own files, as the last recording showed it.
    pub fn root(&self) -> Option<PathBuf> {
        self.table.as_ref()?.root()
    }

    /// Names the stacks of recordings that are all of one program.
    pub fn resolve(&mut self, recordings: &[&Recording]) -> Resolved {
        if recordings
            .iter()
            .all(|recording| recording.stacks.is_empty())
        {
            return Resolved {
                recordings: vec![Named::default(); recordings.len()],
                ..Resolved::default()
            };
        }
        let is_unmerged = self.workspace.is_unmerged;
        let table = self.table_for(recordings);

        let mut stacks = Stacks::new();
        let visible: Vec<_> = recordings
            .iter()
            .map(|recording| stacks.add(recording, table))
            .collect();
        stacks.finish();
        let mut builder = Builder::new(table, stacks, is_unmerged);
        let named = recordings
            .iter()
            .zip(visible)
            .map(|(recording, visible)| builder.name(recording, &visible));
        let recordings: Vec<_> = named.collect();
        Resolved {
            hint: builder.hint(&recordings),
            frames: builder.frames,
            recordings,
        }
    }

    /// What each stack of a test's or a benchmark's process was doing.
    pub fn roles(
        &mut self,
        recording: &Recording,
        harness: Harness,
    ) -> Result<Vec<Role>, SourceMissing> {
        roles::of(recording, harness, self.table_for(&[recording]))
    }

    fn table_for(&mut self, recordings: &[&Recording]) -> &mut Table {
        let unknown = Object::default();
        let program = recordings
            .iter()
            .find_map(|recording| recording.objects.first())
            .unwrap_or(&unknown);
        self.table.take_if(|table| !table.is_for(program));
        self.table.get_or_insert_with(|| {
            Table::new(
                program,
                self.program_file.as_deref(),
                self.workspace.root.as_deref(),
                self.map,
            )
        })
    }
}
