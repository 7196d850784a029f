//! Runs a project's suites. Counts come from the user's ordinary build, and sites from boxscore's own.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use boxscore::results::text::number;
use boxscore::results::{FORMAT, Results, ScenarioResult, Selection};
use boxscore::runner::Runner;
use boxscore_reports::saved;

use crate::args::Suites;
use crate::cargo::suites::{self, Suite};
use crate::cargo::{Executable, Project};
use crate::sources;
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
    sources::finish(&mut results, project.root());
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

/// Gives each scenario the sites of its twin, if the two counted the same. Returns the others, each
/// with a hint that says why.
fn take_sites(scenarios: &mut [ScenarioResult], twins: Vec<ScenarioResult>) -> HashMap<String, String> {
    let mut twins: HashMap<_, _> = twins.into_iter().map(|twin| (twin.name.clone(), twin)).collect();
    let mut differing = HashMap::new();
    for scenario in scenarios {
        let Some(twin) = twins.remove(&scenario.name) else { continue };
        let counts = |result: &ScenarioResult| (result.per_call.allocs, result.per_call.bytes);
        if twin.error.is_none() && (counts(&twin) == counts(scenario) || scenario.unstable.is_some()) {
            if let Some(range) = &mut scenario.unstable {
                // Any run is as good as another, and the sites add up to this one.
                range.low = range.low.zip(twin.per_call, f64::min);
                range.high = range.high.zip(twin.per_call, f64::max);
                scenario.per_call = twin.per_call;
            }
            (scenario.sites, scenario.frames, scenario.hint) = (twin.sites, twin.frames, twin.hint);
        } else {
            let did = match counts(&twin) {
                _ if twin.error.is_some() => "failed".into(),
                (allocs, bytes) => format!("made {} allocations of {} bytes", number(allocs), number(bytes)),
            };
            let hint = format!(
                "{} {did} in the build that names types. Its figures and sites are from your own build.",
                scenario.name
            );
            differing.insert(scenario.name.clone(), hint);
        }
    }
    differing
}
