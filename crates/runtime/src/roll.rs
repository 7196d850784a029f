//! Writes [`boxscore_format::recording::roll`]: the file that lists the run's processes.
//!
//! This module takes no lock, because it may be called from a signal handler or from the child of a
//! `vfork`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::SeqCst;

use boxscore_format::recording::roll::{self, Event, Head, Kind};

use crate::os::files;
use crate::own;

struct Roll {
    path: PathBuf,
    head: &'static Head<AtomicI64>,
}

/// The open file of process events. It is set before `main`, and a forked child keeps it.
static ROLL: OnceLock<Roll> = OnceLock::new();

pub(crate) fn open(folder: &Path) -> io::Result<()> {
    let path = folder.join(roll::FILE);
    let file = File::options().read(true).write(true).open(&path)?;
    let start = files::map_shared(&file, 0, Head::BYTES)?;
    // SAFETY: the mapping is aligned to a page, and is never removed. A `Head` holds only integers,
    // so any bytes are valid.
    let head = unsafe { start.cast().as_ref() };
    _ = ROLL.set(Roll { path, head });
    Ok(())
}

/// Appends an event, if this process is being recorded.
pub fn report(kind: Kind, process: u32, number: i32, path: &[u8]) {
    let Some(roll) = ROLL.get() else { return };
    let event = Event {
        kind,
        process,
        number,
        path,
    };
    let buffer = &mut [0; 1024];
    let bytes = event.encode(buffer);
    let append = || own::uncounted(|_| files::append_at_once(&roll.path, bytes));
    match crate::os::threads::keeping_errno(append) {
        // Losing this event loses only an exit code, so the recording is still complete.
        Err(_) if kind == Kind::Exited => {}
        Err(error) => report_loss(&error),
        Ok(()) => {}
    }
}

/// Stores `error` in the file's head, to tell `cargo boxscore` that a process may be missing from
/// the recordings.
pub(crate) fn report_loss(error: &io::Error) {
    if let Some(roll) = ROLL.get() {
        roll.head.error.store(files::error_number(error), SeqCst);
    }
}

/// Changes the count of forks in progress. A parent adds 1 before it forks, and the child subtracts
/// 1 once it has reported its start. While the count is positive, boxscore waits for a grace
/// period, so that it does not miss a daemon whose parent exits at once.
pub(crate) fn count_forks(change: i64) {
    if let Some(roll) = ROLL.get() {
        roll.head.forks.fetch_add(change, SeqCst);
    }
}
