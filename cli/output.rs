//! The folder of reports.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use boxscore::results::{Results, text};
use boxscore_reports::gate::Comparison;
use boxscore_reports::{charts, export, html};

use crate::args::{Export, Output};
use crate::{Outcome, files, terminal};

pub struct Folder<'a> {
    path: PathBuf,
    exports: &'a [Export],
}

impl<'a> Folder<'a> {
    /// Fails now, and not after a long run, if the folder cannot be written.
    pub fn open(args: &'a Output, target_folder: &Path) -> Result<Folder<'a>> {
        let path = args.out.clone().unwrap_or_else(|| target_folder.join("boxscore"));
        std::fs::create_dir_all(&path)
            .and_then(|()| tempfile::tempfile_in(&path))
            .with_context(|| format!("cannot write to the folder {}. Choose another with --out", path.display()))?;
        Ok(Folder { path, exports: &args.export })
    }

    /// Prints fresh results, and writes them with their report.
    pub fn publish(&self, results: &Results) -> Result<Outcome> {
        terminal::say(text::table(&results.scenarios));
        self.save(results)?;
        self.render(results, None)?;
        Ok(outcome(results))
    }

    pub fn save(&self, results: &Results) -> Result<()> {
        self.write("results.json", serde_json::to_vec(results)?)
    }

    pub fn render(&self, results: &Results, comparison: Option<&Comparison>) -> Result<()> {
        for export in self.exports {
            match export {
                Export::Dhat => self.write("dhat-heap.json", export::dhat(results))?,
                Export::Folded => self.write("stacks.folded", export::folded(results))?,
                Export::Markdown => self.write("summary.md", export::markdown(results, comparison))?,
                Export::Bencher => self.write("bencher.json", export::bencher(results))?,
                Export::GithubBenchmark => self.write("github-benchmark.json", export::github_benchmark(results))?,
                Export::Csv => {
                    self.write("scenarios.csv", export::scenarios_csv(results))?;
                    self.write("sites.csv", export::sites_csv(results))?;
                }
                Export::Svg => {
                    let charts = charts::all(results);
                    for (index, chart) in charts.iter().enumerate() {
                        let words: Vec<_> = chart
                            .title
                            .split(|c: char| !c.is_ascii_alphanumeric())
                            .filter(|word| !word.is_empty())
                            .collect();
                        self.write(
                            &format!("charts/{:02}-{}.svg", index + 1, words.join("-").to_lowercase()),
                            &chart.svg,
                        )?;
                    }
                    terminal::status(
                        "Charts",
                        format_args!("{} in {}", charts.len(), self.path.join("charts").display()),
                    );
                }
            }
        }
        self.write("index.html", html::page(results, comparison))?;
        terminal::status("Report", self.path.join("index.html").display());
        Ok(())
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        files::write_output(&self.path.join(name), bytes)
    }
}

/// What results say by themselves, with no baseline.
pub fn outcome(results: &Results) -> Outcome {
    let each = results.scenarios.iter().map(|scenario| match (&scenario.error, scenario.over_budget.is_empty()) {
        (Some(_), _) => Outcome::CouldNotRun,
        (None, false) => Outcome::Failed,
        (None, true) => Outcome::Passed,
    });
    each.max().unwrap_or(Outcome::Passed)
}
