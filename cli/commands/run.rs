//! `cargo boxscore run`

use anyhow::Result;
use boxscore_builder::Project;
use boxscore_format::results::{ScenarioResult, Selection, Shard};
use boxscore_format::text;
use boxscore_gauge::measure::Measured;
use boxscore_host::terminal;
use clap::Args;

use crate::diagnostics::MessageFormat;
use crate::options::{Existing, Suites};
use crate::outcome::Outcome;
use crate::output::{Folder, Output};

#[derive(Args)]
pub struct Run {
    /// Run only scenarios whose name contains this
    filter: Option<String>,
    /// Leave out scenarios whose name contains this (can be repeated)
    #[arg(long, value_name = "TEXT")]
    skip: Vec<String>,
    /// Run one part of the scenarios, such as 2/4
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// With `json`, print rustc's messages, failures and wasteful lines as cargo's diagnostics
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    message_format: MessageFormat,
    #[command(flatten)]
    existing: Existing,
    #[command(flatten)]
    pub suites: Suites,
    #[command(flatten)]
    pub output: Output,
}

impl Run {
    pub fn open(&self) -> Result<(Project, Folder)> {
        Folder::with_project(&self.output, &self.suites.cargo, self.message_format)
    }

    pub fn selection(&self) -> Selection {
        Selection {
            source: self.existing.source(&self.suites),
            skips: self.skip.clone(),
            filters: Vec::from_iter(self.filter.clone()),
            shard: self.shard,
            ..Selection::default()
        }
    }
}

pub fn run(args: &Run) -> Result<Outcome> {
    let (project, folder) = args.open()?;
    let settings = args.suites.settings();
    let mut measured = Measured::count(&project, &settings, args.selection())?;
    print_and_name_types(&mut measured)?;
    folder.publish(&measured.results)?;
    Ok(Outcome::of(&measured.results))
}

/// Prints the counts, and then the source lines that allocate. If finding those lines takes a
/// second build, the counts are printed before that build starts.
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
