//! The command line. These comments are the text of `--help`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use boxscore_builder::Options;
use boxscore_format::results::{Shard, Source};
use boxscore_gauge::Settings;
use clap::{Args, Parser, Subcommand, ValueEnum};

/// Counts allocations, names their types and lines, and fails CI when they get worse
#[derive(Parser)]
#[command(name = "cargo-boxscore", bin_name = "cargo boxscore", version)]
#[command(after_help = "Exit code: 0 passed, 1 a regression or a broken budget, 2 could not run.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the built-in catalogue and write its report
    Demo(Demo),
    /// Add a first suite to a package
    Init(Init),
    /// Measure your tests, benchmarks or suites, and write a report
    Run(Run),
    /// Fail if the code allocates more than at a revision, or a suite more than its baseline
    Check(Check),
    /// Compare two saved results, or two baselines
    Compare(Compare),
    /// Find the first commit at which a scenario is worse
    Bisect(Bisect),
    /// Show what each commit did to the baseline
    History(History),
    /// Render saved results again
    Report(Report),
    /// Explore saved results in the terminal
    Show(Show),
    /// Profile a whole program, with no change to it
    Profile(ProfileProgram),
    /// Show what the heap holds, by type and by field, and what to box or unbox
    Heap(Heap),
    /// Call one of your scenarios without end, and sample its allocations
    Experiment(Experiment),
    #[command(hide = true)]
    Catalogue,
}

#[derive(Args)]
pub struct Demo {
    /// Run the experiment on this scenario, in place of the usual seven (can be repeated)
    #[arg(long, value_name = "NAME")]
    pub experiment: Vec<String>,
    #[command(flatten)]
    pub sampling: Sampling,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Init {
    /// The package to add the suite to
    #[arg(short, long, value_name = "NAME")]
    pub package: Option<String>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
}

#[derive(Args)]
pub struct Run {
    /// Run only scenarios whose name contains this
    pub filter: Option<String>,
    /// Leave out scenarios whose name contains this (can be repeated)
    #[arg(long, value_name = "TEXT")]
    pub skip: Vec<String>,
    /// Run one part of the scenarios, such as 2/4
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// With `json`, print rustc's messages, failures and wasteful lines as cargo's diagnostics
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    pub message_format: MessageFormat,
    #[command(flatten)]
    pub existing: Existing,
    #[command(flatten)]
    pub suites: Suites,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum MessageFormat {
    Human,
    #[value(alias = "json-diagnostic-rendered-ansi")]
    Json,
}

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
pub struct Check {
    /// Write the baseline, in place of comparing with it
    #[arg(long, conflicts_with = "against")]
    pub update: bool,
    /// The baseline file [default: boxscore.baseline in the workspace]
    #[arg(long, value_name = "FILE", conflicts_with = "against")]
    pub baseline: Option<PathBuf>,
    /// Compare with a git revision, in place of the baseline [default: where this work began].
    /// Tests and benchmarks have no baseline, and are always compared in this way
    #[arg(long, value_name = "REVISION")]
    pub against: Option<Option<String>>,
    /// Also show how the baseline differs from this branch's [default: a pull request's base]
    #[arg(long, value_name = "REVISION", conflicts_with = "against")]
    pub base: Option<String>,
    /// Use saved results, or all the shards of a run, in place of running
    #[arg(long, value_name = "RESULTS", num_args = 1.., conflicts_with_all = ["against", "filter", "skip", "shard", "package", "bench", "tests", "benches"])]
    pub from: Vec<PathBuf>,
    #[command(flatten)]
    pub run: Run,
    #[command(flatten)]
    pub gate: Gate,
}

#[derive(Args)]
pub struct Compare {
    /// The earlier results.json or baseline
    pub before: PathBuf,
    /// The later one
    pub after: PathBuf,
    #[command(flatten)]
    pub gate: Gate,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Bisect {
    /// The scenario's name, or a part that no other has
    pub scenario: String,
    /// A revision at which it was as it should be
    #[arg(long, value_name = "REVISION")]
    pub good: String,
    /// A later one, at which it is worse
    #[arg(long, value_name = "REVISION", default_value = "HEAD")]
    pub bad: String,
    /// The file of tolerances [default: boxscore.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    pub existing: Existing,
    #[command(flatten)]
    pub suites: Suites,
}

#[derive(Args)]
pub struct History {
    /// Show only scenarios whose name contains this
    pub filter: Option<String>,
    /// The baseline file [default: boxscore.baseline in the workspace]
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// The folder to write to [default: target/boxscore/history]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
}

#[derive(Args)]
pub struct Report {
    /// A results.json, or those of all the shards of a run
    #[arg(required = true)]
    pub results: Vec<PathBuf>,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Show {
    /// A results.json [default: the last one written to target/boxscore]
    pub results: Option<String>,
    /// Show only scenarios whose name contains this
    pub filter: Option<String>,
    /// The figure to sort by [default: time if it was measured, or else allocs]
    #[arg(long, value_name = "FIGURE")]
    pub by: Option<By>,
    /// Show the lines of this dependency, in place of your own
    #[arg(long = "crate", value_name = "NAME")]
    pub in_crate: Option<String>,
    /// What a row stands for
    #[arg(long, value_name = "KEY", default_value = "line")]
    pub group: Group,
    /// Show only boxes, boxed closures and boxed futures
    #[arg(long)]
    pub boxes: bool,
    /// Give each scenario its own rows, in place of summing over them
    #[arg(long)]
    pub each: bool,
    /// How many rows to show
    #[arg(long, value_name = "COUNT", default_value = "20")]
    pub top: usize,
    /// Show the source and the callers of this row
    #[arg(long, value_name = "NUMBER")]
    pub row: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum By {
    /// The share of a program's CPU time
    Time,
    /// The number of allocations
    Allocs,
    /// Bytes asked for
    Bytes,
    /// Bytes live at the peak
    Peak,
    /// Bytes still live at the end
    Leak,
    /// Bytes that were never written
    Waste,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Group {
    Line,
    Type,
    Function,
}

#[derive(Args)]
pub struct ProfileProgram {
    /// The binary to run [default: the only one]
    #[arg(long, value_name = "NAME", conflicts_with = "example")]
    pub bin: Option<String>,
    /// The example to run
    #[arg(long, value_name = "NAME")]
    pub example: Option<String>,
    /// Run this built program, in place of a Cargo target
    #[arg(long, value_name = "PATH", conflicts_with_all = ["bin", "example", "Cargo"])]
    pub exec: Option<PathBuf>,
    /// While it runs, show the top lines and write the report this often
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, default_missing_value = "2", value_parser = seconds)]
    pub live: Option<Duration>,
    /// Arguments for the program
    #[arg(last = true)]
    pub arguments: Vec<OsString>,
    #[command(flatten)]
    pub cargo: Cargo,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Heap {
    /// When to take the snapshot
    #[arg(long, value_name = "MOMENT", default_value = "peak")]
    pub at: At,
    /// Run this test, in place of a program
    #[arg(long, value_name = "NAME", conflicts_with_all = ["benches", "bin", "example"])]
    pub tests: Option<String>,
    /// Run this criterion or divan benchmark once, in place of a program
    #[arg(long, value_name = "NAME", conflicts_with_all = ["bin", "example"])]
    pub benches: Option<String>,
    /// With `json`, print the findings as cargo's diagnostics
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    pub message_format: MessageFormat,
    #[command(flatten)]
    pub program: ProfileProgram,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum At {
    /// Within 1% of the peak
    Peak,
    /// As the program ends, by itself or by Ctrl-C
    End,
}

#[derive(Args)]
pub struct Experiment {
    /// The whole name of each scenario to run
    #[arg(required = true)]
    pub scenarios: Vec<String>,
    #[command(flatten)]
    pub sampling: Sampling,
    #[command(flatten)]
    pub suites: Suites,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
#[command(next_help_heading = "Experiment")]
pub struct Sampling {
    /// How long to loop each scenario
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = seconds)]
    pub duration: Duration,
    /// The time between samples
    #[arg(long, value_name = "SECONDS", default_value = "0.2", value_parser = seconds)]
    pub interval: Duration,
    /// The size of the modelled nursery
    #[arg(long, value_name = "SIZE", default_value = "4MiB", value_parser = size)]
    pub nursery: u64,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Gate")]
pub struct Gate {
    /// The file of tolerances [default: boxscore.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Fail on a fall too, until the baseline is updated
    #[arg(long)]
    pub fail_on_improvement: bool,
    /// For GitHub Actions: annotate the lines at fault, and add to the job summary
    #[arg(long)]
    pub github: bool,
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

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// The folder to write to [default: target/boxscore]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// More formats to write there, with commas between
    #[arg(long, value_name = "FORMATS", value_delimiter = ',')]
    pub export: Vec<Export>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Export {
    /// dhat-heap.json, for DHAT's viewer
    Dhat,
    /// heap.pb.gz, for pprof
    Pprof,
    /// stacks.folded, for flame graph tools
    Folded,
    /// scenarios.csv and sites.csv
    Csv,
    /// Each chart, in charts/
    Svg,
    /// summary.md, for a pull request
    Markdown,
    /// bencher.json, in the Bencher Metric Format
    Bencher,
    /// github-benchmark.json, for github-action-benchmark
    GithubBenchmark,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.strip_suffix('s').unwrap_or(text).parse() {
        Ok(seconds @ 0.001..=86_400.0) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("give a number of seconds from 0.001 to 86400, such as 0.5"),
    }
}

fn size(text: &str) -> Result<u64, &'static str> {
    match parse_size::parse_size(text) {
        Ok(bytes @ 1..) => Ok(bytes),
        _ => Err("give a size above zero, such as 65536 or 4MiB"),
    }
}
