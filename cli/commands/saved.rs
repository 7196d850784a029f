//! `cargo boxscore report` and `compare`. They need no project, and read no file that results name.

use std::path::{Path, PathBuf};

use anyhow::Result;
use boxscore_format::results::Results;

use super::gate::Gate;
use crate::args::{Compare, Report};
use crate::outcome::Outcome;
use crate::output::Folder;
use crate::{files, measure};

pub(super) fn merge(paths: &[PathBuf]) -> Result<Results> {
    let parts = paths
        .iter()
        .map(|path| files::read_results(path))
        .collect::<Result<_>>()?;
    Ok(boxscore_reports::saved::merge(parts)?)
}

pub fn report(args: &Report) -> Result<Outcome> {
    let results = if let [only] = &args.results[..] {
        files::read_results(only)?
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
    let gate = Gate::open(&args.gate, Path::new("."))?;
    let before = files::read_results(&args.before)?;
    let after = files::read_results(&args.after)?;
    measure::ensure_some(&after)?;
    let comparison = gate.compare_results(&before, &after, "the earlier results")?;
    gate.publish(
        &comparison,
        &after,
        &Folder::open(&args.output, Path::new("target"))?,
    )
}
