//! The steps that `check`, `compare` and `bisect` share: reading the tolerances, and publishing the
//! verdict.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use boxscore_format::results::{Results, Source};
use boxscore_format::text::one_line;
use boxscore_host::terminal::{self, BAD, GOOD};
use boxscore_reports::export;
use boxscore_reports::gate::Policy;
use boxscore_reports::review::{Loosening, Review};
use clap::Args;

use crate::outcome::Outcome;
use crate::output::Folder;
use crate::{forge, git, stored};

#[derive(Args, Default)]
#[command(next_help_heading = "Gate")]
pub struct GateFlags {
    /// The file of tolerances [default: boxscore.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Fail if allocations fall too, until the baseline is updated
    #[arg(long)]
    pub fail_on_improvement: bool,
    /// For GitHub Actions: annotate the lines at fault, and add to the job summary
    #[arg(long)]
    pub github: bool,
}

pub struct Gate {
    pub policy: Policy,
    policy_path: PathBuf,
    source_root: PathBuf,
    tells_github: bool,
}

impl Gate {
    /// Reads the tolerances from `--config`, or else from any `boxscore.toml` in `root`. The file
    /// names in results are relative to `source_root`.
    pub fn open(flags: &GateFlags, root: &Path, source_root: &Path) -> Result<Gate> {
        let policy_path = flags.config.clone().unwrap_or(root.join("boxscore.toml"));
        let mut policy = Policy::default();
        if flags.config.is_some() || policy_path.exists() {
            policy = stored::read_policy(&policy_path)?;
        }
        policy.fail_on_improvement |= flags.fail_on_improvement;
        Ok(Gate {
            policy,
            policy_path,
            source_root: source_root.into(),
            tells_github: flags.github,
        })
    }

    /// Fails if a pattern in the tolerances matches no scenario, in `results` or among `others`.
    ///
    /// If `results` are only part of a run, a pattern may be for a scenario that was left out. In
    /// that case nothing is checked, unless `others_are_all` says that `others` lists every
    /// scenario.
    pub fn check_patterns<'n>(
        &self,
        others: impl Iterator<Item = &'n str>,
        results: &'n Results,
        others_are_all: bool,
    ) -> Result<()> {
        let asked = &results.selection;
        // A suite's scenarios are not named after its target, so if a target was left out, any
        // pattern could be for one of its scenarios.
        let lacks_suites = asked.source == Source::Suites && !asked.left_out.is_empty();
        let is_filtered = !asked.filters.is_empty() || !asked.skips.is_empty();
        if (is_filtered || asked.shard.is_some() || lacks_suites) && !others_are_all {
            return Ok(());
        }
        let names = results
            .scenarios
            .iter()
            .map(|scenario| scenario.name.as_str());
        let names = Vec::from_iter(names.chain(others));
        let targets = [&asked.left_out[..], &asked.skipped_targets].concat();
        let checked = self.policy.check_patterns(&names, &targets);
        checked.with_context(|| format!("cannot use the tolerances {}", self.policy_path.display()))
    }

    /// The prefix that turns a file name in the results into a link. It is the URL of the commit's
    /// files (empty outside CI), followed by the path of `source_root` in the repository.
    pub fn link_start(&self) -> String {
        forge::address_of_files() + &git::prefix(&self.source_root).unwrap_or_default()
    }

    /// The scenarios whose tolerances are looser now than at `commit`. `name` is how messages refer
    /// to that commit. `None` if there are no such scenarios, or if the earlier tolerances cannot
    /// be read.
    pub fn loosening_since(
        &self,
        name: &str,
        commit: &str,
        results: &Results,
    ) -> Option<Loosening> {
        let earlier = git::file_at(commit, &self.policy_path).ok()?;
        let earlier = Policy::parse(&earlier.unwrap_or_default()).ok()?;
        let scenarios = self.policy.looser_for(&earlier, results);
        Some(Loosening {
            file: self.policy_path.file_name()?.to_string_lossy().into(),
            since: name.into(),
            scenarios: scenarios.into_iter().map(String::from).collect(),
        })
        .filter(|loosening| !loosening.scenarios.is_empty())
    }

    /// Prints the verdict with its causes, and writes the report.
    pub fn publish(&self, review: &Review, results: &Results, folder: &Folder) -> Result<Outcome> {
        let has_passed = review.comparison.passed();
        let style = if has_passed { GOOD } else { BAD };
        terminal::say(format!("{style}{}{style:#}", one_line(&review.verdict)));
        print_details(review);
        let outcome = Outcome::of(results);
        if outcome == Outcome::CouldNotRun && results.selection.source != Source::Suites {
            terminal::say("\nTo leave out one that cannot run, pass `--skip` and its name.");
        }
        if self.tells_github {
            self.tell_github(review, results)?;
        }
        folder.render(results, Some(review))?;
        Ok(Outcome::passed_if(has_passed).max(outcome))
    }

    fn tell_github(&self, review: &Review, results: &Results) -> Result<()> {
        let prefix = git::prefix(&self.source_root).unwrap_or_default();
        for line in export::annotations(review, &prefix).lines() {
            terminal::say(line);
        }
        let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") else {
            return Ok(());
        };
        let summary = export::markdown(results, Some(review));
        let file = File::options().append(true).create(true).open(path);
        file.and_then(|mut file| writeln!(file, "{summary}"))
            .context("cannot add to the job summary")
    }
}

pub fn print_details(review: &Review) {
    let paragraphs = review.details();
    if !paragraphs.is_empty() {
        terminal::say(paragraphs.join("\n\n"));
    }
}
