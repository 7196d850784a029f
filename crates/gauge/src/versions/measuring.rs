//! Builds a version in the private copy, and measures its tests.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};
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
use super::sides::{Sides, text_in};
use crate::existing::{Binaries, Detail, Plan, Product};
use crate::measure::Measured;

/// Measures whichever version the judge asks for, in the private copy.
pub struct CopyGauge<'a> {
    sides: &'a Sides<'a>,
    /// What the user calls the base.
    base: &'a str,
    /// The changed files whose lines are asked about.
    files: Vec<&'a str>,
    /// The files of each version that has been asked for, without the tests that do not compile.
    trees: HashMap<Version, Tree>,
}

/// One version, laid out and built.
struct Built {
    project: Project,
    binaries: Vec<Executable>,
}

impl Gauge for CopyGauge<'_> {
    fn measure(&mut self, request: &Request<'_>) -> Result<Measurement> {
        let is_whole = request.version.code == request.version.tests && request.only.is_none();
        let kept = is_whole
            .then(|| self.kept(request.version))
            .transpose()?
            .flatten();
        let earlier = kept
            .as_ref()
            .filter(|_| request.version == Version::OLD)
            .and_then(Kept::get);
        if let Some(results) = earlier {
            return Ok(Measurement {
                results,
                lines: None,
            });
        }
        let measurement = match self.run(request) {
            Err(error) if request.version == Version::OLD => {
                Err(error).with_context(|| format!("at revision {}", self.base))
            }
            other => other,
        }?;
        if let Some(kept) = kept {
            kept.put(&measurement.results)?;
        } else if request.version == Version::OLD
            && let Some(kept) = self.kept(Version::OLD)?
        {
            kept.note_noise(&measurement.results)?;
        }
        Ok(measurement)
    }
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

    /// A suite's figures are compared with no second look, so they are never kept.
    fn kept(&self, version: Version) -> Result<Option<Kept>> {
        let setting = self.sides.setting;
        if setting.selection.source == Source::Suites {
            return Ok(None);
        }
        let packages = Vec::from_iter(
            setting
                .project
                .selected()?
                .into_iter()
                .map(|package| &package.id.repr),
        );
        let asked = (
            setting.args,
            serde_json::to_string(&setting.selection)?,
            packages,
        );
        let files = setting.copy.identity_of(&self.sides.tree_of(version));
        let key = (asked, files, setting.project.configuration()?);
        Ok(Some(Kept::at(setting.copy.build_folder(), key)))
    }

    fn run(&mut self, request: &Request<'_>) -> Result<Measurement> {
        let setting = self.sides.setting;
        let nothing = Measurement {
            results: Results {
                format: FORMAT,
                build: setting.project.toolchain()?,
                selection: setting.selection.clone(),
                ..Results::default()
            },
            lines: Some(Lines::default()),
        };
        let is_first = !self.trees.contains_key(&request.version);
        let tree = self
            .trees
            .entry(request.version)
            .or_insert_with(|| self.sides.tree_of(request.version));
        if !setting.has_workspace(tree) || request.only.is_some_and(Names::is_empty) {
            return Ok(nothing);
        }
        self.announce(request, is_first);
        if setting.selection.source == Source::Suites {
            let project = self.open(request.version, true)?;
            let mut measured = Measured::count(&project, setting.args, setting.selection.clone())?;
            if request.needs_sites {
                measured.name_types()?;
            }
            return Ok(Measurement {
                results: measured.results,
                lines: None,
            });
        }
        match self.build(request, is_first)? {
            Some(built) => self.run_tests(request, built, is_first),
            None => Ok(nothing),
        }
    }

    fn announce(&self, request: &Request<'_>, is_first: bool) {
        let version = match request.version {
            Version::OLD => self.base.into(),
            Version::NEW => "the new code".into(),
            Version::OLD_TESTS => format!("the new code, with the tests of {}", self.base),
            _ => format!("{}, with the new tests", self.base),
        };
        match request.only.filter(|_| !is_first) {
            Some(names) => {
                terminal::status("Repeating", format_args!("{} on {version}", names.len()))
            }
            None => terminal::status("Measuring", version),
        }
    }

    fn open(&self, version: Version, is_shown: bool) -> Result<Project> {
        let setting = self.sides.setting;
        let stage = match version {
            _ if setting.selection.source == Source::Suites => Stage::Suites,
            Version::OLD => Stage::Tests("base"),
            Version::NEW => Stage::Tests("work"),
            Version::OLD_TESTS => Stage::Tests("old-tests"),
            _ => Stage::Tests("new-tests"),
        };
        let mut project =
            setting
                .project
                .in_copy(&setting.copy, self.trees[&version].clone(), stage)?;
        if version != Version::NEW || !self.sides.is_of_working_tree {
            project.take_as_revision()?;
        }
        project.is_quiet = !is_shown;
        Ok(project)
    }

    /// `None` if the version has none of the packages, or is a blend that cannot be made to compile.
    fn build(&mut self, request: &Request<'_>, is_first: bool) -> Result<Option<Built>> {
        let setting = self.sides.setting;
        let is_blend = request.version.code != request.version.tests;
        loop {
            let project = match self.open(request.version, is_first && !is_blend) {
                Ok(project) if project.has_selection() => project,
                Err(error) if !is_blend => return Err(error),
                _ => return Ok(None),
            };
            let failure =
                match Binaries::build(&project, setting.args, &setting.selection, request.only) {
                    Ok(binaries) => return Ok(Some(Built { project, binaries })),
                    Err(error) if is_blend => error.downcast::<BuildFailure>()?,
                    Err(error) => {
                        terminal::say_aside(setting.copy.what_is_left_out());
                        return Err(error);
                    }
                };
            if !self.drop_what_fails(request.version, &project, &failure) {
                terminal::say_quoted(
                    "These tests do not build with the other side's code",
                    &failure.messages,
                );
                return Ok(None);
            }
        }
    }

    /// Takes the test code that does not compile out of a blend, so that the rest can be compared.
    /// Returns whether there was any.
    fn drop_what_fails(
        &mut self,
        version: Version,
        project: &Project,
        failure: &BuildFailure,
    ) -> bool {
        /// It compiles as a test's first file with any harness, and as a module.
        const NO_TESTS: &str = "fn main() {}\n";

        let setting = self.sides.setting;
        let tree = self.trees.get_mut(&version).expect("it has been built");
        let sources = setting.sources(Some(project), tree);
        let mut has_dropped = false;
        for (place, offsets) in &failure.errors {
            let path = setting.in_tree(place);
            let Some(text) = text_in(tree, &path) else {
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
        Built { project, binaries }: Built,
        is_first: bool,
    ) -> Result<Measurement> {
        let setting = self.sides.setting;
        let sources = setting.sources(Some(&project), &self.trees[&request.version]);
        let root = setting.in_tree(&project.source_root);
        let targets = project
            .members()
            .into_iter()
            .flat_map(|member| &member.targets);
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
            // What a build script writes for a crate of the product's is the product's too.
            (Some(file), Some(name)) if file.starts_with("out/") && crates.contains(name) => {
                Part::Product
            }
            _ => Part::Foreign,
        };
        let coverage = request.needs_lines.then(scratch::new_folder).transpose()?;
        let plan = Plan {
            detail: if request.needs_sites {
                Detail::Sites
            } else {
                Detail::Counts
            },
            runs: (request.runs, request.runs),
            is_alone: request.is_alone,
            product: Some(Product {
                part_of: &part_of,
                has_asides: sources.has_asides(),
            }),
            coverage: coverage.as_ref().map(|folder| folder.path()),
            reset: &|| setting.copy.reset(),
            shows_failures: is_first && request.version.code == request.version.tests,
        };
        let binaries = Binaries {
            project: &project,
            args: setting.args,
            selection: &setting.selection,
            only: request.only,
            all: binaries,
        };
        let mut measurement = binaries.measure(&plan, &self.files)?;
        sharing::finish(&mut measurement.results, &project.source_root);
        Ok(measurement)
    }
}
