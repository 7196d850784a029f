//! A committed baseline, as a first look. Where it disagrees, its commit is measured here.

use std::path::Path;

use anyhow::Result;
use boxscore_reports::gate::{Baseline, compare};

use super::runs::{RUNS, differing, run_while};
use super::setup::Setup;
use super::trial::{Judged, Trial};
use crate::existing::{Binaries, Detail};
use crate::{changes, terminal};

pub struct FirstLook<'a> {
    pub setup: Setup<'a>,
    pub baseline: &'a Baseline,
    /// The baseline's file.
    pub path: &'a Path,
}

impl FirstLook<'_> {
    /// Also returns a note, if the baseline's own figures had to be taken on trust.
    pub fn judge(&self, against: &str) -> Result<(Judged, Option<String>)> {
        let source = self.setup.selection.source;
        let section = format!(
            "{}{}",
            self.setup.project.toolchain()?.target,
            source.flag()
        );
        let commit = changes::commit_of_section(self.path, self.baseline, &section);
        let runs = match (self.setup.detail(), &commit) {
            (Detail::Sites, Ok(_)) => (1, Detail::Sites),
            (Detail::Counts, Ok(_)) => (2, Detail::Counts),
            (_, Err(_)) => (RUNS, Detail::Sites),
        };
        let binaries = Binaries::build(
            self.setup.project,
            self.setup.args,
            self.setup.selection,
            None,
        )?;
        let mut results = binaries.measure(|case| {
            let before = self.baseline.scenario(&section, &case.name);
            run_while(case, None, runs, |now| {
                let has_risen = |before| self.setup.has_risen(before, now);
                self.setup.needs_sites || before.as_ref().is_some_and(has_risen)
            })
        })?;
        let mut comparison = compare(self.baseline, &results, self.setup.policy, against);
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
            setup: self.setup,
            commit: &commit,
            name: &format!("the baseline's commit, {}", &commit[..10]),
            only: Some(&names),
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
