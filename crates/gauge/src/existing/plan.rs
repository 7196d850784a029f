//! How a project's tests or benchmarks are to be run and counted.

use std::path::Path;

use anyhow::Result;
use boxscore_format::Frame;
use boxscore_symbols::Part;

/// How much is to be known about a case.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Detail {
    /// Only the case's figures, for which few frames need a name.
    Counts,
    /// The figures, and the types and lines that allocate.
    Sites,
    /// All that `Sites` gives, and the facts from samples of the blocks. The case must run alone.
    Facts,
}

/// How one measurement of a project's cases is to be made.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    /// The detail of the first run. Later runs only show whether the figures vary.
    pub detail: Detail,
    /// How many times every case runs, and how many times a case runs if its figures vary.
    pub runs: (usize, usize),
    /// Each case gets a process of its own.
    pub is_alone: bool,
    /// If this is given, only what the product allocates is counted.
    pub product: Option<Product<'a>>,
    /// The folder in which processes are to say which of their code has run.
    pub coverage: Option<&'a Path>,
    /// Undoes what cases have done to the project's files.
    pub reset: &'a dyn Fn() -> Result<()>,
    /// The last lines of a case that fails are printed.
    pub shows_failures: bool,
}

/// Tells the product's code from the rest.
#[derive(Clone, Copy)]
pub struct Product<'a> {
    /// Says whether a frame is in the product, in a test, or in neither.
    pub part_of: &'a (dyn Fn(&Frame) -> Part + Sync),
    /// `part_of` may answer [`Part::Aside`].
    pub has_asides: bool,
}

/// The part of a [`Plan`] that one process needs.
#[derive(Clone, Copy)]
pub(super) struct Counting<'a> {
    pub detail: Detail,
    pub product: Option<Product<'a>>,
    pub coverage: Option<&'a Path>,
}
