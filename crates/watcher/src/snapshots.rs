//! Has a program keep a snapshot of its heap, and fetches that when the program has ended.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use boxscore_format::recording::snapshot;
use boxscore_format::results::heap::Moment;
use boxscore_heap::Snapshot;
use boxscore_host::files;

/// A copy that writes nothing for this long is stuck.
const PATIENCE: Duration = Duration::from_secs(60);

/// The snapshots in one folder of recordings. They go when that folder does.
pub struct Snapshots {
    folder: PathBuf,
}

impl Snapshots {
    pub(super) fn ask_for(folder: &Path, moment: Moment, is_of_case: bool) -> Result<Snapshots> {
        let request = match moment {
            Moment::Peak => snapshot::AT_PEAK_FILE,
            Moment::End => snapshot::AT_END_FILE,
        };
        for name in [request]
            .into_iter()
            .chain(is_of_case.then_some(snapshot::OF_CASE_FILE))
        {
            fs::write(folder.join(name), [])?;
        }
        Ok(Snapshots {
            folder: folder.into(),
        })
    }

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
        while is_running(copy) {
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
        Snapshot::read(
            BufReader::with_capacity(1 << 20, File::open(index).context(LOST)?),
            contents,
        )
    }
}

/// A process that has ended has no file any more, even before it is reaped.
fn is_running(process: u32) -> bool {
    fs::read_link(format!("/proc/{process}/exe")).is_ok()
}
