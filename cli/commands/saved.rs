//! `cargo boxscore report` and `compare`. They need no project, and read no file that results name.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use boxscore_format::results::Results;
use boxscore_format::text::one_line;
use boxscore_gauge::measure;
use boxscore_host::terminal;
use boxscore_reports::review::{Context, Review};
use boxscore_reports::{heap, progress};

use super::gate::Gate;
use crate::args::{Compare, Report};
use crate::outcome::Outcome;
use crate::output::Folder;
use crate::stored;
use crate::stored::Saved;

const NO_DIFF: &str =
    "Saved files do not say which lines changed. `check --against` names those too.";

pub(super) fn merge(paths: &[PathBuf]) -> Result<Results> {
    let parts = paths
        .iter()
        .map(|path| stored::read_results(path))
        .collect::<Result<_>>()?;
    Ok(boxscore_reports::saved::merge(parts)?)
}

pub fn report(args: &Report) -> Result<Outcome> {
    let results = if let [only] = &args.results[..] {
        stored::read_results(only)?
    } else {
        merge(&args.results)?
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
    let mut growth = Vec::new();
    let (comparison, results) = match (before, after) {
        (Saved::Results(before), Saved::Results(after)) => {
            let comparison = gate.compare_results(&before, &after, "the earlier results")?;
            if before.is_of_program() && after.is_of_program() {
                growth.push(progress::between(&before, &after, "the earlier profile"));
            }
            for (old, new) in before.scenarios.iter().zip(&after.scenarios) {
                let heaps = old.heap.as_ref().zip(new.heap.as_ref());
                growth.extend(heaps.map(|(old, heap)| heap::growth(&new.name, old, heap)));
            }
            (comparison, *after)
        }
        (Saved::Baseline(before), Saved::Results(after)) => {
            let section = one_line(&after.section());
            ensure!(
                before.has_section(&after.section()),
                "the baseline has nothing for {section}. Compare files for one target"
            );
            (gate.compare(&before, &after, "the baseline"), *after)
        }
        (Saved::Baseline(before), Saved::Baseline(after)) => {
            let difference = gate.compare_baselines(&before, &after, "the earlier baseline");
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
    for text in growth {
        terminal::say(format_args!("{text}\n"));
    }
    gate.publish(
        &Review::of(comparison, &results, context),
        &results,
        &folder,
    )
}
