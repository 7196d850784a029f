//! One folder that holds, in turn, any revision or the working tree.
//!
//! Both sides of a comparison are built and run at this one path, so nothing but their files
//! differs, and dependencies are built once.

use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use boxscore_runner::process::TempFolder;

use super::checkout;
use super::command;
use super::contents::Contents;
use crate::{hash, terminal};

/// What the copy can hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Version<'a> {
    Commit(&'a str),
    WorkingTree,
}

/// It has the submodules too. On Unix, all that surrounds the repository
/// surrounds the copy, so that relative paths lead to the same places.
pub struct Replica {
    /// The repository's working tree.
    original: PathBuf,
    top: PathBuf,
    /// Where it is built. No other run uses that, or the copy's path, while this lives.
    pub build_folder: PathBuf,
    /// Folders that hold nothing of the project's.
    left_out: Vec<PathBuf>,
    scratch: TempFolder,
}

impl Replica {
    /// `folder` is anywhere in the repository. The copy is empty at first.
    pub fn of(folder: &Path, target_folder: &Path) -> Result<Replica> {
        let original = command::top(folder)?;
        let build_folder = target_folder.join("boxscore-revision-2");
        fs::create_dir_all(&build_folder)
            .with_context(|| format!("cannot make {}", build_folder.display()))?;
        let build_folder = build_folder.canonicalize()?;
        let lock = File::create(build_folder.join("boxscore.lock"))?;
        if lock.try_lock().is_err() {
            terminal::status("Blocking", "until another check or bisect has ended");
            lock.lock()?;
        }
        // Outside the repository, or cargo would find the working tree's configuration above it.
        let name = format!("boxscore-{}", hash::of(&build_folder));
        let path = std::env::temp_dir().canonicalize()?.join(name);
        let scratch = TempFolder::at(path.clone(), lock)
            .with_context(|| format!("cannot make {}", path.display()))?;
        let top = mirror_surroundings(&original, &path.join("tree"))?;
        let targets = [target_folder.to_owned(), folder.join("target")];
        Ok(Replica {
            original,
            top,
            build_folder,
            left_out: targets
                .iter()
                .flat_map(|path| path.canonicalize())
                .collect(),
            scratch,
        })
    }

    /// Replaces all that it holds. Files that git ignores belong to this machine, and so to every version.
    pub fn fill(&self, version: Version<'_>) -> Result<()> {
        fs::remove_dir_all(&self.top)?;
        fs::create_dir(&self.top)?;
        match version {
            Version::Commit(commit) => {
                let index = self.scratch.path().join("index");
                checkout::commit(&self.original, commit, &self.top, &index)?;
            }
            Version::WorkingTree => {
                checkout::working_tree(&self.original, &self.top, &self.left_out)?
            }
        }
        checkout::ignored(&self.original, &self.top, &self.left_out)
    }

    /// The files that it holds now.
    pub fn contents(&self) -> Result<Contents> {
        Contents::of(&self.top)
    }

    /// Has cargo see as changed just the files that differ from its last build here.
    pub fn prepare_build(&self) -> Result<()> {
        self.contents()?
            .restore_times(&self.build_folder.join("boxscore-times.json"))
    }

    /// Differs when a file that git ignores does, unless it is large or in an ignored folder.
    pub fn hash_of_ignored(&self) -> Result<String> {
        let paths = checkout::ignored_paths(&self.original, &self.left_out)?;
        let small = paths.iter().filter(|path| checkout::is_small_file(path));
        Ok(hash::of(Vec::from_iter(
            small.map(|path| (path, fs::read(path).ok())),
        )))
    }

    /// Whether a real path is inside it.
    pub fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.top)
    }

    /// Where a path of the working tree is in the copy. `None` if it is outside the repository.
    pub fn path_of(&self, path: &Path) -> Option<PathBuf> {
        let real = path.canonicalize().ok()?;
        Some(self.top.join(real.strip_prefix(&self.original).ok()?))
    }
}

/// Makes the folders above `original` again under `base`, with links to all else
/// that is in them. Returns the place of `original` itself.
fn mirror_surroundings(original: &Path, base: &Path) -> Result<PathBuf> {
    let mut real = PathBuf::new();
    let mut mirror = base.to_owned();
    for component in original.components() {
        if let Component::Normal(name) = component {
            std::fs::create_dir_all(&mirror)?;
            #[cfg(unix)]
            link_all_but(name, &real, &mirror);
            mirror.push(name);
        }
        real.push(component);
    }
    std::fs::create_dir_all(&mirror)?;
    Ok(mirror)
}

#[cfg(unix)]
fn link_all_but(name: &std::ffi::OsStr, real: &Path, mirror: &Path) {
    // Cargo reads its home's configuration anyway, and would read it twice.
    let cargo_home = std::env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let cargo_home = cargo_home.and_then(|home| home.canonicalize().ok());
    for entry in std::fs::read_dir(real).into_iter().flatten().flatten() {
        if entry.file_name() != name && Some(entry.path()) != cargo_home {
            _ = std::os::unix::fs::symlink(entry.path(), mirror.join(entry.file_name()));
        }
    }
}
