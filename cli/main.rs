//! `cargo boxscore`: arguments, files and exit codes.

mod base;
mod changes;
mod commands;
mod diagnostics;
mod forge;
mod gate;
mod git;
mod last_profile;
mod options;
mod outcome;
mod output;
mod stored;

use std::process::ExitCode;

use boxscore_builder::{launch, wrapper};
use boxscore_host::{scratch, terminal};
use clap::Parser;
use commands::{bisect, check, demo, experiment, heap, history, init, profile, run, saved, show};
use outcome::Outcome;

/// `demo` needs the counting allocator, since it runs its scenarios in a copy of this program.
#[global_allocator]
static ALLOC: boxscore::Alloc = boxscore::Alloc::system();

/// Counts allocations, names their types and lines, and fails CI when they get worse
#[derive(Parser)]
#[command(name = "cargo-boxscore", bin_name = "cargo boxscore", version)]
#[command(after_help = "Exit code: 0 passed, 1 a regression or a broken budget, 2 could not run.")]
enum Command {
    /// Run the built-in catalogue and write its report
    Demo(demo::Demo),
    /// Add a first suite to a package
    Init(init::Init),
    /// Measure your tests, benchmarks or suites, and write a report
    Run(run::Run),
    /// Fail if the code allocates more than at a revision, or a suite more than its baseline
    Check(check::Check),
    /// Compare two saved results, or two baselines
    Compare(saved::Compare),
    /// Find the first commit at which a scenario is worse
    Bisect(bisect::Bisect),
    /// Show what each commit did to the baseline
    History(history::HistoryFlags),
    /// Render saved results again
    Report(saved::Report),
    /// Explore saved results in the terminal
    Show(show::Show),
    /// Profile a whole program, with no change to it
    Profile(profile::Profile),
    /// Show what the heap holds, by type and by field, and what to box or unbox
    Heap(heap::Heap),
    /// Call scenarios in a loop, and sample their allocations over time
    Experiment(experiment::Experiment),
    #[command(hide = true)]
    Catalogue,
}

fn main() -> ExitCode {
    // Cargo also starts this program in two other roles: as the `runner` of a target's binaries,
    // and as a wrapper of rustc. The runner inherits the environment variable that marks the
    // wrapper, so the runner's role is checked first.
    if let Some(code) = launch::note_if_asked().or_else(wrapper::run_if_asked) {
        return code;
    }
    let mut words: Vec<_> = std::env::args_os().collect();
    // Cargo passes its subcommand's name first.
    if words.get(1).is_some_and(|word| word == "boxscore") {
        words.remove(1);
    }
    let outcome = match Command::parse_from(words) {
        Command::Catalogue => return demo::work(),
        Command::Demo(args) => demo::run(&args),
        Command::Init(args) => init::run(&args),
        Command::Run(args) => run::run(&args),
        Command::Check(args) => check::run(&args),
        Command::Compare(args) => saved::compare(&args),
        Command::Bisect(args) => bisect::run(&args),
        Command::History(args) => history::run(&args),
        Command::Report(args) => saved::report(&args),
        Command::Show(args) => show::run(&args),
        Command::Profile(args) => profile::run(&args),
        Command::Heap(args) => heap::run(&args),
        Command::Experiment(args) => experiment::run(&args),
    };
    let outcome = outcome.unwrap_or_else(|error| {
        terminal::error(format_args!("{:#}", scratch::blame_if_full(error)));
        diagnostics::finish(false);
        Outcome::CouldNotRun
    });
    scratch::remove();
    ExitCode::from(outcome as u8)
}
