//! Makes a tree self-contained: whatever it refers to is in it, and nothing leads out of it.
//!
//! A link or a path dependency may point outside the repository. Its target is then copied too. A
//! link or dependency that reaches the repository by an absolute path, or through a link outside
//! the repository, is pointed at the copy.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::disk::Locals;
use crate::manifests::{CONFIGS, CargoFile, MANIFEST};
use crate::mirror::Mirror;
use crate::tree::{Kind, Node, Tree};

pub(crate) struct References {
    /// The repository's working tree.
    top: PathBuf,
    /// Gathers what is copied from outside the repository, for all versions.
    pub(crate) outside: Locals,
}

/// A self-contained tree, which is ready to be written into the private copy.
pub(crate) struct Closed {
    pub(crate) tree: Tree,
    /// The source of each build script in the repository.
    pub(crate) build_scripts: Vec<PathBuf>,
}

impl References {
    /// Starts with the files above the repository that cargo and rustup read.
    pub(crate) fn new(top: PathBuf, mut outside: Locals) -> References {
        // Cargo reads the configuration in `CARGO_HOME` anyway, so a copy would be read twice.
        let home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
        let home = home.or_else(|| Some(std::env::home_dir()?.join(".cargo")));
        let home = home.and_then(|home| dunce::canonicalize(home).ok());
        for folder in top.ancestors().skip(1) {
            let is_home = dunce::canonicalize(folder.join(".cargo")).ok() == home;
            let configs = CONFIGS.iter().filter(|_| !is_home);
            for name in configs.chain(&["rust-toolchain", "rust-toolchain.toml"]) {
                let path = folder.join(name);
                if let Ok(bytes) = fs::read(&path) {
                    let node = Node::of_bytes(bytes, false, Kind::Local);
                    outside.tree.add(&path, node);
                }
            }
        }
        References { top, outside }
    }

    /// Adds to `tree` all that it refers to, and points each of its references into `mirror`.
    pub(crate) fn close(&mut self, tree: &Tree, mirror: &Mirror) -> Closed {
        let mut closed = Closed {
            tree: tree.clone(),
            build_scripts: Vec::new(),
        };
        let mut seen = HashSet::new();
        // What is copied from outside may refer to more.
        loop {
            closed.tree.add_all(&self.outside.tree);
            let paths = closed.tree.files().filter(|path| !seen.contains(*path));
            let unseen = Vec::from_iter(paths.map(PathBuf::from));
            if unseen.is_empty() {
                return closed;
            }
            for path in unseen {
                self.follow(&path, &mut closed, mirror);
                seen.insert(path);
            }
        }
    }

    fn follow(&mut self, path: &Path, closed: &mut Closed, mirror: &Mirror) {
        let tree = &mut closed.tree;
        if let Some(Node::Link(target)) = tree.nodes.get(path) {
            if let Some(target) = self.redirect(&path.with_file_name(""), target, mirror) {
                tree.replace(path, Node::Link(target));
            }
            return;
        }
        let Some(file) = CargoFile::at(path, || tree.text(path)) else {
            return;
        };
        let script = file.build_script().filter(|_| path.starts_with(&self.top));
        closed.build_scripts.extend(script);
        let base = file.base.clone();
        if let Some(text) = file.with_paths(|target| self.redirect(&base, target, mirror)) {
            tree.write(path, text.into());
        }
    }

    /// Handles one reference to `target`, which is absolute or relative to `base`. If it lies
    /// outside the repository, it is added to `self.outside` to be copied. Returns the path that
    /// must replace `target` in the link or the cargo file, or `None` if `target` already leads to
    /// the right place in the mirror.
    fn redirect(&mut self, base: &Path, target: &Path, mirror: &Mirror) -> Option<PathBuf> {
        let real = self.real(&base.join(target));
        if !real.starts_with(&self.top) {
            match real.metadata() {
                // A device such as /dev/null holds nothing of the user's, so the copy may point at
                // the real one.
                Ok(found) if !found.is_file() && !found.is_dir() => return Some(real),
                Ok(_) => self.copy_from_outside(&real),
                Err(_) => {}
            }
        }
        (plainly(base, target).as_ref() != Some(&real)).then(|| mirror.path_of(&real))
    }

    /// Resolves `.` and `..` in `path`, and any symbolic link on it that lies outside the
    /// repository. A link inside the repository may differ between versions, so it stays
    /// unresolved.
    pub(crate) fn real(&self, path: &Path) -> PathBuf {
        let mut real = PathBuf::new();
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => _ = real.pop(),
                other => real.push(other),
            }
            if !real.starts_with(&self.top) && real.is_symlink() {
                real = dunce::canonicalize(&real).unwrap_or(real);
            }
        }
        real
    }

    fn copy_from_outside(&mut self, path: &Path) {
        // A package may inherit from its workspace, and include files from anywhere in it. So the
        // whole workspace is copied.
        let is_workspace = |folder: &&Path| {
            let manifest = folder.join(MANIFEST);
            let read = || fs::read_to_string(&manifest).ok();
            CargoFile::at(&manifest, read).is_some_and(|file| file.is_workspace())
        };
        let is_package = path.join(MANIFEST).is_file();
        let workspace = path.ancestors().filter(|_| is_package).find(is_workspace);
        let path = workspace.unwrap_or(path);
        let is_known = |path: &Path| {
            self.outside.tree.has(path) || self.outside.too_large.iter().any(|large| large == path)
        };
        if is_package {
            // The folder's entries are added separately, so that one oversized entry does not keep
            // the source files from being copied.
            let entries = fs::read_dir(path).into_iter().flatten().flatten();
            let mut paths = Vec::from_iter(entries.map(|entry| entry.path()));
            paths.retain(|path| {
                !is_known(path) && !path.ends_with(".git") && !self.top.starts_with(path)
            });
            self.outside.add_within_limit(paths);
        } else if !is_known(path) && !self.top.starts_with(path) {
            self.outside.add_within_limit([path.into()]);
        }
    }
}

/// Where `target` leads from `base`, if it is relative and has `..` only at its start, as in
/// `../../a/b`. Otherwise `None`, since a `..` after a name could follow a link. Also `None` if it
/// climbs above the root, which in the copy would lead out of the mirror.
fn plainly(base: &Path, target: &Path) -> Option<PathBuf> {
    let mut path = base.to_owned();
    let mut has_gone_down = false;
    for component in target.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if !has_gone_down && path.pop() => {}
            Component::Normal(name) => {
                path.push(name);
                has_gone_down = true;
            }
            _ => return None,
        }
    }
    Some(path)
}
