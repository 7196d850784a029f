//! Groups a recording's call stacks into allocation sites, sorts the sites, and finds the type and
//! the source line of each.

use std::borrow::Borrow;
use std::cmp::{Ordering, Reverse};
use std::rc::Rc;

use boxscore_format::recording::{Recording, Tally};
use boxscore_format::{Frame, Lifetimes, Site};
use rustc_hash::FxHashMap;

use crate::code::Missing;
use crate::origin::{self, Reading};
use crate::stacks::Stacks;
use crate::symbol::Route;
use crate::table::SymbolTable;
use crate::whose::Whose;
use crate::workspace::{Built, Home, Workspace};
use crate::{growth, samples};

const REPLACED: &str =
    "No types or lines: the program's file was replaced while it ran. Run it again.";
const STRIPPED: &str = "No types or lines: this program is stripped. \
    Build it with `debug = \"limited\"` and `strip = false` in its Cargo profile.";
const NO_DEBUG_INFO: &str = "No types or lines: this build has no debug information. Set `debug = \"limited\"` in its Cargo profile.";
const SPLIT_IS_MISSING: &str = "Some types are unknown: this build's `.dwp` or `.dwo` files were not found. \
    Keep them beside the program, or set `split-debuginfo = \"off\"` in its Cargo profile.";
const MAYBE_MERGED: &str = "Types and lines are likely, not certain: the optimiser may have merged identical code. \
    A debug build or `cargo boxscore run` settles them.";
const UNPROVED: &str = "Types are likely, not certain: some known types did not read correctly in this build. \
    If a profile turns off debug information for dependencies, set `debug = \"limited\"` there. \
    Otherwise, a newer boxscore may know this standard library.";
const SOME_LIKELY: &str = "A type is likely, not certain, because its source file has changed or gone since the build, \
    or a tail call hid its frames.";

/// The sites of some recordings.
#[derive(Debug, Default)]
pub struct Resolved {
    /// The sites of each recording, in the order that the recordings were given.
    pub recordings: Vec<Named>,
    /// The frames of all stacks. A site's `stack` holds indexes into this list.
    pub frames: Vec<Frame>,
    /// Advice for the user, if some types or lines are missing or only likely.
    pub hint: Option<&'static str>,
}

/// The sites of one recording.
#[derive(Clone, Debug, Default)]
pub struct Named {
    /// One site for each distinct stack as the user sees it, most allocations first.
    pub sites: Vec<Site>,
    /// For each site, whether it allocated for the program, for std, or for other code.
    pub whose: Vec<Whose>,
    /// For each of the recording's stacks, the index of its site in `sites`. `None` if the site was
    /// left out because it made no allocations.
    pub site_of_stack: Vec<Option<u32>>,
}

/// All that a site's type and line depend on: the symbols from the allocator to the user's own
/// frame, how the allocator was reached, and whether blocks were resized.
type OriginKey = (Vec<u32>, Route, bool);

struct Builder<'a> {
    table: &'a mut SymbolTable,
    workspace: &'a Workspace,
    origins: FxHashMap<OriginKey, Rc<Reading>>,
    frames: Vec<Frame>,
    /// The index in `frames` of each symbol that a site uses, by the symbol's id.
    frame_indexes: FxHashMap<u32, u32>,
}

/// A site before sorting. It holds only what is needed to rank the site and then build it.
struct Draft<'a> {
    /// The indexes of the recording's stacks that are joined into this site.
    members: &'a [usize],
    route: Route,
    is_cut: bool,
    /// The sort key: most allocations first, and then most bytes.
    rank: Reverse<(i64, i64)>,
    /// The frames, as ids in the symbol table. `renumber` later makes them indexes into `frames`.
    stack: Vec<u32>,
    reading: Rc<Reading>,
}

/// Groups the stacks in `recordings` into sites. Every recording must come from the program that
/// `table` describes.
pub(crate) fn resolve(
    recordings: Vec<impl Borrow<Recording>>,
    table: &mut SymbolTable,
    workspace: &Workspace,
) -> Resolved {
    let mut builder = Builder {
        table,
        workspace,
        origins: FxHashMap::default(),
        frames: Vec::new(),
        frame_indexes: FxHashMap::default(),
    };
    let recordings = Vec::from_iter(recordings.into_iter().map(|it| builder.name(it)));
    Resolved {
        hint: builder.hint(&recordings),
        frames: builder.frames,
        recordings,
    }
}

impl Builder<'_> {
    fn name(&mut self, given: impl Borrow<Recording>) -> Named {
        let recording = given.borrow();
        let (mut named, readings) = self.count(recording);
        let sites = &mut named.sites;
        let mut site_of_call = vec![None; recording.calls.len() + 1];
        for (stack, &site) in recording.stacks.iter().zip(&named.site_of_stack) {
            site_of_call[stack.call as usize] = site;
        }
        samples::add_facts(sites, &readings, recording, &site_of_call, self.table);
        let links = growth::links(recording, &site_of_call, sites.len());
        // The recording and the sites' origins are both large, so an owned recording is freed
        // before the origins are copied into the sites.
        drop((given, site_of_call));
        for (site, reading) in sites.iter_mut().zip(readings) {
            site.origin = reading.origin.clone();
            site.column = reading.column;
            site.value = reading.value.clone().map(Box::new);
        }
        growth::name_makers(sites, &links);
        named
    }

    /// Groups the recording's stacks into sorted sites, and fills in each site's counts and stack.
    /// Each site's type and line are returned in a separate list, in the same order.
    fn count(&mut self, recording: &Recording) -> (Named, Vec<Rc<Reading>>) {
        let (stacks, visible) = Stacks::of(recording, self.table);
        let mut indexes = Vec::from_iter(0..visible.len());
        indexes.sort_unstable_by_key(|&index| visible[index]);
        let mut drafts = Vec::with_capacity(visible.len());
        for members in indexes.chunk_by(|&a, &b| visible[a] == visible[b]) {
            let (seen, tally) = (visible[members[0]], sum(recording, members));
            if tally.allocs() <= 0 {
                continue;
            }
            let route = seen.route.unwrap_or(Route::Direct);
            let is_resized = route == Route::RustResize || tally.reallocs > 0;
            let mut stack = Vec::from_iter(stacks.symbols(seen.stack));
            stack.shrink_to_fit();
            drafts.push(Draft {
                members,
                route,
                is_cut: stacks.is_cut(seen.stack),
                rank: Reverse((tally.allocs(), tally.bytes)),
                reading: self.origin(&stack, route, is_resized),
                stack,
            });
        }
        drop(stacks);
        // The drafts are sorted in reverse and popped from the end, so that their list can shrink
        // while the list of sites grows.
        drafts.sort_unstable_by(|a, b| self.order(b, a));

        let mut named = Named {
            sites: Vec::with_capacity(drafts.len()),
            whose: Vec::with_capacity(drafts.len()),
            site_of_stack: vec![None; visible.len()],
        };
        let mut readings = Vec::with_capacity(drafts.len());
        while let Some(draft) = drafts.pop() {
            if drafts.len() < drafts.capacity() / 2 {
                drafts.shrink_to_fit();
            }
            for &member in draft.members {
                named.site_of_stack[member] = Some(named.sites.len() as u32);
            }
            named.whose.push(draft.reading.whose);
            let tally = sum(recording, draft.members);
            readings.push(Rc::clone(&draft.reading));
            named.sites.push(self.site(draft, &tally));
        }
        (named, readings)
    }

    /// Orders sites with the most allocations first. Ties are not broken by addresses, which differ
    /// from run to run.
    fn order(&self, a: &Draft<'_>, b: &Draft<'_>) -> Ordering {
        let by_origin = || {
            if Rc::ptr_eq(&a.reading, &b.reading) {
                Ordering::Equal
            } else {
                a.reading.origin.cmp(&b.reading.origin)
            }
        };
        let line = |&id: &u32| self.table.get(id).frame.line;
        let by_lines = || a.stack.iter().map(line).cmp(b.stack.iter().map(line));
        a.rank.cmp(&b.rank).then_with(by_origin).then_with(by_lines)
    }

    /// Replaces each id of the symbol table in `stack` with an index into `frames`.
    fn renumber(&mut self, stack: &mut [u32]) {
        for id in stack {
            *id = *self.frame_indexes.entry(*id).or_insert_with(|| {
                self.frames.push(self.table.get(*id).frame.clone());
                self.frames.len() as u32 - 1
            });
        }
    }

    fn site(&mut self, draft: Draft<'_>, tally: &Tally) -> Site {
        let count = |figure: i64| figure.max(0) as u64;
        let mut site = Site::default();
        site.stack = draft.stack;
        self.renumber(&mut site.stack);
        site.cut = draft.is_cut;
        site.allocs = count(tally.allocs());
        site.reallocs = if draft.route == Route::RustResize {
            site.allocs
        } else {
            count(tally.reallocs)
        };
        site.bytes = count(tally.bytes);
        site.shrinks = [tally.shrinks.blocks, tally.shrinks.bytes].map(count);
        site.leaked_blocks = count(tally.live.blocks);
        site.leaked_bytes = count(tally.live.bytes);
        site.peak_blocks = count(tally.at_peak.blocks);
        site.peak_bytes = count(tally.at_peak.bytes);
        site.size_range = (count(tally.smallest), count(tally.largest));
        site.by_size = tally.by_size.map(count);
        site.lifetimes = tally.life.lifetimes().map(|total| {
            let mut lifetimes = Lifetimes::default();
            lifetimes.total = total;
            lifetimes.most_bytes = count(tally.life.most.bytes);
            lifetimes.most_blocks = count(tally.life.most.blocks);
            lifetimes
        });
        site
    }

    fn origin(&mut self, stack: &[u32], route: Route, is_resized: bool) -> Rc<Reading> {
        let is_own = |&id: &u32| self.table.get(id).home == Home::Own;
        let own = stack.iter().position(is_own);
        let inner = own.map_or(stack, |own| &stack[..=own]);
        let is_certain = self.workspace.has_certain_types();
        let read = || origin::read(self.table, inner, route, is_resized, is_certain).into();
        let key = (inner.to_vec(), route, is_resized);
        Rc::clone(self.origins.entry(key).or_insert_with(read))
    }

    fn hint(&self, recordings: &[Named]) -> Option<&'static str> {
        let has_lines = self.table.has_own_lines();
        let mut sites = recordings.iter().flat_map(|named| &named.sites);
        let has_guess = sites.any(|site| site.origin.likely_type.is_some());
        match self.table.program() {
            Err(Missing::Replaced) if !has_lines => Some(REPLACED),
            Ok(code) if code.is_incomplete() => Some(SPLIT_IS_MISSING),
            Ok(code) if code.is_stripped() && !has_lines => Some(STRIPPED),
            _ if !has_lines => Some(NO_DEBUG_INFO),
            _ if !has_guess => None,
            _ if self.workspace.built == Built::Optimised => Some(MAYBE_MERGED),
            _ if !self.workspace.is_proved => Some(UNPROVED),
            _ => Some(SOME_LIKELY),
        }
    }
}

fn sum(recording: &Recording, stacks: &[usize]) -> Tally {
    let mut sum = Tally::default();
    for &index in stacks {
        sum.add(&recording.stacks[index].tally);
    }
    sum
}
