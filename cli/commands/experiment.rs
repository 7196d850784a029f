//! `cargo boxscore experiment`, and the part of it that `demo` shares.

use anyhow::{Context, Result, bail, ensure};
use boxscore::results::text::{self, number, one_line};
use boxscore::results::{Experiment, Results, Sample, ScenarioResult, Selection};
use boxscore::runner::{Runner, Schedule};

use crate::args::{self, Sampling};
use crate::cargo::Project;
use crate::output::{self, Folder};
use crate::{Outcome, measure, terminal};

const MOST_SAMPLES: f64 = 100_000.0;

pub fn run(args: &args::Experiment) -> Result<Outcome> {
    let project = Project::open(&args.suites.cargo)?;
    let folder = Folder::open(&args.output, &project.target_folder)?;
    let selection = Selection { filters: args.scenarios.clone(), exact: true, ..Selection::default() };
    let (results, suites) = measure::run(&project, &args.suites, selection)?;
    check(
        &args.scenarios,
        &Vec::from_iter(results.scenarios.iter().map(|scenario| scenario.name.as_str())),
        &args.sampling,
    )?;
    publish(results, &args.scenarios, &folder, |scenario| {
        let suite = suites.iter().find(|suite| suite.name == scenario.suite).context("its suite has gone")?;
        measure::with_runner(&project, &args.suites, &suite.ordinary, |runner| sample(runner, scenario, &args.sampling))
    })
}

pub(super) fn check(wanted: &[String], names: &[&str], sampling: &Sampling) -> Result<()> {
    if let Some(name) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        bail!("no scenario is named {name:?}. Give a whole name, as the report lists it");
    }
    ensure!(
        sampling.duration.div_duration_f64(sampling.interval) <= MOST_SAMPLES,
        "that is over {MOST_SAMPLES} samples. Use a longer --interval"
    );
    Ok(())
}

/// Prints the counts, runs the experiment on each of `names`, and writes the report.
pub(super) fn publish(
    mut results: Results,
    names: &[String],
    folder: &Folder<'_>,
    run: impl Fn(&ScenarioResult) -> Result<Experiment>,
) -> Result<Outcome> {
    terminal::say(text::table(&results.scenarios));
    let chosen = names.iter().filter_map(|name| {
        results.scenarios.iter().find(|scenario| scenario.name == *name && scenario.error.is_none())
    });
    results.experiments = chosen.map(run).collect::<Result<_>>()?;
    folder.save(&results)?;
    folder.render(&results, None)?;
    Ok(output::outcome(&results))
}

pub(super) fn sample(runner: &Runner<'_>, scenario: &ScenarioResult, sampling: &Sampling) -> Result<Experiment> {
    terminal::say(format_args!("CollectionCount: {}", one_line(&scenario.name)));
    let mut print = |sample: &Sample| {
        let (collections, how) =
            sample.real_collections.map_or((sample.modelled_collections, "modelled"), |real| (real, "measured"));
        let [calls, allocs, collections] = [sample.calls, sample.allocs, collections].map(|count| number(count as f64));
        terminal::say(format_args!(
            "{:>7.2} s {calls:>14} calls {allocs:>14} allocations {collections:>7} collections ({how})",
            sample.seconds
        ));
    };
    let schedule = Schedule { duration: sampling.duration, interval: sampling.interval };
    Ok(runner.experiment(scenario, schedule, sampling.nursery, &mut print)?)
}
