//! `cargo boxscore bisect`

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use boxscore_builder::Project;
use boxscore_format::results::Selection;
use boxscore_format::text::one_line;
use boxscore_gauge::measure;
use boxscore_gauge::versions::Versions;
use boxscore_host::terminal;
use boxscore_judge::Judged;
use boxscore_reports::gate::{Change, Status};
use boxscore_reports::history::Commit;
use boxscore_reports::review::{self, Diff, Review};
use clap::Args;

use crate::gate::{Gate, GateFlags, print_details};
use crate::git;
use crate::options::{Existing, Suites};
use crate::outcome::Outcome;

#[derive(Args)]
pub struct Bisect {
    /// The scenario's name, or a part of it that matches no other scenario
    scenario: String,
    /// A revision at which the scenario was still good
    #[arg(long, value_name = "REVISION")]
    good: String,
    /// A later revision, at which the scenario is worse
    #[arg(long, value_name = "REVISION", default_value = "HEAD")]
    bad: String,
    /// The file of tolerances [default: boxscore.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    existing: Existing,
    #[command(flatten)]
    suites: Suites,
}

pub fn run(args: &Bisect) -> Result<Outcome> {
    let project = Project::open(&args.suites.cargo.options())?;
    let root = project.root();
    let good = git::commit(root, &args.good)?;
    let bad = git::commit(root, &args.bad)?;
    if good == bad || !git::is_ancestor(root, &good, &bad) {
        let fix = match git::is_shallow(root) {
            true => format!("This clone is shallow: {}", git::DEEPEN),
            false => "Give an earlier commit of the same branch to --good".into(),
        };
        bail!("{} does not lead to {}. {fix}", args.good, args.bad)
    }
    let flags = GateFlags {
        config: args.config.clone(),
        ..GateFlags::default()
    };
    let gate = Gate::open(&flags, root, &project.source_root)?;
    let selection = Selection {
        source: args.existing.source(&args.suites),
        filters: vec![args.scenario.clone()],
        ..Selection::default()
    };
    let mut versions = Versions::of(&project, args.suites.settings(), selection, &gate.policy)?;
    let at = |revision: &str| format!("cannot measure at {revision}");
    let name = whole_name(&versions, &good, args).context(at(&args.good))?;
    (versions.selection.filters, versions.selection.exact) = (vec![name], true);
    ensure!(
        is_worse(&versions, &good, &bad).context(at(&args.bad))?,
        "{:?} is no worse at {} than at {}. For changes that are not committed, use `check --against`",
        args.scenario,
        args.bad,
        args.good
    );

    let (goods, suspects) = search(&versions, good, bad)?;
    let (first, skipped) = suspects.split_first().context("git lost a commit")?;
    let last_good = goods
        .iter()
        .rfind(|good| git::is_ancestor(root, good, &first.hash));
    let (verdict, diff) = judge(&versions, last_good.unwrap_or(&goods[0]), &first.hash)?;
    let subject = one_line(&first.subject);
    terminal::say(format!(
        "The first worse commit is {} {subject}",
        first.hash
    ));
    for title in skipped.iter().map(title) {
        terminal::say(format!(
            "It may also be {title}, which could not be measured"
        ));
    }
    let mut context = review::Context::default();
    context.diffs.push(diff);
    print_details(&Review::of(verdict.comparison, &verdict.results, context));
    Ok(Outcome::Passed)
}

/// The name of the one scenario that the user means. They may have given just a part of that name.
fn whole_name(versions: &Versions<'_>, good: &str, args: &Bisect) -> Result<String> {
    let results = versions.first_look(versions.copy.commit(good)?, &args.good)?;
    measure::ensure_some(&results)?;
    let (given, all) = (&args.scenario, &results.scenarios[..]);
    let scenario = match (all.iter().find(|scenario| scenario.name == *given), all) {
        (Some(scenario), _) | (None, [scenario]) => scenario,
        _ => bail!(
            "{given:?} matches {} scenarios, such as {:?} and {:?}. Give one whole name",
            all.len(),
            all[0].name,
            all[1].name
        ),
    };
    match &scenario.error {
        Some(error) => bail!("the scenario did not finish: {}", one_line(error)),
        None => Ok(scenario.name.clone()),
    }
}

fn judge(versions: &Versions<'_>, earlier: &str, later: &str) -> Result<(Judged, Diff)> {
    let (base, work) = (versions.copy.commit(earlier)?, versions.copy.commit(later)?);
    versions.judge(base, Some(work), &earlier[..10], false)
}

/// Whether the scenario allocates more at `commit` than at `good`. Fails if it cannot be judged.
fn is_worse(versions: &Versions<'_>, good: &str, commit: &str) -> Result<bool> {
    let (verdict, _) = judge(versions, good, commit)?;
    match verdict.comparison.changes.first() {
        Some(change) if change.status == Status::Failed => {
            let why = one_line(&change.notes.join(" "));
            bail!("the scenario did not finish: {why}")
        }
        Some(change) if matches!(change.status, Status::NotJudged | Status::Gone) => {
            bail!("the scenario {}", change.headline())
        }
        change => Ok(change.is_some_and(Change::has_risen)),
    }
}

/// Bisects the commits from `good` to `bad`. Returns the hashes of the commits known to be good,
/// and the remaining suspects: the earliest commit known to be worse, followed by any before it
/// that could not be measured.
fn search(
    versions: &Versions<'_>,
    good: String,
    mut bad: String,
) -> Result<(Vec<String>, Vec<Commit>)> {
    let root = versions.project.root();
    // Only descendants of `good` are tried. A commit on a branch that forked before `good` may be
    // worse only because it lacks a fix that `good` has.
    let on_the_way = git::log(root, &["--ancestry-path", &format!("{good}..{bad}")])?;
    let mut untried = HashSet::<_>::from_iter(on_the_way.into_iter().map(|commit| commit.hash));
    untried.remove(&bad);
    let (mut goods, mut skipped) = (vec![good], Vec::new());
    loop {
        let mut words = vec!["--topo-order", &bad, "--not"];
        words.extend(goods.iter().map(String::as_str));
        let mut suspects = git::log(root, &words)?;
        let open = (0..suspects.len()).filter(|&index| untried.contains(&suspects[index].hash));
        let Some(middle) = open.min_by_key(|index| index.abs_diff(suspects.len() / 2)) else {
            suspects.retain(|commit| commit.hash == bad || skipped.contains(&commit.hash));
            return Ok((goods, suspects));
        };
        let commit = suspects.swap_remove(middle);
        untried.remove(&commit.hash);
        match is_worse(versions, &goods[0], &commit.hash) {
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

fn title(commit: &Commit) -> String {
    format!("{} {}", commit.short(), one_line(&commit.subject))
}
