//! `cargo boxscore check`

use std::path::Path;

use anyhow::{Context, Result, ensure};
use boxscore_format::results::Results;
use boxscore_format::text;
use boxscore_reports::gate::{Baseline, Change, Comparison, Status};
use boxscore_reports::review::{self, Review};

use super::gate::{Gate, print_details};
use super::{run, saved};
use crate::args::Check;
use crate::cargo::Project;
use crate::changes::{self, Base};
use crate::git::{self, Copy};
use crate::outcome::Outcome;
use crate::output::Folder;
use crate::{files, measure, terminal};

const BASELINE: &str = "the baseline";

pub fn run(args: &Check) -> Result<Outcome> {
    let (mut project, folder) =
        Folder::with_project(&args.run.output, &args.run.suites.cargo, &args.from)?;
    let gate = Gate::open(&args.gate, project.root(), &project.source_root)?;
    if let Some(revision) = &args.against {
        return against_revision(args, &project, &gate, &folder, revision);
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
        base.compare_baseline(&path, &baseline, &mut context);
    }
    let mut baseline_changes = context
        .baseline
        .iter()
        .flat_map(|it| &it.comparison.changes);
    let is_raised = baseline_changes.any(Change::has_risen);

    let results = if args.from.is_empty() {
        let needs_sites = folder.needs_sites() || is_raised;
        measure(args, &project, &baseline, &gate, needs_sites)?
    } else {
        read(args)?
    };
    if args.from.len() != 1 {
        folder.save(&results)?;
    }
    let comparison = gate.compare(&baseline, &results, BASELINE);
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
    gate.check_patterns(&baseline, &results, true)?;
    ensure!(
        baseline.has_section(&results.section()),
        "the baseline {} has nothing for {}. Run `cargo boxscore check{} --update` on this target",
        path.display(),
        text::one_line(&results.section()),
        results.selection.source.flag(),
    );
    if !comparison.passed() && Outcome::of(&results) == Outcome::Passed {
        context.notes.push(update_hint(&results));
    }
    if let Some(difference) = &mut context.baseline {
        difference.take_sites(&results);
    }
    gate.publish(
        &Review::of(comparison, &results, context),
        &results,
        &folder,
    )
}

fn update_hint(results: &Results) -> String {
    let flag = results.selection.source.flag();
    format!(
        "If this is intended, run `cargo boxscore check{flag} --update` and commit the baseline."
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
    let mut measured = run::count(project, &args.run)?;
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
    Ok(results)
}

/// Says at once what has failed, and then has `name_types` find out why.
fn explain_if_needed(
    comparison: &Comparison,
    needs_sites: bool,
    name_types: impl FnOnce() -> Result<()>,
) -> Result<()> {
    const SHOWN: usize = 3;

    if comparison.passed() {
        let is_better = |change: &Change| change.status == Status::Better;
        return if needs_sites || comparison.changes.iter().any(is_better) {
            name_types()
        } else {
            Ok(())
        };
    }
    for change in comparison
        .changes
        .iter()
        .filter(|change| change.fails)
        .take(SHOWN)
    {
        terminal::status(
            "Found",
            format_args!("{}: {}", text::one_line(&change.name), change.headline()),
        );
    }
    // The verdict stands without them.
    if let Err(error) = name_types() {
        terminal::error(format_args!("{error:#}"));
    }
    Ok(())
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
    files::read_baseline(path)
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
    gate.check_patterns(&baseline, results, false)?;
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

fn against_revision(
    args: &Check,
    project: &Project,
    gate: &Gate<'_>,
    folder: &Folder<'_>,
    revision: &str,
) -> Result<Outcome> {
    let at_revision = || format!("at revision {revision}");
    let copy = Copy::of(project.root(), revision)?;
    let mut after = run::count(project, &args.run)?;
    let earlier = project.in_copy(&copy).with_context(at_revision)?;
    let mut before = run::count(&earlier, &args.run).with_context(at_revision)?;

    let comparison = gate.compare_results(&before.results, &after.results, revision)?;
    explain_if_needed(&comparison, folder.needs_sites(), || {
        before.name_types().with_context(at_revision)?;
        after.name_types()
    })?;
    folder.save(&after.results)?;
    let comparison = gate.compare_results(&before.results, &after.results, revision)?;
    let mut context = review::Context::default();
    let commit = git::commit(project.root(), revision)?;
    changes::add_diff(&project.source_root, &commit, None, &mut context);
    let review = Review::of(comparison, &after.results, context);
    gate.publish(&review, &after.results, folder)
}
