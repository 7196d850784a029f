//! The flags that choose what to build and run, which several commands share. Each command's own
//! flags are in its module. The comments on all flags are the text of `--help`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use boxscore_builder::Options;
use boxscore_format::results::Source;
use boxscore_gauge::Settings;
use clap::Args;

#[derive(Args)]
pub struct Existing {
    /// Make a scenario of each existing test, in place of running suites
    #[arg(long, conflicts_with = "benches")]
    pub tests: bool,
    /// Make a scenario of each criterion or divan benchmark, in place of running suites
    #[arg(long)]
    pub benches: bool,
}

impl Existing {
    pub fn source(&self, targets: &Suites) -> Source {
        if self.benches {
            Source::Benches
        } else if self.tests || targets.lib || !targets.test.is_empty() || !targets.bin.is_empty() {
            Source::Tests
        } else {
            Source::Suites
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Scenarios")]
pub struct Suites {
    /// Run only this bench target (can be repeated)
    #[arg(long, value_name = "NAME")]
    pub bench: Vec<String>,
    /// Run only the library's unit tests
    #[arg(long)]
    pub lib: bool,
    /// Run only this test target (can be repeated)
    #[arg(long, value_name = "NAME")]
    pub test: Vec<String>,
    /// Run only this program's unit tests (can be repeated)
    #[arg(long, value_name = "NAME")]
    pub bin: Vec<String>,
    /// How long one call may take before it counts as hung [default: 30, and 600 for a test or a benchmark]
    #[arg(long, value_name = "SECONDS", env = "BOXSCORE_TIMEOUT", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Show what scenarios print
    #[arg(long)]
    pub nocapture: bool,
    #[command(flatten)]
    pub cargo: Cargo,
}

impl Suites {
    pub fn settings(&self) -> Settings {
        Settings {
            bench: self.bench.clone(),
            lib: self.lib,
            test: self.test.clone(),
            bin: self.bin.clone(),
            timeout: self.timeout,
            nocapture: self.nocapture,
            cargo: self.cargo.options(),
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Cargo")]
pub struct Cargo {
    /// The package to use (can be repeated)
    #[arg(short, long, value_name = "NAME")]
    pub package: Vec<String>,
    /// Use every package in the workspace
    #[arg(long)]
    pub workspace: bool,
    /// With --workspace, leave this package out (can be repeated)
    #[arg(long, value_name = "NAME", requires = "workspace")]
    pub exclude: Vec<String>,
    /// Features to turn on, with commas or spaces between
    #[arg(short = 'F', long)]
    pub features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    pub all_features: bool,
    /// Leave the default features off
    #[arg(long)]
    pub no_default_features: bool,
    /// The Cargo profile [default: bench for suites and benches, test for tests, release for programs]
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// Use the release profile
    #[arg(short, long, conflicts_with = "profile")]
    pub release: bool,
    /// How many builds, tests or benchmarks run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// The folder for all that is built
    #[arg(long, value_name = "DIR")]
    pub target_dir: Option<PathBuf>,
    /// Build for this target, which must run on this machine
    #[arg(long, value_name = "TRIPLE")]
    pub target: Option<String>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
    /// Leave Cargo.lock as it is
    #[arg(long)]
    pub locked: bool,
    /// Stay off the network
    #[arg(long)]
    pub offline: bool,
    /// Both --locked and --offline
    #[arg(long)]
    pub frozen: bool,
}

impl Cargo {
    pub fn options(&self) -> Options {
        let release = self.release.then(|| "release".into());
        Options {
            package: self.package.clone(),
            workspace: self.workspace,
            exclude: self.exclude.clone(),
            features: self.features.clone(),
            all_features: self.all_features,
            no_default_features: self.no_default_features,
            profile: self.profile.clone().or(release),
            jobs: self.jobs,
            target_dir: self.target_dir.clone(),
            target: self.target.clone(),
            manifest_path: self.manifest_path.clone(),
            locked: self.locked,
            offline: self.offline,
            frozen: self.frozen,
        }
    }
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.strip_suffix('s').unwrap_or(text).parse() {
        Ok(seconds @ 0.001..=86_400.0) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("give a number of seconds from 0.001 to 86400, such as 0.5"),
    }
}
