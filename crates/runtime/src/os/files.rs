//! Maps files into memory, and appends to them.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::ptr::NonNull;

const NO_SPACE: i32 = if cfg!(windows) { 112 } else { 28 };

/// Maps a file of code or debug information into memory. It stays mapped until the process ends.
///
/// # Safety
///
/// Nothing may write to the file, or cut it short, while the result is in use.
pub unsafe fn map_for_reading(file: &File) -> io::Result<&'static [u8]> {
    let bytes = file.metadata()?.len() as usize;
    if bytes == 0 {
        return Ok(&[]);
    }
    let start = map(file, 0, bytes, false)?;
    // SAFETY: the mapping is never undone, and the caller promises that it never changes.
    Ok(unsafe { std::slice::from_raw_parts(start.as_ptr(), bytes) })
}

/// Appends `bytes` zeros to a file, and maps them. They stay mapped until the process ends.
///
/// The file is opened anew each time, since the program may close any file descriptor. The zeros
/// are really written, not left as a hole, so that a full disk gives an error here and not a signal
/// when the mapping is written to.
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

/// Maps a part of a file for reading and writing. It stays mapped until the process ends.
pub(crate) fn map_shared(file: &File, offset: u64, bytes: usize) -> io::Result<NonNull<u8>> {
    map(file, offset, bytes, true)
}

#[cfg(unix)]
fn map(file: &File, offset: u64, bytes: usize, is_writable: bool) -> io::Result<NonNull<u8>> {
    const SHARED: i32 = 1;
    const READ: i32 = 1;
    const WRITE: i32 = 2;

    let protection = if is_writable { READ | WRITE } else { READ };
    let file = std::os::fd::AsRawFd::as_raw_fd(file);
    super::memory::map(bytes, protection, SHARED, file, offset as isize)
        .ok_or_else(io::Error::last_os_error)
}

#[cfg(windows)]
fn map(file: &File, offset: u64, bytes: usize, is_writable: bool) -> io::Result<NonNull<u8>> {
    use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle, RawHandle};
    use std::ptr::null_mut;

    const PAGE_READONLY: u32 = 2;
    const PAGE_READWRITE: u32 = 4;
    const FILE_MAP_WRITE: u32 = 2;
    const FILE_MAP_READ: u32 = 4;

    unsafe extern "system" {
        fn CreateFileMappingW(
            file: RawHandle,
            security: *mut (),
            protection: u32,
            size_high: u32,
            size_low: u32,
            name: *mut u16,
        ) -> HandleOrNull;
        fn MapViewOfFile(
            mapping: RawHandle,
            access: u32,
            offset_high: u32,
            offset_low: u32,
            bytes: usize,
        ) -> *mut u8;
    }
    let (protection, access) = if is_writable {
        (PAGE_READWRITE, FILE_MAP_WRITE)
    } else {
        (PAGE_READONLY, FILE_MAP_READ)
    };
    let file = file.as_raw_handle();
    let (high, low) = ((offset >> 32) as u32, offset as u32);
    // SAFETY: a new mapping affects no other memory. The view stays valid after the mapping's
    // handle is closed.
    unsafe {
        let whole = CreateFileMappingW(file, null_mut(), protection, 0, 0, null_mut());
        let whole = OwnedHandle::try_from(whole).map_err(|_| io::Error::last_os_error())?;
        let start = MapViewOfFile(whole.as_raw_handle(), access, high, low, bytes);
        NonNull::new(start).ok_or_else(io::Error::last_os_error)
    }
}

#[cfg(not(any(unix, windows)))]
fn map(_: &File, _: u64, _: usize, _: bool) -> io::Result<NonNull<u8>> {
    Err(io::ErrorKind::Unsupported.into())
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

/// Makes a file that any user may read and write, so that the process can open it again after it
/// has changed its user. The permissions of the file's folder are what keeps other users out.
pub(crate) fn create_for_any_user(path: &Path) -> io::Result<()> {
    let _file = File::create_new(path)?;
    #[cfg(unix)]
    _file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666))?;
    Ok(())
}

/// The system's number for `error`, as a recording stores it. It is -1 if there is none.
pub(crate) fn error_number(error: &io::Error) -> i64 {
    error.raw_os_error().unwrap_or(-1).into()
}

/// Fails if the process may not write a file of this size, since the system would kill it for
/// trying.
#[cfg(glibc)]
fn check_size(bytes: u64) -> io::Result<()> {
    const RLIMIT_FSIZE: i32 = 1;
    const TOO_LARGE: i32 = 27;

    unsafe extern "C" {
        safe fn getrlimit(resource: i32, limits: &mut [usize; 2]) -> i32;
    }
    let mut limits = [usize::MAX; 2];
    getrlimit(RLIMIT_FSIZE, &mut limits);
    if bytes > limits[0] as u64 {
        return Err(io::Error::from_raw_os_error(TOO_LARGE));
    }
    Ok(())
}

#[cfg(not(glibc))]
fn check_size(_: u64) -> io::Result<()> {
    Ok(())
}
