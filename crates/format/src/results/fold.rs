//! Makes results smaller, by dropping their stacks.

use std::collections::HashMap;
use std::hash::Hash;

use super::scenario::ScenarioResult;
use crate::{Lifetimes, Site};

const FOLDED: &str = "There were too many stacks for one file, so each type on each line is one site, with no stack.";

impl ScenarioResult {
    /// Merges the sites that have the same origin (line, kind and type), and drops their stacks.
    /// Each line's totals stay the same.
    pub fn fold_stacks(&mut self) {
        let (folded, new_indexes) = self.folded_sites();
        let timelines = self.timeline.iter_mut();
        for (site, _) in timelines.flat_map(|timeline| &mut timeline.held).flatten() {
            *site = new_indexes.get(*site as usize).copied().unwrap_or(u32::MAX);
        }
        self.sites = folded;
        self.hint = Some(FOLDED.into());
    }

    /// A copy with the scenario's figures, and with the sites of each origin merged into one.
    #[must_use]
    pub fn by_origin(&self) -> ScenarioResult {
        ScenarioResult {
            sites: self.folded_sites().0,
            ..self.without_sites()
        }
    }

    /// One merged site for each origin, and for each of `self.sites` the index of its merged site.
    fn folded_sites(&self) -> (Vec<Site<f64>>, Vec<u32>) {
        let key = |index: usize| (&self.sites[index].origin, self.sites[index].foreign);
        // The fields that are cleared here describe one stack's blocks, and may be untrue of the
        // other stacks that are merged with it.
        Site::merge_by(&self.sites, key, |index| Site {
            stack: Vec::new(),
            advice: None,
            lifetimes: None,
            freed_at: None,
            resized_share: None,
            same_content: None,
            ..self.sites[index].clone()
        })
    }
}

impl Site<f64> {
    /// Merges the sites that have the same `key`. `start` is called for the first site with each
    /// key, and returns the site that the later ones are added to. `key` and `start` both take an
    /// index into `sites`. Returns the merged sites, and for each of `sites` the index of its
    /// merged site.
    pub fn merge_by<K: Eq + Hash>(
        sites: &[Site<f64>],
        key: impl Fn(usize) -> K,
        start: impl Fn(usize) -> Site<f64>,
    ) -> (Vec<Site<f64>>, Vec<u32>) {
        let mut merged: Vec<Site<f64>> = Vec::new();
        let mut by_key = HashMap::new();
        let mut joined = Vec::new();
        for (index, site) in sites.iter().enumerate() {
            let place = *by_key.entry(key(index)).or_insert(merged.len());
            joined.push(place as u32);
            match merged.get_mut(place) {
                Some(sum) => sum.absorb(site),
                None => merged.push(start(index)),
            }
        }
        (merged, joined)
    }

    /// Adds `other`'s figures to this site's. Facts that cannot be added, such as `freed_at`, stay
    /// this site's own, so the larger of the two sites should absorb the smaller.
    pub fn absorb(&mut self, other: &Site<f64>) {
        let sum = |a: Option<f64>, b: Option<f64>| a.into_iter().chain(b).reduce(|a, b| a + b);
        self.allocs += other.allocs;
        self.reallocs += other.reallocs;
        self.bytes += other.bytes;
        self.shrinks = [0, 1].map(|index| self.shrinks[index] + other.shrinks[index]);
        self.leaked_blocks += other.leaked_blocks;
        self.leaked_bytes += other.leaked_bytes;
        self.peak_blocks += other.peak_blocks;
        self.peak_bytes += other.peak_bytes;
        self.kept_by_std += other.kept_by_std;
        self.spare_bytes = sum(self.spare_bytes, other.spare_bytes);
        self.time_share = sum(self.time_share, other.time_share);
        self.growing |= other.growing;
        self.size_range.0 = self.size_range.0.min(other.size_range.0);
        self.size_range.1 = self.size_range.1.max(other.size_range.1);
        for (count, more) in self.by_size.iter_mut().zip(other.by_size) {
            *count += more;
        }
        let both = self.lifetimes.zip(other.lifetimes);
        self.lifetimes = both.map(|(own, other)| Lifetimes {
            total: own.total + other.total,
            most_bytes: own.most_bytes + other.most_bytes,
            most_blocks: own.most_blocks + other.most_blocks,
        });
    }
}
