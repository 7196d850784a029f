//! Has a program keep a snapshot of its heap, and fetches that when the program has ended.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use boxscore_format::recording::snapshot;
use boxscore_heap::Snapshot;
use boxscore_host::files;

/// A copy that writes nothing for this long is stuck.
const PATIENCE: Duration = Duration::from_secs(60);

/// The snapshots in one folder of recordings. They go when that folder does.
pub struct Snapshots {
    pub(super) folder: PathBuf,
}

impl Snapshots {
    /// Has the frozen copy start to write.
    pub fn ask_for_latest(&self) -> Result<()> {
        Ok(fs::write(self.folder.join(snapshot::WRITE_FILE), [])?)
    }

    /// Waits until it has finished.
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
        Snapshot::read(BufReader::with_capacity(1 << 20, index), contents)
    }
}
