//! What is in a folder, so that two versions of it can be told apart.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;

use crate::{files, hash};

/// A hash for each file and each folder. It does not look behind links.
#[derive(Default)]
pub struct Contents {
    files: BTreeMap<PathBuf, String>,
    folders: BTreeMap<PathBuf, String>,
    links: BTreeSet<PathBuf>,
}

impl Contents {
    pub(super) fn of(folder: &Path) -> Result<Contents> {
        let mut contents = Contents::default();
        contents.add_folder(folder)?;
        Ok(contents)
    }

    fn add_folder(&mut self, folder: &Path) -> Result<String> {
        let mut inside = BTreeMap::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let (path, kind) = (entry.path(), entry.file_type()?);
            let hash = if entry.file_name() == ".git" {
                continue;
            } else if kind.is_dir() {
                self.add_folder(&path)?
            } else if kind.is_symlink() {
                self.links.insert(path.clone());
                hash::of(fs::read_link(&path)?)
            } else {
                hash::of(fs::read(&path)?)
            };
            if !kind.is_dir() {
                self.files.insert(path.clone(), hash.clone());
            }
            inside.insert(path, hash);
        }
        let hash = hash::of(inside);
        self.folders.insert(folder.into(), hash.clone());
        Ok(hash)
    }

    pub fn has(&self, file: &Path) -> bool {
        self.files.contains_key(file)
    }

    /// The files that only one has, or that differ.
    pub fn differences(&self, other: &Contents) -> BTreeSet<PathBuf> {
        let all = self.files.keys().chain(other.files.keys());
        all.filter(|path| self.files.get(*path) != other.files.get(*path))
            .cloned()
            .collect()
    }

    /// Gives whatever is as it was at the last call the time that it had then, since cargo goes
    /// by times. All else keeps the time of its writing, which is later than any build.
    ///
    /// Cargo follows a link to its file's time. So when a link has changed, nothing is restored.
    pub(super) fn restore_times(&self, record: &Path) -> Result<()> {
        type Times = BTreeMap<String, (String, SystemTime)>;

        let saved = fs::read(record)
            .ok()
            .and_then(|json| serde_json::from_slice(&json).ok());
        let earlier: Times = saved.unwrap_or_default();
        let links = hash::of(Vec::from_iter(
            self.links.iter().map(|link| (link, &self.files[link])),
        ));
        let mut times = Times::new();
        for (path, content) in self.files.iter().chain(&self.folders) {
            // Only Unix opens a folder.
            let Some(file) = open(path).filter(|_| !self.links.contains(path)) else {
                continue;
            };
            let name = path.to_string_lossy().into_owned();
            let state = format!("{content}{links}");
            let time = match earlier.get(&name) {
                Some((known, time)) if *known == state => *time,
                _ => SystemTime::now(),
            };
            file.set_modified(time)?;
            times.insert(name, (state, time));
        }
        files::write_output(record, serde_json::to_vec(&times)?)
    }
}

fn open(path: &Path) -> Option<File> {
    File::options()
        .read(true)
        .write(cfg!(windows))
        .open(path)
        .ok()
}
