//! The temporary folder that a program's processes record into.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};
use boxscore_format::recording::{Recording, activity, file, snapshot};
use boxscore_format::results::heap::Moment;
use tempfile::TempDir;

use super::gap::Gap;
use super::preload;
use super::roll::Roll;
use super::snapshots::Snapshots;

const NOTHING_RECORDED: &str =
    "it recorded nothing. Check that the folder for temporary files has room";

/// Tells the user why a recorder that was linked into a program may have recorded nothing.
pub const UNREACHED: &str = "The recorder stays out if std is linked dynamically, or a procedural macro names the \
    global allocator. Otherwise, check that the folder for temporary files has room";

/// How a recorder gets into a program.
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    /// boxscore has linked the recorder in. The recorder sees Rust's global allocator, on any
    /// system.
    Linked,
    /// The loader preloads the recorder, which then also sees C's allocations, and works in
    /// programs that boxscore did not build.
    Preloaded,
}

/// The recordings of one run of a program. Their files are deleted when this value is dropped.
pub struct Recordings {
    /// The log in which the program's processes report their starts and ends.
    pub(crate) roll: Roll,
    folder: TempDir,
}

impl Recordings {
    /// Makes a temporary folder, and sets `command` up to record into it.
    pub fn of(command: &mut Command, way: Way) -> Result<Recordings> {
        let folder = boxscore_host::scratch::new_folder()?;
        let variable = match way {
            Way::Linked => file::LINKED_VARIABLE,
            Way::Preloaded => {
                preload::add_to(command, folder.path())?;
                file::PRELOADED_VARIABLE
            }
        };
        command.env(variable, folder.path());
        boxscore_host::scratch::open_to_other_users(&folder)?;
        let roll = Roll::create(folder.path())
            .context("cannot write to the folder for temporary files")?;
        Ok(Recordings { roll, folder })
    }

    /// Asks each process to keep a journal, which lists its allocations and frees in order.
    pub fn keep_journals(&self) -> Result<()> {
        self.ask_for(file::JOURNAL_FILE)
    }

    /// Asks each process to track a few of the blocks that each call stack allocates, to learn how
    /// much of each block is used and where it is freed.
    pub fn take_samples(&self) -> Result<()> {
        self.ask_for(file::SAMPLING_FILE)
    }

    /// Asks each process to report what its threads are doing, if this system can time threads.
    /// Returns whether the system can.
    pub fn take_times(&self) -> Result<bool> {
        let can_time = super::system::has_schedules();
        if can_time {
            self.ask_for(activity::WANTED_FILE)?;
        }
        Ok(can_time)
    }

    /// Asks the first process to keep a snapshot of its heap. Set `is_of_case` if the process runs
    /// one test, so that any peak before that test starts is ignored.
    pub fn take_snapshots(&self, moment: Moment, is_of_case: bool) -> Result<Snapshots> {
        self.ask_for(match moment {
            Moment::Peak => snapshot::AT_PEAK_FILE,
            Moment::End => snapshot::AT_END_FILE,
        })?;
        if is_of_case {
            self.ask_for(snapshot::OF_CASE_FILE)?;
        }
        let folder = self.folder.path().into();
        Ok(Snapshots { folder })
    }

    /// Turns an option of the recorder on, by creating an empty file with the option's name.
    fn ask_for(&self, option: &str) -> Result<()> {
        Ok(fs::write(self.folder.path().join(option), [])?)
    }

    /// The recording of the one process that ran `program`.
    pub fn of_program(mut self, program: &Path) -> Result<Recording> {
        let mut recordings = self.of_programs_in(program)?;
        recordings.pop().context(NOTHING_RECORDED)
    }

    /// The recordings of the programs under `path`, in the order that they began. Fails if any of
    /// their allocations may be missing.
    pub fn of_programs_in(&mut self, path: &Path) -> Result<Vec<Recording>> {
        let path = path.canonicalize()?;
        self.roll.update()?;
        if let Some(gap) = self.roll.gaps(true).iter().find(|it| it.may_concern(&path)) {
            bail!("{gap}");
        }
        let mut bytes = Vec::new();
        let mut recordings = Vec::new();
        for process in self.roll.processes() {
            let file = process.read(&mut bytes).context(NOTHING_RECORDED)?;
            if !matches!(&file.objects()[..], [program, ..] if program.path.starts_with(&path)) {
                continue;
            }
            if file.header.partial != 0 {
                bail!("{}", Gap::Stunted(file.header.partial));
            }
            recordings.push(file.recording()?);
        }
        Ok(recordings)
    }
}
