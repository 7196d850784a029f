//! Collapses recursion in a program's call stacks. Each distinct stack is an allocation site, so
//! without this every path through recursive functions would be a site of its own.
//!
//! Source lines that call each other, directly or not, form a cycle, such as the lines of `eval`
//! and `call` in an interpreter. Where a stack passes through a cycle, only the innermost line from
//! each crate is kept. A site's type and line are read before that, so they stay exact.

use boxscore_format::{Frame, Site};
use petgraph::prelude::DiGraphMap;

/// Merges the sites that have the same origin and the same folded stack. `sites` is sorted with the
/// most allocations first, both before and after. Returns the new index of each site.
pub(super) fn fold(sites: &mut Vec<Site<f64>>, frames: &[Frame]) -> Vec<u32> {
    let cycles = cycles(sites, frames);
    if cycles.iter().all(Option::is_none) {
        return (0..sites.len() as u32).collect();
    }
    let stacks = Vec::from_iter(sites.iter().map(|it| folded(&it.stack, &cycles, frames)));
    let key = |at: usize| {
        (
            &sites[at].origin,
            sites[at].foreign,
            sites[at].cut,
            &stacks[at],
        )
    };
    let (merged, indexes) = Site::merge_by(sites, key, |at| {
        let mut site = sites[at].clone();
        site.stack.clone_from(&stacks[at]);
        site
    });
    let mut ranked = Vec::from_iter(merged.into_iter().enumerate());
    ranked.sort_by(|(_, a), (_, b)| b.allocs.total_cmp(&a.allocs));
    let mut ranks = vec![0; ranked.len()];
    for (rank, (index, _)) in (0..).zip(&ranked) {
        ranks[*index] = rank;
    }
    *sites = ranked.into_iter().map(|(_, site)| site).collect();
    indexes
        .into_iter()
        .map(|index| ranks[index as usize])
        .collect()
}

/// For each frame, the id of the cycle of calls that it is in, if any. std's frames are in no
/// cycle: one generic function of std stands between many unrelated callers, and would join them
/// into a false cycle.
fn cycles(sites: &[Site<f64>], frames: &[Frame]) -> Vec<Option<usize>> {
    let can_recur = |frame: &Frame| frame.file.is_some() && !frame.is_std();
    let can_recur = Vec::from_iter(frames.iter().map(can_recur));
    let mut calls = DiGraphMap::<u32, (), rustc_hash::FxBuildHasher>::default();
    for site in sites {
        let stack = site.stack.iter().filter(|&&at| can_recur[at as usize]);
        for (&callee, &caller) in stack.clone().zip(stack.skip(1)) {
            calls.add_edge(caller, callee, ());
        }
    }
    let mut cycles = vec![None; frames.len()];
    for (number, members) in petgraph::algo::kosaraju_scc(&calls).iter().enumerate() {
        if members.len() > 1 || calls.contains_edge(members[0], members[0]) {
            members
                .iter()
                .for_each(|&at| cycles[at as usize] = Some(number));
        }
    }
    cycles
}

/// Returns `stack` with only the innermost frame of each crate in each cycle. `stack` and the
/// result are both innermost first.
fn folded(stack: &[u32], cycles: &[Option<usize>], frames: &[Frame]) -> Vec<u32> {
    let mut kept = Vec::new();
    let mut rest = stack;
    while let Some(&first) = rest.first() {
        let cycle = cycles[first as usize];
        let is_member = |&at: &u32| cycle.is_some() && cycles[at as usize] == cycle;
        let length = cycle.and_then(|_| rest.iter().rposition(is_member));
        let (span, outer) = rest.split_at(length.unwrap_or(0) + 1);
        let start = kept.len();
        kept.push(first);
        for &at in span.iter().filter(|at| is_member(at)) {
            let home = |at: u32| frames[at as usize].dependency();
            if kept[start..].iter().all(|&inner| home(inner) != home(at)) {
                kept.push(at);
            }
        }
        rest = outer;
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_path_through_a_cycle_becomes_one_site_for_each_innermost_call() {
        // `main` is frame 0 and the line that allocates is 1. The other six call each other.
        let frame = |line| Frame::new("f".into(), Some("src/a.rs".into()), Some(line));
        let frames = Vec::from_iter((0..8).map(frame));
        let mut random = fastrand::Rng::with_seed(1);
        let site = |_| {
            let mut path = Vec::from_iter(2..8);
            random.shuffle(&mut path);
            path.truncate(random.usize(1..6));
            let mut site = Site::<f64>::default();
            site.stack = [vec![1], path, vec![0]].concat();
            site.allocs = 1.0;
            site
        };
        let mut sites = Vec::from_iter((0..1000).map(site));
        let callers = Vec::from_iter(sites.iter().map(|site| site.stack[1]));
        let indexes = fold(&mut sites, &frames);
        assert_eq!(sites.len(), 6);
        assert_eq!(sites.iter().map(|site| site.allocs).sum::<f64>(), 1000.0);
        for (index, caller) in indexes.into_iter().zip(callers) {
            assert_eq!(sites[index as usize].stack, [1, caller, 0]);
        }
    }
}
