//! `cargo boxscore check --against`

use anyhow::Result;
use boxscore_builder::Project;
use boxscore_gauge::measure;
use boxscore_gauge::versions::Versions;
use boxscore_judge::Judged;
use boxscore_reports::review::{self, Review};
use boxscore_watcher::invocation;

use super::run::Run;
use crate::base::Base;
use crate::gate::Gate;
use crate::outcome::Outcome;
use crate::output::Folder;
use crate::{forge, git, stored};

const TRAILER: &str = "Boxscore-Accept";

pub(super) fn run(
    args: &Run,
    revision: Option<&str>,
    project: &Project,
    gate: &Gate,
    folder: &Folder,
) -> Result<Outcome> {
    let (name, commit) = Base::to_check_against(revision, project.root())?;
    let invocation = invocation::now(Some(project.root()));
    let versions = Versions::of(
        project,
        args.suites.settings(),
        args.selection(),
        &gate.policy,
    )?;
    let (copy, needs_sites) = (&versions.copy, folder.needs_sites());
    // Both calls mostly wait for another program, git or rustc, so they run in parallel. The
    // compiler's version is not used here, but `project` caches it for later.
    let (base, _) = rayon::join(|| copy.commit(&commit), || project.compiler_version());
    let (mut verdict, mut diff) = versions.judge(base?, None, &name, needs_sites)?;
    let mut context = review::Context::default();

    if fails_by_a_rise(&verdict) && revision.is_none() && forge::is_push_to_default_branch() {
        let why = "The rise has already been merged";
        verdict.comparison.accept(why.into());
    } else if fails_by_a_rise(&verdict)
        && let Some((accepting, reason)) = acceptance(git::messages_since(project.root(), &commit)?)
    {
        let short = &accepting[..10];
        let since = versions.judge(copy.merge(&commit, &accepting)?, None, short, needs_sites)?;
        if fails_by_a_rise(&since.0) {
            let note = format!("What rose from {name} up to {short} was accepted there: {reason}");
            context.notes.push(note);
            (verdict, diff) = since;
        } else {
            let why = format!("The rise was accepted by {short}: {reason}");
            verdict.comparison.accept(why);
        }
    }
    if fails_by_a_rise(&verdict) {
        context.notes.push(format!("If this is intended, add the line `{TRAILER}: REASON` to the message of this commit or a later one."));
    }

    let (mut results, comparison) = (verdict.results, verdict.comparison);
    results.invocation = Some(invocation);
    measure::finish(&mut results)?;
    let baseline = stored::read_baseline(&project.baseline_path()).unwrap_or_default();
    let gone = comparison.changes.iter().map(|change| change.name.as_str());
    gate.check_patterns(baseline.names().chain(gone), &results, false)?;
    folder.save(&results)?;
    if Outcome::of(&results) == Outcome::CouldNotRun {
        context.notes.push(copy.what_is_left_out());
    }
    context.diffs.push(diff);
    context.loosening = gate.loosening_since(&name, &commit, &results);
    context.link_start = gate.link_start();
    gate.publish(&Review::of(comparison, &results, context), &results, folder)
}

fn fails_by_a_rise(verdict: &Judged) -> bool {
    let mut changes = verdict.comparison.changes.iter();
    changes.any(|change| change.fails && change.has_risen())
}

/// Finds the first of `messages` that has a `Boxscore-Accept: REASON` line, and returns that
/// commit's hash and the reason. The line may be anywhere in the message, since a squash merge puts
/// it in the middle, indented or after a bullet.
fn acceptance(messages: Vec<(String, String)>) -> Option<(String, String)> {
    let reason_in = |line: &str| {
        let line = line.trim_start_matches([' ', '\t', '*', '-']);
        let (key, reason) = line.split_once(':')?;
        let reason = reason.trim();
        (key.eq_ignore_ascii_case(TRAILER) && !reason.is_empty()).then(|| reason.to_owned())
    };
    let mut messages = messages.into_iter();
    messages.find_map(|(hash, message)| Some((hash, message.lines().find_map(reason_in)?)))
}
