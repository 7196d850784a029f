//! What Linux's `/proc` tells about another process. On other systems, nothing is known.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use super::clock::Scheduled;

/// Whether the process with this id exists and has not ended. Always false outside Linux.
pub(super) fn is_alive(id: u32) -> bool {
    let figures = fs::read_to_string(format!("/proc/{id}/statm")).unwrap_or_default();
    // A process that has ended but has not been reaped still has this file, with a size of 0. The
    // second figure, the pages in memory, is only an estimate, and can be 0 for a small process.
    figures.split_once(' ').is_some_and(|(size, _)| size != "0")
}

/// Whether the process with this id has mapped `file`. Ids are reused, so the mapping is what
/// proves that this is the expected process.
pub(super) fn has_mapped(id: u32, file: &Path) -> bool {
    let (Ok(maps), Ok(file)) = (fs::read(format!("/proc/{id}/maps")), file.canonicalize()) else {
        return false;
    };
    memchr::memmem::find(&maps, file.as_os_str().as_encoded_bytes()).is_some()
}

/// Reads from the start of a file with one system call. Returns how many bytes it got, or `None` on
/// an error or outside Unix.
pub(super) fn read_start(_file: &File, _bytes: &mut [u8]) -> Option<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(_file, _bytes, 0).ok();
    #[cfg(not(unix))]
    None
}

/// Whether this system says how long each thread has run, which timing needs.
pub(super) fn has_schedules() -> bool {
    let own = std::process::id();
    let scheduled = Schedules::of(own).read(own.into());
    scheduled.is_some_and(|scheduled| scheduled.turns > 0)
}

/// What the scheduler says about the threads of one process.
pub(super) struct Schedules {
    process: u32,
    /// The open `schedstat` files of the threads that were asked about most recently, by thread id.
    open: HashMap<i64, File>,
}

impl Schedules {
    /// The most files kept open for one process, to stay far below the system's limit on open
    /// files.
    const MOST_OPEN: usize = 8;

    pub(super) fn of(process: u32) -> Schedules {
        let open = HashMap::new();
        Schedules { process, open }
    }

    /// The scheduler's figures for a thread. `None` if it has ended, or if the system has none.
    pub(super) fn read(&mut self, thread: i64) -> Option<Scheduled> {
        let path = || format!("/proc/{}/task/{thread}/schedstat", self.process);
        let kept = self.open.remove(&thread);
        let file = kept.or_else(|| File::open(path()).ok())?;
        let mut bytes = [0; 80];
        let length = read_start(&file, &mut bytes)?;
        if self.open.len() == Schedules::MOST_OPEN {
            self.open.clear();
        }
        self.open.insert(thread, file);
        // The file has three figures: nanoseconds of running, nanoseconds of waiting, and how many
        // times the thread has been put on a processor.
        let mut figures = str::from_utf8(&bytes[..length]).ok()?.split_whitespace();
        Some(Scheduled {
            ran: Duration::from_nanos(figures.next()?.parse().ok()?),
            turns: figures.nth(1)?.parse().ok()?,
        })
    }
}
