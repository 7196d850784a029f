//! Reads one process's recording from outside that process.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use anyhow::Result;
use boxscore_format::recording::activity;
use boxscore_format::recording::file::{self, Header};
use boxscore_format::results::Ended;

/// A recorded process. After an `exec`, the new program counts as another `Process`.
#[derive(Clone, Debug)]
pub struct Process {
    /// How many processes began to record before this one. Unlike `id`, it is never reused.
    pub serial: u64,
    /// The system's process id.
    pub id: u32,
    pub ended: Option<Ended>,
    /// The file of its recording.
    pub path: PathBuf,
}

impl Process {
    /// Whether the process is certainly still running. Always false on systems other than Linux.
    pub fn is_running(&self) -> bool {
        self.ended.is_none() && super::system::has_mapped(self.id, &self.path)
    }

    /// Whether the program is an `.exe`. Such a program may run under Wine, and `id` is then Wine's
    /// id for the process, which the host system does not know.
    pub fn is_emulated(&self) -> bool {
        self.program()
            .is_ok_and(|path| path.extension().is_some_and(|end| end == "exe"))
    }

    /// The path of the program that the process runs.
    pub fn program(&self) -> Result<PathBuf> {
        let objects = self.read(&mut Vec::new())?.objects();
        Ok(objects.into_iter().next().unwrap_or_default().path)
    }

    /// The file in which the process says what its threads are doing, if it is being timed.
    pub(super) fn activity_path(&self) -> PathBuf {
        self.path.with_extension(activity::EXTENSION)
    }

    /// Deletes the process's recording and its activity file, to free disk space.
    pub(super) fn remove_file(&self) {
        _ = std::fs::remove_file(self.activity_path());
        _ = std::fs::remove_file(&self.path);
    }

    /// Reads all that the process has recorded so far into `bytes`, and parses it.
    pub fn read<'a>(&self, bytes: &'a mut Vec<u8>) -> Result<file::File<'a>> {
        let mut file = File::open(&self.path)?;
        bytes.clear();
        let mut header = (&mut file).take(size_of::<Header>() as u64);
        header.read_to_end(bytes)?;
        let used = Header::parse(bytes)?.used_bytes();
        let rest = used.saturating_sub(bytes.len());
        bytes.try_reserve_exact(rest)?;
        file.take(rest as u64).read_to_end(bytes)?;
        Ok(file::File::parse(bytes)?)
    }

    /// Asks the process to start a new interval of its timeline. Returns its recording's header as
    /// it was before that.
    pub(super) fn start_interval(&self) -> Result<Header> {
        let mut file = File::options().read(true).write(true).open(&self.path)?;
        let mut bytes = [0; size_of::<Header>()];
        file.read_exact(&mut bytes)?;
        let header = Header::parse(&bytes)?;
        // The process keeps one peak for odd intervals and one for even intervals. Counting on from
        // the last interval that it noticed makes it alternate between the two.
        file.seek(SeekFrom::Start(Header::INTERVAL_OFFSET))?;
        file.write_all(&(header.interval_seen + 1).to_ne_bytes())?;
        Ok(header)
    }
}
