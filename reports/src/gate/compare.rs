//! Compares results with a baseline, and decides which changes fail the gate.

use std::collections::HashSet;

use boxscore_format::results::{Ended, Metric, Range, Repeats, Results, ScenarioResult, Source};

use super::baseline::Baseline;
use super::change::{Change, Comparison, GrowthChange, Movement, Status, Sums};
use super::entry::Entry;
use super::policy::{Allowance, Policy};

/// Compares `results` with their section of the baseline. `against` is what the verdict calls the
/// baseline, as in `against the baseline`.
pub fn compare(
    baseline: &Baseline,
    results: &Results,
    policy: &Policy,
    against: &str,
) -> Comparison {
    let (section, source) = (results.section(), results.selection.source);
    let entries = baseline.entries(&section);
    let mut comparison = Comparison {
        against: against.into(),
        source,
        skipped_targets: results.selection.skipped_targets.clone(),
        is_exact: source == Source::Suites && !results.is_of_program(),
        ..Comparison::default()
    };
    for scenario in &results.scenarios {
        let entry = entries.get(&scenario.name);
        let mut change = change(scenario, entry, policy, source);
        if is_cut_short(scenario, results) {
            let change = change.get_or_insert_with(|| Change::new(&scenario.name, Status::Failed));
            change.status = Status::Failed;
            change.notes.extend(scenario.fate());
        }
        match change {
            Some(change) => comparison.changes.push(change),
            None => comparison.unchanged += 1,
        }
        if entry.is_some_and(|entry| is_partly_gated(scenario, entry)) {
            comparison.ungated += 1;
        }
    }
    let measured = HashSet::<_>::from_iter(results.scenarios.iter().map(|one| &one.name));
    for (name, entry) in entries.iter().filter(|(name, _)| !measured.contains(name)) {
        if results.selection.covers(&entry.suite, name) {
            comparison.changes.push(Change::new(name, Status::Gone));
        } else {
            comparison.left_out += 1;
        }
    }

    let settings = results.build.settings();
    for change in &mut comparison.changes {
        change.fails = match change.status {
            Status::Better => policy.fail_on_improvement,
            // A suite's scenario is written for the gate, so adding or removing one must be
            // recorded in the baseline. Tests and benchmarks come and go for other reasons.
            Status::New | Status::Gone => source == Source::Suites,
            status => status < Status::NotJudged,
        };
        let entry = entries.get(&change.name);
        change.before = entry.map(|entry| entry.to_scenario(&change.name));
        let own_build = entry.and_then(|entry| entry.build.as_ref());
        if let Some(built) = own_build.or(baseline.builds.get(&section))
            && *built != settings
        {
            let difference = (built.clone(), settings.clone());
            comparison.build_differences.insert(difference);
        }
    }
    comparison.changes.sort_by(Change::worst_first);
    comparison
}

/// How one test or benchmark changed between two runs. `None` if nothing moved enough to count.
pub fn status_of(
    before: &ScenarioResult,
    after: &ScenarioResult,
    policy: &Policy,
    source: Source,
) -> Option<Status> {
    let knows_shrinks = before.shrinks.is_some() && after.shrinks.is_some();
    let [before, after] = [before, after].map(|side| figures_of(side, knows_shrinks));
    change(&after, Some(&Entry::of(&before)), policy, source).map(|change| change.status)
}

/// Compares two runs, with `before` as the baseline. Each `Change::before` holds the whole earlier
/// result, with its stacks.
pub fn compare_runs(
    before: &Results,
    after: &Results,
    policy: &Policy,
    against: &str,
) -> Comparison {
    // A `realloc` that only shrank a block is not counted, provided that both runs recorded how
    // many there were. Subtracting them from one run alone could hide a rise.
    let mut finished = before.finished().chain(after.finished());
    let knows_shrinks = finished.all(|one| one.shrinks.is_some());
    let figures = |scenario| figures_of(scenario, knows_shrinks);
    let [old, new] = [before, after].map(|results| Results {
        build: results.build.clone(),
        selection: results.selection.clone(),
        scenarios: results.scenarios.iter().map(figures).collect(),
        ..Results::default()
    });
    let mut comparison = compare(&Baseline::of(&old), &new, policy, against);
    comparison.sums = Some(sums(&old, &new));
    let earlier = before.by_name();
    for change in &mut comparison.changes {
        change.before = earlier.get(&*change.name).copied().cloned();
    }
    comparison
}

/// A copy of `scenario` with no sites. With `without_shrinks`, the resizes that only shrank a block
/// are subtracted from its figures. The copy's `shrinks` says what was subtracted.
fn figures_of(scenario: &ScenarioResult, without_shrinks: bool) -> ScenarioResult {
    let mut figures = scenario.without_sites();
    figures.shrinks.take_if(|_| !without_shrinks);
    let [allocs, bytes] = figures.shrinks.unwrap_or_default();
    let ranges = figures.unstable.iter_mut();
    let ends = ranges.flat_map(|range| [&mut range.low, &mut range.high]);
    for each in ends.chain([&mut figures.per_call]) {
        each.allocs -= allocs as f64;
        each.bytes -= bytes as f64;
    }
    figures
}

fn sums(before: &Results, after: &Results) -> Sums {
    let earlier = before.by_name();
    let mut sums = Sums::default();
    for later in after.finished().filter(|one| !is_cut_short(one, after)) {
        if let Some(&earlier) = earlier.get(&*later.name) {
            sums.count += 1;
            sums.before = sums.before + earlier.per_call.into();
            sums.after = sums.after + later.per_call.into();
            for (sum, side) in sums.shrinks.iter_mut().zip([earlier, later]) {
                *sum = sum.saturating_add(side.shrinks.map_or(0, |[allocs, _]| allocs));
            }
        }
    }
    sums
}

/// Whether `scenario` is a profiled program that failed, or that was recorded only in part. Such a
/// run has lower figures, which must not be reported as an improvement.
fn is_cut_short(scenario: &ScenarioResult, results: &Results) -> bool {
    let Some(program) = scenario.program() else {
        return false;
    };
    // Only the exit status of the profiled command counts. A child process may fail in normal use,
    // as `grep` does when it finds nothing.
    let is_last = results.last_of_command().map(|last| &last.name) == Some(&scenario.name);
    !program.lacks.is_empty() || (is_last && program.ended != Some(Ended::Code(0)))
}

/// Whether some figure cannot be compared: only one of `scenario` and `entry` has figures for the
/// first call, or `entry` lacks `bytes_growth`. Baselines of format 1 have neither.
fn is_partly_gated(scenario: &ScenarioResult, entry: &Entry) -> bool {
    let first_differs =
        scenario.has(Metric::FirstAllocs) != entry.range(Metric::FirstAllocs).is_some();
    let growth = scenario.repeats().and_then(|repeats| repeats.bytes_growth);
    let lacks_growth = growth.is_some() && entry.bytes_growth.is_none();
    scenario.error.is_none() && (first_differs || lacks_growth)
}

fn change(
    scenario: &ScenarioResult,
    entry: Option<&Entry>,
    policy: &Policy,
    source: Source,
) -> Option<Change> {
    let mut change = Change::new(&scenario.name, Status::New);
    if let Some(error) = &scenario.error {
        change.status = Status::Failed;
        change.notes = error.lines().map(String::from).collect();
        return Some(change);
    }
    let broken = scenario.over_budget().iter();
    change.notes = Vec::from_iter(broken.map(|limit| format!("over budget: {limit}")));
    let Some(entry) = entry else {
        return Some(change);
    };

    change.movements = movements(scenario, entry, policy, source);
    change.growth = growth_changes(scenario, entry);
    let mut statuses = Vec::from_iter(change.movements.iter().map(|movement| movement.status));
    for growth in &change.growth {
        let is_worse = growth.after > growth.before;
        statuses.push(if is_worse {
            Status::Worse
        } else {
            Status::Better
        });
    }
    if !scenario.over_budget().is_empty() {
        statuses.push(Status::OverBudget);
    }
    let may_trade = !policy.is_exact(scenario, source);
    change.status = match *statuses.iter().min()? {
        Status::Worse if may_trade && is_trade(&change.movements) => Status::Traded,
        Status::Worse if statuses.contains(&Status::Better) => Status::Mixed,
        worst => worst,
    };
    Some(change)
}

/// Whether the largest fall outweighs the largest rise, when both are taken as ratios. For example,
/// halving the allocations outweighs 20% more bytes.
fn is_trade(movements: &[Movement]) -> bool {
    let factor = |moved: &Movement| {
        // A constant is added to both figures, or else a fall to zero would outweigh any rise.
        let is_count = moved.metric == Metric::Allocs;
        let padding = if is_count { 1.0 } else { Policy::LEAST_BYTES };
        let (before, after) = (moved.before.high + padding, moved.after.high + padding);
        (after / before).max(before / after)
    };
    let largest = |status| {
        let moves = movements.iter().filter(|moved| moved.status == status);
        moves.map(factor).fold(1.0, f64::max)
    };
    largest(Status::Better) > largest(Status::Worse)
}

/// The figures that moved, with rises first. A first-call figure is left out if the matching figure
/// of the later calls moved in exactly the same way.
fn movements(
    scenario: &ScenarioResult,
    entry: &Entry,
    policy: &Policy,
    source: Source,
) -> Vec<Movement> {
    let mut movements = Vec::<Movement>::new();
    for metric in Metric::ALL {
        let Some(before) = entry.range(metric).filter(|_| scenario.has(metric)) else {
            continue;
        };
        let after = scenario.range(metric);
        let rise = match scenario.repeats().zip(scenario.peak_ceiling()) {
            Some((repeats, ceiling)) if metric == Metric::Peak => {
                rise_of_threads(before, scenario.per_call.peak_bytes, repeats, ceiling)
            }
            _ if source == Source::Suites => rise(before, after),
            // A test's figures can vary, so a rise counts only if the lowest new figure is above
            // the highest earlier one.
            _ => after.low - before.high,
        };
        let allowance = policy.allowance(scenario, metric, before.high, source);
        let Some(status) = judge(rise, before.low - after.high, allowance) else {
            continue;
        };
        let says_the_same = |earlier: &Movement| {
            metric.steady_twin() == Some(earlier.metric)
                && (earlier.before, earlier.after, earlier.status) == (before, after, status)
        };
        if !movements.iter().any(says_the_same) {
            movements.push(Movement {
                metric,
                before,
                after,
                status,
            });
        }
    }
    movements.sort_by_key(|movement| movement.status);
    movements
}

fn growth_changes(scenario: &ScenarioResult, entry: &Entry) -> Vec<GrowthChange> {
    let Some(repeats) = scenario.repeats() else {
        return Vec::new();
    };
    let classes = [
        ("allocations", entry.growth, repeats.growth),
        ("bytes", entry.bytes_growth, repeats.bytes_growth),
    ];
    let mut changes = Vec::new();
    for (of, before, after) in classes {
        if let (Some(before), Some(after)) = (before, after)
            && before != after
        {
            changes.push(GrowthChange { of, before, after });
        }
    }
    changes
}

/// How far a figure rose. The result is zero or negative if it did not rise. If `before` is a
/// single value, one higher run is a rise. If `before` is a range, a run can exceed it by chance,
/// so either every run must be above the range, or one run must be far above it.
fn rise(before: Range, after: Range) -> f64 {
    let of_all = after.low - before.high;
    let of_one = after.high - before.stretched().end();
    of_all.max(of_one)
}

/// How far the peak rose, in a scenario where several threads allocate. Such a peak depends on
/// timing, so `before` is a range from the highest peak seen up to the "ceiling", the sum of each
/// thread's own peak. The peak has risen if every run has a higher ceiling than before, or if every
/// call peaks higher than any earlier call did.
fn rise_of_threads(before: Range, peak: f64, repeats: &Repeats, ceiling: f64) -> f64 {
    let least_ceiling = repeats.least_peak_ceiling.unwrap_or(ceiling);
    let of_ceiling = least_ceiling.min(repeats.max.bytes).max(peak) - before.high;
    let of_every_call = repeats.min.peak_bytes - before.low - ScenarioResult::THREAD_SLACK;
    of_ceiling.max(of_every_call)
}

fn judge(rise: f64, fall: f64, allowance: Allowance) -> Option<Status> {
    /// Slack for floating-point error, so that a move of exactly the tolerance passes.
    const ROUNDING: f64 = 1e-9;

    let moved = rise.max(fall);
    if moved <= 0.0 {
        None
    } else if allowance.amount > 0.0 && moved <= allowance.amount + ROUNDING {
        allowance.is_set_by_user.then_some(Status::Tolerated)
    } else if rise > 0.0 {
        Some(Status::Worse)
    } else {
        Some(Status::Better)
    }
}
