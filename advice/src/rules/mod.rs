//! One rule for each shape of code that allocates needlessly. `docs/advice.md` lists them.

mod borrow;
mod case;
mod claim;
mod defer;
mod in_place;
mod inline;
mod iterate;
mod lending;
mod reserve;
mod reuse;
mod unbox;
mod write;

pub(crate) use case::{Case, Rewrite};
pub(crate) use claim::Claim;

/// Every change that could remove the allocations of one call.
pub(crate) fn all(case: &Case<'_>) -> Vec<Rewrite> {
    let rules = [
        borrow::rewrite,
        defer::rewrite,
        in_place::rewrite,
        inline::rewrite,
        iterate::rewrite,
        reserve::rewrite,
        reuse::rewrite,
        unbox::rewrite,
        write::rewrite,
    ];
    let mut rewrites = Vec::from_iter(rules.iter().filter_map(|rule| rule(case)));
    if rewrites
        .iter()
        .all(|rewrite| matches!(rewrite.claim, Claim::Untried))
    {
        rewrites.extend(borrow::attempts(case));
        rewrites.extend(defer::attempts(case));
        rewrites.extend(iterate::attempt_to_join(case));
    }
    rewrites
}
