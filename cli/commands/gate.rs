//! The steps that `check` and `compare` share.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use boxscore::results::Results;
use boxscore::results::text::one_line;
use boxscore_reports::export;
use boxscore_reports::gate::{Baseline, Policy, compare};

use crate::output::{self, Folder};
use crate::terminal::{self, BAD, GOOD};
use crate::{Outcome, args, files, git};

pub struct Gate<'a> {
    args: &'a args::Gate,
    root: &'a Path,
    policy: Policy,
    policy_path: PathBuf,
}

impl<'a> Gate<'a> {
    pub fn open(args: &'a args::Gate, root: &'a Path) -> Result<Gate<'a>> {
        let policy_path = args.config.clone().unwrap_or_else(|| root.join("boxscore.toml"));
        let mut policy = match args.config.is_some() || policy_path.exists() {
            true => files::parse_text(&policy_path, "tolerances", Policy::MOST_BYTES, Policy::parse)?,
            false => Policy::default(),
        };
        policy.fail_on_improvement |= args.fail_on_improvement;
        Ok(Gate { args, root, policy, policy_path })
    }

    /// Part of a run cannot tell a stray pattern from one for a scenario that it left out.
    pub fn check_patterns(&self, baseline: &Baseline, results: &Results, baseline_is_whole: bool) -> Result<()> {
        if !baseline_is_whole && results.selection != Default::default() {
            return Ok(());
        }
        let names: Vec<_> =
            results.scenarios.iter().map(|scenario| scenario.name.as_str()).chain(baseline.names()).collect();
        self.policy
            .check_patterns(&names)
            .with_context(|| format!("cannot use the tolerances {}", self.policy_path.display()))
    }

    /// Judges `after` by `before`, which `against` names.
    pub fn judge_results(
        &self,
        before: &Results,
        after: &Results,
        against: &str,
        folder: &Folder<'_>,
    ) -> Result<Outcome> {
        let targets = [before, after].map(|results| one_line(&results.build.target));
        ensure!(
            targets[0] == targets[1],
            "one run is for {} and the other for {}. Compare runs for one target",
            targets[0],
            targets[1]
        );
        if let Some(failed) = before.scenarios.iter().find(|scenario| scenario.error.is_some()) {
            anyhow::bail!(
                "{:?} did not finish in {against}, so there is nothing to compare it with. Leave it out with a filter",
                failed.name
            );
        }
        let baseline = Baseline::of(before);
        self.check_patterns(&baseline, after, false)?;
        self.judge(&baseline, after, against, folder)
    }

    /// Prints the verdict, and writes the report.
    pub fn judge(&self, baseline: &Baseline, results: &Results, against: &str, folder: &Folder<'_>) -> Result<Outcome> {
        let comparison = compare(baseline, results, &self.policy, against);
        let style = if comparison.passed() { GOOD } else { BAD };
        let changes: String = comparison.changes.iter().map(|change| format!("{change}\n\n")).collect();
        terminal::say(format_args!("{changes}{style}{}{style:#}", one_line(&comparison.verdict())));
        if self.args.github {
            export::annotations(&comparison, &git::prefix(self.root).unwrap_or_default())
                .lines()
                .for_each(terminal::say);
            if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") {
                let file = std::fs::File::options().append(true).create(true).open(path);
                file.and_then(|mut file| writeln!(file, "{}", export::markdown(results, Some(&comparison))))
                    .context("cannot add to the job summary")?;
            }
        }
        folder.render(results, Some(&comparison))?;
        Ok(output::outcome(results).max(if comparison.passed() { Outcome::Passed } else { Outcome::Failed }))
    }
}
