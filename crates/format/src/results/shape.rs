//! The kinds of scenario, and the data that only one kind has.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::figures::{Figures, Range};
use super::growth::{Growth, Series};
use crate::site::Site;

/// What kind of thing was measured. In `results.json`, its fields are flattened into the scenario's
/// object.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Written<Repeats>", into = "Written<Option<Box<Repeats>>>")]
pub enum Shape {
    /// A suite's scenario, which is called many times.
    Suite(Box<Repeats>),
    /// One run of an existing test.
    #[default]
    Test,
    /// The first call of an existing benchmark's routine.
    Benchmark,
    /// One whole process, so its figures are totals.
    Program(Program),
}

/// The data that only a suite's scenario has, because it is called many times. The means per call
/// are in `ScenarioResult::per_call`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Repeats {
    /// The least of each figure in one call.
    pub min: Figures,
    /// The most of each figure in one call.
    pub max: Figures,
    /// The first call, which pays for caches and lazy statics.
    pub first_call: Figures,
    /// The first call's sites, and the range of its figures over several runs. `None` unless that
    /// call was made in a process of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first: Option<FirstCall>,
    /// Where several threads allocate, the peak depends on their timing. This is the sum of each
    /// thread's own peak, which no timing can exceed. `None` if only one thread allocates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peak_ceiling: Option<f64>,
    /// The lowest `peak_ceiling` that any run had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub least_peak_ceiling: Option<f64>,
    /// The series that this scenario belongs to, if it is run at several input sizes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub series: Option<Series>,
    /// How allocations grow over `series`. Only the scenario with the largest input has this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub growth: Option<Growth>,
    /// How bytes grow over `series`. Only the scenario with the largest input has this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes_growth: Option<Growth>,
    /// One phrase for each limit of its budget that a call broke.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub over_budget: Vec<String>,
}

/// How a process ended, and what its profile lacks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    /// Why allocations are missing from its profile, if any are.
    pub lacks: Vec<String>,
    /// How it ended, if that was seen.
    pub ended: Option<Ended>,
}

/// A [`Shape`] in the form that `results.json` stores. If none of the fields that mark a test, a
/// benchmark or a process is set, the scenario is read as a suite's.
///
/// `R` is `Option<Box<Repeats>>` for writing, and `Repeats` for reading. If an `Option` were read,
/// serde would turn faulty fields into `None` and report no error.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Written<R: Default> {
    #[serde(flatten)]
    repeats: R,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_test: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_benchmark: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_program: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    partial: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lacks: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ended: Option<Ended>,
}

impl From<Written<Repeats>> for Shape {
    fn from(written: Written<Repeats>) -> Shape {
        let (partial, mut lacks, ended) = (written.partial, written.lacks, written.ended);
        if partial && lacks.is_empty() {
            lacks.push("its recording could not grow".into());
        }
        if written.is_program || partial || ended.is_some() {
            Shape::Program(Program { lacks, ended })
        } else if written.is_test {
            Shape::Test
        } else if written.is_benchmark {
            Shape::Benchmark
        } else {
            written.repeats.into()
        }
    }
}

impl From<Shape> for Written<Option<Box<Repeats>>> {
    fn from(shape: Shape) -> Self {
        let mut written = Written::default();
        match shape {
            Shape::Suite(repeats) => written.repeats = Some(repeats),
            Shape::Test => written.is_test = true,
            Shape::Benchmark => written.is_benchmark = true,
            Shape::Program(program) => {
                written.is_program = true;
                written.partial = !program.lacks.is_empty();
                written.lacks = program.lacks;
                written.ended = program.ended;
            }
        }
        written
    }
}

impl From<Repeats> for Shape {
    fn from(repeats: Repeats) -> Shape {
        Shape::Suite(Box::new(repeats))
    }
}

/// A scenario's first call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FirstCall {
    /// The range of its figures, if they differed from run to run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unstable: Option<Range<Figures>>,
    /// Its sites, if it allocated differently from the later calls.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sites: Vec<Site<f64>>,
}

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ended {
    /// It exited with this code.
    Code(i32),
    /// This signal killed it.
    Signal(i32),
    /// Its process went on to run another program.
    Exec,
}

/// Such as `exited with code 3`.
impl fmt::Display for Ended {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Ended::Code(101) => write!(out, "exited with code 101, as after a panic"),
            Ended::Code(code) => write!(out, "exited with code {code}"),
            Ended::Exec => write!(out, "called `exec`, and became another program"),
            Ended::Signal(signal) => {
                write!(out, "was killed by signal {signal}")?;
                // These have the same number on every Unix.
                match signal {
                    1 => write!(out, " (SIGHUP)"),
                    2 => write!(out, " (SIGINT)"),
                    6 => write!(out, " (SIGABRT)"),
                    9 => write!(out, " (SIGKILL)"),
                    11 => write!(out, " (SIGSEGV)"),
                    13 => write!(out, " (SIGPIPE)"),
                    15 => write!(out, " (SIGTERM)"),
                    _ => Ok(()),
                }
            }
        }
    }
}
