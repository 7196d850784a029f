//! The files of one version of a repository, as a list in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use boxscore_host::hash::number as hash;
use tempfile::TempDir;

/// The files of one version. Each has the path that it would have in the user's checkout.
///
/// Changing a tree changes nothing on the disk.
///
/// ```
/// let mut tree = boxscore_replica::Tree::default();
/// tree.write("/app/src/lib.rs".as_ref(), b"pub fn work() {}".to_vec());
/// assert!(tree.has("/app/src".as_ref()));
/// ```
#[derive(Clone, Default)]
pub struct Tree {
    /// Every folder above a node is a node too.
    pub(crate) nodes: BTreeMap<PathBuf, Node>,
    /// Keeps alive the temporary checkouts of commits, from which large files are copied later.
    pub(crate) stages: Vec<Arc<TempDir>>,
}

#[derive(Clone)]
pub(crate) enum Node {
    Folder,
    File(Arc<File>),
    /// A symbolic link, with its target as it is written.
    Link(PathBuf),
}

pub(crate) struct File {
    pub(crate) content: Content,
    /// A hash that differs whenever the content does.
    pub(crate) identity: u64,
    pub(crate) is_executable: bool,
    pub(crate) kind: Kind,
}

pub(crate) enum Content {
    Bytes(Vec<u8>),
    /// The content is not in memory, and is copied from this file.
    At(PathBuf),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// Git tracks the file, or would.
    Versioned,
    /// Git ignores the file, or it lies outside the repository. Every version gets the same one.
    Local,
    /// The file is part of the copy's own `.git` folder.
    OfGit,
}

impl Node {
    pub(crate) fn of_bytes(bytes: Vec<u8>, is_executable: bool, kind: Kind) -> Node {
        Node::File(Arc::new(File {
            identity: hash(&bytes),
            content: Content::Bytes(bytes),
            is_executable,
            kind,
        }))
    }

    pub(crate) fn identity(&self) -> u64 {
        match self {
            Node::Folder => 0,
            Node::File(file) => hash((file.identity, file.is_executable)),
            Node::Link(target) => hash(target),
        }
    }

    /// The same node with its content in memory, so that it outlives the file that it came from.
    pub(crate) fn held(&self) -> io::Result<Node> {
        if let Node::File(file) = self
            && let Content::At(path) = &file.content
        {
            let bytes = fs::read(path)?;
            return Ok(Node::of_bytes(bytes, file.is_executable, file.kind));
        }
        Ok(self.clone())
    }

    pub(crate) fn is_of(&self, kind: Kind) -> bool {
        matches!(self, Node::File(file) if file.kind == kind)
    }
}

impl Tree {
    /// Whether a file, a link or a folder has this path.
    pub fn has(&self, path: &Path) -> bool {
        self.nodes.contains_key(path)
    }

    /// The paths of its files and links, in order. Git's own files are not among them.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let is_listed = |node: &Node| !matches!(node, Node::Folder) && !node.is_of(Kind::OfGit);
        let nodes = self.nodes.iter().filter(move |(_, node)| is_listed(node));
        nodes.map(|(path, _)| path.as_path())
    }

    /// The text of a file. `None` if `path` is missing, a folder or a link, or if the file cannot be
    /// read or is not UTF-8.
    pub fn text(&self, path: &Path) -> Option<String> {
        let Node::File(file) = self.nodes.get(path)? else {
            return None;
        };
        match &file.content {
            Content::Bytes(bytes) => String::from_utf8(bytes.clone()).ok(),
            Content::At(source) => fs::read_to_string(source).ok(),
        }
    }

    /// The files that only one of the two trees has, or that differ.
    pub fn differences(&self, other: &Tree) -> BTreeSet<PathBuf> {
        let identity = |tree: &Tree, path: &Path| tree.nodes.get(path).map(Node::identity);
        let all = self.files().chain(other.files());
        all.filter(|path| identity(self, path) != identity(other, path))
            .map(PathBuf::from)
            .collect()
    }

    /// Makes `path` a file with this content, whatever was there.
    pub fn write(&mut self, path: &Path, bytes: Vec<u8>) {
        self.replace(path, Node::of_bytes(bytes, false, Kind::Versioned));
    }

    /// Copies the entry at `from` in `other` to `path` in this tree. If `other` has no such entry,
    /// `path` is removed.
    pub fn take(&mut self, path: &Path, other: &Tree, from: &Path) {
        match other.nodes.get(from) {
            Some(node) => self.replace(path, node.clone()),
            None => self.remove(path),
        }
        for stage in &other.stages {
            if !self.stages.iter().any(|own| Arc::ptr_eq(own, stage)) {
                self.stages.push(Arc::clone(stage));
            }
        }
    }

    /// Removes a file, or a folder with all that is in it.
    pub fn remove(&mut self, path: &Path) {
        let later = self.nodes.range(path.to_owned()..).map(|(path, _)| path);
        let inside = Vec::from_iter(later.take_while(|inner| inner.starts_with(path)).cloned());
        for path in inside {
            self.nodes.remove(&path);
        }
    }

    /// A hash of every path and its content, apart from git's own files.
    pub fn identity(&self) -> u64 {
        self.identity_of(|node| !node.is_of(Kind::OfGit))
    }

    pub(crate) fn identity_of(&self, is_wanted: impl Fn(&Node) -> bool) -> u64 {
        let nodes = self.nodes.iter().filter(|(_, node)| is_wanted(node));
        hash(Vec::from_iter(
            nodes.map(|(path, node)| (path, node.identity())),
        ))
    }

    /// Puts `node` at `path`, and removes what is in the way, such as a link in a folder's place.
    pub(crate) fn replace(&mut self, path: &Path, node: Node) {
        self.remove(path);
        for folder in path.ancestors().skip(1) {
            if let Some(Node::Folder) = self.nodes.insert(folder.into(), Node::Folder) {
                break;
            }
        }
        self.nodes.insert(path.into(), node);
    }

    /// Puts `node` at `path`, unless the path is taken or lies under a file or a link.
    pub(crate) fn add(&mut self, path: &Path, node: Node) {
        let nearest = path.ancestors().find_map(|above| self.nodes.get(above));
        if !self.has(path) && matches!(nearest, None | Some(Node::Folder)) {
            self.replace(path, node);
        }
    }

    /// Adds each node of `other`, unless its path is taken or lies under a file or a link.
    pub(crate) fn add_all(&mut self, other: &Tree) {
        for (path, node) in &other.nodes {
            self.add(path, node.clone());
        }
    }
}
