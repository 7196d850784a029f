//! The folder of reports.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use boxscore_builder::Project;
use boxscore_format::results::Results;
use boxscore_host::{files, terminal};
use boxscore_reports::review::Review;
use boxscore_reports::{charts, export, html};
use boxscore_scenarios::page as catalogue;
use clap::ValueEnum;

use crate::args::{Cargo, Export, MessageFormat, Output, Run};
use crate::diagnostics::Diagnostics;
use crate::stored;

const USUAL_FOLDER: &str = "boxscore";
const PAGE: &str = "index.html";
const RESULTS: &str = "results.json";
const SUMMARY: &str = "summary.md";

const SUMMARY_START: &str = "## boxscore";

/// The files that can hold a verdict. A text near the start of each tells boxscore's from the user's own.
const SIGNATURES: [(&str, &str); 2] = [(PAGE, "<title>boxscore"), (SUMMARY, SUMMARY_START)];

/// Where results are saved when `--out` is not given.
pub fn usual_results(target_folder: &Path) -> PathBuf {
    target_folder.join(USUAL_FOLDER).join(RESULTS)
}

/// Writes the page of a history, which has a folder of its own unless `out` names one.
pub fn write_history(out: Option<&Path>, target_folder: &Path, page: String) -> Result<()> {
    let usual = target_folder.join(USUAL_FOLDER).join("history");
    let path = out.unwrap_or(&usual).join(PAGE);
    files::write_output(&path, page)?;
    terminal::status("Report", path.display());
    Ok(())
}

pub struct Folder<'a> {
    path: PathBuf,
    args: &'a Output,
    /// Each report is also printed in this way.
    diagnostics: Option<Diagnostics>,
}

impl<'a> Folder<'a> {
    /// Fails now, and not after a long run, if the folder cannot be written.
    pub fn open(args: &'a Output, target_folder: &Path) -> Result<Folder<'a>> {
        let folder = Folder::at(args, target_folder);
        std::fs::create_dir_all(&folder.path)
            .and_then(|()| tempfile::tempfile_in(&folder.path))
            .with_context(|| {
                format!(
                    "cannot write to the folder {}. Choose another with --out",
                    folder.path.display()
                )
            })?;
        Ok(folder)
    }

    fn at(args: &'a Output, target_folder: &Path) -> Folder<'a> {
        Folder {
            path: args
                .out
                .clone()
                .unwrap_or_else(|| target_folder.join(USUAL_FOLDER)),
            args,
            diagnostics: None,
        }
    }

    /// Opens a project and its folder.
    pub fn with_project(args: &'a Output, cargo: &Cargo) -> Result<(Project, Folder<'a>)> {
        let project = Project::open(&cargo.options())?;
        let folder = Folder::open(args, &project.target_folder)?;
        Ok((project, folder))
    }

    /// The same for `run`, which can speak to an editor.
    pub fn for_run(args: &'a Run) -> Result<(Project, Folder<'a>)> {
        let is_json = args.message_format == MessageFormat::Json;
        Folder::speaking(&args.output, &args.suites.cargo, is_json)
    }

    /// With `is_json`, each report is also printed as diagnostics.
    pub fn speaking(
        args: &'a Output,
        cargo: &Cargo,
        is_json: bool,
    ) -> Result<(Project, Folder<'a>)> {
        if is_json {
            terminal::keep_output_for_json();
        }
        let (project, mut folder) = Folder::with_project(args, cargo)?;
        folder.diagnostics = is_json.then(|| Diagnostics::of(&project));
        Ok((project, folder))
    }

    /// The same for `check`. It first removes the last verdict, which could pass for this check's
    /// own if this one fails. The last results hold no verdict, and stay until there are new ones.
    pub fn for_check(args: &'a Run) -> Result<(Project, Folder<'a>)> {
        let opened = Folder::for_run(args);
        let usual = std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into());
        let target_folder = opened
            .as_ref()
            .map_or(usual.as_ref(), |(project, _)| &*project.target_folder);
        Folder::at(&args.output, target_folder).remove_verdict();
        opened
    }

    fn remove_verdict(&self) {
        for (name, text) in SIGNATURES {
            if self.starts_with_text(name, text) {
                _ = std::fs::remove_file(self.path.join(name));
            }
        }
    }

    /// Removes what was made from the results that have just been replaced.
    fn remove_old_exports(&self) {
        // Only the default folder is surely boxscore's alone.
        let all = Export::value_variants()
            .iter()
            .filter(|_| self.args.out.is_none());
        let summary = self
            .starts_with_text(SUMMARY, SUMMARY_START)
            .then_some(&SUMMARY);
        for name in all.flat_map(|export| file_names(*export)).chain(summary) {
            _ = std::fs::remove_file(self.path.join(name));
        }
    }

    fn starts_with_text(&self, name: &str, text: &str) -> bool {
        let mut start = Vec::new();
        _ = File::open(self.path.join(name))
            .and_then(|file| file.take(1024).read_to_end(&mut start));
        String::from_utf8_lossy(&start).contains(text)
    }

    /// Whether an export that was asked for would be empty without sites.
    pub fn needs_sites(&self) -> bool {
        self.args.export.iter().any(|export| {
            matches!(
                export,
                Export::Dhat | Export::Pprof | Export::Folded | Export::Csv
            )
        })
    }

    /// Writes fresh results with their report.
    pub fn publish(&self, results: &Results) -> Result<()> {
        self.save(results)?;
        self.render(results, None)
    }

    pub fn save(&self, results: &Results) -> Result<()> {
        stored::write_results(&self.path.join(RESULTS), results)?;
        self.remove_old_exports();
        Ok(())
    }

    pub fn render(&self, results: &Results, review: Option<&Review>) -> Result<()> {
        for &export in &self.args.export {
            self.export(export, results, review)?;
        }
        if let Some(diagnostics) = &self.diagnostics {
            diagnostics.print(results, review);
        }
        let has_story = catalogue::is_catalogue(results) && review.is_none();
        let story = has_story.then(|| catalogue::story(results));
        self.write(PAGE, html::page(results, review, story))?;
        terminal::status("Report", self.path.join(PAGE).display());
        Ok(())
    }

    fn export(&self, export: Export, results: &Results, review: Option<&Review>) -> Result<()> {
        let contents = match export {
            Export::Dhat => vec![export::dhat(results).into()],
            Export::Pprof => vec![export::pprof(results)],
            Export::Folded => vec![export::folded(results).into()],
            Export::Markdown => vec![export::markdown(results, review).into()],
            Export::Bencher => vec![export::bencher(results).into()],
            Export::GithubBenchmark => vec![export::github_benchmark(results).into()],
            Export::Csv => vec![export::scenarios_csv(results), export::sites_csv(results)],
            Export::Svg => return self.export_charts(results),
        };
        for (name, bytes) in file_names(export).iter().zip(contents) {
            self.write(name, bytes)?;
        }
        Ok(())
    }

    fn export_charts(&self, results: &Results) -> Result<()> {
        let charts = if catalogue::is_catalogue(results) {
            catalogue::charts(results)
        } else {
            charts::all(results)
        };
        for (number, chart) in (1..).zip(&charts) {
            let words = chart.title.split(|c: char| !c.is_ascii_alphanumeric());
            let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
            self.write(
                &format!("charts/{number:02}-{}.svg", words.join("-").to_lowercase()),
                &chart.svg,
            )?;
        }
        terminal::status(
            "Charts",
            format_args!("{} in {}", charts.len(), self.path.join("charts").display()),
        );
        Ok(())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        files::write_output(&self.path.join(name), bytes)
    }
}

fn file_names(export: Export) -> &'static [&'static str] {
    match export {
        Export::Dhat => &["dhat-heap.json"],
        Export::Pprof => &["heap.pb.gz"],
        Export::Folded => &["stacks.folded"],
        Export::Csv => &["scenarios.csv", "sites.csv"],
        Export::Svg => &[],
        Export::Markdown => &[SUMMARY],
        Export::Bencher => &["bencher.json"],
        Export::GithubBenchmark => &["github-benchmark.json"],
    }
}
