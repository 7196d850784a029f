//! Measures a project as it is now.
//!
//! A suite's counts come from the user's ordinary build. Its sites (the types and lines that
//! allocate) come from a second build, which has debug information and no merged functions.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use boxscore_builder::suites::Suites;
use boxscore_builder::{Executable, Project, Verb};
use boxscore_format::results::{FORMAT, Metric, Results, ScenarioResult, Selection, Source};
use boxscore_format::text::number;
use boxscore_host::terminal::{self, Progress};
use boxscore_reports::saved;
use boxscore_runner::Runner;
use boxscore_symbols::Workspace;
use boxscore_watcher::{invocation, sharing};

use crate::existing::{self, Plan};
use crate::{Settings, probe};

const NO_SITES: &str = "Types and lines were not needed. `cargo boxscore run` gives them.";

/// A run of a project's suites, tests or benchmarks.
pub struct Measured<'a> {
    /// What has been measured so far.
    pub results: Results,
    project: &'a Project,
    args: &'a Settings,
    /// The suites that were run. It is `None` for existing tests and benchmarks.
    suites: Option<Suites>,
}

impl<'a> Measured<'a> {
    /// Builds the selected scenarios, runs them and counts their allocations. The results of suites
    /// have no allocation sites until `name_types` is called.
    pub fn count(
        project: &'a Project,
        args: &'a Settings,
        selection: Selection,
    ) -> Result<Measured<'a>> {
        let invocation = invocation::now(Some(project.root()));
        let (mut results, suites) = if selection.source == Source::Suites {
            let suites = Suites::build(project, &args.bench)?;
            (count(&suites, project, args, selection)?, Some(suites))
        } else {
            let binaries = existing::build(project, args, selection.source, None)?;
            let plan = Plan::of_run(project, args, &selection);
            (existing::measure(&binaries, &plan, &[])?.results, None)
        };
        results.invocation = Some(invocation);
        finish(&mut results)?;
        sharing::finish(&mut results, &project.source_root);
        Ok(Measured {
            results,
            project,
            args,
            suites,
        })
    }

    /// Finds each scenario's sites: the types and lines that allocate. For suites that takes a
    /// second build, unless nothing allocates.
    pub fn name_types(&mut self) -> Result<()> {
        if self.results.finished().all(ScenarioResult::has_sites) {
            return Ok(());
        }
        let suites = self.suites.as_ref().context("only a suite lacks sites")?;
        let twins = suites.build_unmerged(self.project)?;
        for (ordinary, twin) in suites.binaries.iter().zip(&twins) {
            let own = self
                .results
                .finished()
                .filter(|scenario| scenario.suite == ordinary.name());
            let wanted = own
                .filter(|scenario| !scenario.has_sites())
                .map(|scenario| scenario.name.clone());
            let workspace = probe::workspace_of(twin, self.project);
            let found = sites(self.args, twin, wanted.collect(), workspace)?;
            let mut differing = take_sites(&mut self.results.scenarios, found);

            // If a scenario failed or had other figures in the second build, its sites are taken
            // from the user's ordinary build instead.
            let wanted = differing.keys().cloned().collect();
            let found = sites(self.args, ordinary, wanted, self.project.workspace(None))?;
            take_sites(&mut self.results.scenarios, found);
            for scenario in &mut self.results.scenarios {
                scenario.hint = differing.remove(&scenario.name).or(scenario.hint.take());
            }
        }
        sharing::finish(&mut self.results, &self.project.source_root);
        Ok(())
    }

    /// Calls `work` with a runner for the suite that `scenario` is from.
    pub fn with_runner_of<T>(
        &self,
        scenario: &ScenarioResult,
        work: impl FnOnce(&Runner<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut binaries = self.suites.iter().flat_map(|suites| &suites.binaries);
        let binary = binaries.find(|binary| binary.name() == scenario.suite);
        let binary = binary.context("its suite has gone")?;
        with_runner(self.args, binary, |runner, _| work(runner))
    }
}

fn count(
    suites: &Suites,
    project: &Project,
    args: &Settings,
    selection: Selection,
) -> Result<Results> {
    let mut results = Results {
        format: FORMAT,
        selection,
        ..Results::default()
    };
    results.selection.left_out = suites.left_out.clone();
    for binary in &suites.binaries {
        terminal::status("Counting", binary.name());
        let (build, scenarios) = with_runner(args, binary, |runner, progress| {
            runner.count(&results.selection, None, progress)
        })?;
        for mut scenario in scenarios {
            scenario.suite = binary.name();
            results.scenarios.push(scenario);
        }
        results.build = project.describe(build, Verb::Bench.default_profile());
    }
    Ok(results)
}

fn with_runner<T, E: Into<anyhow::Error>>(
    args: &Settings,
    binary: &Executable,
    work: impl FnOnce(&Runner<'_>, &mut dyn FnMut(&str)) -> Result<T, E>,
) -> Result<T> {
    let progress = Progress::new();
    let runner = Runner {
        command: &|| binary.command(),
        timeout: args.timeout_of_call(),
        show_output: args.nocapture,
    };
    let result = work(&runner, &mut |name| progress.show(name)).map_err(Into::into);
    result.with_context(|| format!("cannot run the suite {}", binary.name()))
}

/// Runs the scenarios with these names once, and records their allocation sites.
fn sites(
    args: &Settings,
    binary: &Executable,
    names: Vec<String>,
    workspace: Workspace,
) -> Result<Vec<ScenarioResult>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let selection = Selection {
        filters: names,
        exact: true,
        ..Selection::default()
    };
    with_runner(args, binary, |runner, progress| {
        runner.sites(
            &selection,
            &mut boxscore_builder::reader(workspace),
            progress,
        )
    })
}

/// Fails if `results` has two scenarios with one name, or is rejected as empty by `ensure_some`.
/// Gives each scenario that lacks allocation sites a hint on how to get them.
pub fn finish(results: &mut Results) -> Result<()> {
    saved::check_names(&results.scenarios).map_err(anyhow::Error::msg)?;
    ensure_some(results)?;
    for scenario in results
        .scenarios
        .iter_mut()
        .filter(|scenario| !scenario.has_sites())
    {
        scenario.hint.get_or_insert_with(|| NO_SITES.into());
    }
    Ok(())
}

/// Fails if the results have no scenario, unless they are of a shard: one part of a run that is
/// split between machines.
pub fn ensure_some(results: &Results) -> Result<()> {
    let filters = &results.selection.filters;
    if !results.scenarios.is_empty() || results.selection.shard.is_some() {
        Ok(())
    } else if filters.is_empty() {
        bail!("the suites have no scenarios. Add one with `suite.add`")
    } else {
        bail!(
            "no scenario matches {:?}. Run `cargo boxscore run{}` to see their names",
            filters.join(", "),
            results.selection.source.flag()
        )
    }
}

/// Copies the allocation sites, but not the figures, to each scenario from its twin: the same
/// scenario in another run. A twin that failed or had clearly different figures is not used.
/// Returns the name of each scenario with such a twin, and a hint that says what the twin did.
fn take_sites(
    scenarios: &mut [ScenarioResult],
    twins: Vec<ScenarioResult>,
) -> HashMap<String, String> {
    const METRICS: [Metric; 2] = [Metric::Allocs, Metric::Bytes];

    let mut twins =
        HashMap::<_, _>::from_iter(twins.into_iter().map(|twin| (twin.name.clone(), twin)));
    let mut differing = HashMap::new();
    for scenario in scenarios {
        let name = &scenario.name;
        let Some(twin) = twins.remove(name) else {
            continue;
        };
        let [allocs, bytes] = METRICS.map(|metric| number(twin.figure(metric)));
        let did = match twin.error {
            Some(_) => "failed".into(),
            None => format!("made {allocs} allocations of {bytes} bytes"),
        };
        let is_alike = |metric| {
            scenario
                .range(metric)
                .stretched()
                .contains(&twin.figure(metric))
        };
        if twin.error.is_some() || !METRICS.into_iter().all(is_alike) {
            let hint = format!(
                "{name} {did} in boxscore's second build, which finds types. Its figures and sites are from your own build."
            );
            differing.insert(name.clone(), hint);
            continue;
        }
        let is_same = |metric| twin.figure(metric) == scenario.figure(metric);
        scenario.hint = match METRICS.into_iter().all(is_same) {
            true => twin.hint.clone(),
            false => Some(format!("The sites of {name} are from a run that {did}.")),
        };
        if let Some(first) = scenario
            .repeats_mut()
            .and_then(|repeats| repeats.first.as_mut())
        {
            first.sites = twin.first_sites().to_vec();
        }
        (scenario.sites, scenario.frames) = (twin.sites, twin.frames);
    }
    differing
}
