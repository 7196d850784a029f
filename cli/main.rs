//! `cargo boxscore`: arguments, running cargo, files and exit codes.

mod args;
mod cargo;
mod commands;
mod files;
mod git;
mod measure;
mod output;
mod sharing;
mod terminal;

use std::process::ExitCode;

use args::Command;
use clap::Parser;

/// The built-in catalogue runs in a second copy of this program.
#[global_allocator]
static ALLOC: boxscore::Alloc = boxscore::Alloc::system();

/// The exit code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Passed,
    /// A regression or a broken budget.
    Failed,
    CouldNotRun,
}

fn main() -> ExitCode {
    if let Some(code) = cargo::wrapper::run_if_asked() {
        return code;
    }
    // Cargo passes its subcommand's name first.
    let arguments = std::env::args_os().enumerate().filter(|(index, word)| *index != 1 || word != "boxscore");
    let outcome = match args::Cli::parse_from(arguments.map(|(_, word)| word)).command {
        Command::Catalogue => return commands::demo::work(),
        Command::Demo(args) => commands::demo::run(&args),
        Command::Init(args) => commands::init::run(&args),
        Command::Run(args) => commands::run::run(&args),
        Command::Check(args) => commands::check::run(&args),
        Command::Compare(args) => commands::saved::compare(&args),
        Command::Report(args) => commands::saved::report(&args),
        Command::Profile(args) => commands::profile::run(&args),
        Command::Experiment(args) => commands::experiment::run(&args),
    };
    let outcome = outcome.unwrap_or_else(|error| {
        terminal::error(format_args!("{error:#}"));
        Outcome::CouldNotRun
    });
    ExitCode::from(outcome as u8)
}
