//! `cargo boxscore run`

use anyhow::Result;
use boxscore_format::results::{ScenarioResult, Selection};
use boxscore_format::text;
use boxscore_gauge::measure::Measured;
use boxscore_host::terminal;

use crate::args::Run;
use crate::outcome::Outcome;
use crate::output::Folder;

pub fn run(args: &Run) -> Result<Outcome> {
    let (project, folder) = Folder::for_run(args)?;
    let settings = args.suites.settings();
    let mut measured = Measured::count(&project, &settings, selection(args))?;
    print_and_name_types(&mut measured)?;
    folder.publish(&measured.results)?;
    Ok(Outcome::of(&measured.results))
}

pub(super) fn selection(args: &Run) -> Selection {
    Selection {
        source: args.existing.source(&args.suites),
        skips: args.skip.clone(),
        filters: Vec::from_iter(args.filter.clone()),
        shard: args.shard,
        ..Selection::default()
    }
}

/// Prints the counts at once, and their lines when the second build has named them.
pub(super) fn print_and_name_types(measured: &mut Measured<'_>) -> Result<()> {
    if measured.results.finished().all(ScenarioResult::has_sites) {
        terminal::say(text::table(&measured.results.scenarios));
        return Ok(());
    }
    terminal::say(text::counts(&measured.results.scenarios));
    measured.name_types()?;
    terminal::say(text::lines(&measured.results.scenarios));
    Ok(())
}
