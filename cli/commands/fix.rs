//! `cargo boxscore fix`

use std::fmt::Write;

use anyhow::{Result, ensure};
use boxscore_format::results::Selection;
use boxscore_format::text::{count, number, one_line};

use crate::args::Fix;
use crate::cargo::Project;
use crate::fixing::{self, Proof, Prover};
use crate::measure::Measured;
use crate::outcome::Outcome;
use crate::{files, terminal};

pub fn run(args: &Fix) -> Result<Outcome> {
    let project = Project::open(&args.suites.cargo)?;
    let selection = Selection {
        source: args.existing.source(&args.suites),
        skips: args.skip.clone(),
        filters: Vec::from_iter(args.filter.clone()),
        ..Selection::default()
    };
    let mut measured = Measured::count(&project, &args.suites, selection.clone())?;
    measured.name_types()?;
    let mut results = measured.results;
    let mut candidates = boxscore_advice::annotate(&mut results, &project.source_root);
    // The tests are the judge, so they stay as they are.
    candidates.retain(|candidate| !candidate.in_test);

    let proofs = if candidates.is_empty() {
        Vec::new()
    } else {
        Prover::set_up(&project, &args.suites, &selection, &results)?.prove(&candidates)?
    };
    if proofs.is_empty() {
        terminal::status(
            "Finished",
            "with no change that could be proved. `cargo boxscore run` gives the facts",
        );
        return Ok(Outcome::Passed);
    }
    terminal::say_exactly(&patch(&proofs));
    let saved = proofs.iter().map(|proof| proof.allocs).sum();
    let all: f64 = results
        .finished()
        .map(|scenario| scenario.per_call.allocs)
        .sum();
    let changes = count(proofs.len() as f64, "change");
    let outcome = format!(
        "{changes}: {} fewer, of {}",
        count(saved, "allocation"),
        number(all.round())
    );
    if args.apply {
        apply(&project, &proofs)?;
        terminal::status("Applied", outcome);
    } else {
        terminal::status(
            "Proved",
            format_args!("{outcome}. Add --apply to write them"),
        );
    }
    Ok(Outcome::Passed)
}

/// `git apply` and `patch` pass over the lines before the first file.
fn patch(proofs: &[Proof<'_>]) -> String {
    let mut text = String::new();
    for Proof {
        candidate,
        allocs,
        bytes,
    } in proofs
    {
        let patch = &candidate.patch;
        let (allocs, bytes) = (count(*allocs, "allocation"), count(*bytes, "byte"));
        let line = format!(
            "# {} at {} saves {allocs} and {bytes}, as measured. {}.",
            patch.kind.name(),
            patch.at,
            patch.text
        );
        _ = writeln!(text, "{}", one_line(&line));
    }
    for (name, (before, after)) in fixing::edited(proofs.iter().map(|proof| proof.candidate)) {
        _ = write!(
            text,
            "--- a/{name}\n+++ b/{name}\n{}",
            boxscore_advice::diff(before, &after)
        );
    }
    text
}

fn apply(project: &Project, proofs: &[Proof<'_>]) -> Result<()> {
    let edited = fixing::edited(proofs.iter().map(|proof| proof.candidate));
    for (name, (before, _)) in &edited {
        let now = std::fs::read_to_string(project.source_root.join(name));
        ensure!(
            now.is_ok_and(|now| now == *before),
            "{name} has changed since it was measured, so no file was written. Run this again"
        );
    }
    for (name, (_, after)) in edited {
        files::write(&project.source_root.join(name), after)?;
    }
    Ok(())
}
