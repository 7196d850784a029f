//! The results of one run, with how its code was built and which command ran it.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::experiment::Experiment;
use super::patch::Patch;
use super::scenario::ScenarioResult;
use super::selection::Selection;
use super::shape::Ended;

/// The version of `results.json`.
pub const FORMAT: u32 = 1;

/// The whole of a `results.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Results {
    /// Always [`FORMAT`] when written.
    pub format: u32,
    /// How the code was built.
    #[serde(default)]
    pub build: Build,
    /// What was run, and when.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub invocation: Option<Invocation>,
    /// Which scenarios were asked for.
    #[serde(default)]
    pub selection: Selection,
    /// The result of each scenario, in the order that they ran.
    pub scenarios: Vec<ScenarioResult>,
    /// Runs of the CollectionCount experiment, which samples a scenario as it loops.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub experiments: Vec<Experiment>,
    /// Proposed edits. Empty except in results that an earlier release saved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patches: Vec<Patch>,
    /// The source text around each site's line, as it was during the run. The keys are the file and
    /// the line number.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<String, BTreeMap<u32, String>>,
}

impl Results {
    /// Whether a profiled command was seen to end in any way but with code 0.
    pub fn has_ended_badly(&self) -> bool {
        let program = self.last_of_command().and_then(ScenarioResult::program);
        program.is_some_and(|program| !matches!(program.ended, None | Some(Ended::Code(0))))
    }

    /// The process that decides how the profiled command ended. This is the first process that did
    /// not call `exec`, since a program that takes over by `exec` is listed as the next scenario.
    /// `None` if there is no such process, as in a suite's results.
    pub fn last_of_command(&self) -> Option<&ScenarioResult> {
        let is_last = |one: &&ScenarioResult| one.program().is_some() && !one.has_called_exec();
        self.scenarios.iter().find(is_last)
    }

    /// How a profiled command ended, in words. `None` if these results are not of a program. If the
    /// command called `exec` and the program that took over failed, this says how that one ended too.
    pub fn fate(&self) -> Option<String> {
        let first = self.scenarios.first()?;
        let mut fate = first.fate()?;
        if first.has_called_exec() && self.has_ended_badly() {
            fate += &format!(". Then {}", self.last_of_command()?.fate()?);
        }
        Some(fate)
    }

    /// The name of the baseline's section for these results: the target, followed by ` --tests` or
    /// ` --benches` where that applies. Figures of two sections are never compared.
    pub fn section(&self) -> String {
        format!("{}{}", self.build.target, self.selection.source.flag())
    }

    /// Whether these results profile a whole program. Each scenario is then one process, and its
    /// figures are totals, not means per call.
    pub fn is_of_program(&self) -> bool {
        let first = self.scenarios.first();
        first.is_some_and(|first| first.program().is_some())
    }

    /// Puts each of `scenarios` in place of the scenario that has the same name, or appends it if
    /// there is none.
    pub fn replace(&mut self, scenarios: Vec<ScenarioResult>) {
        let named = scenarios.into_iter().map(|one| (one.name.clone(), one));
        let mut by_name = BTreeMap::from_iter(named);
        for scenario in &mut self.scenarios {
            if let Some(other) = by_name.remove(&scenario.name) {
                *scenario = other;
            }
        }
        self.scenarios.extend(by_name.into_values());
    }

    /// The [finished](Self::finished) scenarios, by name.
    pub fn by_name(&self) -> HashMap<&str, &ScenarioResult> {
        self.finished().map(|one| (&*one.name, one)).collect()
    }

    /// The scenarios that ran without an error. A failed scenario has no figures, and its zeros
    /// would read as an improvement.
    pub fn finished(&self) -> impl Iterator<Item = &ScenarioResult> {
        self.scenarios.iter().filter(|one| one.error.is_none())
    }
}

/// The command that made some results.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Invocation {
    /// The command line, without local folders and secrets.
    pub command: String,
    /// When the command ran, in UTC and in the form of RFC 3339.
    pub time: String,
    /// The hash of the commit that was checked out.
    pub commit: Option<String>,
    /// Whether tracked files differed from `commit`.
    pub modified: bool,
}

/// How the measured code was built. Any of these settings can change the counts of the same code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Build {
    /// Such as `x86_64-unknown-linux-gnu`.
    pub target: String,
    /// Such as `rustc 1.95.0`.
    pub toolchain: String,
    /// The Cargo profile.
    pub profile: String,
    /// The features asked for.
    pub features: String,
}

impl Build {
    /// The toolchain, the profile and the features, on one line.
    pub fn settings(&self) -> String {
        format!(
            "{}, {} profile, {} features",
            self.toolchain, self.profile, self.features
        )
    }
}
