//! Adds the advice of sites up to the changes that a person would make.

use std::fmt;

use crate::figure::number;
use crate::site::group::{self, Amount};
use crate::site::{Advice, Origin, Site};

/// How many changes an output leads with.
pub const LEADING: usize = 5;

/// One change to one line.
#[derive(Clone, Debug)]
pub struct Saving<'a> {
    /// That of one of its sites. Its `saves` is only that site's share.
    pub advice: &'a Advice,
    /// The line to change, with the type that it allocates.
    pub origin: Origin,
    /// The allocations that it saves. It is a whole number.
    pub saves: f64,
    /// It is a change to a test or a benchmark.
    pub in_test: bool,
}

/// The changes that `sites` advise, the product's first, and then the largest saving first.
pub fn of<'a, N: Amount + 'a>(sites: impl IntoIterator<Item = &'a Site<N>>) -> Vec<Saving<'a>> {
    let advised = sites.into_iter().filter(|site| site.advice.is_some());
    let groups = group::by(advised, |site| {
        let advice = site.advice.as_deref()?;
        let line = match &advice.at {
            Some(place) => (Some(&place.file), Some(place.line)),
            None => (site.origin.file.as_ref(), site.origin.line),
        };
        Some((line, advice.kind, &advice.text))
    });
    let mut savings = Vec::with_capacity(groups.len());
    for group in groups {
        let is_on_the_line =
            |site: &&&Site<N>| site.advice.as_ref().is_some_and(|a| a.at.is_none());
        let site = group.sites.iter().find(is_on_the_line);
        let site = site.unwrap_or(&group.sites[0]);
        let Some(advice) = site.advice.as_deref() else {
            continue;
        };
        let mut origin = site.origin.clone();
        if let Some(place) = &advice.at {
            origin.file = Some(place.file.clone());
            origin.line = Some(place.line);
        }
        savings.push(Saving {
            advice,
            origin,
            saves: group.totals.avoidable.round(),
            in_test: site.in_test,
        });
    }
    savings.sort_by(|a, b| a.in_test.cmp(&b.in_test).then(b.saves.total_cmp(&a.saves)));
    savings
}

/// Such as `reserve saves 5: Vec<u32> at src/a.rs:3.`, and then what to do.
impl fmt::Display for Saving<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{} saves {}: {} at {}. {}",
            self.advice.kind.name(),
            number(self.saves),
            self.origin.label(),
            self.origin.place(),
            self.advice.text
        )
    }
}
