//! What the user has asked of cargo.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// The user's flags for cargo. Each field stands for the cargo flag of the same name.
#[derive(Clone, Default, Hash)]
pub struct Options {
    /// The packages to use.
    pub package: Vec<String>,
    /// Use every package in the workspace.
    pub workspace: bool,
    /// With --workspace, leave this package out.
    pub exclude: Vec<String>,
    /// Features to turn on, with commas or spaces between.
    pub features: Vec<String>,
    /// Turn on every feature.
    pub all_features: bool,
    /// Leave the default features off.
    pub no_default_features: bool,
    /// The Cargo profile. `None` means the default for the command.
    pub profile: Option<String>,
    /// How many compilations, tests or benchmarks run at once.
    pub jobs: Option<NonZeroUsize>,
    /// The folder for all that is built.
    pub target_dir: Option<PathBuf>,
    /// Build for this target, which must run on this machine.
    pub target: Option<String>,
    /// Path to Cargo.toml.
    pub manifest_path: Option<PathBuf>,
    /// Leave Cargo.lock as it is.
    pub locked: bool,
    /// Stay off the network.
    pub offline: bool,
    /// Both --locked and --offline.
    pub frozen: bool,
}

impl Options {
    /// Each feature that `--features` names.
    pub(super) fn named_features(&self) -> BTreeSet<&str> {
        let names = self.features.iter().flat_map(|list| list.split([',', ' ']));
        names.filter(|name| !name.is_empty()).collect()
    }
}
