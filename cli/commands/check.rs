//! `cargo boxscore check`

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use boxscore_builder::Project;
use boxscore_format::results::{Results, Source};
use boxscore_format::text;
use boxscore_gauge::measure::{self, Measured};
use boxscore_host::{files, terminal};
use boxscore_reports::gate::{Baseline, Change, Comparison, Difference, Status, compare};
use boxscore_reports::review::{self, Review};
use clap::Args;

use super::against;
use super::run::Run;
use crate::base::Base;
use crate::gate::{Gate, GateFlags, print_details};
use crate::outcome::Outcome;
use crate::output::Folder;
use crate::{changes, stored};

const NO_BASELINE: &str = "only suites have a baseline. Tests and benchmarks are compared with a revision: \
    run `check --tests` or `check --benches`, with `--against REVISION` to choose it. To accept a rise, add the line \
    `Boxscore-Accept: REASON` to a commit's message. To compare two saved runs, use `compare`";

#[derive(Args)]
pub struct Check {
    /// Write the baseline, in place of comparing with it
    #[arg(long, conflicts_with = "against")]
    update: bool,
    /// The baseline file [default: boxscore.baseline in the workspace]
    #[arg(long, value_name = "FILE", conflicts_with = "against")]
    baseline: Option<PathBuf>,
    /// Compare with a git revision, in place of the baseline [default: where this work began].
    /// Tests and benchmarks have no baseline, and are always compared in this way
    #[arg(long, value_name = "REVISION")]
    against: Option<Option<String>>,
    /// Also show how the baseline changed since this revision [default: a pull request's base]
    #[arg(long, value_name = "REVISION", conflicts_with = "against")]
    base: Option<String>,
    /// Use saved results, or all the shards of a run, in place of running
    #[arg(long, value_name = "RESULTS", num_args = 1.., conflicts_with_all = ["against", "filter", "skip", "shard", "package", "bench", "tests", "benches"])]
    from: Vec<PathBuf>,
    #[command(flatten)]
    run: Run,
    #[command(flatten)]
    gate: GateFlags,
}

pub fn run(args: &Check) -> Result<Outcome> {
    let opened = args.run.open();
    // The last check's report is removed even if the project cannot be opened.
    let usual = std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into());
    let target_folder = opened.as_ref().map(|(project, _)| &*project.target_folder);
    args.run
        .output
        .remove_verdict(target_folder.unwrap_or(usual.as_ref()));
    let (project, folder) = opened?;

    let gate = Gate::open(&args.gate, project.root(), &project.source_root)?;
    let is_of_suites = args.run.selection().source == Source::Suites;
    if is_of_suites && args.against.is_none() {
        return with_baseline(args, project, &gate, &folder);
    }
    let names_baseline = args.update || args.baseline.is_some() || args.base.is_some();
    ensure!(!names_baseline, NO_BASELINE);
    let revision = args.against.as_ref().and_then(Option::as_deref);
    against::run(&args.run, revision, &project, &gate, &folder)
}

/// The results that `--from` names.
fn read_saved(args: &Check) -> Result<Results> {
    let results = stored::read_shards(&args.from)?;
    measure::ensure_some(&results)?;
    ensure!(results.selection.source == Source::Suites, NO_BASELINE);
    Ok(results)
}

/// Compares suites with their baseline, or updates it.
fn with_baseline(
    args: &Check,
    mut project: Project,
    gate: &Gate,
    folder: &Folder,
) -> Result<Outcome> {
    let saved = (!args.from.is_empty())
        .then(|| read_saved(args))
        .transpose()?;
    let path = args.baseline.clone().unwrap_or(project.baseline_path());
    let baseline = read_baseline(&path, args.update)?;
    project.widen_to(&baseline.packages())?;

    let base = Base::find(args.base.as_deref(), project.root())?;
    let mut context = review::Context::default();
    if let Some(base) = base.as_ref().filter(|_| !args.update) {
        changes::compare_baseline(base, &path, &baseline, &mut context);
    }
    let raised =
        |difference: &Difference| difference.comparison.changes.iter().any(Change::has_risen);
    let is_raised = context.baseline.as_ref().is_some_and(raised);

    let compare = |results: &Results| compare(&baseline, results, &gate.policy, "the baseline");
    let results = if let Some(saved) = saved {
        saved
    } else {
        let settings = args.run.suites.settings();
        let mut measured = Measured::count(&project, &settings, args.run.selection())?;
        if args.update {
            measured.name_types()?;
        } else if baseline.has_section(&measured.results.section()) {
            let comparison = compare(&measured.results);
            explain(
                &mut measured,
                &comparison,
                folder.needs_sites() || is_raised,
            )?;
        }
        measured.results
    };
    let comparison = compare(&results);
    if args.from.len() != 1 {
        folder.save(&results)?;
    }
    if !comparison.changes.is_empty() || is_raised {
        changes::since_baseline(&project.source_root, &path, base.as_ref(), &mut context);
    }
    if args.update {
        folder.render(&results, None)?;
        let outcome = update(&path, &results, gate);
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
        let fix =
            "If this is intended, run `cargo boxscore check --update` and commit the baseline.";
        context.notes.push(fix.into());
    }
    if let Some(base) = &base
        && let Ok(commit) = &base.commit
    {
        context.loosening = gate.loosening_since(&base.name, commit, &results);
    }
    context.link_start = gate.link_start();
    if let Some(difference) = &mut context.baseline {
        difference.take_sites(&results);
    }
    gate.publish(&Review::of(comparison, &results, context), &results, folder)
}

/// Finds the types and lines that allocate, if the check failed, a scenario improved, or
/// `needs_sites` is set. That takes a second build, so the first few failures are printed before it
/// starts.
fn explain(measured: &mut Measured<'_>, comparison: &Comparison, needs_sites: bool) -> Result<()> {
    const SHOWN: usize = 3;

    let changes = &comparison.changes;
    if !comparison.passed() {
        for change in changes.iter().filter(|change| change.fails).take(SHOWN) {
            let name = text::one_line(&change.name);
            terminal::status("Found", format_args!("{name}: {}", change.headline()));
        }
        // The check has failed with or without types and lines, so an error in finding them is only
        // printed.
        if let Err(error) = measured.name_types() {
            terminal::error(format_args!("{error:#}"));
        }
    } else if needs_sites || changes.iter().any(|change| change.status == Status::Better) {
        measured.name_types()?;
    }
    Ok(())
}

/// Reads the baseline. For an update, a missing or empty file is an empty baseline. A damaged file
/// is still an error, since replacing it would lose the entries that this run does not have.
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

fn update(path: &Path, results: &Results, gate: &Gate) -> Result<Outcome> {
    let outcome = Outcome::of(results);
    ensure!(
        outcome != Outcome::CouldNotRun,
        "a scenario did not finish, so the baseline was left as it is"
    );
    // The baseline is read again, since another update may have ended during this run.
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
