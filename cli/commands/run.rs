//! `cargo boxscore run`

use anyhow::Result;
use boxscore::results::{Results, Selection};

use crate::args::Run;
use crate::cargo::Project;
use crate::output::Folder;
use crate::{Outcome, measure};

pub fn run(args: &Run) -> Result<Outcome> {
    let project = Project::open(&args.suites.cargo)?;
    Folder::open(&args.output, &project.target_folder)?.publish(&results(&project, args)?)
}

pub(super) fn results(project: &Project, args: &Run) -> Result<Results> {
    let selection =
        Selection { filters: Vec::from_iter(args.filter.clone()), shard: args.shard, ..Selection::default() };
    Ok(measure::run(project, &args.suites, selection)?.0)
}
