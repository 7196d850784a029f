//! `cargo boxscore demo`

use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::Result;
use boxscore::Suite;
use boxscore::results::{Build, FORMAT, Results, Selection};
use boxscore::runner::{self, DEFAULT_TIMEOUT, Runner};
use boxscore_scenarios::{EXPERIMENTS, UNMERGED, explain, root, scenarios};

use super::experiment;
use crate::args::Demo;
use crate::output::Folder;
use crate::terminal::{self, Progress};
use crate::{Outcome, sharing};

/// The worker's side: this program as the catalogue's suite.
pub fn work() -> ExitCode {
    runner::set_workspace(root(), UNMERGED);
    runner::main(scenarios)
}

pub fn run(args: &Demo) -> Result<Outcome> {
    let experiments =
        if args.experiment.is_empty() { EXPERIMENTS.map(String::from).into() } else { args.experiment.clone() };
    let mut suite = Suite::of(scenarios);
    let names: Vec<_> = suite.scenarios().iter().map(|scenario| scenario.name()).collect();
    experiment::check(&experiments, &names, &args.sampling)?;
    let folder = Folder::open(&args.output, Path::new("target"))?;

    let program = std::env::current_exe()?;
    let command = || {
        let mut command = Command::new(&program);
        command.arg("catalogue");
        command
    };
    let runner = Runner { command: &command, timeout: DEFAULT_TIMEOUT, show_output: false };
    terminal::status("Counting", format_args!("{} scenarios", names.len()));
    let progress = Progress::new();
    let (build, mut scenarios) = runner.measure(&Selection::default(), true, &mut |name| progress.show(name))?;
    drop(progress);
    explain(&mut scenarios);

    let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
    let build = Build { profile: profile.into(), features: "default".into(), ..build };
    let mut results = Results { format: FORMAT, build, scenarios, ..Results::default() };
    sharing::finish(&mut results, root());
    experiment::publish(results, &experiments, &folder, |scenario| {
        experiment::sample(&runner, scenario, &args.sampling)
    })
}
