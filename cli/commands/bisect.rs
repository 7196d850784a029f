//! `cargo boxscore bisect`

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use boxscore_builder::Project;
use boxscore_format::results::{ScenarioResult, Selection};
use boxscore_format::text::one_line;
use boxscore_gauge::measure;
use boxscore_gauge::versions::{CopyGauge, Setting, Sides};
use boxscore_host::terminal;
use boxscore_judge::{Gauge, Request, Version};
use boxscore_reports::gate::{Change, Policy, Status};
use boxscore_reports::history::Commit;
use boxscore_reports::review::{self, Review};

use super::against::Verdict;
use super::gate::{Gate, print_details};
use crate::args::{self, Bisect};
use crate::git;
use crate::outcome::Outcome;

/// Judges one scenario between any two commits.
struct Search<'a> {
    setting: Setting<'a>,
    policy: &'a Policy,
}

/// Where the search ended.
struct Found {
    /// The first commit that is known to be worse.
    bad: String,
    /// The last one before it that is known not to be.
    good: String,
    /// Those between them, which could not be measured.
    skipped: Vec<String>,
}

pub fn run(args: &Bisect) -> Result<Outcome> {
    let project = Project::open(&args.suites.cargo.options())?;
    let root = project.root();
    let good = git::commit(root, &args.good)?;
    let bad = git::commit(root, &args.bad)?;
    check_order(args, root, &good, &bad)?;
    let gate_args = args::Gate {
        config: args.config.clone(),
        ..args::Gate::default()
    };
    let gate = Gate::open(&gate_args, root, &project.source_root)?;
    let mut setting = Setting {
        project: &project,
        args: &args.suites.settings(),
        selection: Selection {
            source: args.existing.source(&args.suites),
            filters: vec![args.scenario.clone()],
            ..Selection::default()
        },
        copy: project.copy(&gate.policy.copy)?,
        scanner: Default::default(),
    };
    let at = |revision: &str| format!("cannot measure at {revision}");
    let name = whole_name(&setting, &good, args).with_context(|| at(&args.good))?;
    (setting.selection.filters, setting.selection.exact) = (vec![name], true);

    let search = Search {
        setting,
        policy: &gate.policy,
    };
    ensure!(
        search
            .is_worse(&good, &bad)
            .with_context(|| at(&args.bad))?,
        "{:?} is no worse at {} than at {}. For changes that are not committed, use `check --against`",
        args.scenario,
        args.bad,
        args.good
    );
    search.report(&search.run(good, bad)?)?;
    Ok(Outcome::Passed)
}

/// That of the one scenario which the user means.
fn whole_name(setting: &Setting<'_>, good: &str, args: &Bisect) -> Result<String> {
    let tree = setting.copy.commit(good)?;
    let sides = Sides::new(setting, tree.clone(), Some(tree))?;
    let mut gauge = CopyGauge::new(&sides, &args.good, Vec::new());
    let mut results = gauge.measure(&Request::first_look(Version::OLD))?.results;
    measure::ensure_some(&results)?;
    keep_only(&args.scenario, &mut results.scenarios)?;
    match results.scenarios.remove(0) {
        ScenarioResult {
            error: Some(error), ..
        } => bail!("the scenario did not finish: {}", one_line(&error)),
        scenario => Ok(scenario.name),
    }
}

/// Keeps the one that has the name, or else the only one that has it in its own.
fn keep_only(name: &str, scenarios: &mut Vec<ScenarioResult>) -> Result<()> {
    if scenarios.iter().any(|scenario| scenario.name == name) {
        scenarios.retain(|scenario| scenario.name == name);
    }
    if let [first, second, ..] = &scenarios[..] {
        bail!(
            "{name:?} matches {} scenarios, such as {:?} and {:?}. Give one whole name",
            scenarios.len(),
            first.name,
            second.name
        );
    }
    Ok(())
}

fn check_order(args: &Bisect, root: &Path, good: &str, bad: &str) -> Result<()> {
    if good != bad && git::is_ancestor(root, good, bad) {
        return Ok(());
    }
    let fix = if git::is_shallow(root) {
        format!("This clone is shallow: {}", git::DEEPEN)
    } else {
        "Give an earlier commit of the same branch to --good".into()
    };
    bail!("{} does not lead to {}. {fix}", args.good, args.bad)
}

impl Search<'_> {
    fn judge(&self, earlier: &str, later: &str) -> Result<Verdict> {
        let copy = &self.setting.copy;
        let sides = Sides::new(
            &self.setting,
            copy.commit(earlier)?,
            Some(copy.commit(later)?),
        )?;
        Verdict::of(&sides, &self.setting, &earlier[..10], self.policy, false)
    }

    /// Fails if the scenario cannot be judged at `commit`.
    fn is_worse(&self, good: &str, commit: &str) -> Result<bool> {
        let comparison = self.judge(good, commit)?.judged.comparison;
        match comparison.changes.first() {
            Some(change) if change.status == Status::Failed => bail!(
                "the scenario did not finish: {}",
                one_line(&change.notes.join(" "))
            ),
            Some(change) if matches!(change.status, Status::NotJudged | Status::Gone) => {
                bail!("the scenario {}", change.headline())
            }
            change => Ok(change.is_some_and(Change::has_risen)),
        }
    }

    fn run(&self, good: String, mut bad: String) -> Result<Found> {
        let root = self.setting.project.root();
        // A branch from before `good` may be worse only because it lacks a later fix.
        let mut untried = HashMap::new();
        for commit in git::on_the_way(root, &good, &bad)? {
            untried.insert(commit.hash.clone(), commit);
        }
        untried.remove(&bad);
        let mut goods = vec![good];
        let mut skipped = Vec::new();
        loop {
            let suspects = git::since(root, &goods, &bad)?;
            let mut open = Vec::from_iter(suspects.iter().enumerate());
            open.retain(|(_, hash)| untried.contains_key(*hash));
            let from_the_middle = |(index, _): &(usize, _)| index.abs_diff(suspects.len() / 2);
            let next = open.into_iter().min_by_key(from_the_middle);
            let Some(commit) = next.and_then(|(_, hash)| untried.remove(hash)) else {
                skipped.retain(|hash| suspects.contains(hash));
                let before_bad = |good: &&String| git::is_ancestor(root, good, &bad);
                let good = goods.iter().rfind(before_bad).unwrap_or(&goods[0]).clone();
                return Ok(Found { bad, good, skipped });
            };
            match self.is_worse(&goods[0], &commit.hash) {
                Ok(true) => {
                    terminal::status("Worse", title(&commit));
                    bad = commit.hash;
                }
                Ok(false) => {
                    terminal::status("Good", title(&commit));
                    goods.push(commit.hash);
                }
                Err(error) => {
                    let cause = error.to_string();
                    let cause = cause.split(". ").next().unwrap_or_default();
                    terminal::status("Skipped", format_args!("{}: {cause}", title(&commit)));
                    skipped.push(commit.hash);
                }
            }
        }
    }

    fn report(&self, found: &Found) -> Result<()> {
        let root = self.setting.project.root();
        let Verdict { judged, change } = self.judge(&found.good, &found.bad)?;
        let bad = git::describe(root, &found.bad)?;
        terminal::say(format_args!(
            "The first worse commit is {} {}",
            bad.hash,
            one_line(&bad.subject)
        ));
        for hash in &found.skipped {
            terminal::say(format_args!(
                "It may also be {}, which could not be measured",
                title(&git::describe(root, hash)?)
            ));
        }
        let context = review::Context {
            diffs: vec![change.diff],
            ..review::Context::default()
        };
        print_details(&Review::of(judged.comparison, &judged.results, context));
        Ok(())
    }
}

fn title(commit: &Commit) -> String {
    format!("{} {}", commit.short(), one_line(&commit.subject))
}
