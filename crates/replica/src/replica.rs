//! One folder that holds, in turn, any version of a repository.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result, ensure};
use boxscore_host::hash;
use boxscore_runner::process::TempFolder;

use crate::disk::{LIMIT, Locals};
use crate::git;
use crate::mirror::Mirror;
use crate::references::References;
use crate::repository::Checkout;
use crate::times::Times;
use crate::tree::{Node, Tree};

/// A private copy of a repository. Every version is built and run at the same path in it, so only
/// their files differ, and dependencies are built once. The copy is removed when this is dropped.
pub struct Replica {
    /// The repository's working tree.
    top: PathBuf,
    checkout: Checkout,
    /// The files that git ignores, and those listed under `copy` in `boxscore.toml`.
    ignored: Locals,
    build_folder: PathBuf,
    state: Mutex<State>,
    scratch: TempFolder,
}

struct State {
    mirror: Mirror,
    references: References,
    /// The files that the copy should hold, with their modification times. `reset` restores these.
    /// `None` before the first `lay`.
    laid: Option<(Tree, Times)>,
}

impl Replica {
    /// Makes an empty copy for the repository that `workspace` is in, which `lay` fills later. The
    /// user's working tree is read during this call.
    ///
    /// Each of `extras` is copied, however large it is and wherever it lies. If another process
    /// is using the same target folder, this calls `on_wait` and waits for its turn.
    pub fn new(
        workspace: &Path,
        target_folder: &Path,
        extras: &[PathBuf],
        on_wait: impl FnOnce(),
    ) -> Result<Replica> {
        let top = git::top(workspace)?;
        ensure!(
            git::ask(workspace, &["check-ignore", "--quiet", "Cargo.toml"]).is_err(),
            "the repository at {} ignores this crate, so it has no earlier version to compare with. \
            Commit the crate, or run `git init` in it",
            top.display()
        );
        let build_folder = target_folder.join("boxscore-check");
        let build_folder = fs::create_dir_all(&build_folder)
            .and_then(|()| dunce::canonicalize(&build_folder))
            .with_context(|| format!("cannot make {}", build_folder.display()))?;
        let scratch = private_folder(&build_folder, on_wait)?;
        let mirror = Mirror::new(scratch.path().join("tree"))?;

        let usual = dunce::canonicalize(workspace)?.join("target");
        let targets = [
            dunce::canonicalize(target_folder)?,
            usual.clone(),
            scratch.path().into(),
        ];
        let checkout = Checkout::read(&top, &targets, scratch.path())?;
        let references = References::new(top.clone(), Locals::new(&targets));

        let mut ignored = Locals::new(&targets);
        let real = |path: &PathBuf| references.real(&workspace.join(path));
        let extras = Vec::from_iter(extras.iter().map(real));
        for path in &extras {
            ensure!(
                path.exists() && !top.starts_with(path),
                "cannot copy {}: it must exist, and must not hold the repository. Correct `copy` in boxscore.toml",
                path.display()
            );
            ignored.add_whole(&dunce::canonicalize(path)?);
            ignored.add_whole(path);
        }
        let others = checkout.ignored.iter().cloned();
        ignored.add_within_limit(others.filter(|path| !extras.contains(path)));
        // Under `cargo test`, a test can count on a `target` folder, so the copy has an empty one.
        ignored.tree.add(&usual, Node::Folder);
        Ok(Replica {
            top,
            checkout,
            ignored,
            build_folder,
            state: Mutex::new(State {
                mirror,
                references,
                laid: None,
            }),
            scratch,
        })
    }

    /// The real path of the user's own checkout.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The folder for the build output of the copy. It is locked, so no other check uses it until
    /// this `Replica` is dropped.
    pub fn build_folder(&self) -> &Path {
        &self.build_folder
    }

    /// The user's files, with their uncommitted edits and what git ignores.
    pub fn working_tree(&self) -> Tree {
        self.with_ignored(self.checkout.tree.clone())
    }

    /// The files of a commit, plus the working tree's ignored files, which every version shares.
    pub fn commit(&self, commit: &str) -> Result<Tree> {
        let commit = git::commit(&self.top, commit)?;
        Ok(self.with_ignored(self.checkout.commit(&commit, self.scratch.path())?))
    }

    /// The files that merging `base` into `commit` gives. If the merge fails, as on a conflict,
    /// these are the files of `commit` alone.
    pub fn merge(&self, base: &str, commit: &str) -> Result<Tree> {
        let has_base = git::is_ancestor(&self.top, base, commit);
        match (!has_base).then(|| self.checkout.merge([base, commit], self.scratch.path())) {
            Some(Ok(tree)) => Ok(self.with_ignored(tree)),
            _ => self.commit(commit),
        }
    }

    fn with_ignored(&self, mut tree: Tree) -> Tree {
        tree.add_all(&self.ignored.tree);
        tree
    }

    /// Makes the copy hold just `tree`. Build it, and then call [`settle`](Self::settle).
    ///
    /// `role` names the kind of version, such as `base` or `work`. Cargo sees as changed only the
    /// files that differ from the last tree with that role. So if cargo keeps one build of a crate
    /// for all roles, the caller must have it rebuilt whenever the role changes.
    pub fn lay(&self, tree: &Tree, role: &str) -> Result<()> {
        let state = &mut *self.state();
        let closed = state.references.close(tree, &state.mirror);
        let file = self.build_folder.join(format!("times-{role}.json"));
        let times = Times::take(file, &closed);
        state.mirror.lay(&closed.tree, |path| times.of(path))?;
        state.laid = Some((closed.tree, times));
        Ok(())
    }

    /// Call this after a build. It makes the files that the build wrote in the copy part of the
    /// current version, so that `reset` keeps them.
    pub fn settle(&self) -> Result<()> {
        let state = &mut *self.state();
        let (tree, times) = state.laid.as_mut().context("the copy is empty")?;
        let written = state.mirror.changes(tree)?;
        // The next check starts without any files that a build script wrote. So if there are such
        // files, the modification times are not saved, and cargo will run the script again.
        let is_cargos =
            |path: &Path| path.ends_with("Cargo.lock") || path.iter().any(|name| name == ".git");
        if written.files().all(is_cargos) {
            times.keep()?;
        }
        for path in written.files() {
            tree.replace(path, written.nodes[path].held()?);
        }
        Ok(())
    }

    /// Undoes all that tests have done to the copy since the last call of `settle`.
    pub fn reset(&self) -> Result<()> {
        let state = &mut *self.state();
        let (tree, times) = state.laid.as_ref().context("the copy is empty")?;
        state.mirror.lay(tree, |path| times.of(path))
    }

    /// A hash of all the files that the copy would hold for `tree`, outside dependencies included.
    pub fn identity_of(&self, tree: &Tree) -> u64 {
        let state = &mut *self.state();
        state.references.close(tree, &state.mirror).tree.identity()
    }

    /// Converts a path on the user's file system to the matching path in the copy.
    pub fn path_of(&self, path: &Path) -> PathBuf {
        let state = self.state();
        state.mirror.path_of(&state.references.real(path))
    }

    /// The user's own path for `place` in the copy. `None` if that is outside the repository.
    pub fn original_of(&self, place: &Path) -> Option<PathBuf> {
        let inside = place.strip_prefix(self.path_of(&self.top)).ok()?;
        Some(self.top.join(inside).components().collect())
    }

    /// The environment's variables that name a path in the checkout, such as `PWD`, with the
    /// values that they must have in the copy.
    pub fn variables(&self) -> Vec<(OsString, PathBuf)> {
        const OF_TOOLS: [&str; 5] = [
            "CARGO_HOME",
            "CARGO_TARGET_DIR",
            "HOME",
            "RUSTUP_HOME",
            "TMPDIR",
        ];

        let mut variables = Vec::new();
        for (name, value) in std::env::vars_os() {
            let path = Path::new(&value);
            if path.is_absolute() && !OF_TOOLS.iter().any(|tool| name == *tool) {
                let place = self.path_of(path);
                if self.original_of(&place).is_some() && place.exists() {
                    variables.push((name, place));
                }
            }
        }
        variables
    }

    /// A message that says what the copy lacks and how to add it, for when a build or a test fails.
    pub fn what_is_left_out(&self) -> String {
        const MOST_NAMED: usize = 3;
        const FIX: &str = "If a build or a test needs such a path, add it to `copy = [\"PATH\"]` in boxscore.toml";

        let state = self.state();
        let outside = &state.references.outside.too_large;
        let large = [&self.ignored.too_large[..], outside].concat();
        if large.is_empty() {
            return format!(
                "This ran in a private copy, which has no caches and nothing from outside the repository but its dependencies. {FIX}."
            );
        }
        let named = large.iter().take(MOST_NAMED);
        let named = named.map(|path| path.strip_prefix(&self.top).unwrap_or(path));
        let mut names = Vec::from_iter(named.map(Path::to_string_lossy)).join(", ");
        if large.len() > MOST_NAMED {
            names += &format!(" and {} more", large.len() - MOST_NAMED);
        }
        format!(
            "This ran in a private copy without {names}, since it takes only {LIMIT} that git does not track. {FIX}."
        )
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }
}

/// Makes the folder for the copy, once no other check is using `build_folder`.
///
/// The folder has the same path in every check, or cargo would rebuild everything. It lies outside
/// the repository for two reasons. Inside, cargo would read the repository's configuration twice,
/// and a CI cache of the target folder could pick up the copies of git-ignored files.
fn private_folder(build_folder: &Path, on_wait: impl FnOnce()) -> Result<TempFolder> {
    let lock = File::create(build_folder.join("boxscore.lock"))?;
    if lock.try_lock().is_err() {
        on_wait();
        lock.lock()?;
    }
    let name = format!("boxscore-{}", hash::of(build_folder));
    let path = dunce::canonicalize(std::env::temp_dir())?.join(name);
    TempFolder::at(path.clone(), lock).with_context(|| format!("cannot make {}", path.display()))
}
