//! The files before and after a change, and what the change did to them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use boxscore_builder::{Project, Stage};
use boxscore_format::results::{Selection, Source};
use boxscore_judge::{Change, Side, Version};
use boxscore_replica::{Replica, Tree};
use boxscore_reports::gate::Policy;
use boxscore_reports::review::{Diff, FileVersions};
use boxscore_source::{
    Edit, Package, Role, Scanner, Side as Files, Sources, Statements, blend, touched,
};
use cargo_metadata::Target;

use crate::Settings;

/// Measures and compares versions of one project. It holds what all the versions share, such as the
/// settings and the private copy of the repository.
pub struct Versions<'a> {
    /// The user's own checkout.
    pub project: &'a Project,
    /// The scenarios that the user has asked for.
    pub selection: Selection,
    /// The private copy of the repository, into which each version is written in turn.
    pub copy: Arc<Replica>,
    pub(super) args: Settings,
    pub(super) policy: &'a Policy,
    scanner: Scanner,
}

/// The files before and after one change. In each array, the old version comes first.
pub(super) struct Sides<'a> {
    pub versions: &'a Versions<'a>,
    trees: [Tree; 2],
    sources: [Sources; 2],
    differing: BTreeSet<PathBuf>,
    /// Whether the new version is the user's working tree, and not a commit.
    pub is_of_working_tree: bool,
}

impl<'a> Versions<'a> {
    /// Makes the private copy of `project`.
    pub fn of(
        project: &'a Project,
        args: Settings,
        selection: Selection,
        policy: &'a Policy,
    ) -> Result<Versions<'a>> {
        Ok(Versions {
            project,
            selection,
            copy: project.copy(&policy.copy)?,
            args,
            policy,
            scanner: Scanner::default(),
        })
    }

    /// Converts a path in the private copy, or in the user's checkout, to the path that the same
    /// file has in a [`Tree`].
    pub(super) fn in_tree(&self, path: &Path) -> PathBuf {
        let original = |path: &Path| self.copy.original_of(path);
        original(path)
            .or_else(|| original(&self.copy.path_of(path)))
            .unwrap_or_else(|| path.into())
    }

    pub(super) fn has_workspace(&self, tree: &Tree) -> bool {
        tree.has(&self.in_tree(self.project.root()).join("Cargo.toml"))
    }

    /// Sorts the files of `tree` into the product's and the tests'. `members` are its packages.
    pub(super) fn sources(&self, members: &[&cargo_metadata::Package], tree: &Tree) -> Sources {
        let root = |target: &Target| (self.in_tree(target.src_path.as_ref()), role_of(target));
        let packages = members.iter().map(|member| Package {
            name: member.name.to_string(),
            folder: self
                .in_tree(member.manifest_path.as_ref())
                .with_file_name(""),
            roots: member.targets.iter().map(root).collect(),
        });
        let read = |path: &Path| tree.text(path);
        self.scanner.sort(packages.collect(), &read)
    }

    /// Sorts the files of `tree` into the product's and the tests'. Cargo is asked for the
    /// version's packages only if they can differ from the working tree's.
    fn sources_of(&self, tree: &Tree) -> Result<Sources> {
        let working_tree = self.copy.working_tree();
        let may_matter = |path: &PathBuf| {
            path.ends_with("Cargo.toml")
                || (is_rust(path) && tree.has(path) != working_tree.has(path))
        };
        if !tree.differences(&working_tree).iter().any(may_matter) {
            return Ok(self.sources(&self.project.members(), tree));
        }
        if !self.has_workspace(tree) {
            return Ok(self.sources(&[], tree));
        }
        let project = self
            .project
            .in_copy(&self.copy, tree.clone(), Stage::Unbuilt)?;
        Ok(self.sources(&project.members(), tree))
    }
}

fn role_of(target: &Target) -> Role {
    if target.is_test() || target.is_bench() {
        Role::Test
    } else if target.is_example() || target.is_custom_build() || target.is_proc_macro() {
        Role::Tool
    } else {
        Role::Product
    }
}

fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}

impl<'a> Sides<'a> {
    /// The change from `base` to `work`, or to the working tree if `work` is `None`.
    pub fn new(versions: &'a Versions<'a>, base: Tree, work: Option<Tree>) -> Result<Sides<'a>> {
        let is_of_working_tree = work.is_none();
        let work = work.unwrap_or_else(|| versions.copy.working_tree());
        Ok(Sides {
            versions,
            sources: [versions.sources_of(&base)?, versions.sources_of(&work)?],
            differing: base.differences(&work),
            trees: [base, work],
            is_of_working_tree,
        })
    }

    /// What differs between the two versions, as the judge needs to know it.
    pub fn change(&self) -> Change {
        let root = self.versions.in_tree(&self.versions.project.source_root);
        let is_suite = self.versions.selection.source == Source::Suites;
        let mut change = Change {
            touched: self.with_sides(|sides| touched(sides, &self.differing)),
            ..Change::default()
        };
        let mut files = Vec::new();
        let is_source = |path: &&PathBuf| is_rust(path) || path.ends_with("Cargo.lock");
        for path in self.differing.iter().filter(is_source) {
            let Ok(name) = path.strip_prefix(&root) else {
                continue;
            };
            let name = name.to_string_lossy().replace('\\', "/");
            let [before, after] = [0, 1].map(|side| {
                let text = self.trees[side].text(path).unwrap_or_default();
                if is_suite {
                    text
                } else {
                    self.sources[side].product_in(path, &text)
                }
            });
            if is_rust(path) && self.sources[1].role_of(path) == Role::Product {
                let statements = Statements::of(&after);
                change.statements.insert(name.clone(), statements);
            }
            files.push(FileVersions {
                path: name,
                before,
                after,
            });
        }
        change.diff = Diff::of(&files);
        change
    }

    /// The files of a version, which may have the code of one side and the tests of the other.
    pub fn tree_of(&self, version: Version) -> Tree {
        let [code, tests] =
            [version.code, version.tests].map(|side| usize::from(side == Side::New));
        let mut tree = self.trees[code].clone();
        if code == tests {
            return tree;
        }
        let blend = |sides: [Files<'_>; 2]| blend(sides[code], sides[tests], &self.differing);
        for edit in self.with_sides(blend) {
            match edit {
                Edit::Write(path, text) => tree.write(&path, text.into()),
                Edit::Take(path, from) => tree.take(&path, &self.trees[tests], &from),
            }
        }
        tree
    }

    fn with_sides<T>(&self, work: impl FnOnce([Files<'_>; 2]) -> T) -> T {
        let trees = self.trees.each_ref();
        let has = trees.map(|tree| move |path: &Path| tree.has(path));
        let read = trees.map(|tree| move |path: &Path| tree.text(path));
        work([0, 1].map(|side| Files {
            sources: &self.sources[side],
            has: &has[side],
            read: &read[side],
        }))
    }
}
