//! A temporary copy of a crate's files, edited so that the recorder wraps its global allocator.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;

use super::allocators::{self, ATTRIBUTE};

pub(super) struct Overlay {
    /// The copy of the root file.
    pub(super) root: PathBuf,
    /// The prefix of the copies' paths, and the prefix that it stands for in the real files' paths.
    renamed: (PathBuf, PathBuf),
    _folder: TempDir,
}

/// Whether any Rust file under `folder` declares a global allocator. This is a first check, since
/// searching the folder is quicker than asking rustc which files the crate has.
pub(super) fn may_be_needed(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            return !path.join("CACHEDIR.TAG").exists() && may_be_needed(&path);
        }
        path.extension().is_some_and(|end| end == "rs")
            && rewritten(&fs::read(path).unwrap_or_default()).is_some()
    })
}

fn rewritten(bytes: &[u8]) -> Option<String> {
    memchr::memmem::find(bytes, ATTRIBUTE.as_bytes())?;
    allocators::with_recorder(str::from_utf8(bytes).ok()?)
}

impl Overlay {
    /// Copies a crate's `files` into a new temporary folder under `inside`, and edits the copies.
    /// `root` is the crate's root file, and all paths are as rustc names them. `None` if no file
    /// declares a global allocator.
    pub(super) fn of(root: &Path, files: &[PathBuf], inside: &Path) -> Result<Option<Overlay>> {
        let folder = tempfile::tempdir_in(inside)?;
        let here = std::env::current_dir()?;
        let copy_of = |path: &Path| {
            let mut copy = folder.path().to_owned();
            let is_name =
                |part: &Component<'_>| matches!(part, Component::Normal(_) | Component::ParentDir);
            copy.extend(here.join(path).components().filter(is_name));
            copy
        };
        let mut has_allocator = false;
        for file in files {
            let mut bytes = fs::read(file)?;
            let is_rust = file.extension().is_some_and(|end| end == "rs");
            if is_rust && let Some(text) = rewritten(&bytes) {
                bytes = text.into();
                has_allocator = true;
            }
            if file == root {
                bytes.extend(allocators::IMPORT.bytes());
            }
            let copy = copy_of(file);
            fs::create_dir_all(copy.parent().expect("it is inside the folder"))?;
            fs::write(copy, bytes)?;
        }
        // The last ancestor is the file system's root, or is empty for a relative path.
        let start = root.ancestors().last().unwrap_or(root);
        let overlay = Overlay {
            root: copy_of(root),
            renamed: (copy_of(start).components().collect(), start.into()),
            _folder: folder,
        };
        Ok(has_allocator.then_some(overlay))
    }

    /// The rustc option that puts the original files' paths, and not the copies', in messages, in
    /// `file!()` and in debug information.
    pub(super) fn remapping(&self) -> String {
        let (copy, real) = &self.renamed;
        format!("--remap-path-prefix={}={}", copy.display(), real.display())
    }

    /// Replaces the copies' paths with the real paths, in rustc's list of the files that it read.
    pub(super) fn mend(&self, list: &str) -> String {
        let (copy, real) = &self.renamed;
        let copy = copy.join("").to_string_lossy().replace(' ', "\\ ");
        list.replace(&copy, &real.to_string_lossy())
    }
}
