//! Temporary files and folders, all inside one parent folder.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use boxscore_runner::process::TempFolder;
use tempfile::{NamedTempFile, TempDir};

/// The parent of all temporary files and folders. A helper process removes it if this program is
/// killed. Starting a helper for each test's folder would be too slow, so one parent holds them
/// all.
static FOLDER: Mutex<Option<TempFolder>> = Mutex::new(None);

/// A new private folder. It is removed when it is dropped, or when this program is killed.
pub fn new_folder() -> Result<TempDir> {
    let make = || {
        tempfile::Builder::new()
            .rand_bytes(16)
            .tempdir_in(parent()?)
    };
    make().context("cannot make a temporary folder")
}

/// A new private file. It is removed when it is dropped, or when this program is killed.
pub fn new_file() -> Result<NamedTempFile> {
    parent()
        .and_then(NamedTempFile::new_in)
        .context("cannot make a temporary file")
}

fn parent() -> std::io::Result<PathBuf> {
    let mut held = FOLDER.lock().expect("no holder panics");
    let folder = match &mut *held {
        Some(folder) => folder,
        none => none.insert(TempFolder::within(&place())?),
    };
    Ok(folder.path().into())
}

/// The folder in which the parent of all temporary files is made. boxscore may write a library
/// there for `LD_PRELOAD` to load, so on Linux the path must be one that this variable can name.
fn place() -> PathBuf {
    let usual = std::env::temp_dir();
    if cfg!(target_os = "linux") && !suits_the_loader(&usual) {
        return "/tmp".into();
    }
    usual
}

/// Whether `LD_PRELOAD` can name a file in `folder`. The loader splits that list at spaces and colons.
pub fn suits_the_loader(folder: &Path) -> bool {
    folder.is_absolute() && !folder.to_string_lossy().contains([' ', ':'])
}

/// If this program runs as root, lets other users write to the folder, so that a profiled process
/// can go on recording after it changes user. Those users cannot list the folder or its parent, so
/// only a process that was given the path can find it.
pub fn open_to_other_users(_folder: &TempDir) -> Result<()> {
    #[cfg(unix)]
    if rustix::process::geteuid().is_root() {
        use std::os::unix::fs::PermissionsExt;

        let parent = _folder.path().parent().context("it lies in another")?;
        std::fs::set_permissions(parent, PermissionsExt::from_mode(0o711))?;
        std::fs::set_permissions(_folder.path(), PermissionsExt::from_mode(0o1733))?;
    }
    Ok(())
}

/// If the disk of the temporary folder is nearly full, replaces `error` with one that says so. A
/// full disk makes compilers and recordings fail in ways that hide the cause.
pub fn blame_if_full(error: anyhow::Error) -> anyhow::Error {
    /// Linking one small program can take this much.
    const LEAST_ROOM: u64 = 32 << 20;

    let folder = std::env::temp_dir();
    match fs4::available_space(&folder) {
        Ok(room) if room < LEAST_ROOM => anyhow::anyhow!(
            "{} is full: it has {} KiB free. Make room there, or set TMPDIR to another folder. \
            The step that failed said: {}",
            folder.display(),
            room >> 10,
            error.root_cause()
        ),
        _ => error,
    }
}

/// Removes all temporary files. The program calls this as it ends.
pub fn remove() {
    drop(FOLDER.lock().map(|mut held| held.take()));
}
