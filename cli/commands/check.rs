//! `cargo boxscore check`

use std::path::Path;

use anyhow::{Result, ensure};
use boxscore_format::results::{Results, Source};
use boxscore_format::text;
use boxscore_reports::gate::{Baseline, Change};
use boxscore_reports::review::{self, Review};

use super::gate::{Gate, explain_if_needed, print_details};
use super::{against, run, saved};
use crate::args::Check;
use crate::base::Base;
use crate::cargo::Project;
use crate::judge::{FirstLook, Judged, Setup};
use crate::measure::{self, Measured};
use crate::outcome::Outcome;
use crate::output::Folder;
use crate::{changes, files, invocation, terminal};

const BASELINE: &str = "the baseline";

pub fn run(args: &Check) -> Result<Outcome> {
    let (mut project, folder) = Folder::for_check(&args.run)?;
    let gate = Gate::open(&args.gate, project.root(), &project.source_root)?;
    if let Some(revision) = &args.against {
        return against::run(args, revision.as_deref(), &project, &gate, &folder);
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
    let selection = run::selection(&args.run);
    let judged = |results| Judged {
        comparison: gate.compare(&baseline, &results, BASELINE),
        results,
    };
    let Judged {
        results,
        comparison,
    } = if !args.from.is_empty() {
        judged(read(args)?)
    } else if args.update || selection.source == Source::Suites {
        judged(measure(args, &project, &baseline, &gate, needs_sites)?)
    } else {
        let invocation = invocation::now(Some(project.root()));
        let first_look = FirstLook {
            setup: Setup {
                project: &project,
                args: &args.run.suites,
                selection: &selection,
                policy: &gate.policy,
                needs_sites,
            },
            baseline: &baseline,
            path: &path,
        };
        let (mut judged, note) = first_look.judge(BASELINE)?;
        context.notes.extend(note);
        judged.results.invocation = Some(invocation);
        measure::finish(&mut judged.results, &project)?;
        judged
    };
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
    if let Some(Base {
        name,
        commit: Ok(commit),
    }) = &base
    {
        context.loosening = gate.loosening_since(name, commit, &results);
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
    let mut measured = Measured::count(project, &args.run.suites, run::selection(&args.run))?;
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
    // Each test stands alone, and one that failed keeps the line that it had.
    ensure!(
        outcome != Outcome::CouldNotRun || results.selection.source != Source::Suites,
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
