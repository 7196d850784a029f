//! A temporary copy of a revision's files.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::command::{self, git, run};

/// It has the revision's submodules. On Unix, all that surrounds the repository
/// surrounds the copy too, so that relative paths lead to the same places.
pub struct Copy {
    /// The repository's working tree.
    original: PathBuf,
    top: PathBuf,
    scratch: TempDir,
}

impl Copy {
    /// `folder` is anywhere in the repository.
    pub fn of(folder: &Path, revision: &str) -> Result<Copy> {
        let original = command::top(folder)?;
        let commit = command::commit(folder, revision)?;
        // Outside the repository, or cargo would find the working tree's configuration above it.
        let scratch = tempfile::tempdir()?;
        let real_scratch = scratch.path().canonicalize()?;
        let top = mirror_surroundings(&original, &real_scratch.join("tree"))?;
        let copy = Copy {
            original,
            top,
            scratch,
        };
        copy.switch_to(&commit)?;
        copy.add_ignored_configuration(folder);
        Ok(copy)
    }

    /// Rewrites only the files that differ, so that cargo builds no more than it must.
    pub fn switch_to(&self, commit: &str) -> Result<()> {
        let indexes = self.scratch.path().join("indexes");
        check_out(&self.original, commit, &self.top, &indexes)
    }

    /// Where a path of the working tree is in the copy. `None` if it is outside the repository.
    pub fn path_of(&self, path: &Path) -> Option<PathBuf> {
        let real = path.canonicalize().ok()?;
        Some(self.top.join(real.strip_prefix(&self.original).ok()?))
    }

    /// Configuration that git ignores belongs to this machine, and so to both sides.
    fn add_ignored_configuration(&self, folder: &Path) {
        for file in folder
            .ancestors()
            .map(|folder| folder.join(".cargo/config.toml"))
        {
            let Some(copied) = self.path_of(&file).filter(|copied| !copied.exists()) else {
                continue;
            };
            if run(git(&self.original).arg("check-ignore").arg(&file)).is_ok() {
                _ = std::fs::create_dir_all(copied.with_file_name(""));
                _ = std::fs::copy(file, copied);
            }
        }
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

/// Writes a commit's files into `to`, through an index of its own in the folder `indexes`.
fn check_out(repository: &Path, commit: &str, to: &Path, indexes: &Path) -> Result<()> {
    const SUBMODULE_MODE: &str = "160000 ";

    let git_folder = run(git(repository).args(["rev-parse", "--absolute-git-dir"]))?;
    std::fs::create_dir_all(indexes)?;
    std::fs::create_dir_all(to)?;
    let with_index = || {
        let mut command = git(to);
        // Each of these would keep something in the repository.
        command.args(["-c", "core.fsmonitor=false", "-c", "core.splitIndex=false"]);
        command.env("GIT_DIR", &git_folder).env("GIT_WORK_TREE", to);
        command.env("GIT_INDEX_FILE", indexes.join(".index"));
        command
    };
    run(with_index().args([
        "read-tree",
        "--reset",
        "-u",
        "--no-sparse-checkout",
        "--no-recurse-submodules",
        commit,
    ]))?;

    let files = run(with_index().args(["ls-files", "--stage", "-z"]))?;
    for entry in files
        .split('\0')
        .filter_map(|entry| entry.strip_prefix(SUBMODULE_MODE))
    {
        let (details, path) = entry
            .split_once('\t')
            .context("git listed a file without a name")?;
        let commit = details.split(' ').next().unwrap_or_default();
        let submodule = repository.join(path);
        // One that the working tree does without, the copy does without too.
        if submodule.join(".git").exists() {
            check_out(&submodule, commit, &to.join(path), &indexes.join(path)).with_context(
                || format!("the submodule {path} lacks commit {commit}. Run `git fetch` in it"),
            )?;
        }
    }
    Ok(())
}
