//! A committed baseline, as a first look. Where it disagrees, its commit is measured here.

use std::path::Path;

use anyhow::Result;
use boxscore_format::results::Selection;
use boxscore_reports::gate::{Baseline, Policy, Status, compare, status_of};

use super::runs::{RUNS, differing, run_while};
use super::trial::{Judged, Trial};
use crate::args::Suites;
use crate::cargo::Project;
use crate::existing::{Binaries, Detail};
use crate::{changes, terminal};

pub struct FirstLook<'a> {
    pub project: &'a Project,
    pub args: &'a Suites,
    pub selection: &'a Selection,
    pub policy: &'a Policy,
    pub baseline: &'a Baseline,
    /// The baseline's file.
    pub path: &'a Path,
    /// What is wanted of every scenario, even if it is unchanged.
    pub detail: Detail,
}

impl FirstLook<'_> {
    /// Also returns a note, if the baseline's own figures had to be taken on trust.
    pub fn judge(&self, against: &str) -> Result<(Judged, Option<String>)> {
        let source = self.selection.source;
        let section = format!("{}{}", self.project.toolchain()?.target, source.flag());
        let commit = changes::commit_of_section(self.path, self.baseline, &section);
        let runs = match (self.detail, &commit) {
            (Detail::Sites, Ok(_)) => (1, Detail::Sites),
            (Detail::Counts, Ok(_)) => (2, Detail::Counts),
            (_, Err(_)) => (RUNS, Detail::Sites),
        };
        let binaries = Binaries::build(self.project, self.args, self.selection, None)?;
        let mut results = binaries.measure(|case| {
            let before = self.baseline.scenario(&section, &case.name);
            run_while(case, None, runs, |now| {
                let status = before
                    .as_ref()
                    .and_then(|before| status_of(before, now, self.policy, source));
                self.detail == Detail::Sites
                    || matches!(status, Some(Status::Worse | Status::Mixed))
            })
        })?;
        let mut comparison = compare(self.baseline, &results, self.policy, against);
        let names = differing(&comparison);
        let commit = match commit {
            _ if names.is_empty() => {
                return Ok((
                    Judged {
                        results,
                        comparison,
                    },
                    None,
                ));
            }
            Ok(commit) => commit,
            Err(why) => {
                let note = format!(
                    "{why}, so its figures are compared as they stand. An edited test, or another machine, can move them."
                );
                return Ok((
                    Judged {
                        results,
                        comparison,
                    },
                    Some(note),
                ));
            }
        };

        terminal::status(
            "Differing",
            format_args!("{} from the baseline", names.len()),
        );
        let trial = Trial {
            project: self.project,
            args: self.args,
            selection: self.selection,
            policy: self.policy,
            commit: &commit,
            name: &format!("the baseline's commit, {}", &commit[..10]),
            only: Some(&names),
            detail: self.detail,
        };
        let closer = trial.judge()?;
        comparison.overrule(&names, closer.comparison);
        results.replace(closer.results.scenarios);
        Ok((
            Judged {
                results,
                comparison,
            },
            None,
        ))
    }
}
