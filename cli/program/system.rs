//! What Linux tells about another process. Elsewhere, nothing is known.

use std::fs;
use std::path::Path;

/// How much of its memory is in RAM. `None` once it has ended.
#[cfg(target_os = "linux")]
pub(super) fn resident_bytes(id: u32) -> Option<u64> {
    let figures = fs::read_to_string(format!("/proc/{id}/statm")).ok()?;
    let pages: u64 = figures.split(' ').nth(1)?.parse().ok()?;
    // One that waits to be reaped has none.
    (pages > 0).then(|| pages * rustix::param::page_size() as u64)
}

#[cfg(not(target_os = "linux"))]
pub(super) fn resident_bytes(_: u32) -> Option<u64> {
    None
}

/// Whether the process with this number has mapped `file`. That proves which process it is.
pub(super) fn has_mapped(id: u32, file: &Path) -> bool {
    let (Ok(maps), Ok(file)) = (fs::read(format!("/proc/{id}/maps")), file.canonicalize()) else {
        return false;
    };
    memchr::memmem::find(&maps, file.as_os_str().as_encoded_bytes()).is_some()
}
