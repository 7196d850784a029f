//! Files that are mapped into memory.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::ptr::NonNull;

use memmap2::{Mmap, MmapOptions};

const TOO_LARGE: i32 = 27;
const NO_SPACE: i32 = if cfg!(windows) { 112 } else { 28 };

/// Maps a file of code or debug information, for the rest of the process.
///
/// # Safety
///
/// Nothing may write to the file, or cut it short, while the result is in use.
pub unsafe fn map_for_reading(file: &File) -> io::Result<&'static [u8]> {
    // SAFETY: the caller's promise.
    let map = unsafe { Mmap::map(file) }?;
    // A leaked box would be a finding for the user's own leak checker.
    let map = std::mem::ManuallyDrop::new(map);
    // SAFETY: the mapping is never undone.
    Ok(unsafe { std::slice::from_raw_parts(map.as_ptr(), map.len()) })
}

/// Appends zeros to a file, and maps them for the rest of the process.
///
/// The file is opened anew each time, since a program may close any descriptor.
/// The zeros are really written, so that a full disk is an error here and never
/// a signal later.
pub(crate) fn append_shared(path: &Path, bytes: usize) -> io::Result<NonNull<u8>> {
    static ZEROS: [u8; 64 << 10] = [0; 64 << 10];

    let mut file = File::options().read(true).write(true).open(path)?;
    let offset = file.seek(SeekFrom::End(0))?;
    check_size(offset + bytes as u64)?;
    for start in (0..bytes).step_by(ZEROS.len()) {
        file.write_all(&ZEROS[..ZEROS.len().min(bytes - start)])?;
    }
    map_shared(&file, offset, bytes)
}

/// Maps a part of a file, for the rest of the process.
pub(crate) fn map_shared(file: &File, offset: u64, bytes: usize) -> io::Result<NonNull<u8>> {
    let map = MmapOptions::new().offset(offset).len(bytes).map_raw(file)?;
    let start = NonNull::new(map.as_mut_ptr()).ok_or(io::ErrorKind::OutOfMemory)?;
    std::mem::forget(map);
    Ok(start)
}

/// Appends with one write, so that no other process's bytes come in between.
pub(crate) fn append_at_once(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::options().append(true).open(path)?;
    check_size(file.metadata()?.len() + bytes.len() as u64)?;
    if file.write(bytes)? < bytes.len() {
        return Err(io::Error::from_raw_os_error(NO_SPACE));
    }
    Ok(())
}

/// Makes a file that the process can open again after it has become another user.
/// Its folder keeps strangers out.
pub(crate) fn create_for_any_user(path: &Path) -> io::Result<()> {
    let _file = File::create_new(path)?;
    #[cfg(unix)]
    _file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666))?;
    Ok(())
}

/// The number by which a recording tells of an error. It is never 0.
pub(crate) fn error_number(error: &io::Error) -> i64 {
    error.raw_os_error().unwrap_or(-1).into()
}

fn check_size(bytes: u64) -> io::Result<()> {
    if bytes > largest_file() {
        return Err(io::Error::from_raw_os_error(TOO_LARGE));
    }
    Ok(())
}

/// Writing past this size would kill the process.
#[cfg(glibc)]
fn largest_file() -> u64 {
    const RLIMIT_FSIZE: i32 = 1;
    unsafe extern "C" {
        safe fn getrlimit(resource: i32, limits: &mut [usize; 2]) -> i32;
    }
    let mut limits = [usize::MAX; 2];
    getrlimit(RLIMIT_FSIZE, &mut limits);
    limits[0] as u64
}

#[cfg(not(glibc))]
fn largest_file() -> u64 {
    u64::MAX
}
