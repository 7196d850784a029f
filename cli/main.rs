//! `cargo boxscore`: arguments, files and exit codes.

mod args;
mod base;
mod changes;
mod commands;
mod diagnostics;
mod git;
mod last_profile;
mod outcome;
mod output;
mod stored;

use std::process::ExitCode;

use args::Command;
use boxscore_host::{scratch, terminal};
use clap::Parser;
use outcome::Outcome;

/// The built-in catalogue runs in a second copy of this program.
#[global_allocator]
static ALLOC: boxscore::Alloc = boxscore::Alloc::system();

fn main() -> ExitCode {
    // Cargo's runner inherits what marks rustc's wrapper, so it is asked first.
    if let Some(code) =
        boxscore_builder::launch::note_if_asked().or_else(boxscore_builder::wrapper::run_if_asked)
    {
        return code;
    }
    let mut words: Vec<_> = std::env::args_os().collect();
    // Cargo passes its subcommand's name first.
    if words.get(1).is_some_and(|word| word == "boxscore") {
        words.remove(1);
    }
    let outcome = match args::Cli::parse_from(words).command {
        Command::Catalogue => return commands::demo::work(),
        Command::Demo(args) => commands::demo::run(&args),
        Command::Init(args) => commands::init::run(&args),
        Command::Run(args) => commands::run::run(&args),
        Command::Check(args) => commands::check::run(&args),
        Command::Compare(args) => commands::saved::compare(&args),
        Command::Bisect(args) => commands::bisect::run(&args),
        Command::History(args) => commands::history::run(&args),
        Command::Report(args) => commands::saved::report(&args),
        Command::Show(args) => commands::show::run(&args),
        Command::Profile(args) => commands::profile::run(&args),
        Command::Heap(args) => commands::heap::run(&args),
        Command::Experiment(args) => commands::experiment::run(&args),
    };
    let outcome = outcome.unwrap_or_else(|error| {
        terminal::error(format_args!("{:#}", scratch::blame_if_full(error)));
        diagnostics::finish(false);
        Outcome::CouldNotRun
    });
    scratch::remove();
    ExitCode::from(outcome as u8)
}
