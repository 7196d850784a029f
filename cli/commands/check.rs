//! `cargo boxscore check`

use std::path::Path;

use anyhow::{Context, Result, ensure};
use boxscore::results::{Results, text};
use boxscore_reports::gate::Baseline;

use super::gate::Gate;
use super::{run, saved};
use crate::args::Check;
use crate::cargo::Project;
use crate::output::{self, Folder};
use crate::{Outcome, files, git, measure, terminal};

pub fn run(args: &Check) -> Result<Outcome> {
    let project = Project::open(&args.run.suites.cargo)?;
    let gate = Gate::open(&args.gate, project.root())?;
    if let Some(revision) = &args.against {
        return against_revision(args, &project, &gate, revision);
    }
    let path = args.baseline.clone().unwrap_or_else(|| project.root().join("boxscore.baseline"));
    let baseline = read_baseline(&path, args.update)?;
    let folder = Folder::open(&args.run.output, &project.target_folder)?;
    let results = if args.from.is_empty() { run::results(&project, &args.run)? } else { saved::merge(&args.from)? };
    if results.selection.shard.is_none() {
        measure::ensure_some(&results)?;
    }
    if args.from.len() != 1 {
        folder.save(&results)?;
    }
    if args.update {
        folder.render(&results, None)?;
        return update(&path, &results, &gate);
    }

    gate.check_patterns(&baseline, &results, true)?;
    let target = text::one_line(&results.build.target);
    ensure!(
        baseline.has_target(&target),
        "the baseline {} has nothing for {target}. Run `cargo boxscore check --update` on this target",
        path.display()
    );
    let outcome = gate.judge(&baseline, &results, "the baseline", &folder)?;
    if outcome == Outcome::Failed && output::outcome(&results) == Outcome::Passed {
        terminal::say("If this is intended, run `cargo boxscore check --update` and commit the baseline.");
    }
    Ok(outcome)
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
    terminal::say(text::table(&results.scenarios));
    let outcome = output::outcome(results);
    ensure!(outcome != Outcome::CouldNotRun, "a scenario did not finish, so the baseline was left as it is");
    // Read again, since the run may have taken a while.
    let mut baseline = read_baseline(path, true)?;
    let gone = baseline.update(results);
    gate.check_patterns(&baseline, results, false)?;
    let text = baseline.render();
    ensure!(
        text.len() as u64 <= Baseline::MOST_BYTES && Baseline::parse(&text).is_ok(),
        "the baseline would pass its size limit. Give each package its own, with -p and --baseline"
    );
    files::write(path, text)?;
    gone.iter().for_each(|name| terminal::status("Removed", text::one_line(name)));
    terminal::status("Updated", path.display());
    Ok(outcome)
}

fn against_revision(args: &Check, project: &Project, gate: &Gate<'_>, revision: &str) -> Result<Outcome> {
    let (_scratch, root) = git::export(project.root(), revision)?;
    let folder = Folder::open(&args.run.output, &project.target_folder)?;
    let after = run::results(project, &args.run)?;
    folder.save(&after)?;
    // Without a committed lock file, both sides still get the same dependencies.
    if !root.join("Cargo.lock").exists() {
        _ = std::fs::copy(project.root().join("Cargo.lock"), root.join("Cargo.lock"));
    }
    let before = project
        .at(&root)
        .and_then(|earlier| run::results(&earlier, &args.run))
        .with_context(|| format!("at revision {revision}"))?;
    gate.judge_results(&before, &after, revision, &folder)
}
