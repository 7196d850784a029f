//! Lists the user's files and folders for a [`Tree`]. Nothing here writes.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use boxscore_host::hash::number as hash;

use crate::tree::{Content, File, Kind, Node, Tree};

/// The limit on copying files that git ignores or that lie outside the repository, for messages.
pub(crate) const LIMIT: &str = "128 MiB and 10,000 files";

fn is_within_limit(bytes: u64, files: usize) -> bool {
    bytes <= 128 << 20 && files <= 10_000
}

/// A file in git up to this size is read into memory at once, so that editing it during a check
/// does not affect the check.
const LARGEST_HELD: u64 = 4 << 20;

/// The node for the file, link or folder at `path`. `None` for a socket, a pipe or a device.
pub(crate) fn node_at(path: &Path, kind: Kind) -> Result<Option<Node>> {
    let read = || node_of(path, &path.symlink_metadata()?, kind);
    read().with_context(|| format!("cannot copy {}", path.display()))
}

fn node_of(path: &Path, metadata: &Metadata, kind: Kind) -> io::Result<Option<Node>> {
    if metadata.is_symlink() {
        return Ok(Some(Node::Link(fs::read_link(path)?)));
    }
    if !metadata.is_file() {
        return Ok(metadata.is_dir().then_some(Node::Folder));
    }
    let is_executable = is_executable(metadata);
    let identity = match kind {
        // An ignored file may hold a secret, and this hash is saved in the build folder. So the
        // content is not hashed.
        Kind::Local => hash(stamp(metadata)),
        _ if metadata.len() > LARGEST_HELD => hash(fs::read(path)?),
        _ => return Ok(Some(Node::of_bytes(fs::read(path)?, is_executable, kind))),
    };
    Ok(Some(Node::File(Arc::new(File {
        content: Content::At(path.into()),
        identity,
        is_executable,
        kind,
    }))))
}

/// A hash that changes when a file is written to, even if its time is set back afterwards.
pub(crate) fn stamp(metadata: &Metadata) -> u64 {
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = metadata.permissions().readonly();
    hash((metadata.len(), metadata.modified().ok(), changed))
}

fn is_executable(_metadata: &Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(_metadata) & 0o100 != 0;
    #[cfg(not(unix))]
    false
}

/// Whether `folder` has a `CACHEDIR.TAG` file, with which cargo and other tools mark a folder whose
/// contents can be regenerated.
pub(crate) fn is_cache(folder: &Path) -> bool {
    folder.join("CACHEDIR.TAG").is_file()
}

/// Adds all that is in `folder` to `tree`, as if that folder were at `place`.
pub(crate) fn add_folder(tree: &mut Tree, folder: &Path, place: &Path, kind: Kind) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        let (path, place) = (folder.join(&name), place.join(&name));
        let kind = if name == ".git" { Kind::OfGit } else { kind };
        let Some(node) = node_at(&path, kind)? else {
            continue;
        };
        if let Node::Folder = node {
            add_folder(tree, &path, &place, kind)?;
        }
        tree.add(&place, node);
    }
    Ok(())
}

/// Gathers the files that git ignores or that lie outside the repository. All versions share them.
pub(crate) struct Locals {
    pub(crate) tree: Tree,
    /// What was too large to copy, largest first.
    pub(crate) too_large: Vec<PathBuf>,
    /// Cargo's target folders, which are never copied.
    targets: Vec<PathBuf>,
}

impl Locals {
    pub(crate) fn new(targets: &[PathBuf]) -> Locals {
        Locals {
            tree: Tree::default(),
            too_large: Vec::new(),
            targets: targets.into(),
        }
    }

    /// Adds these files and folders, smallest first, while their sum stays within the limit.
    /// A folder is added whole or not at all.
    pub(crate) fn add_within_limit(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        let listed = |path: PathBuf| {
            let mut listing = Listing::default();
            self.list(&path, true, &mut listing);
            (path, listing)
        };
        let mut listings = Vec::from_iter(paths.into_iter().map(listed));
        listings.sort_by_key(|(_, listing)| (listing.bytes, listing.nodes.len()));
        let (mut taken, position) = (Listing::default(), self.too_large.len());
        for (path, Listing { bytes, nodes }) in listings {
            if is_within_limit(taken.bytes + bytes, taken.nodes.len() + nodes.len()) {
                taken.bytes += bytes;
                taken.nodes.extend(nodes);
            } else {
                self.too_large.push(path);
            }
        }
        // The error message names only the first few of these paths, so the largest go first.
        self.too_large[position..].reverse();
        self.take(taken);
    }

    /// Adds a file or a folder of any size.
    pub(crate) fn add_whole(&mut self, path: &Path) {
        let mut listing = Listing::default();
        self.list(path, false, &mut listing);
        self.take(listing);
    }

    fn take(&mut self, listing: Listing) {
        for (path, node) in listing.nodes {
            self.tree.add(&path, node);
        }
    }

    /// Adds `path` and all that is in it to `listing`. With `is_limited`, this skips caches, and stops
    /// as soon as the listing is too large. It always skips what the user cannot read, since their
    /// tests cannot read that either.
    fn list(&self, path: &Path, is_limited: bool, listing: &mut Listing) {
        let Ok(metadata) = path.symlink_metadata() else {
            return;
        };
        let is_target = self.targets.iter().any(|target| path.starts_with(target));
        // A `.git` file would lead git from the copy to the user's own repository.
        let leads_back = path.ends_with(".git") && !metadata.is_dir();
        if is_target || leads_back || (is_limited && metadata.is_dir() && is_cache(path)) {
            return;
        }
        if metadata.is_file() {
            listing.bytes += metadata.len();
        }
        let node = node_of(path, &metadata, Kind::Local).ok().flatten();
        listing.nodes.extend(node.map(|node| (path.into(), node)));
        if !metadata.is_dir() {
            return;
        }
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            if is_limited && !is_within_limit(listing.bytes, listing.nodes.len()) {
                return;
            }
            self.list(&entry.path(), is_limited, listing);
        }
    }
}

#[derive(Default)]
struct Listing {
    bytes: u64,
    nodes: Vec<(PathBuf, Node)>,
}
