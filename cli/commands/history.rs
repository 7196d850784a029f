//! `cargo boxscore history`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use boxscore_builder::{Options, Project};
use boxscore_host::{files, terminal};
use boxscore_reports::gate::Baseline;
use boxscore_reports::history::{self, History};
use clap::Args;
use rayon::prelude::*;

use crate::outcome::Outcome;
use crate::{git, output};

/// The rough limit on the total size of one batch of the baseline's versions. The versions in a
/// batch are read from git together, and parsed in parallel.
const BATCH_BYTES: u64 = 4 << 20;

#[derive(Args)]
pub struct HistoryFlags {
    /// Show only scenarios whose name contains this
    filter: Option<String>,
    /// The baseline file [default: boxscore.baseline in the workspace]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// The folder to write to [default: target/boxscore/history]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
}

pub fn run(args: &HistoryFlags) -> Result<Outcome> {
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
    // With `--first-parent`, a merge stands for all the commits that it brought in.
    let words = ["--first-parent", "--reverse", "HEAD", "--", &name];
    let commits = git::log(&folder, &words)?;
    let first = commits.first().with_context(|| {
        let fix = "Run `cargo boxscore check --update`, and commit it";
        format!("no commit has the baseline {}. {fix}", path.display())
    })?;
    ensure!(
        !git::is_cut_off(&folder, &first.hash),
        "this clone is shallow, so it lacks the baseline's earlier commits: {}",
        git::DEEPEN
    );

    let mut history = History::default();
    let size = path
        .metadata()
        .map_or(BATCH_BYTES, |file| file.len().max(1));
    for batch in commits.chunks((BATCH_BYTES / size).clamp(1, 32) as usize) {
        let wanted = Vec::from_iter(batch.iter().map(|commit| (&*commit.hash, &*name)));
        let texts = git::read_files(&folder, &wanted)?;
        let parse = |text: Option<String>| {
            let text = text.ok_or("it has no baseline")?;
            Baseline::parse(&text).or(Err("its baseline cannot be read"))
        };
        let baselines: Vec<_> = texts.into_par_iter().map(parse).collect();
        for (commit, baseline) in batch.iter().zip(baselines) {
            match baseline {
                Ok(baseline) => history.add(commit.clone(), baseline),
                Err(why) => terminal::status("Skipped", format_args!("{}: {why}", commit.short())),
            }
        }
    }
    Ok(history)
}
