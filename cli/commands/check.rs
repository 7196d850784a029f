//! `cargo boxscore check`

use std::path::Path;

use anyhow::{Result, ensure};
use boxscore_builder::Project;
use boxscore_format::results::{Results, Source};
use boxscore_format::text;
use boxscore_gauge::measure::{self, Measured};
use boxscore_host::{files, terminal};
use boxscore_reports::gate::{Baseline, Change};
use boxscore_reports::review::{self, Review};

use super::gate::{Gate, explain_if_needed, print_details};
use super::{against, run, saved};
use crate::args::Check;
use crate::base::Base;
use crate::outcome::Outcome;
use crate::output::Folder;
use crate::{changes, stored};

const BASELINE: &str = "the baseline";
const NO_BASELINE: &str = "only suites have a baseline. Tests and benchmarks are compared with a revision: \
    run `check --tests` or `check --benches`, with `--against REVISION` to choose it. To accept a rise, add the line \
    `Boxscore-Accept: REASON` to a commit's message. To compare two saved runs, use `compare`";

pub fn run(args: &Check) -> Result<Outcome> {
    let (mut project, folder) = Folder::for_check(&args.run)?;
    let gate = Gate::open(&args.gate, project.root(), &project.source_root)?;
    let is_of_suites = run::selection(&args.run).source == Source::Suites;
    ensure!(
        is_of_suites || !(args.update || args.baseline.is_some() || args.base.is_some()),
        NO_BASELINE
    );
    if args.against.is_some() || !is_of_suites {
        let revision = args.against.as_ref().and_then(Option::as_deref);
        return against::run(args, revision, &project, &gate, &folder);
    }
    let path = args
        .baseline
        .clone()
        .unwrap_or_else(|| project.baseline_path());
    let baseline = read_baseline(&path, args.update)?;
    project.widen_to(&baseline.packages())?;

    let base = Base::find(args.base.as_deref(), project.root())?;
    let mut context = review::Context::default();
    if let Some(base) = base.as_ref().filter(|_| !args.update) {
        changes::compare_baseline(base, &path, &baseline, &mut context);
    }
    let mut baseline_changes = context
        .baseline
        .iter()
        .flat_map(|it| &it.comparison.changes);
    let is_raised = baseline_changes.any(Change::has_risen);

    let needs_sites = folder.needs_sites() || is_raised;
    let results = match &args.from[..] {
        [] => measure(args, &project, &baseline, &gate, needs_sites)?,
        _ => read(args)?,
    };
    let comparison = gate.compare(&baseline, &results, BASELINE);
    if args.from.len() != 1 {
        folder.save(&results)?;
    }
    if !comparison.changes.is_empty() || is_raised {
        changes::since_baseline(&project.source_root, &path, base.as_ref(), &mut context);
    }
    if args.update {
        folder.render(&results, None)?;
        let outcome = update(&path, &results, &gate);
        if baseline.has_section(&results.section()) && outcome.is_ok() {
            terminal::say(format_args!("Accepted: {}", comparison.tally()));
            print_details(&Review::of(comparison, &results, context));
        } else {
            terminal::say(text::table(&results.scenarios));
        }
        return outcome;
    }
    gate.check_patterns(baseline.names(), &results, true)?;
    ensure!(
        baseline.has_section(&results.section()),
        "the baseline {} has nothing for {}. Run `cargo boxscore check --update` on this target",
        path.display(),
        text::one_line(&results.section()),
    );
    if !comparison.passed() && Outcome::of(&results) == Outcome::Passed {
        context.notes.push(
            "If this is intended, run `cargo boxscore check --update` and commit the baseline."
                .into(),
        );
    }
    if let Some(Base {
        name,
        commit: Ok(commit),
    }) = &base
    {
        context.loosening = gate.loosening_since(name, commit, &results);
    }
    context.link_start = gate.link_start();
    if let Some(difference) = &mut context.baseline {
        difference.take_sites(&results);
    }
    gate.publish(
        &Review::of(comparison, &results, context),
        &results,
        &folder,
    )
}

/// Counts, and names types only if they will be used.
fn measure(
    args: &Check,
    project: &Project,
    baseline: &Baseline,
    gate: &Gate<'_>,
    needs_sites: bool,
) -> Result<Results> {
    let settings = args.run.suites.settings();
    let mut measured = Measured::count(project, &settings, run::selection(&args.run))?;
    if args.update {
        measured.name_types()?;
    } else if baseline.has_section(&measured.results.section()) {
        let comparison = gate.compare(baseline, &measured.results, BASELINE);
        explain_if_needed(&comparison, needs_sites, || measured.name_types())?;
    }
    Ok(measured.results)
}

fn read(args: &Check) -> Result<Results> {
    let results = saved::merge(&args.from)?;
    measure::ensure_some(&results)?;
    ensure!(results.selection.source == Source::Suites, NO_BASELINE);
    Ok(results)
}

/// An update starts afresh only where there is nothing to lose.
fn read_baseline(path: &Path, to_update: bool) -> Result<Baseline> {
    if to_update && (!path.exists() || path.metadata()?.len() == 0) {
        return Ok(Baseline::default());
    }
    ensure!(
        path.exists(),
        "there is no baseline at {}. Run `cargo boxscore check --update`, and commit it",
        path.display()
    );
    stored::read_baseline(path)
}

fn update(path: &Path, results: &Results, gate: &Gate<'_>) -> Result<Outcome> {
    let outcome = Outcome::of(results);
    ensure!(
        outcome != Outcome::CouldNotRun,
        "a scenario did not finish, so the baseline was left as it is"
    );
    // It is read again, since another update may have ended during this run.
    let _lock = files::lock(path)?;
    let mut baseline = read_baseline(path, true)?;
    let gone = baseline.update(results);
    gate.check_patterns(baseline.names(), results, false)?;
    let text = baseline.render();
    ensure!(
        text.len() as u64 <= Baseline::MOST_BYTES && Baseline::parse(&text).is_ok(),
        "the baseline would pass its size limit. Give each package its own, with -p and --baseline"
    );
    files::write(path, text)?;
    for name in gone {
        terminal::status("Removed", text::one_line(&name));
    }
    terminal::status("Updated", path.display());
    Ok(outcome)
}
