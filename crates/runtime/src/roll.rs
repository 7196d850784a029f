//! Writes to the file of [`boxscore_format::recording::roll`].
//!
//! A child of `vfork` and a signal handler call this, so it takes no lock.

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

/// It is set before `main`, and a fork keeps it.
static ROLL: OnceLock<Roll> = OnceLock::new();

pub(crate) fn open(folder: &Path) -> io::Result<()> {
    let path = folder.join(roll::FILE);
    let file = File::options().read(true).write(true).open(&path)?;
    let start = files::map_shared(&file, 0, Head::BYTES)?;
    // SAFETY: the mapping is aligned to a page, and is never removed. A head is only numbers.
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
        // Without this event, only an ending is unknown.
        Err(_) if kind == Kind::Exited => {}
        Err(error) => report_loss(&error),
        Ok(()) => {}
    }
}

/// Says that some process is missing from the recordings, or may be.
pub(crate) fn report_loss(error: &io::Error) {
    if let Some(roll) = ROLL.get() {
        roll.head.error.store(files::error_number(error), SeqCst);
    }
}

/// A parent adds 1 before it forks, and its child takes that off once it has reported.
/// So a daemon is waited for, however soon its parent ends.
pub(crate) fn count_forks(change: i64) {
    if let Some(roll) = ROLL.get() {
        roll.head.forks.fetch_add(change, SeqCst);
    }
}
