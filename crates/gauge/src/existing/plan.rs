//! How a project's tests or benchmarks are to be run and counted.

use std::path::Path;

use anyhow::Result;
use boxscore_builder::Project;
use boxscore_format::Frame;
use boxscore_format::results::Selection;
use boxscore_judge::Names;
use boxscore_replica::Replica;
use boxscore_symbols::Part;

use crate::Settings;

/// How much detail to collect about a test or benchmark.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Only the case's figures. This is quickest, since few frames have to be looked up in the
    /// debug information.
    Counts,
    /// The figures, and the types and lines that allocate.
    Sites,
    /// The figures, the types and lines, and facts from sampled blocks, such as bytes that were
    /// never written. The case must run alone.
    Facts,
}

/// How one measurement of a project's cases is to be made.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub project: &'a Project,
    pub args: &'a Settings,
    /// The cases that the user has asked for.
    pub selection: &'a Selection,
    /// If this is given, no other scenario runs.
    pub only: Option<&'a Names>,
    /// The detail of the first run. Later runs only show whether the figures vary.
    pub detail: Detail,
    /// The least and the most runs of a case. It gets more than the least only if its figures vary.
    pub runs: (usize, usize),
    /// Whether each case gets a process of its own.
    pub is_alone: bool,
    /// If this is given, only what the product (the code that ships) allocates is counted.
    pub product: Option<Product<'a>>,
    /// The folder in which processes write which of their code has run. `None` for no coverage.
    pub coverage: Option<&'a Path>,
    /// The private copy of the repository, if the project is in one.
    pub copy: Option<&'a Replica>,
    /// Whether to print the last lines of output of a case that fails.
    pub shows_failures: bool,
}

/// Distinguishes the product (the code that ships) from tests and dependencies.
#[derive(Clone, Copy)]
pub struct Product<'a> {
    /// Says whether a frame is in the product, in a test, or in neither.
    pub part_of: &'a (dyn Fn(&Frame) -> Part + Sync),
    /// Whether `part_of` may answer [`Part::Aside`], for a test-only statement in the product.
    pub has_asides: bool,
}

impl<'a> Plan<'a> {
    /// The plan of `cargo boxscore run`, which finds out all that can be known about each case.
    pub fn of_run(project: &'a Project, args: &'a Settings, selection: &'a Selection) -> Plan<'a> {
        Plan {
            project,
            args,
            selection,
            only: None,
            detail: Detail::Facts,
            runs: (boxscore_runner::RUNS, boxscore_runner::UNSTABLE_RUNS),
            is_alone: true,
            product: None,
            coverage: None,
            copy: None,
            shows_failures: true,
        }
    }

    /// Whether the scenario with this name is to be measured.
    pub(super) fn takes(&self, name: &str) -> bool {
        self.selection.takes(name) && self.only.is_none_or(|only| only.contains(name))
    }

    /// Undoes any changes that tests or benchmarks have made to files in the private copy of the
    /// repository.
    pub(super) fn reset(&self) -> Result<()> {
        self.copy.map_or(Ok(()), Replica::reset)
    }
}
