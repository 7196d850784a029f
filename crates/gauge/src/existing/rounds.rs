//! Runs the listed cases on all cores, as many times as a plan says.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result};
use boxscore_format::results::ScenarioResult;
use boxscore_host::hash;
use boxscore_host::terminal::{self, Progress};
use rayon::prelude::*;

use super::cases::{Cases, Ran};
use super::harness::Kind;
use super::jobs::Job;
use super::plan::{Detail, Plan};
use super::targets;

/// A failed case is tried again by itself. Once this many retries in a row have failed too, the
/// remaining failed cases are not retried.
const MOST_VAIN_RETRIES: usize = 5;

/// Runs each case that `plan` selects, as often as `plan.runs` says. Returns a scenario for each,
/// sorted by name.
pub(super) fn run(listed: &[Cases<'_>], plan: &Plan<'_>) -> Result<Vec<ScenarioResult>> {
    let mut scenarios = round(listed, plan)?;
    let (least, most) = plan.runs;
    for done in 1..most.max(least) {
        let mut open = BTreeMap::new();
        for scenario in &mut scenarios {
            if scenario.error.is_none() && (done < least || scenario.unstable.is_some()) {
                open.insert(scenario.name.clone(), scenario);
            }
        }
        if open.is_empty() {
            break;
        }
        plan.reset()?;
        let repeat = Plan {
            only: Some(&open.keys().cloned().collect()),
            detail: Detail::Counts,
            ..*plan
        };
        for again in round(listed, &repeat)? {
            match open.remove(&again.name) {
                Some(scenario) if again.error.is_some() => *scenario = again,
                Some(scenario) => scenario.widen(&again),
                None => {}
            }
        }
    }
    Ok(scenarios)
}

/// Runs each case once. A case that fails beside others may be run again by itself.
fn round(listed: &[Cases<'_>], plan: &Plan<'_>) -> Result<Vec<ScenarioResult>> {
    let mut jobs = Vec::new();
    for cases in listed {
        jobs.extend(cases.jobs(plan).into_iter().map(|job| (cases, job)));
    }
    // libtest-mimic runs a whole binary in one job. That is likely to take longest, so it starts first.
    jobs.sort_by_key(|(cases, _)| cases.harness.kind != Kind::Mimic);
    let had_company = !matches!(jobs[..], [(_, Job::Alone(_))]);

    let mut scenarios = Vec::new();
    let mut vain_retries = 0;
    for (cases, mut case) in run_jobs(&jobs, plan)? {
        // The case may have failed only because others ran beside it, so it is retried alone. It
        // may well pass under `cargo test`, which runs one binary at a time, so that a lock within
        // the process can keep the tests apart.
        if case.may_pass_alone && had_company && vain_retries < MOST_VAIN_RETRIES {
            plan.reset()?;
            if let Ok(again) = cases.run_alone(&case.own_name, plan) {
                let name = case.scenario.name;
                case.scenario = ScenarioResult {
                    name,
                    ..again.scenario
                };
            }
            vain_retries = case.scenario.error.as_ref().map_or(0, |_| vain_retries + 1);
        }
        let scenario = case.scenario;
        if let (Some(why), Some(lines)) = (&scenario.error, &scenario.last_lines)
            && plan.shows_failures
            && !plan.args.nocapture
        {
            terminal::say_quoted(format_args!("{}: {why}", scenario.name), lines);
        }
        scenarios.push(scenario);
    }
    scenarios.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(scenarios)
}

/// Runs `jobs` side by side. Returns their cases in a fixed order that mixes the modules, so that
/// the failures of one broken module do not use up the retries before other cases get theirs.
fn run_jobs<'c, 'a>(
    jobs: &[(&'c Cases<'a>, Job<'_>)],
    plan: &Plan<'_>,
) -> Result<Vec<(&'c Cases<'a>, Ran)>> {
    let (progress, done) = (Progress::new(), AtomicUsize::new(0));
    let run = |&(cases, ref job): &(&'c Cases<'a>, Job<'_>)| {
        let suite = targets::suite_of(cases.binary);
        progress.show(&format!(
            "{} of {}: {suite}",
            done.load(Relaxed),
            jobs.len()
        ));
        let ran = cases
            .run(job, plan)
            .context(format!("cannot run {suite}"))?;
        done.fetch_add(1, Relaxed);
        Ok(Vec::from_iter(ran.into_iter().map(|case| (cases, case))))
    };
    let all: Result<Vec<_>> = jobs.iter().par_bridge().map(run).collect();
    let mut all = Vec::from_iter(all?.into_iter().flatten());
    all.sort_by_cached_key(|(_, case)| hash::number(&case.scenario.name));
    Ok(all)
}
