//! Compares the working tree with a commit. A passing run needs each case once, and only what
//! differs is run again.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result};
use boxscore_format::results::{Metric, Results, ScenarioResult, Selection};
use boxscore_reports::gate::{Change, Comparison, Status, compare_runs};

use super::cache::Cache;
use super::earlier_tests::EarlierTests;
use super::runs::{RUNS, differing, run_while};
use super::setup::Setup;
use crate::args::Suites;
use crate::cargo::{BuildFailure, Sources};
use crate::existing::{Binaries, Case, Detail};
use crate::git;
use crate::{hash, terminal};
use boxscore_replica::Replica;
use std::sync::Arc;

/// Most of what rises by chance has come down within this many runs, before anything else is built.
const FIRST_RUNS: usize = 4;

const CANNOT_BUILD: &str = "its earlier form does not compile with the new code";
const EARLIER_FORM: &str = "A test that rose is shown in its earlier form, with the new code.";

type Names = BTreeSet<String>;

pub struct Trial<'a> {
    pub setup: Setup<'a>,
    pub commit: &'a str,
    /// What the verdict calls the commit.
    pub name: &'a str,
    /// If it is given, no other scenario runs.
    pub only: Option<&'a Names>,
}

/// The working tree's results, beside the commit's.
pub struct Judged {
    pub results: Results,
    pub comparison: Comparison,
}

/// What is known so far.
struct Findings {
    before: Results,
    after: Results,
    /// Those whose figures say nothing about the code.
    set_aside: BTreeMap<String, (Status, Option<String>)>,
}

impl Trial<'_> {
    pub fn judge(&self) -> Result<Judged> {
        let copy = self.setup.project.copy(&self.setup.policy.copy)?;
        let cache = self.cache(&copy)?;
        let (before, is_from_here) = match cache.get(self.commit) {
            Some(cached) => cached,
            None => {
                let before = self.at_commit(&copy, self.only, |case| case.run(Detail::Counts))?;
                cache.put(self.commit, &before)?;
                (before, true)
            }
        };
        let (after, sources) = self.first_look(&copy, &before, &cache)?;
        let mut findings = Findings {
            before,
            after,
            set_aside: BTreeMap::new(),
        };

        let mut stale = Names::from_iter(findings.failed_before());
        if !is_from_here {
            stale.extend(differing(&self.compare(&findings)));
        }
        if !stale.is_empty() {
            let measured = self.at_commit(&copy, Some(&stale), |case| case.run(Detail::Counts))?;
            findings.before.replace(measured.scenarios);
        }
        if let Some(sources) = sources.filter(|_| !differing(&self.compare(&findings)).is_empty()) {
            let earlier_tests = EarlierTests::find(&copy, &copy.commit(self.commit)?, sources)?;
            self.look_closer(&copy, &earlier_tests, &mut findings)?;
            if is_from_here {
                cache.put(self.commit, &findings.before)?;
            }
        }
        for name in findings.failed_before() {
            let reason = format!("it fails at {}", self.name);
            findings
                .set_aside
                .insert(name, (Status::NotJudged, Some(reason)));
        }
        Ok(Judged {
            comparison: self.compare(&findings),
            results: findings.after,
        })
    }

    fn cache(&self, copy: &Arc<Replica>) -> Result<Cache> {
        let Suites {
            lib,
            test,
            bin,
            bench,
            cargo,
            ..
        } = self.setup.args;
        let Selection {
            source,
            filters,
            skips,
            shard,
            ..
        } = self.setup.selection;
        let packages = Vec::from_iter(
            self.setup
                .project
                .selected()?
                .into_iter()
                .map(|package| &package.name),
        );
        let build = (
            cargo.profile(),
            &cargo.features,
            cargo.all_features,
            cargo.no_default_features,
            &cargo.target,
        );
        let scenarios = (
            source,
            filters,
            skips,
            shard.map(|shard| (shard.index, shard.count)),
            self.only,
        );
        let compiler = (
            self.setup.project.compiler_version()?,
            env!("CARGO_PKG_VERSION"),
        );

        let environment = BTreeMap::from_iter(std::env::vars_os());
        let cores = std::thread::available_parallelism().ok();
        let place = (
            copy.path_of(self.setup.project.root()),
            copy.identity_of(&copy.commit(self.commit)?),
        );
        Ok(Cache {
            folder: copy.build_folder().join("figures"),
            question: hash::of((
                packages,
                (lib, test, bin, bench),
                build,
                scenarios,
                compiler,
            )),
            conditions: hash::with_this_program((environment, cores, place)),
        })
    }

    /// Runs the working tree. If anything differs, it also says which files its build read.
    fn first_look(
        &self,
        copy: &Arc<Replica>,
        before: &Results,
        cache: &Cache,
    ) -> Result<(Results, Option<Sources>)> {
        let root = self.setup.project.root();
        let head = git::commit(root, "HEAD")
            .ok()
            .filter(|_| git::is_clean(root));
        let project = self
            .setup
            .project
            .in_copy(copy, copy.working_tree(), false)?;
        let binaries = Binaries::build(&project, self.setup.args, self.setup.selection, self.only)?;
        let earlier = by_name(before);
        let after = binaries.measure(|case| match self.setup.detail() {
            Detail::Sites => case.run(Detail::Sites),
            Detail::Counts => run_while(case, None, (FIRST_RUNS, Detail::Counts), |now| {
                earlier
                    .get(&*case.name)
                    .is_some_and(|before| self.setup.has_risen(before, now))
            }),
        })?;
        // It is the next change's base.
        if let Some(head) = head.filter(|head| head != self.commit) {
            cache.put(&head, &after)?;
        }
        let comparison = compare_runs(before, &after, self.setup.policy, self.name);
        let is_same = differing(&comparison).is_empty()
            && before.finished().count() == before.scenarios.len();
        let sources = (!is_same).then(|| Sources::of(&binaries.all)).transpose()?;
        Ok((after, sources))
    }

    /// Sets aside what only the tests' own edits changed, and confirms each rise that is left.
    fn look_closer(
        &self,
        copy: &Arc<Replica>,
        earlier_tests: &EarlierTests,
        findings: &mut Findings,
    ) -> Result<()> {
        let comparison = self.compare(findings);
        let mut suspects = differing(&comparison);
        if !earlier_tests.may_differ_in_product {
            let status = if earlier_tests.has_edits() {
                Status::Edited
            } else {
                Status::Varies
            };
            findings
                .set_aside
                .extend(suspects.into_iter().map(|name| (name, (status, None))));
            return Ok(());
        }
        // An edit that saves allocations could hide a rise, so with edits a fall is looked at too.
        let is_suspect = |change: &&Change| {
            let has_other_count = change
                .movements
                .iter()
                .any(|moved| moved.metric == Metric::Allocs);
            change.has_risen() || (earlier_tests.has_edits() && has_other_count)
        };
        let names = comparison
            .changes
            .iter()
            .filter(is_suspect)
            .map(|change| change.name.clone());
        suspects = &suspects & &names.collect();
        if suspects.is_empty() {
            return Ok(());
        }

        let forms = self.earlier_forms(copy, earlier_tests, &suspects, &findings.before)?;
        let (mut forms, earlier) = (by_name(&forms), by_name(&findings.before));
        let mut risen = Vec::new();
        let mut others = Vec::new();
        for name in suspects {
            let why = match forms.remove(&*name) {
                None => CANNOT_BUILD.into(),
                Some(ScenarioResult {
                    error: Some(error), ..
                }) => format!("its earlier form fails with the new code: {error}"),
                Some(form) => {
                    match self.setup.status(earlier[&*name], form) {
                        Some(Status::Worse | Status::Mixed) => risen.push(form.clone()),
                        Some(_) => others.push(form.clone()),
                        None if form.unstable.is_some() => {
                            _ = findings.set_aside.insert(name, (Status::Varies, None))
                        }
                        None => _ = findings.set_aside.insert(name, (Status::Edited, None)),
                    }
                    continue;
                }
            };
            findings
                .set_aside
                .insert(name, (Status::NotJudged, Some(why)));
        }
        self.confirm(copy, &risen, &mut findings.before)?;
        for form in risen.iter_mut().filter(|_| earlier_tests.has_edits()) {
            form.hint = Some(EARLIER_FORM.into());
        }
        findings
            .after
            .replace(risen.into_iter().chain(others).collect());
        Ok(())
    }

    /// Runs the old form of each of `names` with the new code. One that does not compile is missing.
    fn earlier_forms(
        &self,
        copy: &Arc<Replica>,
        earlier_tests: &EarlierTests,
        names: &Names,
        before: &Results,
    ) -> Result<Results> {
        terminal::status(
            "Repeating",
            format_args!("{} as at {}, with the new code", names.len(), self.name),
        );
        let mut tree = copy.working_tree();
        earlier_tests.write(&mut tree);
        let mut project;
        let binaries = loop {
            project = self.setup.project.in_copy(copy, tree.clone(), true)?;
            project.is_quiet = true;
            project.sources_at = Some(self.setup.project.source_root.clone());
            let error =
                match Binaries::build(&project, self.setup.args, self.setup.selection, Some(names))
                {
                    Ok(binaries) => break binaries,
                    Err(error) => error,
                };
            let failure = error.downcast::<BuildFailure>()?;
            if !earlier_tests.drop_what_fails(&failure, copy, &mut tree)? {
                terminal::say_quoted(
                    "The earlier tests do not build with the new code",
                    &failure.messages,
                );
                return Ok(Results::default());
            }
        };
        copy.lay(&copy.commit(self.commit)?, "data")?;
        let earlier = by_name(before);
        binaries.measure(|case| {
            run_while(case, None, (RUNS, Detail::Sites), |now| {
                self.setup.has_risen(earlier[&*case.name], now)
            })
        })
    }

    /// Runs the old code as often as the new, for as long as all of its runs are lower.
    fn confirm(
        &self,
        copy: &Arc<Replica>,
        risen: &[ScenarioResult],
        before: &mut Results,
    ) -> Result<()> {
        if risen.is_empty() {
            return Ok(());
        }
        let later =
            HashMap::<_, _>::from_iter(risen.iter().map(|scenario| (&scenario.name, scenario)));
        let names = Names::from_iter(later.keys().map(|&name| name.clone()));
        let earlier = by_name(before);
        let measured = self.at_commit(copy, Some(&names), |case| {
            let known = earlier.get(&*case.name).copied();
            run_while(case, known, (RUNS, Detail::Sites), |old| {
                self.setup.has_risen(old, later[&case.name])
            })
        })?;
        before.replace(measured.scenarios);
        Ok(())
    }

    fn at_commit(
        &self,
        copy: &Arc<Replica>,
        only: Option<&Names>,
        measure: impl Fn(&Case<'_>) -> Result<ScenarioResult> + Sync,
    ) -> Result<Results> {
        terminal::status("Measuring", self.name);
        let run = || {
            let project = self
                .setup
                .project
                .in_copy(copy, copy.commit(self.commit)?, true)?;
            Binaries::build(&project, self.setup.args, self.setup.selection, only)?
                .or_none()
                .measure(measure)
        };
        run().with_context(|| format!("at revision {}", self.name))
    }

    fn compare(&self, findings: &Findings) -> Comparison {
        let mut comparison = compare_runs(
            &findings.before,
            &findings.after,
            self.setup.policy,
            self.name,
        );
        comparison.set_aside(&findings.set_aside);
        comparison
    }
}

impl Findings {
    /// Those that finish now, and did not then.
    fn failed_before(&self) -> Vec<String> {
        let now = Names::from_iter(self.after.finished().map(|scenario| scenario.name.clone()));
        let failed = self
            .before
            .scenarios
            .iter()
            .filter(|scenario| scenario.error.is_some());
        Vec::from_iter(
            failed
                .map(|scenario| scenario.name.clone())
                .filter(|name| now.contains(name)),
        )
    }
}

fn by_name(results: &Results) -> HashMap<&str, &ScenarioResult> {
    results
        .scenarios
        .iter()
        .map(|scenario| (&*scenario.name, scenario))
        .collect()
}
