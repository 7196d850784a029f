//! The command line of a suite's binary. It accepts libtest's arguments, so that cargo and nextest
//! can run the suite.

use std::error::Error;
use std::io::Write;
use std::process::{Command, ExitCode};
use std::time::Duration;

use boxscore_format::results::Selection;
use boxscore_format::text;
use boxscore_runner::{DEFAULT_TIMEOUT, Runner};
use lexopt::prelude::*;

use crate::workspace;

const HELP: &str = "\
Counts the allocations of this suite's scenarios.

Usage: cargo bench --bench NAME -- [FILTER]... [OPTIONS]

  --exact        Match whole names
  --skip TEXT    Leave out scenarios whose name contains TEXT
  --list         List the scenarios
  --nocapture    Show what scenarios print

BOXSCORE_TIMEOUT sets the seconds that one call may take (30).
Exit code: 0 passed, 1 a broken budget, 2 could not run.
";

/// libtest's other options, which mean nothing to a suite.
const IGNORED_SWITCHES: [&str; 9] = [
    "ensure-time",
    "exclude-should-panic",
    "fail-fast",
    "force-run-in-process",
    "include-ignored",
    "quiet",
    "report-time",
    "shuffle",
    "test",
];
const IGNORED_OPTIONS: [&str; 5] = ["color", "format", "logfile", "shuffle-seed", "test-threads"];

#[derive(Default)]
struct Arguments {
    selection: Selection,
    help: bool,
    list: bool,
    bench: bool,
    only_ignored: bool,
    show_output: bool,
}

fn parse() -> Result<Arguments, lexopt::Error> {
    let mut parser = lexopt::Parser::from_env();
    let mut arguments = Arguments::default();
    while let Some(argument) = parser.next()? {
        match argument {
            Value(filter) => arguments.selection.filters.push(filter.string()?),
            Long("skip") => arguments.selection.skips.push(parser.value()?.string()?),
            Long("exact") => arguments.selection.exact = true,
            Long("list") => arguments.list = true,
            Long("bench") => arguments.bench = true,
            Long("ignored") => arguments.only_ignored = true,
            Long("nocapture" | "no-capture" | "show-output") => arguments.show_output = true,
            Long("help") | Short('h') => arguments.help = true,
            Long(name) if IGNORED_SWITCHES.contains(&name) => {}
            Long(name) if IGNORED_OPTIONS.contains(&name) => drop(parser.value()?),
            Short('q') => {}
            Short('Z') => drop(parser.value()?),
            _ => return Err(argument.unexpected()),
        }
    }
    Ok(arguments)
}

pub(crate) fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn run() -> Result<ExitCode, Box<dyn Error>> {
    let arguments = parse().map_err(|error| format!("{error}; see --help"))?;
    if arguments.help {
        say(HELP);
        return Ok(ExitCode::SUCCESS);
    }
    if arguments.only_ignored {
        return Ok(ExitCode::SUCCESS);
    }

    let program = std::env::current_exe()?;
    let command = || Command::new(&program);
    let show_output = arguments.show_output && !arguments.list;
    let runner = Runner {
        command: &command,
        timeout: timeout()?,
        show_output,
    };
    if arguments.list {
        let kind = if arguments.bench { "benchmark" } else { "test" };
        for name in runner.list(&arguments.selection)? {
            say(&format!("{name}: {kind}\n"));
        }
        return Ok(ExitCode::SUCCESS);
    }

    let mut reader = workspace::reader();
    let (_, results) = runner.count(&arguments.selection, Some(&mut reader), &mut |_| {})?;
    if results.is_empty() {
        say("no scenario matches\n");
    } else {
        say(&format!("\n{}", text::whole_table(&results)));
    }
    if results.iter().any(|result| result.error.is_some()) {
        return Ok(ExitCode::from(2));
    }
    let is_over_budget = results
        .iter()
        .any(|result| !result.over_budget().is_empty());
    Ok(ExitCode::from(u8::from(is_over_budget)))
}

fn timeout() -> Result<Duration, &'static str> {
    let Ok(text) = std::env::var("BOXSCORE_TIMEOUT") else {
        return Ok(DEFAULT_TIMEOUT);
    };
    let seconds = text.parse().unwrap_or(f64::NAN);
    Duration::try_from_secs_f64(seconds).or(Err("BOXSCORE_TIMEOUT must be a number of seconds"))
}

/// Prints `text`. Errors are ignored, so that a closed pipe, as after `head`, cannot fail the run.
fn say(text: &str) {
    _ = std::io::stdout().write_all(text.as_bytes());
}
