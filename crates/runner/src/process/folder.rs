//! A private folder that does not outlast this process.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};

use super::janitor::Janitor;

/// A folder that is removed when this is dropped, and on Unix also when the process is killed.
pub struct TempFolder {
    path: PathBuf,
    _janitor: Janitor,
}

impl TempFolder {
    /// A new folder in the system's folder for temporary files.
    pub fn new() -> io::Result<TempFolder> {
        TempFolder::within(&std::env::temp_dir())
    }

    /// A new folder in `parent`.
    pub fn within(parent: &Path) -> io::Result<TempFolder> {
        let random = RandomState::new().hash_one(std::process::id());
        let path = std::path::absolute(parent)?.join(format!("boxscore-{random:016x}"));
        TempFolder::create(path, None)
    }

    /// A new folder at `path`. `lock` is a file that the caller has locked, to keep other processes
    /// from using that path. It stays locked until the folder has been removed.
    pub fn at(path: PathBuf, lock: File) -> io::Result<TempFolder> {
        // A power cut may have left an old folder there. Removing it does not follow a link.
        _ = fs::remove_dir_all(&path);
        TempFolder::create(path, Some(lock))
    }

    fn create(path: PathBuf, lock: Option<File>) -> io::Result<TempFolder> {
        let builder = &mut fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
        builder.create(&path)?;
        Ok(TempFolder {
            _janitor: Janitor::start(Some(&path), lock),
            path,
        })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.path);
    }
}
