//! Writes a version of a repository into an empty folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::command::{git, run};

/// Writes a commit's files into `to`, with `index` as git's scratch file.
pub(super) fn commit(repository: &Path, commit: &str, to: &Path, index: &Path) -> Result<()> {
    const SUBMODULE_MODE: &str = "160000 ";

    let git_folder = run(git(repository).args(["rev-parse", "--absolute-git-dir"]))?;
    fs::create_dir_all(to)?;
    _ = fs::remove_file(index);
    let with_index = || {
        let mut command = git(to);
        // Each of these would keep something in the repository.
        command.args(["-c", "core.fsmonitor=false", "-c", "core.splitIndex=false"]);
        command.env("GIT_DIR", &git_folder).env("GIT_WORK_TREE", to);
        command.env("GIT_INDEX_FILE", index);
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
    add_repository(repository, commit, to)?;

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
            self::commit(&submodule, commit, &to.join(path), index).with_context(|| {
                format!("the submodule {path} lacks commit {commit}. Run `git fetch` in it")
            })?;
        }
    }
    Ok(())
}

/// Copies the files that are tracked, or that would be by `git add`.
pub(super) fn working_tree(repository: &Path, to: &Path, left_out: &[PathBuf]) -> Result<()> {
    for path in listed(repository, &["--cached", "--others"], left_out)? {
        let copy = to.join(path.strip_prefix(repository)?);
        let Ok(file) = path.symlink_metadata() else {
            // It has been deleted.
            continue;
        };
        fs::create_dir_all(copy.parent().unwrap_or(to))?;
        if file.is_symlink() {
            link(&fs::read_link(&path)?, &copy)?;
        } else if file.is_file() {
            fs::copy(&path, &copy).with_context(|| format!("cannot copy {}", path.display()))?;
        } else if path.join(".git").exists() {
            working_tree(&path, &copy, left_out)?;
        } else {
            fs::create_dir_all(copy)?;
        }
    }
    let head = run(git(repository).args(["rev-parse", "--verify", "HEAD"]));
    head.map_or(Ok(()), |head| add_repository(repository, &head, to))
}

/// Copies all that is in a folder.
fn folder(from: &Path, to: &Path, left_out: &[PathBuf]) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (path, copy, kind) = (entry.path(), to.join(entry.file_name()), entry.file_type()?);
        if kind.is_symlink() {
            link(&fs::read_link(&path)?, &copy)?;
        } else if kind.is_file() {
            fs::copy(&path, &copy).with_context(|| format!("cannot copy {}", path.display()))?;
        } else if kind.is_dir() && !left_out.contains(&path) {
            folder(&path, &copy, left_out)?;
        }
    }
    Ok(())
}

/// Copies what git ignores. Through a link, a test or a build script could change the user's own files.
pub(super) fn ignored(repository: &Path, to: &Path, left_out: &[PathBuf]) -> Result<()> {
    for path in ignored_paths(repository, left_out)? {
        let copy = to.join(path.strip_prefix(repository)?);
        if copy.symlink_metadata().is_ok()
            || fs::create_dir_all(copy.parent().unwrap_or(to)).is_err()
        {
            continue;
        }
        if path.is_file() {
            fs::copy(&path, &copy)?;
        } else if path.is_dir() && !path.join("CACHEDIR.TAG").exists() {
            folder(&path, &copy, left_out)?;
        }
    }
    Ok(())
}

/// An ignored folder stands for all that is in it.
pub(super) fn ignored_paths(repository: &Path, left_out: &[PathBuf]) -> Result<Vec<PathBuf>> {
    listed(
        repository,
        &["--others", "--ignored", "--directory"],
        left_out,
    )
}

pub(super) fn is_small_file(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.len() <= 1 << 20)
}

fn listed(repository: &Path, options: &[&str], left_out: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut command = git(repository);
    command.args(["ls-files", "-z", "--exclude-standard", "--deduplicate"]);
    let names = run(command.args(options))?;
    let paths = names
        .split_terminator('\0')
        .map(|name| repository.join(name.trim_end_matches('/')));
    Ok(Vec::from_iter(paths.filter(|path| {
        !left_out.iter().any(|folder| path.starts_with(folder))
    })))
}

/// Makes `to` a repository at `commit`, for a test or a build script that asks git about it.
/// It borrows the original's objects, and cannot change them.
fn add_repository(original: &Path, commit: &str, to: &Path) -> Result<()> {
    let path_of =
        |name| run(git(original).args(["rev-parse", "--path-format=absolute", "--git-path", name]));
    let format = run(git(original).args(["rev-parse", "--show-object-format"]))?;
    run(git(to).args(["init", "--quiet", "--template=", "--object-format", &format]))?;
    let folder = to.join(".git");
    fs::write(folder.join("objects/info/alternates"), path_of("objects")?)?;
    _ = fs::copy(path_of("shallow")?, folder.join("shallow"));
    let references =
        run(git(original).args(["for-each-ref", "--format=%(objectname) %(refname)"]))?;
    fs::write(
        folder.join("packed-refs"),
        references
            .lines()
            .map(|line| format!("{line}\n"))
            .collect::<String>(),
    )?;
    run(git(to).args(["update-ref", "--no-deref", "HEAD", commit]))?;
    run(git(to).args(["read-tree", commit]))?;
    Ok(())
}

#[cfg(unix)]
fn link(original: &Path, link: &Path) -> std::io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

/// Making a link takes a privilege here.
#[cfg(not(unix))]
fn link(original: &Path, link: &Path) -> std::io::Result<()> {
    fs::copy(link.with_file_name("").join(original), link).map(drop)
}
