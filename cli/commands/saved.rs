//! `cargo boxscore report` and `compare`. They need no project, and open no source file that the
//! results mention.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use boxscore_format::results::Results;
use boxscore_format::text::one_line;
use boxscore_gauge::measure;
use boxscore_host::terminal;
use boxscore_reports::gate::{self, Comparison, Difference};
use boxscore_reports::review::{Context, Review};
use boxscore_reports::{heap, progress};
use clap::Args;

use crate::gate::{Gate, GateFlags};
use crate::outcome::Outcome;
use crate::output::{Folder, Output};
use crate::stored::{self, Saved};

const NO_DIFF: &str =
    "Saved files do not say which lines changed. `check --against` names those too.";

#[derive(Args)]
pub struct Report {
    /// A results.json, or those of all the shards of a run
    #[arg(required = true)]
    results: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
pub struct Compare {
    /// The earlier results.json or baseline
    before: PathBuf,
    /// The later results.json or baseline
    after: PathBuf,
    #[command(flatten)]
    gate: GateFlags,
    #[command(flatten)]
    output: Output,
}

pub fn report(args: &Report) -> Result<Outcome> {
    let results = match &args.results[..] {
        [only] => stored::read_results(only)?,
        shards => stored::read_shards(shards)?,
    };
    let folder = Folder::open(&args.output, Path::new("target"))?;
    if args.results.len() > 1 {
        folder.save(&results)?;
    }
    folder.render(&results, None)?;
    Ok(Outcome::Passed)
}

pub fn compare(args: &Compare) -> Result<Outcome> {
    let gate = Gate::open(&args.gate, Path::new("."), Path::new("."))?;
    let before = stored::read_saved(&args.before)?;
    let after = stored::read_saved(&args.after)?;
    if let Saved::Results(after) = &after {
        measure::ensure_some(after)?;
    }
    let policy = &gate.policy;
    let (comparison, results) = match (before, after) {
        (Saved::Results(before), Saved::Results(after)) => {
            (compare_results(&gate, &before, &after)?, *after)
        }
        (Saved::Baseline(before), Saved::Results(after)) => {
            let section = one_line(&after.section());
            ensure!(
                before.has_section(&after.section()),
                "the baseline has nothing for {section}. Compare files for one target"
            );
            (
                gate::compare(&before, &after, policy, "the baseline"),
                *after,
            )
        }
        (Saved::Baseline(before), Saved::Baseline(after)) => {
            let difference = Difference::of(&before, &after, policy, "the earlier baseline");
            (difference.comparison, difference.results)
        }
        (Saved::Results(_), Saved::Baseline(_)) => {
            bail!("a baseline cannot be judged by results. Give the baseline first")
        }
    };
    let context = Context {
        lack: Some(NO_DIFF.into()),
        ..Context::default()
    };
    let folder = Folder::open(&args.output, Path::new("target"))?;
    let review = Review::of(comparison, &results, context);
    gate.publish(&review, &results, &folder)
}

/// Compares `after` with `before`. For profiles and heaps, it also prints what has grown.
fn compare_results(gate: &Gate, before: &Results, after: &Results) -> Result<Comparison> {
    const NAME: &str = "the earlier results";

    if before.section() != after.section() {
        let [before, after] = [before, after].map(|results| one_line(&results.section()));
        bail!("one run is for {before} and the other for {after}. Compare runs for one target");
    }
    boxscore_judge::ensure_comparable(before, NAME)?;
    gate.check_patterns(
        before.scenarios.iter().map(|scenario| &*scenario.name),
        after,
        false,
    )?;
    if before.is_of_program() && after.is_of_program() {
        terminal::say(progress::between(before, after, "the earlier profile") + "\n");
    }
    for (old, new) in before.scenarios.iter().zip(&after.scenarios) {
        if let (Some(old_heap), Some(new_heap)) = (&old.heap, &new.heap) {
            terminal::say(heap::growth(&new.name, old_heap, new_heap) + "\n");
        }
    }
    Ok(gate::compare_runs(before, after, &gate.policy, NAME))
}
