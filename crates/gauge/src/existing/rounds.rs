//! Runs the listed cases on all cores, as many times as a plan says.

use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result};
use boxscore_format::results::ScenarioResult;
use boxscore_host::terminal::{self, Progress};
use rayon::ThreadPool;
use rayon::prelude::*;

use super::cases::Outcome;
use super::listing::{Job, Listing, Ran};
use super::plan::{Counting, Detail, Plan};

/// A failed case is tried again by itself. Once this many retries in a row have failed too, the
/// remaining failed cases are not retried.
const MOST_VAIN_RETRIES: usize = 5;

type Filter<'a> = &'a (dyn Fn(&str) -> bool + Sync);

pub(super) struct Rounds<'a> {
    pub listings: &'a [Listing<'a>],
    pub plan: &'a Plan<'a>,
    pub pool: &'a ThreadPool,
    /// Says, given a scenario's name, whether the user has left that scenario out.
    pub is_skipped: Filter<'a>,
}

impl Rounds<'_> {
    /// A scenario for each case that `is_wanted` takes.
    pub fn run(&self, is_wanted: Filter<'_>) -> Result<Vec<ScenarioResult>> {
        let mut scenarios = self.round(self.plan.detail, is_wanted)?;
        let indexes = HashMap::<_, _>::from_iter(
            scenarios
                .iter()
                .enumerate()
                .map(|(index, one)| (one.name.clone(), index)),
        );
        let (least, most) = self.plan.runs;
        for done in 1..most.max(least) {
            let needs_more = |one: &ScenarioResult| {
                one.error.is_none() && (done < least || one.unstable.is_some())
            };
            if !scenarios.iter().any(needs_more) {
                break;
            }
            (self.plan.reset)()?;
            let is_wanted = |name: &str| {
                indexes
                    .get(name)
                    .is_some_and(|&index| needs_more(&scenarios[index]))
            };
            for again in self.round(Detail::Counts, &is_wanted)? {
                match indexes.get(&again.name).map(|&index| &mut scenarios[index]) {
                    Some(scenario) if again.error.is_some() => *scenario = again,
                    Some(scenario) => scenario.widen(&again),
                    None => {}
                }
            }
        }
        Ok(scenarios)
    }

    fn round(&self, detail: Detail, is_wanted: Filter<'_>) -> Result<Vec<ScenarioResult>> {
        let counting = Counting {
            detail,
            product: self.plan.product,
            coverage: self.plan.coverage,
        };
        let mut jobs = Vec::<(&Listing<'_>, Job<'_>)>::new();
        for listing in self.listings {
            let own = listing.jobs(
                self.plan.is_alone,
                self.pool.current_num_threads(),
                is_wanted,
                self.is_skipped,
            );
            jobs.extend(own.into_iter().map(|job| (listing, job)));
        }
        let (progress, done) = (Progress::new(), AtomicUsize::new(0));
        let run = |(index, (listing, job)): (usize, &(&Listing<'_>, Job<'_>))| {
            progress.show(&format!(
                "{} of {}: {}",
                done.load(Relaxed),
                jobs.len(),
                listing.suite
            ));
            let ran = listing
                .run(job, is_wanted, counting)
                .with_context(|| format!("cannot run {}", listing.suite))?;
            done.fetch_add(1, Relaxed);
            Ok((index, ran))
        };
        // A job that runs a whole binary is likely to be the longest, so it starts first.
        let mut order = Vec::from_iter(jobs.iter().enumerate());
        order.sort_by_key(|(_, (_, job))| !matches!(job, Job::AllBut(_)));
        let mut all: Vec<_> = self.pool.install(|| {
            order
                .into_iter()
                .par_bridge()
                .map(run)
                .collect::<Result<_>>()
        })?;
        drop(progress);
        all.sort_by_key(|&(index, _)| index);

        let mut scenarios = Vec::new();
        let mut vain_retries = 0;
        for (index, cases) in all {
            let (listing, job) = &jobs[index];
            let had_company = jobs.len() > 1 || !matches!(job, Job::Alone(_));
            for mut case in cases {
                // The case may have failed only because others ran beside it, so it is retried
                // alone. Under `cargo test` it could be safe: that runs one binary at a time, and a
                // lock within one process can keep its tests apart.
                if let Outcome::Failed {
                    may_pass_alone: true,
                    ..
                } = case.outcome
                    && had_company
                    && vain_retries < MOST_VAIN_RETRIES
                {
                    (self.plan.reset)()?;
                    case.outcome = listing
                        .cases
                        .run_alone(&case.own_name, counting)
                        .unwrap_or(case.outcome);
                    vain_retries = if matches!(case.outcome, Outcome::Counted(_)) {
                        0
                    } else {
                        vain_retries + 1
                    };
                }
                scenarios.push(self.scenario(listing, case));
            }
        }
        scenarios.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(scenarios)
    }

    fn scenario(&self, listing: &Listing<'_>, Ran { name, outcome, .. }: Ran) -> ScenarioResult {
        let scenario = match outcome {
            Outcome::Counted(scenario) => *scenario,
            Outcome::Failed {
                why, last_lines, ..
            } => {
                if self.plan.shows_failures
                    && !last_lines.is_empty()
                    && !listing.cases.args.nocapture
                {
                    terminal::say_quoted(format_args!("{name}: {why}"), &last_lines);
                }
                ScenarioResult {
                    error: Some(why),
                    last_lines: Some(last_lines).filter(|lines| !lines.is_empty()),
                    ..ScenarioResult::default()
                }
            }
        };
        ScenarioResult {
            name,
            suite: listing.suite.clone(),
            ..scenario
        }
    }
}
