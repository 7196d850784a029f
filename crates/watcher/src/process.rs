//! One process's recording, read from outside.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use anyhow::Result;
use boxscore_format::recording::activity;
use boxscore_format::recording::file::{self, Header};
use boxscore_format::results::Ended;

/// One process, or one of the programs that it ran in turn.
#[derive(Clone, Debug)]
pub struct Process {
    /// How many began to record before it.
    pub serial: u64,
    /// The system's number for it.
    pub id: u32,
    pub ended: Option<Ended>,
    /// The file of its recording.
    pub path: PathBuf,
}

impl Process {
    /// Whether it is sure to be running now, under its number.
    pub fn is_running(&self) -> bool {
        self.ended.is_none() && super::system::has_mapped(self.id, &self.path)
    }

    /// Whether its number is Wine's, and so says nothing here.
    pub fn is_emulated(&self) -> bool {
        self.program()
            .is_ok_and(|path| path.extension().is_some_and(|end| end == "exe"))
    }

    /// The file of the program that it runs.
    pub fn program(&self) -> Result<PathBuf> {
        let objects = self.read(&mut Vec::new())?.objects();
        Ok(objects.into_iter().next().unwrap_or_default().path)
    }

    /// The file in which it says what its threads are doing, if it is timed.
    pub(super) fn activity_path(&self) -> PathBuf {
        self.path.with_extension(activity::EXTENSION)
    }

    /// Gives its files' room back.
    pub(super) fn remove_file(&self) {
        _ = std::fs::remove_file(self.activity_path());
        _ = std::fs::remove_file(&self.path);
    }

    /// Reads all that it has recorded so far into `bytes`.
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
