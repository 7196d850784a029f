//! `cargo boxscore check`

use std::path::Path;

use anyhow::{Context, Result, ensure};
use boxscore_format::results::Results;
use boxscore_format::text;
use boxscore_reports::gate::{Baseline, Comparison};

use super::gate::Gate;
use super::{run, saved};
use crate::args::Check;
use crate::cargo::Project;
use crate::git::Copy;
use crate::outcome::Outcome;
use crate::output::Folder;
use crate::{files, measure, terminal};

const BASELINE: &str = "the baseline";

pub fn run(args: &Check) -> Result<Outcome> {
    let (mut project, folder) =
        Folder::with_project(&args.run.output, &args.run.suites.cargo, &args.from)?;
    let gate = Gate::open(&args.gate, project.root())?;
    if let Some(revision) = &args.against {
        return against_revision(args, &project, &gate, &folder, revision);
    }
    let path = args
        .baseline
        .clone()
        .unwrap_or_else(|| project.root().join("boxscore.baseline"));
    let baseline = read_baseline(&path, args.update)?;
    project.widen_to(&baseline.packages())?;

    let results = if args.from.is_empty() {
        measure(args, &project, &baseline, &gate, &folder)?
    } else {
        read(args)?
    };
    if args.from.len() != 1 {
        folder.save(&results)?;
    }
    if args.update {
        folder.render(&results, None)?;
        return update(&path, &results, &gate);
    }
    gate.check_patterns(&baseline, &results, true)?;
    ensure!(
        baseline.has_section(&results.section()),
        "the baseline {} has nothing for {}. Run `cargo boxscore check --update` on this target",
        path.display(),
        text::one_line(&results.section()),
    );
    let outcome = gate.publish(
        &gate.compare(&baseline, &results, BASELINE),
        &results,
        &folder,
    )?;
    if outcome == Outcome::Failed && Outcome::of(&results) == Outcome::Passed {
        terminal::say(
            "If this is intended, run `cargo boxscore check --update` and commit the baseline.",
        );
    }
    Ok(outcome)
}

/// Counts, and names types only if they will be used.
fn measure(
    args: &Check,
    project: &Project,
    baseline: &Baseline,
    gate: &Gate<'_>,
    folder: &Folder<'_>,
) -> Result<Results> {
    let mut measured = run::count(project, &args.run)?;
    if args.update {
        run::print_and_name_types(&mut measured)?;
    } else if baseline.has_section(&measured.results.section()) {
        let comparison = gate.compare(baseline, &measured.results, BASELINE);
        explain_if_needed(&comparison, folder, || measured.name_types())?;
    }
    Ok(measured.results)
}

fn read(args: &Check) -> Result<Results> {
    let results = saved::merge(&args.from)?;
    measure::ensure_some(&results)?;
    if args.update {
        terminal::say(text::table(&results.scenarios));
    }
    Ok(results)
}

/// Says at once what has failed, and then has `name_types` find out why.
fn explain_if_needed(
    comparison: &Comparison,
    folder: &Folder<'_>,
    name_types: impl FnOnce() -> Result<()>,
) -> Result<()> {
    const SHOWN: usize = 10;

    if comparison.passed() {
        return if folder.needs_sites() {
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
    files::parse_text(path, "baseline", Baseline::MOST_BYTES, Baseline::parse)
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
    explain_if_needed(&comparison, folder, || {
        before.name_types().with_context(at_revision)?;
        after.name_types()
    })?;
    folder.save(&after.results)?;
    gate.publish(
        &gate.compare_results(&before.results, &after.results, revision)?,
        &after.results,
        folder,
    )
}
