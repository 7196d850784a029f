//! Runs a project's suites. Counts come from the user's ordinary build, and sites from boxscore's own.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use boxscore::results::text::number;
use boxscore::results::{FORMAT, Metric, Results, ScenarioResult, Selection};
use boxscore::runner::Runner;
use boxscore_reports::saved;

use crate::args::Suites;
use crate::cargo::suites::{self, Suite};
use crate::cargo::{Executable, Project};
use crate::sharing;
use crate::terminal::{self, Progress};

/// Lends a runner for one of a project's binaries.
pub fn with_runner<T>(project: &Project, args: &Suites, binary: &Executable, work: impl FnOnce(&Runner<'_>) -> T) -> T {
    let command = || {
        let mut command = binary.command(project);
        command.current_dir(&binary.package_folder);
        command
    };
    work(&Runner { command: &command, timeout: args.timeout, show_output: args.nocapture })
}

pub fn run(project: &Project, args: &Suites, mut selection: Selection) -> Result<(Results, Vec<Suite>)> {
    let (suites, left_out) = suites::build(project, &args.bench)?;
    selection.left_out = left_out;
    let mut results = Results { format: FORMAT, selection, ..Results::default() };
    for suite in &suites {
        terminal::status("Counting", &suite.name);
        let progress = Progress::new();
        let measure = |binary, selection: &Selection, sites| {
            with_runner(project, args, binary, |runner| {
                runner.measure(selection, sites, &mut |name| progress.show(name))
            })
        };
        let sites = |binary, selection: &Selection| {
            with_runner(project, args, binary, |runner| runner.sites(selection, &mut |name| progress.show(name)))
        };
        let context = || format!("cannot run the suite {}", suite.name);

        let (build, mut scenarios) = measure(&suite.ordinary, &results.selection, false).with_context(context)?;
        let wanted = scenarios.iter().filter(|scenario| scenario.error.is_none()).map(|scenario| scenario.name.clone());
        let wanted = Selection { filters: wanted.collect(), exact: true, ..Selection::default() };
        if !wanted.filters.is_empty() {
            let differing = take_sites(&mut scenarios, sites(&suite.unmerged, &wanted).with_context(context)?);
            if !differing.is_empty() {
                let own = sites(&suite.ordinary, &Selection { filters: differing.keys().cloned().collect(), ..wanted })
                    .with_context(context)?;
                take_sites(&mut scenarios, own);
                for scenario in &mut scenarios {
                    scenario.hint = differing.get(&scenario.name).cloned().or(scenario.hint.take());
                }
            }
        }
        scenarios.iter_mut().for_each(|scenario| scenario.suite = suite.name.clone());
        results.scenarios.extend(scenarios);
        if !build.target.is_empty() {
            results.build = project.describe(build, "bench");
        }
    }
    saved::check_names(&results.scenarios).map_err(anyhow::Error::msg)?;
    if results.selection.shard.is_none() {
        ensure_some(&results)?;
    }
    sharing::finish(&mut results, project.root());
    Ok((results, suites))
}

pub fn ensure_some(results: &Results) -> Result<()> {
    let filters = &results.selection.filters;
    ensure!(
        !results.scenarios.is_empty() || !filters.is_empty(),
        "the suites have no scenarios. Add one with `suite.add`"
    );
    ensure!(
        !results.scenarios.is_empty(),
        "no scenario matches {:?}. Run `cargo boxscore run` to see their names",
        filters.join(", ")
    );
    Ok(())
}

/// Gives each scenario the sites of its twin, if the two counted alike. Returns the others, each
/// with a hint that says why. No figure of a twin is ever taken.
fn take_sites(scenarios: &mut [ScenarioResult], twins: Vec<ScenarioResult>) -> HashMap<String, String> {
    let mut twins: HashMap<_, _> = twins.into_iter().map(|twin| (twin.name.clone(), twin)).collect();
    let mut differing = HashMap::new();
    for scenario in scenarios {
        let Some(twin) = twins.remove(&scenario.name) else { continue };
        let made =
            format!("made {} allocations of {} bytes", number(twin.per_call.allocs), number(twin.per_call.bytes));
        let is_alike = |metric| scenario.range(metric).stretched().contains(&twin.per_call.get(metric));
        if twin.error.is_none() && is_alike(Metric::Allocs) && is_alike(Metric::Bytes) {
            let is_another_run =
                (twin.per_call.allocs, twin.per_call.bytes) != (scenario.per_call.allocs, scenario.per_call.bytes);
            scenario.hint = is_another_run
                .then(|| format!("The sites of {} are from a run that {made}.", scenario.name))
                .or(twin.hint);
            (scenario.sites, scenario.frames) = (twin.sites, twin.frames);
        } else {
            let did = if twin.error.is_some() { "failed" } else { &made };
            let hint = format!(
                "{} {did} in the build that names types. Its figures and sites are from your own build.",
                scenario.name
            );
            differing.insert(scenario.name.clone(), hint);
        }
    }
    differing
}
