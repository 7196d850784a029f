//! `cargo boxscore check --against`

use anyhow::Result;
use boxscore_builder::Project;
use boxscore_format::results::Source;
use boxscore_gauge::measure;
use boxscore_gauge::versions::{CopyGauge, Setting, Sides};
use boxscore_judge::{Change, Judged, Question};
use boxscore_replica::Tree;
use boxscore_reports::gate::{self, Policy};
use boxscore_reports::review::{self, Review};
use boxscore_watcher::invocation;

use super::gate::Gate;
use super::run;
use crate::args::Check;
use crate::base::{self, Base};
use crate::outcome::Outcome;
use crate::output::Folder;
use crate::{git, stored};

const TRAILER: &str = "Boxscore-Accept";

/// The verdict on one change, with what that change did.
pub(super) struct Verdict {
    pub judged: Judged,
    pub change: Change,
}

pub(super) fn run(
    args: &Check,
    revision: Option<&str>,
    project: &Project,
    gate: &Gate<'_>,
    folder: &Folder<'_>,
) -> Result<Outcome> {
    let (name, commit) = Base::to_check_against(revision, project.root())?;
    let invocation = invocation::now(Some(project.root()));
    let setting = Setting {
        project,
        args: &args.run.suites.settings(),
        selection: run::selection(&args.run),
        copy: project.copy(&gate.policy.copy)?,
        scanner: Default::default(),
    };
    let against = |base: Tree, name: &str| {
        Verdict::of(
            &Sides::new(&setting, base, None)?,
            &setting,
            name,
            &gate.policy,
            folder.needs_sites(),
        )
    };
    // Each of these mostly waits for another program.
    let (base, _) = rayon::join(
        || setting.copy.commit(&commit),
        || project.compiler_version(),
    );
    let mut verdict = against(base?, &name)?;
    let mut context = review::Context::default();

    if verdict.fails_by_a_rise() && revision.is_none() && base::is_push_to_default_branch() {
        verdict
            .judged
            .comparison
            .accept("The rise has already been merged".into());
    } else if verdict.fails_by_a_rise()
        && let Some((accepting, reason)) = git::accepting_commit(project.root(), &commit, TRAILER)?
    {
        let short = &accepting[..10];
        let since = against(setting.copy.merge(&commit, &accepting)?, short)?;
        if since.fails_by_a_rise() {
            context.notes.push(format!(
                "What rose from {name} up to {short} was accepted there: {reason}"
            ));
            verdict = since;
        } else {
            verdict
                .judged
                .comparison
                .accept(format!("The rise was accepted by {short}: {reason}"));
        }
    }
    if verdict.fails_by_a_rise() {
        context.notes.push(format!("If this is intended, add the line `{TRAILER}: REASON` to the message of this commit or a later one."));
    }

    let Judged {
        mut results,
        comparison,
    } = verdict.judged;
    results.invocation = Some(invocation);
    measure::finish(&mut results)?;
    let baseline = stored::read_baseline(&project.baseline_path()).unwrap_or_default();
    let gone = comparison.changes.iter().map(|change| change.name.as_str());
    gate.check_patterns(baseline.names().chain(gone), &results, false)?;
    folder.save(&results)?;
    if results.finished().count() < results.scenarios.len() {
        context.notes.push(setting.copy.what_is_left_out());
    }
    context.diffs.push(verdict.change.diff);
    context.loosening = gate.loosening_since(&name, &commit, &results);
    context.link_start = gate.link_start();
    gate.publish(&Review::of(comparison, &results, context), &results, folder)
}

impl Verdict {
    /// `base` is what the user calls the earlier side.
    pub(super) fn of(
        sides: &Sides<'_>,
        setting: &Setting<'_>,
        base: &str,
        policy: &Policy,
        needs_sites: bool,
    ) -> Result<Verdict> {
        let change = sides.change();
        let source: Source = setting.selection.source;
        let question = Question {
            source,
            change: &change,
            policy,
            against: base,
            needs_sites,
        };
        let files = change.statements.keys().map(String::as_str).collect();
        let judged = boxscore_judge::judge(&mut CopyGauge::new(sides, base, files), &question)?;
        Ok(Verdict { judged, change })
    }

    fn fails_by_a_rise(&self) -> bool {
        let is_it = |change: &gate::Change| change.fails && change.has_risen();
        self.judged.comparison.changes.iter().any(is_it)
    }
}
