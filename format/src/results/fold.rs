//! Makes results smaller, by dropping their stacks.

use std::collections::HashMap;

use super::scenario::ScenarioResult;
use crate::Site;

const FOLDED: &str = "There were too many stacks for one file, so each type on each line is one site, with no stack.";

impl ScenarioResult {
    /// Merges the sites of each origin. Every line keeps its figures.
    pub fn fold_stacks(&mut self) {
        let (folded, new_indexes) = self.folded_sites();
        let timelines = self.timeline.iter_mut();
        for (site, _) in timelines.flat_map(|timeline| &mut timeline.held).flatten() {
            *site = new_indexes.get(*site as usize).copied().unwrap_or(u32::MAX);
        }
        self.sites = folded;
        self.hint = Some(FOLDED.into());
    }

    /// Its figures, and one site for each origin.
    #[must_use]
    pub fn by_origin(&self) -> ScenarioResult {
        ScenarioResult {
            sites: self.folded_sites().0,
            ..self.without_sites()
        }
    }

    /// One site for each origin, and the new index of each site that there is now.
    fn folded_sites(&self) -> (Vec<Site<f64>>, Vec<u32>) {
        let mut folded: Vec<Site<f64>> = Vec::new();
        let mut by_origin = HashMap::new();
        let mut new_indexes = Vec::new();
        for site in &self.sites {
            let key = (&site.origin, site.foreign);
            let index = *by_origin.entry(key).or_insert(folded.len());
            new_indexes.push(index as u32);
            match folded.get_mut(index) {
                Some(sum) => add(sum, site),
                // What was known of one stack's blocks says nothing of the others'.
                None => folded.push(Site {
                    stack: Vec::new(),
                    advice: None,
                    lifetimes: None,
                    freed_at: None,
                    resized_share: None,
                    spare_bytes: None,
                    same_content: None,
                    ..site.clone()
                }),
            }
        }
        (folded, new_indexes)
    }
}

fn add(sum: &mut Site<f64>, site: &Site<f64>) {
    sum.allocs += site.allocs;
    sum.reallocs += site.reallocs;
    sum.bytes += site.bytes;
    sum.leaked_blocks += site.leaked_blocks;
    sum.leaked_bytes += site.leaked_bytes;
    sum.peak_blocks += site.peak_blocks;
    sum.peak_bytes += site.peak_bytes;
    sum.kept_by_std += site.kept_by_std;
    sum.time_share = (sum.time_share.into_iter().chain(site.time_share)).reduce(|a, b| a + b);
    sum.growing |= site.growing;
    sum.size_range.0 = sum.size_range.0.min(site.size_range.0);
    sum.size_range.1 = sum.size_range.1.max(site.size_range.1);
    for (count, more) in sum.by_size.iter_mut().zip(site.by_size) {
        *count += more;
    }
}
