//! All the scenarios of a run, added up.

use std::collections::BTreeMap;

use boxscore_format::results::{Figures, Results, Shape};
use rayon::prelude::*;

use super::index::Indexed;
use super::sites::{Shares, Shown};

/// Each scenario's figures for each origin, in the order of the scenarios.
pub(super) fn shares<'a>(scenarios: impl Iterator<Item = &'a [Indexed<'a>]>) -> Shares {
    let mut shares = Shares::default();
    for (scenario, sites) in (0..).zip(scenarios) {
        let mut by_origin = BTreeMap::<u32, Vec<_>>::new();
        for one in sites {
            by_origin.entry(one.origin).or_default().push(one);
        }
        for (origin, sites) in by_origin {
            shares.push(scenario, origin, Indexed::totals(sites));
        }
    }
    shares
}

/// The sum of the scenarios' figures. Peaks are added up too, as if they all came at once.
pub(super) fn figures(results: &Results) -> Figures {
    let all = results.finished().map(|scenario| scenario.per_call);
    all.fold(Figures::default(), |sum, one| sum.zip(one, |a, b| a + b))
}

/// The sites of several scenarios in one list. Each test's own function is cut from its stacks, so
/// that the stacks of different tests can merge.
pub(super) fn overlaid<'a>(scenarios: Vec<&'a [Indexed<'a>]>) -> Vec<Shown<'a>> {
    let sites = scenarios.into_par_iter().flat_map_iter(|sites| sites);
    sites.map(|one| (one, below_the_test(one))).collect()
}

/// A site's stack from the first function of the user's that the test calls. The test's own
/// function would keep the stacks of two tests from merging in the flame graph, so it stays only if
/// the stack has no other function of the user's.
fn below_the_test<'a>(one: &'a Indexed<'a>) -> &'a [u32] {
    let scenario = one.scenario;
    if scenario.shape != Shape::Test {
        return &one.stack;
    }
    let last_word = |path: &'a str| path.rsplit([':', '/', ' ']).next();
    let test = last_word(&scenario.name);
    let frames = scenario.stack(one.site).rev().enumerate();
    let mut own = frames.filter(|(_, frame)| frame.own);
    match own.next() {
        Some((start, first)) if last_word(&first.function) == test => {
            let below = own.find(|(_, frame)| frame.function != first.function);
            &one.stack[below.map_or(start, |(depth, _)| depth)..]
        }
        _ => &one.stack,
    }
}
