//! The files of both ends of a change, and what the change did to them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use boxscore_builder::{Project, Stage};
use boxscore_format::results::{Selection, Source};
use boxscore_judge::{Change, Side, Version};
use boxscore_replica::{Replica, Tree};
use boxscore_reports::review::{Diff, FileVersions};
use boxscore_source::{Edit, Package, Role, Scanner, Sources, Statements};

use crate::Settings;

/// What is the same for every version that a command measures.
pub struct Setting<'a> {
    /// The user's own checkout.
    pub project: &'a Project,
    /// Which targets to build, and how to run them.
    pub args: &'a Settings,
    /// The scenarios that the user has asked for.
    pub selection: Selection,
    /// The private copy, in which each version is laid out in turn.
    pub copy: Arc<Replica>,
    /// Sorts source into the product's and the tests'.
    pub scanner: Scanner,
}

/// The base, and then the work.
pub struct Sides<'a> {
    pub(super) setting: &'a Setting<'a>,
    trees: [Tree; 2],
    sources: [Sources; 2],
    differing: BTreeSet<PathBuf>,
    /// The work is the user's working tree, and not a commit.
    pub(super) is_of_working_tree: bool,
}

pub(super) fn text_in(tree: &Tree, path: &Path) -> Option<String> {
    String::from_utf8(tree.read(path).ok()?.into()).ok()
}

impl Setting<'_> {
    /// The path that a file of the copy, or of the checkout, has in a [`Tree`].
    pub(super) fn in_tree(&self, path: &Path) -> PathBuf {
        let original = |path: &Path| self.copy.original_of(path);
        original(path)
            .or_else(|| original(&self.copy.path_of(path)))
            .unwrap_or_else(|| path.into())
    }

    pub(super) fn has_workspace(&self, tree: &Tree) -> bool {
        tree.has(&self.in_tree(self.project.root()).join("Cargo.toml"))
    }

    /// `project` is the one that `tree` holds, or has the same packages.
    pub(super) fn sources(&self, project: Option<&Project>, tree: &Tree) -> Sources {
        let package = |member: &cargo_metadata::Package| Package {
            name: member.name.to_string(),
            folder: self
                .in_tree(member.manifest_path.as_ref())
                .with_file_name(""),
            roots: member
                .targets
                .iter()
                .map(|target| (self.in_tree(target.src_path.as_ref()), role_of(target)))
                .collect(),
        };
        let members = project.map(Project::members).unwrap_or_default();
        self.scanner
            .sort(members.into_iter().map(package).collect(), &|path| {
                text_in(tree, path)
            })
    }

    /// Cargo is asked for a version's packages only if they can differ from the working tree's.
    fn sources_of(&self, tree: &Tree) -> Result<Sources> {
        let working_tree = self.copy.working_tree();
        let may_matter = |path: &PathBuf| {
            path.ends_with("Cargo.toml")
                || (is_rust(path) && tree.has(path) != working_tree.has(path))
        };
        if !tree.differences(&working_tree).iter().any(may_matter) {
            return Ok(self.sources(Some(self.project), tree));
        }
        let project = self.has_workspace(tree).then(|| {
            self.project
                .in_copy(&self.copy, tree.clone(), Stage::Unbuilt)
        });
        Ok(self.sources(project.transpose()?.as_ref(), tree))
    }
}

fn role_of(target: &cargo_metadata::Target) -> Role {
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
    /// Without `work`, the later side is the working tree.
    pub fn new(setting: &'a Setting<'a>, base: Tree, work: Option<Tree>) -> Result<Sides<'a>> {
        let is_of_working_tree = work.is_none();
        let work = work.unwrap_or_else(|| setting.copy.working_tree());
        Ok(Sides {
            setting,
            sources: [setting.sources_of(&base)?, setting.sources_of(&work)?],
            differing: base.differences(&work),
            trees: [base, work],
            is_of_working_tree,
        })
    }

    /// What differs between the two versions, as the judge needs to know it.
    pub fn change(&self) -> Change {
        let root = self.setting.in_tree(&self.setting.project.source_root);
        let is_suite = self.setting.selection.source == Source::Suites;
        let mut change = Change {
            touched: self.with_sides(|sides| boxscore_source::touched(sides, &self.differing)),
            ..Change::default()
        };
        let mut files = Vec::new();
        for path in self
            .differing
            .iter()
            .filter(|path| is_rust(path) || path.ends_with("Cargo.lock"))
        {
            let Ok(name) = path.strip_prefix(&root) else {
                continue;
            };
            let name = name.to_string_lossy().replace('\\', "/");
            let [before, after] = [0, 1].map(|side| {
                let text = text_in(&self.trees[side], path).unwrap_or_default();
                if is_suite {
                    text
                } else {
                    self.sources[side].product_in(path, &text)
                }
            });
            if is_rust(path) && self.sources[1].role_of(path) == Role::Product {
                change
                    .statements
                    .insert(name.clone(), Statements::of(&after));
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

    pub(super) fn tree_of(&self, version: Version) -> Tree {
        let [code, tests] =
            [version.code, version.tests].map(|side| usize::from(side == Side::New));
        let mut tree = self.trees[code].clone();
        if code == tests {
            return tree;
        }
        for edit in self
            .with_sides(|sides| boxscore_source::blend(sides[code], sides[tests], &self.differing))
        {
            match edit {
                Edit::Write(path, text) => tree.write(&path, text.into()),
                Edit::Take(path, from) => tree.take(&path, &self.trees[tests], &from),
            }
        }
        tree
    }

    fn with_sides<T>(&self, work: impl FnOnce([boxscore_source::Side<'_>; 2]) -> T) -> T {
        let has = self
            .trees
            .each_ref()
            .map(|tree| move |path: &Path| tree.has(path));
        let read = self
            .trees
            .each_ref()
            .map(|tree| move |path: &Path| text_in(tree, path));
        work([0, 1].map(|side| boxscore_source::Side {
            sources: &self.sources[side],
            has: &has[side],
            read: &read[side],
        }))
    }
}
