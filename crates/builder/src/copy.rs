//! Opens any version of a project in the private copy: boxscore's own copy of the repository, in
//! which it builds versions without touching the user's checkout.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use boxscore_host::{files, hash, terminal};
use boxscore_replica::{Replica, Tree};
use cargo_metadata::{Artifact, Package};

use super::place::Stage;
use super::project::Project;
use crate::Options;

const LOCK_FILE: &str = "Cargo.lock";

impl Project {
    /// Makes an empty private copy of the project's repository, to build any version in. `extras`
    /// are the paths under `copy` in `boxscore.toml`.
    pub fn copy(&self, extras: &[PathBuf]) -> Result<Arc<Replica>> {
        let on_wait = || terminal::status("Blocking", "until another check or bisect has ended");
        Replica::new(self.root(), &self.target_folder, extras, on_wait).map(Arc::new)
    }

    /// Writes the version `tree` into `copy`, and opens the same packages there, with that
    /// version's own configuration.
    pub fn in_copy(&self, copy: &Arc<Replica>, mut tree: Tree, stage: Stage) -> Result<Project> {
        let root = copy.path_of(self.root());
        // A version with no committed lock file gets the checkout's, or else the one saved from an
        // earlier build, so that all versions use the same dependencies.
        let lock = dunce::canonicalize(self.root())?.join(LOCK_FILE);
        if !tree.has(&lock)
            && let Ok(bytes) =
                std::fs::read(&lock).or_else(|_| std::fs::read(kept_lock_file(copy, &root)))
        {
            tree.write(&lock, bytes);
        }
        copy.lay(&tree, stage.role())?;

        let args = Options {
            manifest_path: Some(root.join("Cargo.toml")),
            package: Vec::new(),
            ..self.args.clone()
        };
        let mut project = Project::open_in(self.place.in_copy(copy, &root, stage), args)?;
        project.target_folder = copy.build_folder().into();
        project.select_as_in(self)?;
        let has_same_rustc = project.config()?.build.rustc == self.config()?.build.rustc;
        if has_same_rustc && !project.place.has_own_toolchain() {
            project.compiler_version = self.compiler_version()?.to_owned().into();
        }
        Ok(project)
    }

    /// Picks the packages that `other` has picked, as far as this version has them. A package may
    /// have been renamed or moved, so it is matched by its name, or else by its folder.
    fn select_as_in(&mut self, other: &Project) -> Result<()> {
        if self.args.workspace {
            return Ok(());
        }
        let folder = |project: &Project, package: &Package| {
            let inside = package.manifest_path.strip_prefix(project.root());
            inside.ok().map(PathBuf::from)
        };
        let members = self.members();
        let twin = |wanted: &Package| {
            let by_name = members.iter().find(|member| member.name == wanted.name);
            let mut members = members.iter();
            by_name.or_else(|| members.find(|member| folder(self, member) == folder(other, wanted)))
        };
        let twins = other.selected()?.into_iter().filter_map(twin);
        self.args.package = twins.map(|member| member.id.repr.clone()).collect();
        self.has_selection = !self.args.package.is_empty();
        Ok(())
    }

    /// Whether this version has any of the packages that the user has chosen.
    pub fn has_selection(&self) -> bool {
        self.has_selection
    }

    /// Marks this project as a revision, and not the user's working tree. This drops the requested
    /// features that the revision lacks, and `--locked`, since its lock file may be out of date.
    pub fn take_as_revision(&mut self) -> Result<()> {
        let selected = self.selected()?;
        let mut named = self.args.named_features();
        named.retain(|name| selected.iter().any(|package| takes_feature(package, name)));
        self.args.features = named.into_iter().map(String::from).collect();
        self.args.offline |= self.args.frozen;
        (self.args.locked, self.args.frozen) = (false, false);
        self.is_of_commit = true;
        Ok(())
    }

    /// Call this after each build, even a failed one. In the private copy, it adds the files that
    /// the build wrote to the current version, so that resetting the copy keeps them. It fails if
    /// any of cargo's `artifacts` came from the user's checkout. Outside the copy it does nothing.
    pub(super) fn settle(&self, artifacts: &[Artifact]) -> Result<()> {
        let Some(copy) = self.place.copy.as_ref().map(|copy| &copy.replica) else {
            return Ok(());
        };
        copy.settle()?;
        if let Ok(bytes) = std::fs::read(self.root().join(LOCK_FILE)) {
            files::write_output(&kept_lock_file(copy, self.root()), bytes)?;
        }
        // No package may come from the user's checkout. Both of the versions being compared would
        // then use the working tree's code for it, which would hide any rise in its allocations.
        let is_local = |artifact: &&Artifact| artifact.package_id.repr.starts_with("path+");
        for artifact in artifacts.iter().filter(is_local) {
            let manifest = artifact.manifest_path.as_std_path();
            ensure!(
                copy.original_of(manifest).is_some()
                    || !dunce::canonicalize(manifest)?.starts_with(copy.top()),
                "cargo took {} from your checkout, and not from its private copy. \
                Move the `[patch]` or `paths` that names it from cargo's home into the repository",
                manifest.display()
            );
        }
        Ok(())
    }
}

/// Where the copy's `Cargo.lock` is saved for a project that has none of its own. It is in the
/// build folder, since boxscore must not write into the checkout.
fn kept_lock_file(copy: &Replica, root: &Path) -> PathBuf {
    copy.build_folder().join(format!("{}.lock", hash::of(root)))
}

/// Whether cargo would take `--features NAME` for this package.
fn takes_feature(package: &Package, name: &str) -> bool {
    match name.split_once('/') {
        None => package.features.contains_key(name),
        Some((owner, feature)) if package.name == owner => package.features.contains_key(feature),
        Some((owner, _)) => {
            let mut dependencies = package.dependencies.iter();
            dependencies
                .any(|dependency| dependency.rename.as_ref().unwrap_or(&dependency.name) == owner)
        }
    }
}
