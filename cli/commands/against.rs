//! `cargo boxscore check --against`

use anyhow::{Context, Result};
use boxscore_format::results::Source;
use boxscore_reports::review::{self, Review};

use super::gate::{Gate, explain_if_needed};
use super::run;
use crate::args::Check;
use crate::base::Base;
use crate::cargo::Project;
use crate::git;
use crate::judge::{Judged, Setup, Trial};
use crate::measure::{self, Measured};
use crate::outcome::Outcome;
use crate::output::Folder;
use crate::{changes, invocation};

const TRAILER: &str = "Boxscore-Accept";

pub(super) fn run(
    args: &Check,
    revision: Option<&str>,
    project: &Project,
    gate: &Gate<'_>,
    folder: &Folder<'_>,
) -> Result<Outcome> {
    let (name, commit) = Base::to_check_against(revision, project.root())?;
    let invocation = invocation::now(Some(project.root()));
    let selection = run::selection(&args.run);
    let Judged {
        mut results,
        mut comparison,
    } = if selection.source == Source::Suites {
        of_suites(args, (&name, &commit), project, gate, folder.needs_sites())?
    } else {
        let trial = Trial {
            setup: Setup {
                project,
                args: &args.run.suites,
                selection: &selection,
                policy: &gate.policy,
                needs_sites: folder.needs_sites(),
            },
            commit: &commit,
            name: &name,
            only: None,
        };
        trial.judge()?
    };
    results.invocation = Some(invocation);
    measure::finish(&mut results, project)?;
    folder.save(&results)?;

    let mut context = review::Context::default();
    if let Some((accepting, reason)) = git::trailer_since(project.root(), &commit, TRAILER)? {
        comparison.accept(format!("{accepting}: {reason}"));
    }
    if comparison
        .changes
        .iter()
        .any(|change| change.fails && change.has_risen())
    {
        context.notes.push(format!(
            "If this is intended, end a commit's message with the line `{TRAILER}: REASON`."
        ));
    }
    if !comparison.changes.is_empty() {
        changes::add_diff(&project.source_root, &commit, None, &mut context);
    }
    context.loosening = gate.loosening_since(&name, &commit, &results);
    gate.publish(&Review::of(comparison, &results, context), &results, folder)
}

fn of_suites(
    args: &Check,
    (name, commit): (&str, &str),
    project: &Project,
    gate: &Gate<'_>,
    needs_sites: bool,
) -> Result<Judged> {
    let copy = project.copy(&gate.policy.copy)?;
    let earlier = |with_sites: bool| {
        let measure = || {
            let project = project.in_copy(&copy, copy.commit(commit)?, true)?;
            let mut measured =
                Measured::count(&project, &args.run.suites, run::selection(&args.run))?;
            if with_sites {
                measured.name_types()?;
            }
            anyhow::Ok(measured.results)
        };
        measure().with_context(|| format!("at revision {name}"))
    };
    let before = earlier(false)?;

    let later = project.in_copy(&copy, copy.working_tree(), false)?;
    let mut after = Measured::count(&later, &args.run.suites, run::selection(&args.run))?;
    let comparison = gate.compare_results(&before, &after.results, name)?;
    let mut with_types = None;
    explain_if_needed(&comparison, needs_sites, || {
        after.name_types()?;
        // The later side's build has taken the place of the earlier's.
        with_types = Some(gate.compare_results(&earlier(true)?, &after.results, name)?);
        Ok(())
    })?;
    Ok(Judged {
        comparison: with_types.unwrap_or(comparison),
        results: after.results,
    })
}
