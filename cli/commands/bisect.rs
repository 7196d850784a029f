//! `cargo boxscore bisect`

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use boxscore_format::results::{Results, ScenarioResult, Selection};
use boxscore_format::text::one_line;
use boxscore_reports::gate::Change;
use boxscore_reports::history::Commit;
use boxscore_reports::review::{self, Review};

use super::gate::{Gate, print_details};
use crate::args::{self, Bisect};
use crate::cargo::Project;
use crate::git;
use crate::measure::Measured;
use crate::outcome::Outcome;
use crate::{changes, terminal};
use boxscore_replica::Replica;

/// Measures one scenario at any commit, in one copy and one target folder.
struct Gauge<'a> {
    args: &'a Bisect,
    project: &'a Project,
    /// The scenario's whole name, once that is known.
    name: Option<String>,
    copy: std::sync::Arc<Replica>,
    gate: Gate<'a>,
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
    let project = Project::open(&args.suites.cargo)?;
    let root = project.root();
    let good = git::commit(root, &args.good)?;
    let bad = git::commit(root, &args.bad)?;
    check_order(args, root, &good, &bad)?;
    let gate_args = args::Gate {
        config: args.config.clone(),
        ..args::Gate::default()
    };
    let gate = Gate::open(&gate_args, root, &project.source_root)?;
    let mut gauge = Gauge {
        name: None,
        args,
        project: &project,
        copy: project.copy(&gate.policy.copy)?,
        gate,
    };

    let at = |revision: &str| format!("cannot measure at {revision}");
    let mut standard = gauge
        .measure(&good, false)
        .with_context(|| at(&args.good))?;
    keep_only(&args.scenario, &mut standard.scenarios)?;
    gauge.name = Some(standard.scenarios[0].name.clone());
    let is_worse = gauge.is_worse(&bad, &standard);
    ensure!(
        is_worse.with_context(|| at(&args.bad))?,
        "{:?} is no worse at {} than at {}. For changes that are not committed, use `check --against`",
        args.scenario,
        args.bad,
        args.good
    );
    let found = gauge.search(good, bad, &standard)?;
    gauge.report(&found)?;
    Ok(Outcome::Passed)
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

impl Gauge<'_> {
    fn measure(&self, commit: &str, with_sites: bool) -> Result<Results> {
        let project = self
            .project
            .in_copy(&self.copy, self.copy.commit(commit)?, true)?;
        let selection = Selection {
            source: self.args.existing.source(&self.args.suites),
            filters: vec![self.name.as_ref().unwrap_or(&self.args.scenario).clone()],
            exact: self.name.is_some(),
            ..Selection::default()
        };
        let mut measured = Measured::count(&project, &self.args.suites, selection)?;
        if let [
            ScenarioResult {
                error: Some(error), ..
            },
        ] = &measured.results.scenarios[..]
        {
            bail!("the scenario did not finish: {}", one_line(error));
        }
        if with_sites {
            measured.name_types()?;
        }
        Ok(measured.results)
    }

    fn is_worse(&self, commit: &str, standard: &Results) -> Result<bool> {
        let results = self.measure(commit, false)?;
        let comparison = self.gate.compare_results(standard, &results, "")?;
        Ok(comparison.changes.iter().any(Change::has_risen))
    }

    fn search(&self, good: String, mut bad: String, standard: &Results) -> Result<Found> {
        let root = self.project.root();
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
            match self.is_worse(&commit.hash, standard) {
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
        let root = self.project.root();
        let before = self.measure(&found.good, true)?;
        let after = self.measure(&found.bad, true)?;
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
        let comparison = self.gate.compare_results(&before, &after, "")?;
        let mut context = review::Context::default();
        changes::add_diff(
            &self.project.source_root,
            &found.good,
            Some(&found.bad),
            &mut context,
        );
        print_details(&Review::of(comparison, &after, context));
        Ok(())
    }
}

fn title(commit: &Commit) -> String {
    format!("{} {}", commit.short(), one_line(&commit.subject))
}
