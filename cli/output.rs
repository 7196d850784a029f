//! Writes the results, the HTML report and the exports to the output folder.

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
use clap::{Args, ValueEnum};

use crate::diagnostics::{Diagnostics, MessageFormat};
use crate::options::Cargo;
use crate::stored;

const PAGE: &str = "index.html";
const RESULTS: &str = "results.json";
const SUMMARY: &str = "summary.md";
const SUMMARY_START: &str = "## boxscore";

#[derive(Args, Clone)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// The folder to write to [default: target/boxscore]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// More formats to write to that folder, with commas between
    #[arg(long, value_name = "FORMATS", value_delimiter = ',')]
    export: Vec<Export>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Export {
    /// dhat-heap.json, for DHAT's viewer
    Dhat,
    /// heap.pb.gz, for pprof
    Pprof,
    /// stacks.folded, for flame graph tools
    Folded,
    /// scenarios.csv and sites.csv
    Csv,
    /// Each chart, in charts/
    Svg,
    /// summary.md, for a pull request
    Markdown,
    /// bencher.json, in the Bencher Metric Format
    Bencher,
    /// github-benchmark.json, for github-action-benchmark
    GithubBenchmark,
}

/// Where reports go when `--out` is not given.
fn usual_folder(target_folder: &Path) -> PathBuf {
    target_folder.join("boxscore")
}

/// Where results are saved when `--out` is not given.
pub fn usual_results(target_folder: &Path) -> PathBuf {
    usual_folder(target_folder).join(RESULTS)
}

/// Writes the page of `cargo boxscore history` to the folder `out`, or else to its usual folder.
pub fn write_history(out: Option<&Path>, target_folder: &Path, page: String) -> Result<()> {
    let usual = usual_folder(target_folder).join("history");
    write_page(out.unwrap_or(&usual), page)
}

fn write_page(folder: &Path, page: impl AsRef<[u8]>) -> Result<()> {
    files::write_output(&folder.join(PAGE), page)?;
    terminal::status("Report", folder.join(PAGE).display());
    Ok(())
}

/// Removes the file at `path` if `signature` is in its first 1,024 bytes. The signature shows that
/// boxscore wrote the file, so a file of the user's with the same name is kept.
fn remove_if_ours(path: &Path, signature: &str) {
    let mut start = Vec::new();
    _ = File::open(path).and_then(|file| file.take(1024).read_to_end(&mut start));
    if String::from_utf8_lossy(&start).contains(signature) {
        _ = std::fs::remove_file(path);
    }
}

impl Output {
    fn folder(&self, target_folder: &Path) -> PathBuf {
        self.out.clone().unwrap_or(usual_folder(target_folder))
    }

    /// Removes the last check's page and summary, so that if this check cannot run, nobody takes
    /// them for its verdict. `results.json` holds no verdict, and stays until it is replaced.
    pub fn remove_verdict(&self, target_folder: &Path) {
        let folder = self.folder(target_folder);
        remove_if_ours(&folder.join(PAGE), "<title>boxscore");
        remove_if_ours(&folder.join(SUMMARY), SUMMARY_START);
    }
}

pub struct Folder {
    path: PathBuf,
    args: Output,
    /// With `--message-format json`, this prints each report as cargo's diagnostics too.
    diagnostics: Option<Diagnostics>,
}

impl Folder {
    /// Makes the folder for reports. Fails now, and not after a long run, if it cannot be written.
    pub fn open(args: &Output, target_folder: &Path) -> Result<Folder> {
        let path = args.folder(target_folder);
        let name = path.display();
        std::fs::create_dir_all(&path)
            .and_then(|()| tempfile::tempfile_in(&path))
            .context(format!(
                "cannot write to the folder {name}. Choose another with --out"
            ))?;
        Ok(Folder {
            path,
            args: args.clone(),
            diagnostics: None,
        })
    }

    /// Opens a project, and the folder for its reports.
    pub fn with_project(
        args: &Output,
        cargo: &Cargo,
        format: MessageFormat,
    ) -> Result<(Project, Folder)> {
        let is_json = format == MessageFormat::Json;
        if is_json {
            terminal::keep_output_for_json();
        }
        let project = Project::open(&cargo.options())?;
        let mut folder = Folder::open(args, &project.target_folder)?;
        folder.diagnostics = is_json.then(|| Diagnostics::of(&project));
        Ok((project, folder))
    }

    /// Whether an export that was asked for would be empty without sites.
    pub fn needs_sites(&self) -> bool {
        let of_sites = [Export::Dhat, Export::Pprof, Export::Folded, Export::Csv];
        self.args
            .export
            .iter()
            .any(|export| of_sites.contains(export))
    }

    /// Writes `results.json`, the HTML report, and the exports that were asked for.
    pub fn publish(&self, results: &Results) -> Result<()> {
        self.save(results)?;
        self.render(results, None)
    }

    /// Writes `results.json`, and removes the exports that were made from earlier results.
    pub fn save(&self, results: &Results) -> Result<()> {
        stored::write_results(&self.path.join(RESULTS), results)?;
        remove_if_ours(&self.path.join(SUMMARY), SUMMARY_START);
        // The other exports have no mark that shows them to be boxscore's. So they are removed only
        // from the default folder, which holds no file of the user's.
        if self.args.out.is_none() {
            for name in Export::value_variants()
                .iter()
                .flat_map(|export| file_names(*export))
            {
                _ = std::fs::remove_file(self.path.join(name));
            }
        }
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
        write_page(&self.path, html::page(results, review, story))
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
            files::write_output(&self.path.join(name), bytes)?;
        }
        Ok(())
    }

    fn export_charts(&self, results: &Results) -> Result<()> {
        let charts = if catalogue::is_catalogue(results) {
            catalogue::charts(results)
        } else {
            charts::all(results)
        };
        let folder = self.path.join("charts");
        for (number, chart) in (1..).zip(&charts) {
            let words = chart.title.split(|c: char| !c.is_ascii_alphanumeric());
            let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
            let name = format!("{number:02}-{}.svg", words.join("-").to_lowercase());
            files::write_output(&folder.join(name), &chart.svg)?;
        }
        terminal::status(
            "Charts",
            format!("{} in {}", charts.len(), folder.display()),
        );
        Ok(())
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
