//! `cargo boxscore show`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use boxscore_format::results::Metric;
use boxscore_reports::explore::{Grouping, Query, Rows};

use crate::args::{By, Cargo, Group, Show};
use crate::cargo::Project;
use crate::outcome::Outcome;
use crate::{files, output, terminal};

pub fn run(args: &Show) -> Result<Outcome> {
    let (path, filter) = match (&args.results, &args.filter) {
        (Some(path), Some(filter)) => (path.into(), filter.clone()),
        (Some(word), None) if is_a_path(word) => (word.into(), String::new()),
        (filter, _) => (last_results()?, filter.clone().unwrap_or_default()),
    };
    let results = files::read_results(&path)?;
    let query = Query {
        filter,
        order: match args.by {
            By::Allocs => Metric::Allocs,
            By::Bytes => Metric::Bytes,
            By::Peak => Metric::Peak,
            By::Leak => Metric::Leak,
        },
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

/// `demo` and `profile --exec` write theirs with no project.
fn last_results() -> Result<PathBuf> {
    let project = Project::open(&Cargo::default());
    let target_folder = project.map_or("target".into(), |project| project.target_folder);
    let path = output::usual_results(&target_folder);
    ensure!(
        path.exists(),
        "there are no results at {}. Run `cargo boxscore run` first, or give the path of a results.json",
        path.display()
    );
    Ok(path)
}
