//! `cargo boxscore demo`

use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::Result;
use boxscore::Suite;
use boxscore_format::results::{FORMAT, Results, Selection};
use boxscore_format::text;
use boxscore_host::terminal::{self, Progress};
use boxscore_runner::{DEFAULT_TIMEOUT, Runner};
use boxscore_scenarios::{EXPERIMENTS, UNMERGED, explain, root, scenarios};
use boxscore_symbols::{Built, Workspace, probe};
use boxscore_watcher::{invocation, sharing};
use clap::Args;

use super::experiment::{self, Sampling};
use crate::outcome::Outcome;
use crate::output::{Folder, Output};

#[derive(Args)]
pub struct Demo {
    /// Run the experiment on this scenario, in place of the usual seven (can be repeated)
    #[arg(long, value_name = "NAME")]
    experiment: Vec<String>,
    #[command(flatten)]
    sampling: Sampling,
    #[command(flatten)]
    output: Output,
}

/// Runs this program as the suite of built-in scenarios. `demo` starts a second process for that.
pub fn work() -> ExitCode {
    boxscore::__main(scenarios)
}

pub fn run(args: &Demo) -> Result<Outcome> {
    let experiments = if args.experiment.is_empty() {
        EXPERIMENTS.map(String::from).into()
    } else {
        args.experiment.clone()
    };
    let mut suite = Suite::of(scenarios);
    let names = Vec::from_iter(suite.scenarios().iter().map(|scenario| scenario.name()));
    experiment::check(&experiments, &names, &args.sampling)?;
    let folder = Folder::open(&args.output, Path::new("target"))?;

    let program = std::env::current_exe()?;
    let command = || {
        let mut command = Command::new(&program);
        command.arg("catalogue");
        command
    };
    let runner = Runner {
        command: &command,
        timeout: DEFAULT_TIMEOUT,
        show_output: false,
    };
    terminal::status("Counting", format_args!("{} scenarios", names.len()));
    let progress = Progress::new();
    let mut reader = boxscore_builder::reader(Workspace {
        root: Some(root().into()),
        built: if UNMERGED {
            Built::Unmerged
        } else {
            Built::Optimised
        },
        ..Workspace::default()
    });
    boxscore_runtime::record_aside(probe::allocate).with(|recording| reader.prove(recording));
    let show = &mut |name: &str| progress.show(name);
    let (mut build, mut scenarios) =
        runner.count(&Selection::default(), Some(&mut reader), show)?;
    drop(progress);
    explain(&mut scenarios);

    let is_debug = cfg!(debug_assertions);
    build.profile = if is_debug { "dev" } else { "release" }.into();
    build.features = "default".into();
    let mut results = Results {
        format: FORMAT,
        invocation: Some(invocation::now(None)),
        build,
        scenarios,
        ..Results::default()
    };
    sharing::finish(&mut results, root());
    // Only the experiments' scenarios and any failures are printed. The rest would bury the answer.
    let mut answer = results.scenarios.clone();
    answer.retain(|scenario| scenario.error.is_some() || experiments.contains(&scenario.name));
    terminal::say(text::whole_table(&answer));
    terminal::say(format_args!(
        "The report has all {} scenarios. `cargo boxscore show` lists their lines.\n",
        results.scenarios.len()
    ));
    experiment::publish(results, &experiments, &folder, |scenario| {
        experiment::sample(&runner, scenario, &args.sampling)
    })
}
