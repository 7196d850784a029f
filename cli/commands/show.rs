//! `cargo boxscore show`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use boxscore_builder::{Options, Project};
use boxscore_format::results::Measure;
use boxscore_host::terminal;
use boxscore_reports::explore::{Grouping, Query, Rows};
use clap::{Args, ValueEnum};

use crate::outcome::Outcome;
use crate::{output, stored};

#[derive(Args)]
pub struct Show {
    /// A results.json [default: the last one written to target/boxscore]
    results: Option<String>,
    /// Show only scenarios whose name contains this
    filter: Option<String>,
    /// The figure to sort by [default: time if it was measured, or else allocs]
    #[arg(long, value_name = "FIGURE")]
    by: Option<By>,
    /// Show the lines of this dependency, in place of your own
    #[arg(long = "crate", value_name = "NAME")]
    in_crate: Option<String>,
    /// What a row stands for
    #[arg(long, value_name = "KEY", default_value = "line")]
    group: Group,
    /// Show only boxes, boxed closures and boxed futures
    #[arg(long)]
    boxes: bool,
    /// Give each scenario its own rows, in place of summing over them
    #[arg(long)]
    each: bool,
    /// How many rows to show
    #[arg(long, value_name = "COUNT", default_value = "20")]
    top: usize,
    /// Show the source and the callers of this row
    #[arg(long, value_name = "NUMBER")]
    row: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum By {
    /// The share of a program's CPU time
    Time,
    /// The number of allocations
    Allocs,
    /// Bytes asked for
    Bytes,
    /// Bytes live at the peak
    Peak,
    /// Bytes still live at the end
    Leak,
    /// Bytes that were never written
    Waste,
}

#[derive(Clone, Copy, ValueEnum)]
enum Group {
    Line,
    Type,
    Function,
}

pub fn run(args: &Show) -> Result<Outcome> {
    let (path, filter) = match (&args.results, &args.filter) {
        (Some(path), Some(filter)) => (path.into(), filter.clone()),
        (Some(word), None) if is_a_path(word) => (word.into(), String::new()),
        (filter, _) => (last_results()?, filter.clone().unwrap_or_default()),
    };
    let mut results = stored::read_results(&path)?;
    let is_timed = results.scenarios.iter().any(|it| it.time_share.is_some());
    ensure!(
        is_timed || !matches!(args.by, Some(By::Time)),
        "these results have no times. Only `profile` samples them, on Linux, in a run with 0.05 s of CPU time or more"
    );
    if let Some(name) = &args.in_crate {
        let scenarios = &mut results.scenarios;
        scenarios.iter_mut().for_each(|it| it.look_into_crate(name));
        scenarios.retain(|scenario| !scenario.sites.is_empty());
        ensure!(
            !scenarios.is_empty(),
            "nothing was allocated through a dependency called {name:?}. Leave --crate out to see all lines"
        );
    }
    let query = Query {
        filter,
        order: args.by.map(|by| match by {
            By::Time => Measure::Time,
            By::Allocs => Measure::Allocs,
            By::Bytes => Measure::Bytes,
            By::Peak => Measure::Peak,
            By::Leak => Measure::Leak,
            By::Waste => Measure::Waste,
        }),
        grouping: match args.group {
            Group::Line => Grouping::Line,
            Group::Type => Grouping::Type,
            Group::Function => Grouping::Function,
        },
        only_boxes: args.boxes,
        each: args.each,
    };
    let rows = Rows::find(&results, &query).with_context(|| {
        let filter = &query.filter;
        format!("no scenario matches {filter:?}. Leave the filter out to see them all")
    })?;
    for scenario in results.scenarios.iter().filter(|_| args.row.is_none()) {
        if let Some(heap) = &scenario.heap {
            terminal::say(boxscore_reports::heap::summary(&scenario.name, heap) + "\n");
        }
    }
    terminal::say(match args.row {
        Some(row) => rows
            .detail(row)
            .with_context(|| format!("there is no row {row}. Leave --row out to see them"))?,
        None => rows.table(args.top),
    });
    Ok(Outcome::Passed)
}

fn is_a_path(word: &str) -> bool {
    word.ends_with(".json") || Path::new(word).is_file()
}

/// The path of the last results. Outside a Cargo project, where `demo` and `profile --exec` can
/// also run, this looks under `./target`.
fn last_results() -> Result<PathBuf> {
    let project = Project::open(&Options::default());
    let target_folder = project.map_or("target".into(), |project| project.target_folder);
    let path = output::usual_results(&target_folder);
    ensure!(
        path.exists(),
        "there are no results at {}. Run `cargo boxscore run` first, or give the path of a results.json",
        path.display()
    );
    Ok(path)
}
