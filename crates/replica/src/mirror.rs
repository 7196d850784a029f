//! The mirror: a temporary folder in which each copied file lies under its absolute path, such as
//! `FOLDER/home/me/app`. All of boxscore's writing to that folder happens here.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};

use crate::disk;
use crate::tree::{Content, Kind, Node, Tree};

pub(crate) struct Mirror {
    /// The mirror's folder, by a path that has no link in it.
    root: PathBuf,
    /// For each path in the mirror, the hash of the node that was written there, and a hash of the
    /// file's metadata (`disk::stamp`) just afterwards. A different stamp later shows that a build
    /// or a test has changed the file.
    laid: HashMap<PathBuf, (u64, u64)>,
}

impl Mirror {
    pub(crate) fn new(root: PathBuf) -> io::Result<Mirror> {
        fs::create_dir(&root)?;
        Ok(Mirror {
            root,
            laid: HashMap::new(),
        })
    }

    /// The place in the mirror of an absolute path.
    pub(crate) fn path_of(&self, path: &Path) -> PathBuf {
        let is_name = |part: &Component<'_>| matches!(part, Component::Normal(_));
        let names = path.components().filter(is_name);
        self.root.components().chain(names).collect()
    }

    /// Runs `work` on `place`, or fails if the folder of `place` is not really inside the mirror,
    /// since a test may have left a link on the way. Every change to the mirror goes through here.
    fn change(&self, place: &Path, work: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
        let change = || {
            let folder = place.parent().context("it has no folder")?;
            let is_inside =
                dunce::canonicalize(folder)? == folder && folder.starts_with(&self.root);
            ensure!(is_inside, "it leads out of the private copy");
            Ok(work(place)?)
        };
        change().with_context(|| format!("cannot write {}", place.display()))
    }

    /// Makes the mirror hold just `tree`, and writes only what it does not hold already. `time_of`
    /// gives the modification time for each file and folder.
    pub(crate) fn lay(&mut self, tree: &Tree, time_of: impl Fn(&Path) -> SystemTime) -> Result<()> {
        for place in self.strays(tree)? {
            self.change(&place, remove)?;
        }
        let mut laid = HashMap::new();
        let nodes = tree
            .nodes
            .iter()
            .filter(|(path, _)| path.parent().is_some());
        for (path, node) in nodes.clone() {
            let place = self.path_of(path);
            if place.symlink_metadata().is_err() {
                self.change(&place, |place| create(place, node))?;
            }
        }
        // Creating an entry changes its folder's modification time, so the times are set only after
        // everything is created.
        for (path, node) in nodes {
            let (place, time) = (self.path_of(path), time_of(path));
            let Ok(mut metadata) = place.symlink_metadata() else {
                continue;
            };
            if !metadata.is_symlink() && metadata.modified()? != time {
                self.change(&place, |place| set_time(place, time))?;
                metadata = place.symlink_metadata()?;
            }
            laid.insert(place, (node.identity(), disk::stamp(&metadata)));
        }
        self.laid = laid;
        Ok(())
    }

    /// The files that were made or changed in the mirror since `tree` was written. Each has the
    /// path that it would have in the user's checkout.
    pub(crate) fn changes(&self, tree: &Tree) -> Result<Tree> {
        let mut changes = Tree::default();
        let Some(top) = tree.nodes.keys().next() else {
            return Ok(changes);
        };
        for place in self.strays(tree)? {
            let path = top.join(place.strip_prefix(&self.root)?);
            match disk::node_at(&place, Kind::Versioned)? {
                Some(Node::Folder) => {
                    disk::add_folder(&mut changes, &place, &path, Kind::Versioned)?
                }
                Some(node) => changes.add(&path, node),
                None => {}
            }
        }
        Ok(changes)
    }

    /// The paths in the mirror that are not in `tree`, or whose content no longer matches it. A
    /// stray folder is listed without its contents.
    fn strays(&self, tree: &Tree) -> Result<Vec<PathBuf>> {
        let placed = tree
            .nodes
            .iter()
            .map(|(path, node)| (self.path_of(path), node));
        let wanted = HashMap::<_, _>::from_iter(placed);
        let mut strays = Vec::new();
        let mut folders = vec![self.root.clone()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder)? {
                let entry = entry?;
                let (place, metadata) = (entry.path(), entry.metadata()?);
                let found = |node: &Node| (node.identity(), disk::stamp(&metadata));
                match wanted.get(&place) {
                    Some(Node::Folder) if is_open_folder(&metadata) => folders.push(place),
                    Some(node)
                        if !metadata.is_dir() && self.laid.get(&place) == Some(&found(node)) => {}
                    _ => strays.push(place),
                }
            }
        }
        Ok(strays)
    }
}

/// Whether this is a folder that can be listed and changed. A test may have taken those
/// permissions away.
fn is_open_folder(metadata: &fs::Metadata) -> bool {
    #[cfg(unix)]
    return metadata.is_dir() && std::os::unix::fs::MetadataExt::mode(metadata) & 0o700 == 0o700;
    #[cfg(not(unix))]
    metadata.is_dir()
}

/// Removes a file, a link or a whole folder. It never follows a link.
fn remove(place: &Path) -> io::Result<()> {
    if !place.symlink_metadata()?.is_dir() {
        // On Windows, a link to a folder must be removed with `remove_dir`.
        return fs::remove_file(place).or_else(|_| fs::remove_dir(place));
    }
    set_mode(place, 0o700)?;
    for entry in fs::read_dir(place)? {
        remove(&entry?.path())?;
    }
    fs::remove_dir(place)
}

/// Makes `node` at `place`. It fails if anything is there already, so it never writes through a link.
fn create(place: &Path, node: &Node) -> io::Result<()> {
    let file = match node {
        Node::Folder => return fs::create_dir(place),
        Node::Link(target) => return link(target, place),
        Node::File(file) => file,
    };
    match &file.content {
        Content::Bytes(bytes) => File::create_new(place)?.write_all(bytes)?,
        Content::At(source) => {
            if let Err(error) = reflink_copy::reflink_or_copy(source, place) {
                // A git-ignored or outside file that cannot be opened is skipped. It may be an
                // editor's swap file that has gone, or another user's file.
                let is_needless = file.kind == Kind::Local && File::open(source).is_err();
                return if is_needless { Ok(()) } else { Err(error) };
            }
        }
    }
    set_mode(place, if file.is_executable { 0o755 } else { 0o644 })
}

fn set_time(place: &Path, time: SystemTime) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    options.read(true);
    #[cfg(windows)]
    {
        use std::os::windows::fs::OpenOptionsExt;

        const WRITE_ATTRIBUTES: u32 = 0x100;
        /// Without this flag, Windows opens no folder.
        const BACKUP_SEMANTICS: u32 = 0x0200_0000;
        options
            .access_mode(WRITE_ATTRIBUTES)
            .custom_flags(BACKUP_SEMANTICS);
    }
    options.open(place)?.set_modified(time)
}

#[cfg(unix)]
fn set_mode(place: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(place, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(windows)]
fn set_mode(_: &Path, _: u32) -> io::Result<()> {
    Ok(())
}

#[cfg(unix)]
fn link(target: &Path, place: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, place)
}

/// Windows has separate links for files and folders. A target that does not exist yet is taken for
/// a folder if it has no extension.
#[cfg(windows)]
fn link(target: &Path, place: &Path) -> io::Result<()> {
    let found = place.with_file_name("").join(target).metadata();
    if found.map_or(target.extension().is_none(), |found| found.is_dir()) {
        std::os::windows::fs::symlink_dir(target, place)
    } else {
        std::os::windows::fs::symlink_file(target, place)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_write_through_a_link_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let outside = dunce::canonicalize(folder.path()).unwrap();
        let mirror = Mirror::new(outside.join("mirror")).unwrap();
        link(&outside, &mirror.path_of("/way".as_ref())).unwrap();
        let place = mirror.path_of("/way/file".as_ref());
        let error = mirror
            .change(&place, |place| fs::write(place, ""))
            .unwrap_err();
        assert!(format!("{error:#}").contains("leads out of the private copy"));
        assert!(!outside.join("file").exists());
    }
}
