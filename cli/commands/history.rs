//! `cargo boxscore history`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use boxscore_builder::{Options, Project};
use boxscore_host::{files, terminal};
use boxscore_reports::gate::Baseline;
use boxscore_reports::history::{self, Commit, History};
use rayon::prelude::*;

use crate::args;
use crate::outcome::Outcome;
use crate::{git, output};

/// Versions are parsed side by side, in batches of about this many bytes.
const BATCH_BYTES: usize = 4 << 20;

pub fn run(args: &args::History) -> Result<Outcome> {
    let project = Project::open(&Options {
        manifest_path: args.manifest_path.clone(),
        ..Options::default()
    });
    let target_folder = match &project {
        Ok(project) => project.target_folder.clone(),
        Err(_) => PathBuf::from("target"),
    };
    let path = match (&args.baseline, project) {
        (Some(path), _) => path.clone(),
        (None, Ok(project)) => project.baseline_path(),
        (None, Err(_)) if Path::new(Project::BASELINE).exists() => Project::BASELINE.into(),
        (None, Err(error)) => return Err(error),
    };

    let mut history = read(&path)?;
    let filter = args.filter.as_deref().unwrap_or_default();
    ensure!(
        history.keep(filter),
        "no scenario in the baseline's commits matches {filter:?}. Leave the filter out to see them all"
    );
    terminal::say(history::text(&history));
    output::write_history(args.out.as_deref(), &target_folder, history::page(&history))?;
    Ok(Outcome::Passed)
}

fn read(path: &Path) -> Result<History> {
    let (folder, name) = files::folder_and_name(path)?;
    git::commit(&folder, "HEAD")?;
    let commits = git::commits_of_file(&folder, &name)?;
    let first = commits.first().with_context(|| {
        let fix = "Run `cargo boxscore check --update`, and commit it";
        format!("no commit has the baseline {}. {fix}", path.display())
    })?;
    ensure!(
        !git::is_cut_off(&folder, &first.hash),
        "this clone is shallow, so it lacks the baseline's earlier commits: {}",
        git::DEEPEN
    );

    let versions = commits.iter().map(|commit| (&*commit.hash, &*name));
    let mut history = History::default();
    let mut unread = commits.iter();
    let mut batch = Vec::new();
    let mut bytes = 0;
    git::read_each(&folder, &Vec::from_iter(versions), |text| {
        bytes += text.as_ref().map_or(0, String::len);
        batch.extend(unread.next().map(|commit| (commit, text)));
        if bytes >= BATCH_BYTES {
            add(&mut history, std::mem::take(&mut batch));
            bytes = 0;
        }
    })?;
    add(&mut history, batch);
    Ok(history)
}

fn add(history: &mut History, versions: Vec<(&Commit, Option<String>)>) {
    let parse =
        |(commit, text): (_, Option<String>)| (commit, text.as_deref().map(Baseline::parse));
    let parsed: Vec<_> = versions.into_par_iter().map(parse).collect();
    for (commit, baseline) in parsed {
        let why = match baseline {
            Some(Ok(baseline)) => {
                history.add(commit.clone(), baseline);
                continue;
            }
            Some(Err(_)) => "its baseline cannot be read",
            None => "it has no baseline",
        };
        terminal::status("Skipped", format_args!("{}: {why}", commit.short()));
    }
}
