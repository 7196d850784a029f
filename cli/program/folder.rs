//! The temporary folder that a program's processes record into.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use boxscore_format::recording::Recording;
use boxscore_format::recording::file::{self, Header};
use tempfile::TempDir;

use super::preload;

pub const NOTHING_RECORDED: &str =
    "it recorded nothing. Check that the folder for temporary files has room";

pub struct Recordings {
    folder: TempDir,
}

/// One process, or one of the programs that it ran in turn.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Process {
    pub id: u32,
    /// How many programs it had run before this one.
    pub turn: u32,
    path: PathBuf,
}

impl Recordings {
    /// Makes `command` record here: through the preloaded library, or else through its allocator line.
    pub fn of(command: &mut Command, is_preloaded: bool) -> Result<Recordings> {
        let folder = crate::scratch::new_folder()?;
        if is_preloaded {
            preload::add_to(command, folder.path())?;
        }
        command.env(
            if is_preloaded {
                file::PRELOADED_VARIABLE
            } else {
                file::INSTALLED_VARIABLE
            },
            folder.path(),
        );
        Ok(Recordings { folder })
    }

    /// Has the stacks with these keys passed over.
    pub fn exclude(&self, keys: &std::collections::BTreeSet<u64>) -> Result<()> {
        let bytes: Vec<_> = keys.iter().flat_map(|key| key.to_ne_bytes()).collect();
        Ok(fs::write(
            self.folder.path().join(file::EXCLUDED_FILE),
            bytes,
        )?)
    }

    /// The recording of the one process that ran `program`.
    pub fn of_program(&self, program: &Path) -> Result<Recording> {
        self.of_programs_in(program, 0)?
            .pop()
            .context(NOTHING_RECORDED)
    }

    /// The whole recordings of the programs under `path`, in the order that they started after process `first`.
    pub fn of_programs_in(&self, path: &Path, first: u32) -> Result<Vec<Recording>> {
        let path = path.canonicalize()?;
        let mut processes = self.processes()?;
        processes.sort_by_key(|process| process.id.wrapping_sub(first));
        let mut bytes = Vec::new();
        let mut recordings = Vec::new();
        for process in processes {
            let file = process.read(&mut bytes).context(NOTHING_RECORDED)?;
            if file
                .objects()
                .first()
                .is_some_and(|program| program.path.starts_with(&path))
            {
                ensure!(
                    file.header.partial == 0,
                    "its recording could not grow. It may have lowered its limit on open files, \
                    or the folder for temporary files is full"
                );
                recordings.push(file.recording()?);
            }
        }
        Ok(recordings)
    }

    /// Those that have begun to record, in order.
    pub fn processes(&self) -> Result<Vec<Process>> {
        let mut processes = Vec::new();
        for entry in fs::read_dir(self.folder.path())? {
            processes.extend(Process::at(entry?.path()));
        }
        processes.sort();
        Ok(processes)
    }
}

impl Process {
    fn at(path: PathBuf) -> Option<Process> {
        let (id, turn) = path.file_name()?.to_str()?.split_once('-')?;
        Some(Process {
            id: id.parse().ok()?,
            turn: turn.parse().ok()?,
            path,
        })
    }

    /// Reads all that it has recorded so far into `bytes`.
    pub fn read<'a>(&self, bytes: &'a mut Vec<u8>) -> Result<file::File<'a>> {
        let mut file = File::open(&self.path)?;
        bytes.clear();
        (&mut file)
            .take(size_of::<Header>() as u64)
            .read_to_end(bytes)?;
        let rest = Header::parse(bytes)?
            .used_bytes()
            .saturating_sub(bytes.len());
        bytes.try_reserve_exact(rest)?;
        file.take(rest as u64).read_to_end(bytes)?;
        Ok(file::File::parse(bytes)?)
    }

    /// Has it start a new interval of its timeline. Returns its header from before that.
    pub(super) fn start_interval(&self) -> Result<Header> {
        let mut file = File::options().read(true).write(true).open(&self.path)?;
        let mut bytes = [0; size_of::<Header>()];
        file.read_exact(&mut bytes)?;
        let header = Header::parse(&bytes)?;
        // The next one is always of the other parity than the last that it noticed.
        file.seek(SeekFrom::Start(Header::INTERVAL_OFFSET))?;
        file.write_all(&(header.interval_seen + 1).to_ne_bytes())?;
        Ok(header)
    }
}
