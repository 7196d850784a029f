//! Fetches the snapshot of a program's heap when the program has ended. The snapshot is kept in a
//! frozen copy: a fork of the process that only waits to write its memory out.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use boxscore_format::recording::snapshot;
use boxscore_heap::Snapshot;
use boxscore_host::files;

/// If the fork that holds the snapshot writes nothing for this long, it is killed as stuck.
const PATIENCE: Duration = Duration::from_secs(60);

/// The heap snapshots in one folder of recordings. They are deleted with that folder.
pub struct Snapshots {
    pub(super) folder: PathBuf,
}

impl Snapshots {
    /// Tells the forked process that holds the latest snapshot to write it to the folder.
    pub fn ask_for_latest(&self) -> Result<()> {
        Ok(fs::write(self.folder.join(snapshot::WRITE_FILE), [])?)
    }

    /// Waits until the snapshot has been written, and reads it. Fails if no snapshot was taken, or
    /// if it was not written in full.
    pub fn read(&self) -> Result<Snapshot<'static>> {
        let number = fs::read(self.folder.join(snapshot::FROZEN_FILE)).context(
            "it was killed, or called `_exit` or `exec`, before one was due. For the end, stop it with Ctrl-C or SIGTERM",
        )?;
        let copy = number
            .first_chunk()
            .map_or(0, |number| u32::from_le_bytes(*number));
        ensure!(
            copy != 0,
            "the system refused to copy its process. Free some memory, or give it a smaller input"
        );
        let [index, contents] =
            [snapshot::INDEX_FILE, snapshot::CONTENTS_FILE].map(|name| self.folder.join(name));
        let written =
            || [&index, &contents].map(|path| path.metadata().map_or(0, |file| file.len()));
        let mut progress = (written(), Instant::now());
        while super::system::is_alive(copy) {
            if written() != progress.0 {
                progress = (written(), Instant::now());
            }
            if progress.1.elapsed() > PATIENCE {
                boxscore_runtime::os::process::kill(copy.into());
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        const LOST: &str = "the frozen copy of its process was killed, perhaps for lack of memory";
        let contents = files::map_program(&File::open(contents).context(LOST)?)?;
        let index = File::open(index).context(LOST)?;
        let mut changes = fs::read(self.folder.join(snapshot::CHANGES_FILE)).unwrap_or_default();
        // A full disk may have cut the last record short.
        changes.truncate(changes.len() - changes.len() % snapshot::Record::BYTES);
        let records = changes.chain(BufReader::with_capacity(1 << 20, index));
        Snapshot::read(records, contents)
    }
}
