//! A suite's own command line. It is libtest's, so that cargo and nextest can drive it.

use std::error::Error;
use std::process::{Command, ExitCode};
use std::time::Duration;

use lexopt::prelude::*;

use super::{DEFAULT_TIMEOUT, Runner};
use crate::Suite;
use crate::results::{Selection, text};

const HELP: &str = "\
Counts the allocations of this suite's scenarios.

Usage: cargo bench --bench NAME -- [FILTER]... [OPTIONS]

  --exact        Match whole names
  --skip TEXT    Leave out scenarios whose name contains TEXT
  --list         List the scenarios
  --nocapture    Show what scenarios print

BOXSCORE_TIMEOUT sets the seconds that one call may take (30).
Exit code: 0 passed, 1 a broken budget, 2 could not run.";

#[derive(Default)]
struct Arguments {
    selection: Selection,
    help: bool,
    list: bool,
    only_ignored: bool,
    show_output: bool,
}

fn parse() -> Result<Arguments, lexopt::Error> {
    let (mut parser, mut arguments) = (lexopt::Parser::from_env(), Arguments::default());
    while let Some(argument) = parser.next()? {
        match argument {
            Value(filter) => arguments.selection.filters.push(filter.string()?),
            Long("skip") => arguments.selection.skips.push(parser.value()?.string()?),
            Long("exact") => arguments.selection.exact = true,
            Long("list") => arguments.list = true,
            Long("ignored") => arguments.only_ignored = true,
            Long("nocapture" | "no-capture" | "show-output") => arguments.show_output = true,
            Long("help") | Short('h') => arguments.help = true,
            Long("bench" | "test" | "include-ignored" | "quiet") | Short('q') => {}
            Long("format" | "color" | "test-threads") => drop(parser.value()?),
            _ => return Err(argument.unexpected()),
        }
    }
    Ok(arguments)
}

pub(super) fn main(scenarios: fn(&mut Suite)) -> ExitCode {
    run(scenarios).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn run(scenarios: fn(&mut Suite)) -> Result<ExitCode, Box<dyn Error>> {
    let Arguments { selection, help, list, only_ignored, show_output } =
        parse().map_err(|error| format!("{error}; see --help"))?;
    if help {
        println!("{HELP}");
    } else if list && !only_ignored {
        let mut suite = Suite::of(scenarios);
        suite.check_names()?;
        let names = suite.scenarios().iter().map(|scenario| scenario.name());
        names.filter(|name| selection.takes(name)).for_each(|name| println!("{name}: test"));
    }
    if help || list || only_ignored {
        return Ok(ExitCode::SUCCESS);
    }

    let timeout = match std::env::var("BOXSCORE_TIMEOUT") {
        Ok(seconds) => (seconds.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()))
            .ok_or("BOXSCORE_TIMEOUT must be a number of seconds")?,
        Err(_) => DEFAULT_TIMEOUT,
    };
    let program = std::env::current_exe()?;
    let runner = Runner { command: &|| Command::new(&program), timeout, show_output };
    let (_, results) = runner.measure(&selection, true, &mut |_| {})?;
    if results.is_empty() {
        println!("no scenario matches");
    } else {
        print!("\n{}", text::table(&results));
    }
    let failed = results.iter().any(|result| result.error.is_some());
    let over_budget = results.iter().any(|result| !result.over_budget.is_empty());
    Ok(ExitCode::from(if failed { 2 } else { u8::from(over_budget) }))
}
