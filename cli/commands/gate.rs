//! The steps that `check`, `compare` and `bisect` share.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use boxscore_format::results::{Results, Selection, Source};
use boxscore_format::text::one_line;
use boxscore_host::terminal::{self, BAD, GOOD};
use boxscore_reports::export;
use boxscore_reports::gate::{
    Baseline, Change, Comparison, Difference, Policy, Status, compare, compare_runs,
};
use boxscore_reports::review::{Loosening, Review};

use crate::outcome::Outcome;
use crate::output::Folder;
use crate::{args, base, changes, git, stored};

pub struct Gate<'a> {
    args: &'a args::Gate,
    source_root: PathBuf,
    pub policy: Policy,
    policy_path: PathBuf,
}

impl<'a> Gate<'a> {
    /// Tolerances are kept in `root`, and results name files from `source_root`.
    pub fn open(args: &'a args::Gate, root: &Path, source_root: &Path) -> Result<Gate<'a>> {
        let policy_path = args
            .config
            .clone()
            .unwrap_or_else(|| root.join("boxscore.toml"));
        let mut policy = Policy::default();
        if args.config.is_some() || policy_path.exists() {
            policy = stored::parse_text(
                &policy_path,
                "tolerances",
                Policy::MOST_BYTES,
                Policy::parse,
            )?;
        }
        policy.fail_on_improvement |= args.fail_on_improvement;
        Ok(Gate {
            args,
            source_root: source_root.into(),
            policy,
            policy_path,
        })
    }

    /// Fails if a pattern in the tolerances matches no scenario, here or among `others`.
    /// Part of a run cannot tell a stray pattern from one for a scenario that it left out.
    pub fn check_patterns<'n>(
        &self,
        others: impl Iterator<Item = &'n str>,
        results: &'n Results,
        others_are_all: bool,
    ) -> Result<()> {
        let Selection {
            filters,
            skips,
            shard,
            left_out,
            skipped_targets,
            source,
            ..
        } = &results.selection;
        // A suite's scenario is not named after its target, so any of them may have been left out.
        let lacks_suites = *source == Source::Suites && !left_out.is_empty();
        let is_part = !filters.is_empty() || !skips.is_empty() || shard.is_some() || lacks_suites;
        if is_part && !others_are_all {
            return Ok(());
        }
        let names = results
            .scenarios
            .iter()
            .map(|scenario| scenario.name.as_str());
        let targets = [&left_out[..], skipped_targets].concat();
        let checked = self
            .policy
            .check_patterns(&Vec::from_iter(names.chain(others)), &targets);
        checked.with_context(|| format!("cannot use the tolerances {}", self.policy_path.display()))
    }

    /// What comes before a file's name in a link to it.
    pub fn link_start(&self) -> String {
        base::address_of_files() + &git::prefix(&self.source_root).unwrap_or_default()
    }

    /// How the tolerances let more through than those of `commit`, which is called `name`.
    pub fn loosening_since(
        &self,
        name: &str,
        commit: &str,
        results: &Results,
    ) -> Option<Loosening> {
        let earlier = changes::file_at(commit, &self.policy_path).ok()?;
        let earlier = Policy::parse(&earlier.unwrap_or_default()).ok()?;
        let scenarios = self.policy.looser_for(&earlier, results);
        Some(Loosening {
            file: self.policy_path.file_name()?.to_string_lossy().into(),
            since: name.into(),
            scenarios: scenarios.into_iter().map(String::from).collect(),
        })
        .filter(|loosening| !loosening.scenarios.is_empty())
    }

    /// Judges `after` by `before`, which `against` names.
    pub fn compare_results(
        &self,
        before: &Results,
        after: &Results,
        against: &str,
    ) -> Result<Comparison> {
        if before.section() != after.section() {
            let [before, after] = [before, after].map(|results| one_line(&results.section()));
            bail!("one run is for {before} and the other for {after}. Compare runs for one target");
        }
        if let Some(failed) = before
            .scenarios
            .iter()
            .find(|scenario| scenario.error.is_some())
        {
            bail!(
                "{:?} did not finish in {against}, so there is nothing to compare it with. Leave it out with a filter",
                failed.name
            );
        }
        self.check_patterns(
            before.scenarios.iter().map(|one| one.name.as_str()),
            after,
            false,
        )?;
        Ok(compare_runs(before, after, &self.policy, against))
    }

    pub fn compare_baselines(
        &self,
        before: &Baseline,
        after: &Baseline,
        against: &str,
    ) -> Difference {
        Difference::of(before, after, &self.policy, against)
    }

    pub fn compare(&self, baseline: &Baseline, results: &Results, against: &str) -> Comparison {
        compare(baseline, results, &self.policy, against)
    }

    /// Prints the verdict with its causes, and writes the report.
    pub fn publish(
        &self,
        review: &Review,
        results: &Results,
        folder: &Folder<'_>,
    ) -> Result<Outcome> {
        let style = if review.comparison.passed() {
            GOOD
        } else {
            BAD
        };
        terminal::say(format_args!(
            "{style}{}{style:#}",
            one_line(&review.verdict)
        ));
        print_details(review);
        if results.selection.source != Source::Suites
            && results.finished().count() < results.scenarios.len()
        {
            terminal::say("\nTo leave out one that cannot run, pass `--skip` and its name.");
        }
        if self.args.github {
            self.tell_github(review, results)?;
        }
        folder.render(results, Some(review))?;
        let verdict = if review.comparison.passed() {
            Outcome::Passed
        } else {
            Outcome::Failed
        };
        Ok(verdict.max(Outcome::of(results)))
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
        let file = std::fs::File::options()
            .append(true)
            .create(true)
            .open(path);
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

/// Says at once what has failed, and then has `name_types` find out why.
pub fn explain_if_needed(
    comparison: &Comparison,
    needs_sites: bool,
    name_types: impl FnOnce() -> Result<()>,
) -> Result<()> {
    const SHOWN: usize = 3;

    if comparison.passed() {
        let is_better = |change: &Change| change.status == Status::Better;
        return if needs_sites || comparison.changes.iter().any(is_better) {
            name_types()
        } else {
            Ok(())
        };
    }
    for change in comparison
        .changes
        .iter()
        .filter(|change| change.fails)
        .take(SHOWN)
    {
        terminal::status(
            "Found",
            format_args!("{}: {}", one_line(&change.name), change.headline()),
        );
    }
    // The verdict stands without them.
    if let Err(error) = name_types() {
        terminal::error(format_args!("{error:#}"));
    }
    Ok(())
}
