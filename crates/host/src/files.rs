//! Reads files up to a size limit, and writes files whole or not at all.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// Reads a file of at most `most_bytes`. `what` names the kind of file, for messages.
pub fn read(path: &Path, what: &str, most_bytes: u64) -> Result<Vec<u8>> {
    let read = || {
        let file = File::open(path)?;
        let mut bytes = Vec::new();
        let size = file.metadata()?.len();
        if size <= most_bytes {
            bytes.try_reserve_exact(size as usize)?;
            // A pipe or a device has no size to check first.
            file.take(most_bytes + 1).read_to_end(&mut bytes)?;
        }
        ensure!(
            size.max(bytes.len() as u64) <= most_bytes,
            "it is larger than the limit of {} MiB. Check that it is the right file",
            most_bytes >> 20
        );
        Ok(bytes)
    };
    read().with_context(|| cannot_use(what, path))
}

/// Maps a program, a library or their debug information into memory, until this process ends.
#[allow(unsafe_code)]
pub fn map_program(file: &File) -> std::io::Result<&'static [u8]> {
    // On Windows the file is read, not mapped. A linker there cannot replace a mapped file, and one
    // `check` links many times.
    if cfg!(windows) {
        let mut bytes = Vec::new();
        (&mut &*file).read_to_end(&mut bytes)?;
        return Ok(bytes.leak());
    }
    // SAFETY: linkers and installers replace such a file, and never write into it. If someone does
    // write into it, this command may die of `SIGBUS`, but leaves no half-written file.
    unsafe { boxscore_runtime::os::files::map_for_reading(file) }
}

/// The start of an error about a file. `what` names the kind of file.
pub fn cannot_use(what: &str, path: &Path) -> String {
    format!("cannot use the {what} {}", path.display())
}

/// Takes a lock that keeps other runs of this program from changing `path`. Dropping the returned
/// file releases the lock.
pub fn lock(path: &Path) -> Result<File> {
    let lock = || {
        let path = real_path(path)?;
        let folder = path.parent().context("it is not a file's path")?;
        fs::create_dir_all(folder)?;
        // Writing replaces the file, which would lose a lock on it. So its folder is locked
        // instead, or on Windows one fixed file.
        let file = if cfg!(unix) {
            File::open(folder)?
        } else {
            File::create(std::env::temp_dir().join("boxscore.lock"))?
        };
        file.lock()?;
        anyhow::Ok(file)
    };
    lock().with_context(|| format!("cannot lock {}", path.display()))
}

/// Follows links, so that replacing a linked file changes the file and leaves the link.
fn real_path(path: &Path) -> std::io::Result<PathBuf> {
    // git and cargo reject the `\\?\` form that std gives on Windows.
    dunce::canonicalize(path).or_else(|_| std::path::absolute(path))
}

/// The folder that a file is in, and the file's name there, once links are followed.
pub fn folder_and_name(path: &Path) -> Result<(PathBuf, String)> {
    let path = real_path(path)?;
    let name = path.file_name().context("it is not a file's path")?;
    Ok((path.with_file_name(""), name.to_string_lossy().into()))
}

/// Writes a file that the user keeps. It waits for the disk, so the file survives a power cut.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path, |mut file| {
        file.write_all(bytes.as_ref())?;
        Ok(file.sync_data()?)
    })
}

/// Writes a file that can be made again, without waiting for the disk.
pub fn write_output(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path, |mut file| Ok(file.write_all(bytes.as_ref())?))
}

/// Calls `fill` to write a new file beside `path`, and then renames that file to `path`. If this
/// process is killed meanwhile, the old file stays whole.
pub fn replace(path: &Path, fill: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    let write = || -> Result<()> {
        let path = real_path(path)?;
        let folder = path.parent().context("it is not a file's path")?;
        fs::create_dir_all(folder)?;
        // `File::create_new` gives the usual permissions, where tempfile's own are private.
        let file = tempfile::Builder::new()
            .prefix(".boxscore")
            .make_in(folder, |path| File::create_new(path))?;

        if let Ok(old) = fs::metadata(&path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        fill(file.as_file())?;
        file.persist(&path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
