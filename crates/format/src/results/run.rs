//! The whole of a run.

use std::collections::BTreeMap;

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
    /// In the order that they ran.
    pub scenarios: Vec<ScenarioResult>,
    /// Runs of the CollectionCount experiment.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub experiments: Vec<Experiment>,
    /// Only results that an earlier release saved have any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patches: Vec<Patch>,
    /// The lines around each site, by file and line number, as they were during the run.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<String, BTreeMap<u32, String>>,
}

impl Results {
    /// Whether it is a whole program's, whose command was seen to end, and not with code 0.
    pub fn has_ended_badly(&self) -> bool {
        let ended = self
            .last_of_command()
            .and_then(|last| last.program()?.ended);
        ended.is_some_and(|ended| ended != Ended::Code(0))
    }

    /// Of a whole program's processes, the one whose ending is the command's. After an `exec`,
    /// the program that took over comes next.
    pub fn last_of_command(&self) -> Option<&ScenarioResult> {
        let is_last = |scenario: &&ScenarioResult| {
            scenario
                .program()
                .is_some_and(|program| program.ended != Some(Ended::Exec))
        };
        self.scenarios.iter().find(is_last)
    }

    /// The part of a baseline that these belong to. Figures of two sections are never compared.
    pub fn section(&self) -> String {
        format!("{}{}", self.build.target, self.selection.source.flag())
    }

    /// Whether these are the processes of a whole program, whose figures are totals.
    pub fn is_of_program(&self) -> bool {
        self.scenarios
            .first()
            .is_some_and(|scenario| scenario.program().is_some())
    }

    /// Puts each of `scenarios` in the place of the one that has its name, or else at the end.
    pub fn replace(&mut self, scenarios: Vec<ScenarioResult>) {
        let named = scenarios
            .into_iter()
            .map(|scenario| (scenario.name.clone(), scenario));
        let mut by_name = BTreeMap::from_iter(named);
        for scenario in &mut self.scenarios {
            if let Some(other) = by_name.remove(&scenario.name) {
                *scenario = other;
            }
        }
        self.scenarios.extend(by_name.into_values());
    }

    /// The scenarios that have figures. One that did not finish has none, and a
    /// zero would read as an improvement.
    pub fn finished(&self) -> impl Iterator<Item = &ScenarioResult> {
        self.scenarios
            .iter()
            .filter(|scenario| scenario.error.is_none())
    }
}

/// The command that made some results.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Invocation {
    /// As it was typed, without local folders and secrets.
    pub command: String,
    /// In UTC, as RFC 3339 has it.
    pub time: String,
    /// The hash of the commit that was checked out.
    pub commit: Option<String>,
    /// Tracked files differed from that commit.
    pub modified: bool,
}

/// What can change the counts, apart from the code.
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
    /// All but the target, on one line.
    pub fn settings(&self) -> String {
        format!(
            "{}, {} profile, {} features",
            self.toolchain, self.profile, self.features
        )
    }
}
