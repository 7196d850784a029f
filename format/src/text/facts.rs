//! What is true of one line's allocations, beside their figures.

use std::collections::BTreeMap;

use super::phrases::count;
use crate::results::{ScenarioResult, Sum};
use crate::{Place, Site};

/// A share below this is not worth a reader's time.
const NOTABLE: f64 = 0.25;
/// Fewer blocks than this in one call are alike by chance, or because each call is.
const FEWEST_ALIKE: f64 = 3.0;

type Member<'a> = (&'a ScenarioResult, &'a Site<f64>);

/// Short phrases about the sites of one line, each given with its scenario. `whole_peak` is the
/// peak that theirs is a part of.
pub fn facts(members: &[Member<'_>], whole_peak: f64) -> Vec<String> {
    let all = [
        caller(members),
        freer(members),
        alike(members),
        spare(members, whole_peak),
    ];
    Vec::from_iter(all.into_iter().flatten())
}

/// The product's lines that waste bytes, most first, each with its figures and facts in words.
/// A byte is wasted if it is never written, or if its block only repeats another.
pub fn wasteful_lines(scenarios: &[ScenarioResult]) -> Vec<(Place, String)> {
    let whole_peak = scenarios.iter().map(|one| one.per_call.peak_bytes).sum();
    let wasted = |site: &Site<f64>| {
        let repeated = site.same_content.unwrap_or(0.0) * site.bytes;
        site.spare_bytes.unwrap_or(0.0).max(repeated)
    };
    let mut lines = Sum::by_line(scenarios);
    lines.retain(|line| {
        !line.in_test()
            && alike(&line.members)
                .or_else(|| spare(&line.members, whole_peak))
                .is_some()
    });
    lines.sort_by_cached_key(|line| std::cmp::Reverse(sum(&line.members, wasted) as u64));
    let describe = |line: &Sum<'_>| {
        let (origin, totals) = (line.group.origin(), line.totals());
        let text = format!(
            "{}: {} of {}; {}",
            origin.label(),
            count(totals.allocs, "allocation"),
            count(totals.bytes, "byte"),
            facts(&line.members, whole_peak).join("; ")
        );
        Some((origin.own_line()?, text))
    };
    lines.iter().filter_map(describe).collect()
}

fn sum(members: &[Member<'_>], figure: impl Fn(&Site<f64>) -> f64) -> f64 {
    members.iter().map(|(_, site)| figure(site)).sum()
}

fn percent(share: f64) -> String {
    format!("{:.0}%", (share * 100.0).min(100.0))
}

/// The key with the most weight, and its share of `whole`.
fn largest<K: Ord>(weights: impl Iterator<Item = (K, f64)>, whole: f64) -> Option<(K, f64)> {
    let mut sums = BTreeMap::<K, f64>::new();
    for (key, weight) in weights {
        *sums.entry(key).or_default() += weight;
    }
    let (key, most) = sums.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    Some((key, most / whole))
}

/// The first caller that a person would edit, and the nearest loop that leads there.
fn caller(members: &[Member<'_>]) -> Option<String> {
    fn own<'a>((scenario, site): &Member<'a>) -> impl Iterator<Item = &'a crate::Frame> {
        scenario.stack(site).filter(|frame| frame.own)
    }
    let caller_of = |member: &Member<'_>| {
        let line = member.1.origin.own_line();
        let frame = own(member).find(|frame| !frame.passes_on && frame.place() != line)?;
        Some((frame.place()?, frame.short_function().to_owned()))
    };
    let loop_of = |member: &Member<'_>| {
        own(member).find_map(|frame| {
            Some(Place {
                line: frame.loop_line?,
                file: frame.file.clone()?,
            })
        })
    };
    let allocs = sum(members, |site| site.allocs);
    let callers = members
        .iter()
        .filter_map(|member| Some((caller_of(member)?, member.1.allocs)));
    let loops = members
        .iter()
        .filter_map(|member| Some((loop_of(member)?, member.1.allocs)));
    let around = largest(loops, allocs).filter(|&(_, share)| share >= NOTABLE);
    let around = around.map(|(place, share)| format!("{} in the loop at {place}", percent(share)));
    let Some(((place, function), share)) = largest(callers, allocs) else {
        return around;
    };
    let phrase = format!("{} for {function} at {place}", percent(share));
    Some(match around {
        Some(around) => format!("{phrase}; {around}"),
        None => phrase,
    })
}

fn freer(members: &[Member<'_>]) -> Option<String> {
    let freers = members.iter().filter_map(|(_, site)| {
        let freed = site.freed_at.as_deref()?;
        Some((&freed.place, freed.share * site.allocs))
    });
    let (place, share) = largest(freers, sum(members, |site| site.allocs))?;
    (share >= NOTABLE).then(|| format!("{} freed at {place}", percent(share)))
}

fn alike(members: &[Member<'_>]) -> Option<String> {
    let repeats = |site: &Site<f64>| {
        let share = site.same_content.filter(|_| site.allocs >= FEWEST_ALIKE);
        share.unwrap_or(0.0) * site.allocs
    };
    let share = sum(members, repeats) / sum(members, |site| site.allocs);
    (share >= 2.0 * NOTABLE)
        .then(|| format!("{} hold the same bytes again and again", percent(share)))
}

fn spare(members: &[Member<'_>], whole_peak: f64) -> Option<String> {
    let share =
        sum(members, |site| site.spare_bytes.unwrap_or(0.0)) / sum(members, |site| site.bytes);
    let of_peak = sum(members, |site| site.peak_bytes as f64) / whole_peak.max(1.0);
    let phrase =
        (share >= NOTABLE).then(|| format!("{} of its bytes are never written", percent(share)))?;
    Some(if of_peak >= 0.05 {
        format!("{phrase}, and it is {} of the peak", percent(of_peak))
    } else {
        phrase
    })
}
