//! `cargo boxscore experiment`, and the part of it that `demo` shares.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use boxscore_format::protocol::Schedule;
use boxscore_format::results::{self, Results, Sample, ScenarioResult, Selection};
use boxscore_format::text::{number, one_line};
use boxscore_gauge::measure::Measured;
use boxscore_host::terminal;
use boxscore_runner::Runner;
use boxscore_scenarios::model;
use clap::Args;

use super::run::print_and_name_types;
use crate::diagnostics::MessageFormat::Human;
use crate::options::{Suites, seconds};
use crate::outcome::Outcome;
use crate::output::{Folder, Output};

const MOST_SAMPLES: f64 = 100_000.0;

#[derive(Args)]
pub struct Experiment {
    /// The whole name of each scenario to run
    #[arg(required = true)]
    scenarios: Vec<String>,
    #[command(flatten)]
    sampling: Sampling,
    #[command(flatten)]
    suites: Suites,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
#[command(next_help_heading = "Experiment")]
pub struct Sampling {
    /// How long to loop each scenario
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = seconds)]
    duration: Duration,
    /// The time between samples
    #[arg(long, value_name = "SECONDS", default_value = "0.2", value_parser = seconds)]
    interval: Duration,
    /// The nursery size of the modelled garbage collector
    #[arg(long, value_name = "SIZE", default_value = "4MiB", value_parser = size)]
    nursery: u64,
}

fn size(text: &str) -> Result<u64, &'static str> {
    match parse_size::parse_size(text) {
        Ok(bytes @ 1..) => Ok(bytes),
        _ => Err("give a size above zero, such as 65536 or 4MiB"),
    }
}

pub fn run(args: &Experiment) -> Result<Outcome> {
    let (project, folder) = Folder::with_project(&args.output, &args.suites.cargo, Human)?;
    let selection = Selection {
        filters: args.scenarios.clone(),
        exact: true,
        ..Selection::default()
    };
    let settings = args.suites.settings();
    let mut measured = Measured::count(&project, &settings, selection)?;
    let names = Vec::from_iter(
        measured
            .results
            .scenarios
            .iter()
            .map(|scenario| &*scenario.name),
    );
    check(&args.scenarios, &names, &args.sampling)?;
    // The model of a garbage collector needs each site's object size, so sites are found first.
    print_and_name_types(&mut measured)?;
    publish(
        measured.results.clone(),
        &args.scenarios,
        &folder,
        |scenario| {
            measured.with_runner_of(scenario, |runner| sample(runner, scenario, &args.sampling))
        },
    )
}

/// Fails if one of `wanted` is not among `names`, or if `sampling` would take too many samples.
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

/// Runs the experiment on each of `names`, and writes the report.
pub(super) fn publish(
    mut results: Results,
    names: &[String],
    folder: &Folder,
    run: impl Fn(&ScenarioResult) -> Result<results::Experiment>,
) -> Result<Outcome> {
    for name in names {
        let scenario = results.finished().find(|scenario| scenario.name == *name);
        let experiment = scenario.map(&run).transpose()?;
        results.experiments.extend(experiment);
    }
    folder.publish(&results)?;
    Ok(Outcome::of(&results))
}

pub(super) fn sample(
    runner: &Runner<'_>,
    scenario: &ScenarioResult,
    sampling: &Sampling,
) -> Result<results::Experiment> {
    terminal::say(format!("CollectionCount: {}", one_line(&scenario.name)));
    let object_size = model::mean_managed_size(scenario);
    let schedule = Schedule {
        duration: sampling.duration,
        interval: sampling.interval,
    };
    let mut samples = Vec::new();
    runner.experiment(&scenario.name, schedule, &mut |mut sample| {
        let managed_bytes = (sample.allocs as f64 * object_size) as u64;
        sample.modelled_collections = model::modelled_collections(managed_bytes, sampling.nursery);
        print(&sample);
        samples.push(sample);
    })?;
    Ok(results::Experiment {
        scenario: scenario.name.clone(),
        nursery_bytes: sampling.nursery,
        samples,
    })
}

fn print(sample: &Sample) {
    let (collections, how) = match sample.real_collections {
        Some(real) => (real, "measured"),
        None => (sample.modelled_collections, "modelled"),
    };
    let [calls, allocs, collections] =
        [sample.calls, sample.allocs, collections].map(|count| number(count as f64));
    terminal::say(format_args!(
        "{:>7.2} s {calls:>14} calls {allocs:>14} allocations {collections:>7} collections ({how})",
        sample.seconds
    ));
}
