//! Sentences about one source line's allocations: who causes them, which loop makes them, where
//! they are freed, and which bytes are wasted.

use std::collections::BTreeMap;

use super::figures::{share, sizes};
use crate::results::{Member, ScenarioResult, Sum};
use crate::{Frame, Place, Site};

/// A fact is left out if it applies to less than this share of a line's allocations or bytes.
const NOTABLE: f64 = 0.25;
/// If one of several callers makes this share of a line's allocations, that caller is named.
const MOST: f64 = 0.75;
/// A line must allocate this often before a pattern in its callers or its frees means anything.
const FEWEST_REPEATS: f64 = 10.0;
/// A site's blocks are reported as copies of one value only if the site allocates at least this
/// many in one call. Fewer may be equal by chance, or only because every call does the same work.
const FEWEST_ALIKE: f64 = 3.0;

/// The notable facts about one line, as short sentences. `members` are the line's sites, each with
/// its scenario. `whole_peak` is the peak of all lines together, in bytes.
pub fn facts(members: &[Member<'_>], whole_peak: f64) -> Vec<String> {
    phrases(members, whole_peak, false)
}

/// The notable [`facts`] about one line, and also its caller, its loop and the line that frees it.
pub fn all_facts(members: &[Member<'_>], whole_peak: f64) -> Vec<String> {
    phrases(members, whole_peak, true)
}

fn phrases(members: &[Member<'_>], whole_peak: f64, wants_all: bool) -> Vec<String> {
    let mut around = in_loop(members);
    // If each turn of a loop frees its block, one buffer could serve every turn. That makes the
    // loop and the line that frees worth knowing.
    let is_thrown_away = around.is_some() && is_one_at_a_time(members);
    if is_thrown_away {
        around = around.map(|phrase| phrase + ", one at a time");
    }
    let mut phrases = Vec::from_iter(caller(members, wants_all));
    if wants_all || is_thrown_away {
        phrases.extend(around.into_iter().chain(freer(members)));
    }
    phrases.extend(waste(members, whole_peak));
    phrases
}

/// The facts that say how a line wastes bytes.
fn waste(members: &[Member<'_>], whole_peak: f64) -> Vec<String> {
    Vec::from_iter(alike(members).into_iter().chain(spare(members, whole_peak)))
}

/// The lines outside tests that waste bytes, worst first, each with its figures and facts in words.
/// A byte is wasted if it is never written, or if its block is a copy of another block.
pub fn wasteful_lines(scenarios: &[ScenarioResult]) -> Vec<(Place, String)> {
    let whole_peak = scenarios.iter().map(|one| one.per_call.peak_bytes).sum();
    let wasted = |site: &Site<f64>| {
        let repeated = site.same_content.unwrap_or(0.0) * site.bytes;
        site.spare_bytes.unwrap_or(0.0).max(repeated)
    };
    let mut lines = Sum::by_line(scenarios);
    lines.retain(|line| !line.in_test() && !waste(&line.members, whole_peak).is_empty());
    lines.sort_by_cached_key(|line| std::cmp::Reverse(sum(&line.members, wasted) as u64));
    let describe = |line: &Sum<'_>| {
        let origin = line.group.origin();
        let facts = facts(&line.members, whole_peak).join("; ");
        let text = format!("{}: {}; {facts}", origin.label(), sizes(line.totals()));
        Some((origin.own_line()?, text))
    };
    lines.iter().filter_map(describe).collect()
}

fn sum(members: &[Member<'_>], figure: impl Fn(&Site<f64>) -> f64) -> f64 {
    members.iter().map(|(_, site)| figure(site)).sum()
}

/// Adds up the weights for each key. Returns the key with the largest sum, that sum as a share of
/// `whole`, and the number of distinct keys.
fn largest<K: Ord>(weights: impl Iterator<Item = (K, f64)>, whole: f64) -> Option<(K, f64, usize)> {
    let mut sums = BTreeMap::<K, f64>::new();
    for (key, weight) in weights {
        *sums.entry(key).or_default() += weight;
    }
    let keys = sums.len();
    let (key, most) = sums.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    Some((key, most / whole, keys))
}

fn own_frames<'a>((scenario, site): &Member<'a>) -> impl Iterator<Item = &'a Frame> {
    scenario.stack(site).filter(|frame| frame.own)
}

/// A phrase that names the caller that causes most of the line's allocations, skipping wrappers and
/// derived code. If `wants_any` is false, there is a phrase in only two cases: the line is itself
/// in a wrapper or in derived code, or one of several callers clearly dominates.
fn caller(members: &[Member<'_>], wants_any: bool) -> Option<String> {
    let caller_of = |member: &Member<'_>| {
        let line = member.1.origin.own_line();
        let frame = own_frames(member).find(|frame| !frame.passes_on && frame.place() != line)?;
        let caller = (frame.place()?, frame.short_function().to_owned());
        Some((caller, member.1.allocs))
    };
    let allocs = sum(members, |site| site.allocs);
    let ((place, function), part, callers) = largest(members.iter().filter_map(caller_of), allocs)?;
    let innermost = own_frames(&members[0]).next();
    let passes_on = innermost.is_some_and(|frame| frame.passes_on);
    let stands_out = callers > 1 && part >= MOST && allocs >= FEWEST_REPEATS;
    (wants_any || passes_on || stands_out)
        .then(|| format!("{} are made for {function} at {place}", share(part)))
}

/// A phrase that names the nearest loop around the line or its callers. `None` if no loop makes a
/// notable share of the allocations.
fn in_loop(members: &[Member<'_>]) -> Option<String> {
    let loop_of = |member: &Member<'_>| {
        let start = |frame: &Frame| Some(Place::new(frame.file.as_ref()?, frame.loop_line?));
        Some((own_frames(member).find_map(start)?, member.1.allocs))
    };
    let allocs = sum(members, |site| site.allocs);
    let (place, part, _) = largest(members.iter().filter_map(loop_of), allocs)?;
    (part >= NOTABLE).then(|| format!("{} are made in the loop at {place}", share(part)))
}

/// Whether at least half of the line's blocks are short-lived: each is freed before its site
/// allocates the next.
fn is_one_at_a_time(members: &[Member<'_>]) -> bool {
    let alone = |site: &Site<f64>| match site.lifetimes {
        Some(lifetimes) if lifetimes.most_blocks == 1 && site.allocs >= FEWEST_REPEATS => {
            site.allocs * (1.0 - site.resized_share.unwrap_or(0.0))
        }
        _ => 0.0,
    };
    sum(members, alone) >= sum(members, |site| site.allocs) * 2.0 * NOTABLE
}

fn freer(members: &[Member<'_>]) -> Option<String> {
    // A buffer that was resized is freed only once, as a block of the site that resized it last.
    let buffers = |site: &Site<f64>| site.allocs * (1.0 - site.resized_share.unwrap_or(0.0));
    let freers = members.iter().filter_map(|(_, site)| {
        let freed = site.freed_at.as_deref()?;
        Some((&freed.place, freed.share * buffers(site)))
    });
    let (place, part, _) = largest(freers, sum(members, buffers))?;
    (part >= NOTABLE).then(|| format!("{} are freed at {place}", share(part)))
}

fn alike(members: &[Member<'_>]) -> Option<String> {
    let repeats = |site: &Site<f64>| {
        let share = site.same_content.filter(|_| site.allocs >= FEWEST_ALIKE);
        share.unwrap_or(0.0) * site.allocs
    };
    let part = sum(members, repeats) / sum(members, |site| site.allocs);
    (part >= 2.0 * NOTABLE).then(|| format!("{} are copies of one value", share(part)))
}

fn spare(members: &[Member<'_>], whole_peak: f64) -> Option<String> {
    let unwritten = sum(members, |site| site.spare_bytes.unwrap_or(0.0));
    let part = unwritten / sum(members, |site| site.bytes);
    let of_peak = sum(members, |site| site.peak_bytes as f64) / whole_peak.max(1.0);
    let [of_bytes, peak] = [part, of_peak].map(|part| share(part.min(1.0)));
    let mut phrase = format!("{of_bytes} of its bytes are never written");
    if of_peak >= 0.05 {
        phrase += &format!(", and it is {peak} of the peak");
    }
    (part >= NOTABLE).then_some(phrase)
}
