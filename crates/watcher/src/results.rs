//! Turns one process's recording into a `ScenarioResult`: its totals, sites and timeline.

use std::collections::HashMap;

use boxscore_format::Site;
use boxscore_format::group::Totals;
use boxscore_format::recording::Recording;
use boxscore_format::results::{Figures, ScenarioResult, Timeline};
use boxscore_symbols::{Reader, Whose};

use super::clock::Times;
use super::history::History;
use super::{growth, recursion};

/// The most origins (source line, kind and type) that one point of the timeline lists.
const HOLDERS: usize = 40;

/// How to decide which of the allocations that `malloc` sees are the program's own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sorting {
    /// Every allocation is the program's own, since it is not a Rust program.
    AllOwn,
    /// Only the allocations that came through Rust's global allocator are the program's own.
    ByStack,
}

/// Makes a scenario of a test's or a benchmark's recording. The caller gives the scenario its name.
pub fn scenario(recording: Recording, reader: &mut Reader) -> ScenarioResult {
    of_process(recording, None, Sorting::ByStack, reader)
}

/// Makes a scenario of one process's recording. `history` is `None` for a test or a benchmark,
/// which then gets no timeline, no shares of time and no folding of recursion.
pub(super) fn of_process(
    recording: Recording,
    history: Option<&History>,
    sorting: Sorting,
    reader: &mut Reader,
) -> ScenarioResult {
    let calls = Vec::from_iter(recording.stacks.iter().map(|stack| stack.call));
    let mut resolved = reader.resolve(vec![recording]);
    let named = resolved.recordings.remove(0);
    let mut whose = named.whose.into_iter();
    let sort = |site| sorted(site, whose.next(), sorting, history.is_some());
    // `collect` reuses the list's memory, which matters with a million sites.
    let mut sites: Vec<_> = named.sites.into_iter().map(sort).collect();
    let mut scenario = ScenarioResult {
        calls: 1,
        frames: resolved.frames,
        hint: resolved.hint.map(String::from),
        ..ScenarioResult::default()
    };
    if let Some(history) = history {
        let folded = recursion::fold(&mut sites, &scenario.frames);
        let mut site_of_call = HashMap::new();
        for (call, site) in calls.into_iter().zip(named.site_of_stack) {
            site_of_call.extend(site.map(|site| (call, folded[site as usize])));
        }
        mark_growing(&mut sites, history, &site_of_call);
        scenario.timeline = Some(timeline(&sites, history, &site_of_call));
        if let Some(times) = &history.times {
            share_out(times, &mut sites, &site_of_call);
            let share = Totals::of(sites.iter().filter(|site| !site.foreign)).time_share;
            scenario.time_share = Some(rounded(share));
            scenario.time_margin = Some(rounded(times.margin(share)));
            scenario.cpu_seconds = Some(rounded(times.cpu_seconds()));
        }
    }
    scenario.sites = sites;
    scenario.per_call = figures(&scenario);
    let shrinks = [0, 1].map(|index| scenario.own_sites().map(|site| site.shrinks[index]).sum());
    scenario.shrinks = Some(shrinks);
    scenario
}

/// Sets each site's `time_share`: the fraction of the CPU time that the allocator spent on that
/// site. It is 0 if no sample caught the allocator working for the site.
fn share_out(times: &Times, sites: &mut [Site<f64>], site_of_call: &HashMap<u32, u32>) {
    let mut seconds = vec![0.0; sites.len()];
    for (call, spent) in &times.by_call {
        if let Some(&site) = site_of_call.get(call) {
            seconds[site as usize] += spent;
        }
    }
    let whole = times.whole();
    for (site, seconds) in sites.iter_mut().zip(seconds) {
        site.time_share = Some(rounded(seconds / whole));
    }
}

/// Rounds to six decimal places, since more digits would only make the saved results larger.
fn rounded(figure: f64) -> f64 {
    (figure * 1e6).round() / 1e6
}

/// Sets `site.foreign` if the allocations are not the program's own, and moves the bytes that std
/// keeps on purpose from `leaked_bytes` to `kept_by_std`. What std allocates to start a thread is
/// foreign in a whole program (`is_program`), but counts as a test's or a benchmark's own.
fn sorted(mut site: Site, whose: Option<Whose>, sorting: Sorting, is_program: bool) -> Site<f64> {
    site.foreign = match whose {
        Some(Whose::Foreign) => sorting == Sorting::ByStack,
        Some(Whose::StartUp) => is_program,
        _ => false,
    };
    if matches!(whose, Some(Whose::Std | Whose::StartUp)) {
        site.kept_by_std = std::mem::take(&mut site.leaked_bytes);
        site.leaked_blocks = 0;
    }
    site.per_call(1)
}

fn figures(scenario: &ScenarioResult) -> Figures {
    let mut figures = Figures::default();
    for site in scenario.own_sites() {
        figures.allocs += site.allocs;
        figures.reallocs += site.reallocs;
        figures.bytes += site.bytes;
        figures.peak_bytes += site.peak_bytes as f64;
        figures.leaked_bytes += site.leaked_bytes;
        figures.frees += site.allocs - site.reallocs - site.leaked_blocks;
    }
    figures
}

fn mark_growing(sites: &mut [Site<f64>], history: &History, site_of_call: &HashMap<u32, u32>) {
    /// A site with at most this many live blocks is taken to grow by resizing, not by new blocks.
    const FEW_BLOCKS: u64 = 4;

    let periods = history.floors.whole_periods();
    let mut floors = HashMap::<u32, Vec<i64>>::new();
    for (period, held) in periods.iter().enumerate() {
        for (call, bytes) in held.iter() {
            if let Some(&site) = site_of_call.get(call) {
                floors.entry(site).or_insert_with(|| vec![0; periods.len()])[period] += bytes;
            }
        }
    }
    for (index, floors) in floors {
        let site = &mut sites[index as usize];
        let is_one_buffer = site.peak_blocks.max(site.leaked_blocks as u64) <= FEW_BLOCKS
            && site.size_range.0 < site.size_range.1;
        // A site counts as growing only if at least half of its last period's bytes were never
        // freed. Memory that a program builds up and then frees before it ends is not a leak.
        let is_kept = floors
            .last()
            .is_some_and(|&last| site.leaked_bytes * 2.0 >= last as f64);
        site.growing = is_kept && growth::is_growing(&floors, is_one_buffer);
    }
}

fn timeline(sites: &[Site<f64>], history: &History, site_of_call: &HashMap<u32, u32>) -> Timeline {
    let mut timeline = Timeline {
        x: "seconds".into(),
        y: "live bytes".into(),
        ..Timeline::default()
    };
    for point in &history.points {
        let mut bytes = point.bytes;
        let mut holders = point.holders.clone();
        holders.sort_by_key(|&(call, held)| (std::cmp::Reverse(held), call));
        // Stacks with the same origin (line, kind and type) are added up. The largest of them comes
        // first, and its site stands for the whole sum.
        let mut by_line = HashMap::new();
        for (call, held) in holders {
            match site_of_call.get(&call) {
                Some(&site) if !sites[site as usize].foreign => {
                    let origin = &sites[site as usize].origin;
                    let (_, sum) = by_line.entry(origin).or_insert((site, 0));
                    *sum += held.max(0).cast_unsigned();
                }
                _ => bytes -= held,
            }
        }
        let mut held = Vec::from_iter(by_line.into_values());
        held.sort_by_key(|&(site, bytes)| (std::cmp::Reverse(bytes), site));
        held.truncate(HOLDERS);
        timeline
            .points
            .push(((point.seconds * 1e4).round() / 1e4, bytes.max(0) as f64));
        timeline.held.push(held);
    }
    timeline
}
