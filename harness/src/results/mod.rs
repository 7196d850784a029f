//! What a run produces. `results.json`, the terminal, the report and the gate all read these types.

mod experiment;
mod figures;
mod growth;
mod scenario;
mod selection;
pub mod text;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use experiment::{Experiment, Sample, managed_size, modelled_collections};
pub use figures::{Figures, Metric, Range};
pub use growth::{Growth, Series};
pub use scenario::{Lesson, Line, Reference, ScenarioResult, Timeline};
pub use selection::{Selection, Shard};

/// The version of `results.json`, and of what a suite says to `cargo boxscore`.
pub const FORMAT: u32 = 1;

/// The whole of a `results.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Results {
    /// Always [`FORMAT`] when written.
    pub format: u32,
    /// How the code was built.
    #[serde(default)]
    pub build: Build,
    /// Which scenarios were asked for.
    #[serde(default)]
    pub selection: Selection,
    /// In the order that they ran.
    pub scenarios: Vec<ScenarioResult>,
    /// Runs of the CollectionCount experiment.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub experiments: Vec<Experiment>,
    /// The lines around each site, by file and line number, as they were during the run.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<String, BTreeMap<u32, String>>,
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
    /// The target and toolchain of this program. Only cargo knows the rest.
    pub fn current() -> Build {
        Build {
            target: env!("BOXSCORE_TARGET").into(),
            toolchain: env!("BOXSCORE_TOOLCHAIN").into(),
            ..Build::default()
        }
    }

    /// All but the target, on one line.
    pub fn settings(&self) -> String {
        format!("{}, {} profile, {} features", self.toolchain, self.profile, self.features)
    }
}

/// Fails if two scenarios have one name.
pub fn check_unique<'a>(mut names: impl Iterator<Item = &'a str>) -> Result<(), String> {
    let mut seen = std::collections::HashSet::new();
    names
        .find(|name| !seen.insert(*name))
        .map_or(Ok(()), |name| Err(format!("two scenarios are named {name:?}; rename one of them")))
}
