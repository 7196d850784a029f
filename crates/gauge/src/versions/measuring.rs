//! Builds one version of the project in the private copy of its repository, and measures its tests.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use boxscore_builder::{BuildFailure, Executable, Project, Stage};
use boxscore_format::Frame;
use boxscore_format::results::{FORMAT, Results, Source};
use boxscore_host::{scratch, terminal};
use boxscore_judge::{Gauge, Lines, Measurement, Names, Request, Version};
use boxscore_replica::Tree;
use boxscore_source::Role;
use boxscore_symbols::Part;
use boxscore_watcher::sharing;

use super::kept::Kept;
use super::sides::{Sides, Versions};
use crate::existing::{self, Detail, Plan, Product};
use crate::measure::Measured;

/// Measures whichever version the judge asks for, in the private copy.
pub(super) struct CopyGauge<'a> {
    sides: &'a Sides<'a>,
    /// The user's name for the base revision, for messages.
    base: &'a str,
    /// The changed files whose line coverage is wanted.
    files: Vec<&'a str>,
    /// The files of each version that has been asked for, without the tests that do not compile.
    trees: HashMap<Version, Tree>,
}

impl Gauge for CopyGauge<'_> {
    fn measure(&mut self, request: &Request<'_>) -> Result<Measurement> {
        let is_base = request.version == Version::OLD;
        let is_whole = !is_blend(request.version) && request.only.is_none();
        // A suite's differences are not confirmed by a rerun, so its figures are never cached.
        let is_suite = self.sides.versions.selection.source == Source::Suites;
        let uses_kept = !is_suite && (is_base || is_whole);
        let kept = uses_kept.then(|| self.kept(request.version)).transpose()?;
        let usable = kept.as_ref().filter(|_| is_base && is_whole);
        if let Some(results) = usable.and_then(Kept::get) {
            let lines = None;
            return Ok(Measurement { results, lines });
        }
        let measurement = match self.run(request) {
            Err(error) if is_base => Err(error.context(format!("at revision {}", self.base))),
            other => other,
        }?;
        match kept {
            Some(kept) if is_whole => kept.put(&measurement.results)?,
            Some(kept) => kept.note_noise(&measurement.results)?,
            None => {}
        }
        Ok(measurement)
    }
}

/// Whether a version has the code of one side and the tests of the other.
fn is_blend(version: Version) -> bool {
    version.code != version.tests
}

impl<'a> CopyGauge<'a> {
    /// `base` is what messages call the earlier version. `files` are those whose coverage is wanted.
    pub fn new(sides: &'a Sides<'a>, base: &'a str, files: Vec<&'a str>) -> CopyGauge<'a> {
        CopyGauge {
            sides,
            base,
            files,
            trees: HashMap::new(),
        }
    }

    /// The cache file for the figures of `version`.
    fn kept(&self, version: Version) -> Result<Kept> {
        let Versions { project, copy, .. } = self.sides.versions;
        let packages = Vec::from_iter(
            project
                .selected()?
                .into_iter()
                .map(|package| &package.id.repr),
        );
        let selection = serde_json::to_string(&self.sides.versions.selection)?;
        let asked = (&self.sides.versions.args, selection, packages);
        let files = copy.identity_of(&self.sides.tree_of(version));
        let key = (asked, files, project.configuration()?);
        Ok(Kept::at(copy.build_folder(), key))
    }

    fn run(&mut self, request: &Request<'_>) -> Result<Measurement> {
        let (versions, version) = (self.sides.versions, request.version);
        let mut results = Results {
            format: FORMAT,
            build: versions.project.toolchain()?,
            selection: versions.selection.clone(),
            ..Results::default()
        };
        let is_first = !self.trees.contains_key(&version);
        let tree = self.trees.entry(version);
        let tree = tree.or_insert_with(|| self.sides.tree_of(version));
        // If the version has nothing to run, it has no scenario, and none of its lines has run.
        if versions.has_workspace(tree) && !request.only.is_some_and(Names::is_empty) {
            let (title, role) = self.names_of(version);
            match request.only.filter(|_| !is_first) {
                Some(names) => terminal::status("Repeating", format!("{} on {title}", names.len())),
                None => terminal::status("Measuring", title),
            }
            let is_shown = is_first && !is_blend(version);
            if versions.selection.source == Source::Suites {
                let project = self.open(version, Stage::Suites, true)?;
                let mut measured = Measured::count(&project, &versions.args, results.selection)?;
                if request.needs_sites {
                    measured.name_types()?;
                }
                results = measured.results;
            } else if let Some((project, binaries)) = self.build(request, role, is_shown)? {
                return self.run_tests(request, &project, &binaries, is_shown);
            }
        }
        let lines = Some(Lines::default());
        Ok(Measurement { results, lines })
    }

    /// Two names for a version: a title for messages, and a short label such as `base`. Each label
    /// has its own build of the workspace's crates.
    fn names_of(&self, version: Version) -> (String, &'static str) {
        let base = self.base;
        match version {
            Version::OLD => (base.into(), "base"),
            Version::NEW => ("the new code".into(), "work"),
            Version::OLD_TESTS => (
                format!("the new code, with the tests of {base}"),
                "old-tests",
            ),
            _ => (format!("{base}, with the new tests"), "new-tests"),
        }
    }

    /// Writes a version into the private copy, and opens it. With `is_shown`, its build prints
    /// cargo's messages.
    fn open(&self, version: Version, stage: Stage, is_shown: bool) -> Result<Project> {
        let Versions { project, copy, .. } = self.sides.versions;
        let mut project = project.in_copy(copy, self.trees[&version].clone(), stage)?;
        if version != Version::NEW || !self.sides.is_of_working_tree {
            project.take_as_revision()?;
        }
        project.is_quiet = !is_shown;
        Ok(project)
    }

    /// Builds the tests of the requested version. `None` if it has none of the chosen packages, or
    /// if it mixes one side's code with the other's tests and cannot be made to compile.
    fn build(
        &mut self,
        request: &Request<'_>,
        role: &'static str,
        is_shown: bool,
    ) -> Result<Option<(Project, Vec<Executable>)>> {
        let (versions, version) = (self.sides.versions, request.version);
        let source = versions.selection.source;
        loop {
            let project = match self.open(version, Stage::Tests(role), is_shown) {
                Ok(project) if project.has_selection() => project,
                Err(error) if !is_blend(version) => return Err(error),
                _ => return Ok(None),
            };
            let failure = match existing::build(&project, &versions.args, source, request.only) {
                Ok(binaries) => return Ok(Some((project, binaries))),
                Err(error) if is_blend(version) => error.downcast::<BuildFailure>()?,
                Err(error) => {
                    terminal::say_aside(versions.copy.what_is_left_out());
                    return Err(error);
                }
            };
            if !self.drop_what_fails(version, &project, &failure) {
                let heading = "These tests do not build with the other side's code";
                terminal::say_quoted(heading, &failure.messages);
                return Ok(None);
            }
        }
    }

    /// Takes the test code that does not compile out of a version that mixes one side's code with
    /// the other's tests, so that the rest can be compared. Returns whether anything was taken out.
    fn drop_what_fails(
        &mut self,
        version: Version,
        project: &Project,
        failure: &BuildFailure,
    ) -> bool {
        /// The text that replaces a whole file of tests, if the code that fails cannot be taken out
        /// by itself. It compiles as a target's root with any harness, and as a module.
        const NO_TESTS: &str = "fn main() {}\n";

        let versions = self.sides.versions;
        let tree = self.trees.get_mut(&version).expect("it has been built");
        let sources = versions.sources(&project.members(), tree);
        let mut has_dropped = false;
        for (place, offsets) in &failure.errors {
            let path = versions.in_tree(place);
            let Some(text) = tree.text(&path) else {
                continue;
            };
            let is_of_product = sources.role_of(&path) != Role::Test;
            let left = boxscore_source::without_tests_at(&text, offsets, is_of_product);
            if let Some(left) =
                left.or((!is_of_product && text != NO_TESTS).then(|| NO_TESTS.into()))
            {
                tree.write(&path, left.into());
                has_dropped = true;
            }
        }
        has_dropped
    }

    fn run_tests(
        &self,
        request: &Request<'_>,
        project: &Project,
        binaries: &[Executable],
        is_shown: bool,
    ) -> Result<Measurement> {
        let versions = self.sides.versions;
        let members = project.members();
        let sources = versions.sources(&members, &self.trees[&request.version]);
        let root = versions.in_tree(&project.source_root);
        let targets = members.iter().flat_map(|member| &member.targets);
        let shipped = targets.filter(|target| !target.is_test() && !target.is_bench());
        let crates = HashSet::<_>::from_iter(shipped.map(|target| target.name.replace('-', "_")));
        let part_of = |frame: &Frame| match (&frame.file, frame.function.split("::").next()) {
            (Some(file), _) if frame.own => {
                match sources.role_at(&root.join(file), frame.line.unwrap_or(0)) {
                    Role::Product | Role::Tool => Part::Product,
                    Role::Test => Part::Test,
                    Role::Aside => Part::Aside,
                }
            }
            // Code that a build script generates for one of the product's crates counts as product
            // code.
            (Some(file), Some(name)) if file.starts_with("out/") && crates.contains(name) => {
                Part::Product
            }
            _ => Part::Foreign,
        };
        let coverage = request.needs_lines.then(scratch::new_folder).transpose()?;
        let plan = Plan {
            project,
            args: &versions.args,
            selection: &versions.selection,
            only: request.only,
            detail: match request.needs_sites {
                true => Detail::Sites,
                false => Detail::Counts,
            },
            runs: (request.runs, request.runs),
            is_alone: request.is_alone,
            product: Some(Product {
                part_of: &part_of,
                has_asides: sources.has_asides(),
            }),
            coverage: coverage.as_ref().map(|folder| folder.path()),
            copy: Some(&versions.copy),
            shows_failures: is_shown,
        };
        let mut measurement = existing::measure(binaries, &plan, &self.files)?;
        sharing::finish(&mut measurement.results, &project.source_root);
        Ok(measurement)
    }
}
