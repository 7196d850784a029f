//! Uses the sampled blocks to estimate, for each site, how many bytes go unused, how often the
//! contents repeat, and which line frees the blocks.

use std::collections::BTreeMap;
use std::rc::Rc;

use boxscore_format::recording::{Recording, Sample};
use boxscore_format::{Freed, Kind, Origin, Place, Site};
use rustc_hash::FxHashMap;

use crate::origin::Reading;
use crate::table::SymbolTable;
use crate::workspace::Home;

/// The line in the user's code that freed a block, and the function that the line called.
type Freer = (Place, Option<String>);

/// Finds the innermost line of the user's own code on a stack, and the function that the line
/// called. `None` if the stack has no such line. The stack is given as `number`, the position of
/// its innermost call in `Recording::calls`, counted from 1.
fn own_line(mut number: u32, recording: &Recording, table: &mut SymbolTable) -> Option<Freer> {
    let mut callee = None;
    loop {
        let call = *recording.calls.get((number as usize).wrapping_sub(1))?;
        for &id in table.at(call, recording).iter() {
            let symbol = table.get(id);
            // `#[global_allocator]` generates `__rust_dealloc` in the user's file, but that is not
            // a line that the user wrote.
            if symbol.home == Home::Own && symbol.name() != "__rust_dealloc" {
                let callee = callee.map(|id| table.get(id).frame.function.clone());
                return Some((symbol.frame.place()?, callee));
            }
            if symbol.is_start {
                return None;
            }
            callee = Some(id);
        }
        number = call.outer;
    }
}

/// Sets `spare_bytes`, `same_content`, `resized_share` and `freed_at` on each site that has
/// samples. `readings` is indexed by site. `site_of_call` maps the id of a stack's innermost call
/// to the index of that stack's site.
pub(crate) fn add_facts(
    sites: &mut [Site],
    readings: &[Rc<Reading>],
    recording: &Recording,
    site_of_call: &[Option<u32>],
    table: &mut SymbolTable,
) {
    let mut freers = FxHashMap::default();
    for sample in &recording.samples {
        let find = || own_line(sample.freed_by, recording, table);
        freers.entry(sample.freed_by).or_insert_with(find);
    }
    let site_of = |sample: &&Sample| site_of_call[sample.call as usize];
    let mut samples = Vec::from_iter(&recording.samples);
    samples.sort_by_key(site_of);
    for own in samples.chunk_by(|a, b| site_of(a) == site_of(b)) {
        let Some(site) = site_of(&own[0]) else {
            continue;
        };
        let origin = &readings[site as usize].origin;
        let site = &mut sites[site as usize];
        // A sample is only complete once its block is freed or resized. So the samples say nothing
        // about leaked blocks, and estimates are scaled by the share of blocks that did not leak.
        let ended = 1.0 - site.leaked_blocks as f64 / site.allocs as f64;
        site.spare_bytes = spare_share(own, origin)
            .map(|share| (share * ended * site.bytes as f64).round() as u64);
        let content = commonest(own, |sample| sample.content);
        site.same_content = content
            .filter(|_| own.len() > 1)
            .map(|found| if found.count > 1 { found.share } else { 0.0 });
        // A block that was resized lives on, and is freed as a block of the site that resized it.
        let (resized, freed): (Vec<&Sample>, Vec<_>) = own.iter().partition(|it| it.was_resized);
        let resized_share = weight(&resized) / weight(own) * ended;
        site.resized_share = (resized_share > 0.0).then(|| hundredths(resized_share));
        let freer = commonest(&freed, |sample| freers[&sample.freed_by].as_ref());
        site.freed_at = freer.map(|found| {
            let mut freed = Freed::default();
            (freed.place, freed.call) = found.key.clone();
            freed.share = hundredths(found.share * (ended - resized_share) / (1.0 - resized_share));
            Box::new(freed)
        });
    }
}

fn weight(samples: &[&Sample]) -> f64 {
    samples.iter().map(|sample| sample.weight as f64).sum()
}

fn hundredths(share: f64) -> f64 {
    (share * 100.0).round() / 100.0
}

/// How many of a sampled block's bytes are unused, or `None` if that was not measured. In a `Vec`
/// or a string, only the unwritten bytes at the end count, since any others are padding. That count
/// is rounded down to whole 8-byte words, unless the elements are bytes.
fn spare_bytes(sample: &Sample, origin: &Origin) -> Option<u64> {
    let anywhere = sample.spare_bytes?;
    let is_unused = sample.tail_bytes == sample.bytes;
    Some(match (origin.kind, origin.best_type()) {
        _ if is_unused => sample.bytes,
        (Kind::String | Kind::Format, _) | (_, Some("Vec<u8>")) => sample.tail_bytes,
        (_, Some(name)) if name.starts_with("Vec<") => sample.tail_bytes / 8 * 8,
        _ => anywhere,
    })
}

fn spare_share(samples: &[&Sample], origin: &Origin) -> Option<f64> {
    let (mut spare, mut all) = (0.0, 0.0);
    for sample in samples {
        let Some(bytes) = spare_bytes(sample, origin) else {
            continue;
        };
        spare += bytes as f64 * sample.weight as f64;
        all += sample.bytes as f64 * sample.weight as f64;
    }
    (all > 0.0).then(|| spare / all)
}

struct Commonest<K> {
    key: K,
    /// How many samples have the key, and the share of all blocks that those samples stand for.
    count: usize,
    share: f64,
}

fn commonest<K: Ord>(
    samples: &[&Sample],
    key: impl Fn(&Sample) -> Option<K>,
) -> Option<Commonest<K>> {
    let mut groups = BTreeMap::<K, (usize, u64)>::new();
    for sample in samples {
        if let Some(key) = key(sample) {
            let (count, weight) = groups.entry(key).or_default();
            *count += 1;
            *weight += sample.weight;
        }
    }
    let whole = weight(samples);
    let (key, (count, weight)) = groups
        .into_iter()
        .max_by_key(|&(_, (count, weight))| (count > 1, weight))?;
    let share = hundredths(weight as f64 / whole);
    Some(Commonest { key, count, share })
}
