//! `cargo boxscore report` and `compare`. They need no project, and read no file that results name.

use std::path::{Path, PathBuf};

use anyhow::Result;
use boxscore::results::Results;

use super::gate::Gate;
use crate::args::{Compare, Report};
use crate::output::Folder;
use crate::{Outcome, files, measure};

pub(super) fn merge(paths: &[PathBuf]) -> Result<Results> {
    Ok(boxscore_reports::saved::merge(paths.iter().map(|path| files::read_results(path)).collect::<Result<_>>()?)?)
}

pub fn report(args: &Report) -> Result<Outcome> {
    let results = if let [only] = &args.results[..] { files::read_results(only)? } else { merge(&args.results)? };
    let folder = Folder::open(&args.output, Path::new("target"))?;
    if args.results.len() > 1 {
        folder.save(&results)?;
    }
    folder.render(&results, None)?;
    Ok(Outcome::Passed)
}

pub fn compare(args: &Compare) -> Result<Outcome> {
    let gate = Gate::open(&args.gate, Path::new("."))?;
    let (before, after) = (files::read_results(&args.before)?, files::read_results(&args.after)?);
    measure::ensure_some(&after)?;
    gate.judge_results(&before, &after, "the earlier results", &Folder::open(&args.output, Path::new("target"))?)
}
