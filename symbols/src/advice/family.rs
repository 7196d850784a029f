//! Joins sites into families, by following each chain of growth to its start.

use std::collections::BTreeMap;

use boxscore_format::{AdviceKind, Frame, Kind, Origin, Place, Site};

use super::evidence::Evidence;

/// No real buffer grows in this many different stacks.
const LONGEST_CHAIN: usize = 64;

/// The sites of one recording.
pub(super) struct Profile<'a> {
    sites: &'a [Site],
    evidence: &'a [Evidence],
    frames: &'a [Frame],
    calls: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub(super) index: usize,
    pub(super) site: &'a Site,
    pub(super) evidence: &'a Evidence,
}

/// The blocks of one type that one line starts, and all their growth.
pub(super) struct Family<'a> {
    /// The site where most chains start.
    pub(super) head: Member<'a>,
    pub(super) members: Vec<Member<'a>>,
    pub(super) frames: &'a [Frame],
    /// The calls of the scenario that the figures are over.
    pub(super) calls: f64,
}

/// Advice for a family.
pub(super) struct Proposal<'a> {
    pub(super) kind: AdviceKind,
    pub(super) text: String,
    /// The line to change.
    pub(super) at: &'a Origin,
    /// What it saves in each of the family's members.
    pub(super) shares: Vec<f64>,
}

impl Proposal<'_> {
    pub(super) fn total(&self) -> f64 {
        self.shares.iter().sum()
    }
}

impl<'a> Profile<'a> {
    pub(super) fn new(
        sites: &'a [Site],
        evidence: &'a [Evidence],
        frames: &'a [Frame],
        calls: u64,
    ) -> Profile<'a> {
        Profile {
            sites,
            evidence,
            frames,
            calls: calls as f64,
        }
    }

    fn member(&self, index: usize) -> Member<'a> {
        Member {
            index,
            site: &self.sites[index],
            evidence: &self.evidence[index],
        }
    }

    pub(super) fn members(&self) -> impl Iterator<Item = Member<'a>> {
        (0..self.sites.len()).map(|index| self.member(index))
    }

    /// The site where a member's chains start, as far as the recording tells.
    fn start_of(&self, mut member: Member<'a>) -> Member<'a> {
        for _ in 0..LONGEST_CHAIN {
            let Some(earlier) = member.evidence.grown_from else {
                break;
            };
            let earlier = self.member(earlier as usize);
            let is_table = |member: Member<'_>| member.site.origin.kind == Kind::HashTable;
            if member.site.reallocs == 0 && !(is_table(member) && is_table(earlier)) {
                break;
            }
            member = earlier;
        }
        member
    }

    /// Each site that grows a buffer of another line, with that line.
    pub(super) fn makers_of_growth(&self) -> Vec<(usize, Place)> {
        let mut makers = Vec::new();
        for member in self.members() {
            let start = self.start_of(member);
            let (own, made) = (&member.site.origin, &start.site.origin);
            if start.chains() > 0.0 && (&own.file, own.line) != (&made.file, made.line) {
                makers.extend(made.own_line().map(|place| (member.index, place)));
            }
        }
        makers
    }

    /// Only those that start on a line of the user's.
    pub(super) fn families(&self) -> Vec<Family<'a>> {
        let mut families = BTreeMap::new();
        for member in self.members() {
            let head = self.start_of(member);
            let origin = &head.site.origin;
            if origin.line.is_none() {
                continue;
            }
            let dependency_call = &head.evidence.context.dependency_call;
            let key = (
                origin.line,
                &origin.file,
                &origin.type_path,
                &origin.call,
                dependency_call,
            );
            let family = families.entry(key).or_insert_with(|| Family {
                head,
                members: Vec::new(),
                frames: self.frames,
                calls: self.calls,
            });
            if head.chains() > family.head.chains() {
                family.head = head;
            }
            family.members.push(member);
        }
        families.into_values().collect()
    }
}

impl Member<'_> {
    pub(super) fn allocs(self) -> f64 {
        self.site.allocs as f64
    }

    /// Allocations that took the place of an earlier block.
    fn later_links(self) -> f64 {
        if self.site.origin.kind == Kind::HashTable {
            self.evidence.life.replacements as f64
        } else {
            self.site.reallocs as f64
        }
    }

    /// Those of them that made it larger.
    pub(super) fn growths(self) -> f64 {
        if self.evidence.context.shrinks {
            0.0
        } else {
            self.later_links()
        }
    }

    /// Allocations that started a buffer or a box.
    pub(super) fn chains(self) -> f64 {
        self.allocs() - self.later_links()
    }
}

impl<'a> Family<'a> {
    pub(super) fn origin(&self) -> &'a Origin {
        &self.head.site.origin
    }

    pub(super) fn dependency_call(&self) -> Option<&'a str> {
        self.head.evidence.context.dependency_call.as_deref()
    }

    pub(super) fn sum(&self, figure: impl Fn(Member<'a>) -> f64) -> f64 {
        self.members.iter().copied().map(figure).sum()
    }

    pub(super) fn chains(&self) -> f64 {
        self.sum(Member::chains)
    }

    pub(super) fn largest(&self) -> u64 {
        let sizes = self.members.iter().map(|member| member.site.size_range.1);
        sizes.max().unwrap_or(0)
    }

    /// Whether nearly every chain was freed before its stack started another.
    pub(super) fn is_one_at_a_time(&self) -> bool {
        let alone = self.sum(|member| member.evidence.life.alone as f64);
        alone > 0.0 && alone >= self.chains() * 0.9
    }

    /// The share of chains that were freed before anything else was allocated.
    pub(super) fn share_freed_at_once(&self) -> f64 {
        let at_once = self.sum(|member| member.evidence.life.at_once as f64);
        (at_once / self.chains().max(1.0)).min(1.0)
    }

    /// The mean lifetime of a chain, if it is known.
    pub(super) fn lifetime(&self) -> Option<f64> {
        let lifetimes = self.members.iter().map(|member| member.site.lifetimes);
        let total: Option<u64> = lifetimes.map(|known| Some(known?.total)).sum();
        Some(total? as f64 / self.chains().max(1.0))
    }

    /// Advice for the line where chains start.
    pub(super) fn proposal(
        &self,
        kind: AdviceKind,
        text: String,
        share: impl Fn(Member<'a>) -> f64,
    ) -> Proposal<'a> {
        Proposal {
            kind,
            text,
            at: self.origin(),
            shares: self.members.iter().copied().map(share).collect(),
        }
    }
}
