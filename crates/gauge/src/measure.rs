//! Runs a project's suites. Counts come from the user's ordinary build, and sites from boxscore's own.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use boxscore_builder::suites::Suites;
use boxscore_builder::{Executable, Project, Verb};
use boxscore_format::results::{FORMAT, Metric, Results, ScenarioResult, Selection, Source};
use boxscore_format::text::number;
use boxscore_host::terminal::{self, Progress};
use boxscore_reports::saved;
use boxscore_runner::Runner;
use boxscore_symbols::Reader;
use boxscore_watcher::{invocation, sharing};

use crate::Settings;
use crate::existing::{Binaries, Detail, Plan};
use crate::probe;

const NO_SITES: &str = "Types and lines were not needed. `cargo boxscore run` gives them.";

/// A run of a project's suites.
pub struct Measured<'a> {
    /// What has been measured so far.
    pub results: Results,
    project: &'a Project,
    args: &'a Settings,
    /// Existing tests and benchmarks have none.
    suites: Option<Suites>,
}

impl<'a> Measured<'a> {
    /// Builds once, and counts. The results of suites have no sites yet.
    pub fn count(
        project: &'a Project,
        args: &'a Settings,
        mut selection: Selection,
    ) -> Result<Measured<'a>> {
        let invocation = Some(invocation::now(Some(project.root())));
        if selection.source != Source::Suites {
            let plan = Plan {
                detail: Detail::Facts,
                runs: (boxscore_runner::RUNS, boxscore_runner::UNSTABLE_RUNS),
                is_alone: true,
                product: None,
                coverage: None,
                reset: &|| Ok(()),
                shows_failures: true,
            };
            let binaries = Binaries {
                all: Binaries::build(project, args, &selection, None)?,
                project,
                args,
                selection: &selection,
                only: None,
            };
            let mut results = binaries.measure(&plan, &[])?.results;
            results.invocation = invocation;
            return Measured::checked(results, project, args, None);
        }
        let suites = Suites::build(project, &args.bench)?;
        selection.left_out = suites.left_out.clone();
        let mut results = Results {
            format: FORMAT,
            invocation,
            selection,
            ..Results::default()
        };
        for binary in &suites.binaries {
            if !project.is_quiet {
                terminal::status("Counting", binary.name());
            }
            let (build, scenarios) = with_runner(args, binary, |runner, progress| {
                runner.count(&results.selection, None, progress)
            })?;
            for scenario in scenarios {
                results.scenarios.push(ScenarioResult {
                    suite: binary.name(),
                    ..scenario
                });
            }
            results.build = project.describe(build, Verb::Bench.default_profile());
        }
        Measured::checked(results, project, args, Some(suites))
    }

    fn checked(
        mut results: Results,
        project: &'a Project,
        args: &'a Settings,
        suites: Option<Suites>,
    ) -> Result<Measured<'a>> {
        finish(&mut results)?;
        sharing::finish(&mut results, &project.source_root);
        Ok(Measured {
            results,
            project,
            args,
            suites,
        })
    }

    /// Gives each scenario its sites. That takes a second build, unless nothing allocates.
    pub fn name_types(&mut self) -> Result<()> {
        if self.results.finished().all(ScenarioResult::has_sites) {
            return Ok(());
        }
        let suites = self.suites.as_ref().context("only a suite lacks sites")?;
        let twins = suites.build_unmerged(self.project)?;
        for (ordinary, twin) in suites.binaries.iter().zip(&twins) {
            let scenarios = &mut self.results.scenarios;
            let lacks_sites = |scenario: &&ScenarioResult| {
                scenario.suite == ordinary.name()
                    && scenario.error.is_none()
                    && !scenario.has_sites()
            };
            let wanted = scenarios
                .iter()
                .filter(lacks_sites)
                .map(|scenario| scenario.name.clone())
                .collect();
            let sites = |binary, names, workspace| {
                record(
                    self.args,
                    binary,
                    names,
                    boxscore_builder::reader(workspace),
                )
            };
            let proved = probe::types::workspace_of(twin, self.project);
            let mut differing = take_sites(scenarios, sites(twin, wanted, proved)?);
            take_sites(
                scenarios,
                sites(
                    ordinary,
                    differing.keys().cloned().collect(),
                    self.project.workspace(None),
                )?,
            );
            for scenario in scenarios {
                scenario.hint = differing.remove(&scenario.name).or(scenario.hint.take());
            }
        }
        sharing::finish(&mut self.results, &self.project.source_root);
        Ok(())
    }

    /// Lends a runner for the suite that `scenario` is from.
    pub fn with_runner_of<T>(
        &self,
        scenario: &ScenarioResult,
        work: impl FnOnce(&Runner<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut binaries = self.suites.iter().flat_map(|suites| &suites.binaries);
        let binary = binaries.find(|binary| binary.name() == scenario.suite);
        with_runner(
            self.args,
            binary.context("its suite has gone")?,
            |runner, _| work(runner),
        )
    }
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

/// Runs the scenarios with these names once, with their sites.
fn record(
    args: &Settings,
    binary: &Executable,
    names: Vec<String>,
    mut reader: Reader,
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
        runner.sites(&selection, &mut reader, progress)
    })
}

/// Checks fresh results, and says where they lack sites.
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

/// Only a shard may be empty.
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

/// Gives each scenario the sites of its twin, if the two counted alike. Returns the others, each
/// with a hint that says why. No figure of a twin is ever taken.
fn take_sites(
    scenarios: &mut [ScenarioResult],
    twins: Vec<ScenarioResult>,
) -> HashMap<String, String> {
    let mut twins: HashMap<_, _> = twins
        .into_iter()
        .map(|twin| (twin.name.clone(), twin))
        .collect();
    let mut differing = HashMap::new();
    for scenario in scenarios {
        let Some(twin) = twins.remove(&scenario.name) else {
            continue;
        };
        let name = &scenario.name;
        let made = format!(
            "made {} allocations of {} bytes",
            number(twin.per_call.allocs),
            number(twin.per_call.bytes)
        );
        let is_alike = |metric| {
            scenario
                .range(metric)
                .stretched()
                .contains(&twin.figure(metric))
        };
        if twin.error.is_some() || !is_alike(Metric::Allocs) || !is_alike(Metric::Bytes) {
            let did = if twin.error.is_some() {
                "failed"
            } else {
                &made
            };
            let hint = format!(
                "{name} {did} in the build that names types. Its figures and sites are from your own build."
            );
            differing.insert(name.clone(), hint);
            continue;
        }
        let is_same = |metric| twin.figure(metric) == scenario.figure(metric);
        let is_same_run = is_same(Metric::Allocs) && is_same(Metric::Bytes);
        let first_sites = twin.first_sites().to_vec();
        scenario.hint = if is_same_run {
            twin.hint
        } else {
            Some(format!("The sites of {name} are from a run that {made}."))
        };
        scenario.sites = twin.sites;
        scenario.frames = twin.frames;
        if let Some(first) = scenario
            .repeats_mut()
            .and_then(|repeats| repeats.first.as_mut())
        {
            first.sites = first_sites;
        }
    }
    differing
}
