//! For each line that grows a buffer, finds the line that first allocated that buffer.

use boxscore_format::recording::Recording;
use boxscore_format::{Kind, Site};

/// The limit on how many `Link::earlier` links are followed, in case they form a loop. No real
/// buffer has a chain this long.
const LONGEST_CHAIN: usize = 64;

/// Links a site to the site whose blocks it resized or replaced.
#[derive(Clone, Copy, Default)]
pub(crate) struct Link {
    /// The index of the site that had allocated the first block which this site resized or
    /// replaced.
    earlier: Option<u32>,
    /// How many of the site's allocations replaced a smaller block, as a growing hash table does.
    replacements: i64,
}

/// Makes a link for each of `count` sites. `site_of_call` maps the id of a stack's innermost call
/// to the index of that stack's site.
pub(crate) fn links(
    recording: &Recording,
    site_of_call: &[Option<u32>],
    count: usize,
) -> Vec<Link> {
    let mut links = vec![Link::default(); count];
    for stack in &recording.stacks {
        let Some(site) = site_of_call[stack.call as usize] else {
            continue;
        };
        let life = &stack.tally.life;
        let earlier = site_of_call.get(life.grown_from as usize).copied();
        let earlier = earlier
            .flatten()
            .filter(|&it| it != site && life.grown_from > 0);
        let link = &mut links[site as usize];
        link.replacements += life.replacements;
        link.earlier = link.earlier.or(earlier);
    }
    links
}

/// Sets `made_at` on each site that grows a buffer which another line first allocated.
pub(crate) fn name_makers(sites: &mut [Site], links: &[Link]) {
    for index in 0..sites.len() {
        let first = start_of(index, sites, links);
        let (own, maker) = (&sites[index].origin, &sites[first]);
        let later_blocks = match maker.origin.kind {
            Kind::HashTable => links[first].replacements as u64,
            _ => maker.reallocs,
        };
        let is_elsewhere = (&own.file, own.line) != (&maker.origin.file, maker.origin.line);
        if is_elsewhere && maker.allocs > later_blocks {
            sites[index].made_at = maker.origin.own_line().map(Box::new);
        }
    }
}

/// Follows the links back from a site that grows a buffer to the site that made the buffer.
fn start_of(mut index: usize, sites: &[Site], links: &[Link]) -> usize {
    let is_table = |index: usize| sites[index].origin.kind == Kind::HashTable;
    for _ in 0..LONGEST_CHAIN {
        let has_grown_from =
            |&earlier: &usize| sites[index].reallocs > 0 || (is_table(index) && is_table(earlier));
        let earlier = links[index].earlier.map(|earlier| earlier as usize);
        match earlier.filter(has_grown_from) {
            Some(earlier) => index = earlier,
            None => break,
        }
    }
    index
}
