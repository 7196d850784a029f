//! Turns stacks of addresses into sites. It runs after measuring, with counting paused.

#[cfg(target_os = "linux")]
mod dwarf;
pub(crate) mod names;
mod portable;
mod symbol;
pub(crate) mod workspace;

use std::cmp::Reverse;
use std::sync::{LazyLock, Mutex};

use rustc_hash::FxHashMap;

use crate::capture::{self, MAX_DEPTH, StackId};
use crate::record::Sums;
use crate::{Frame, Origin, Site, classify};
pub(crate) use symbol::Symbol;
use symbol::Symbols;
use workspace::{Home, Workspace};

const NO_DEBUG_INFO: &str =
    "No types or lines: this build has no debug information. Set `debug = \"limited\"` in its Cargo profile.";
const MAYBE_MERGED: &str = "Types and lines are likely, not certain: the optimiser may have merged identical code. \
A debug build or `cargo boxscore run` settles them.";

#[derive(Default)]
pub(crate) struct Resolved {
    pub(crate) sites: Vec<Site>,
    pub(crate) frames: Vec<Frame>,
    pub(crate) hint: Option<&'static str>,
}

static SYMBOLS: LazyLock<Mutex<Symbols>> = LazyLock::new(|| Mutex::new(Symbols::new(Workspace::find())));

/// Replaces the workspace that was found from the environment.
#[cfg(feature = "suite")]
pub(crate) fn set_workspace(workspace: Workspace) {
    *crate::lock(&SYMBOLS) = Symbols::new(workspace);
}

pub(crate) fn resolve(stacks: &[(StackId, Sums)]) -> Resolved {
    let mut symbols = crate::lock(&SYMBOLS);
    // Stacks that differ only in boxscore's own frames, or in copies of a loop's body, are one site.
    let mut merged = FxHashMap::<(Vec<u32>, bool), Sums>::default();
    for (stack, sums) in stacks.iter().filter(|(_, sums)| sums.allocs() > 0) {
        merged.entry(visible_stack(&mut symbols, &capture::addresses(*stack))).or_default().add(sums);
    }

    let mut sites = Vec::new();
    for ((ids, cut), sums) in merged {
        let stack: Vec<_> = ids.iter().map(|&id| symbols.get(id)).collect();
        let origin = origin(&stack, sums.reallocs > 0, &symbols.workspace);
        sites.push(site(origin, &sums, ids, cut));
    }
    sites.sort_by(|a, b| {
        let rank = |site: &Site| Reverse((site.allocs, site.bytes));
        let lines = |site: &Site| site.stack.iter().map(|&id| symbols.get(id).frame.line).collect::<Vec<_>>();
        (rank(a), &a.origin).cmp(&(rank(b), &b.origin)).then_with(|| lines(a).cmp(&lines(b)))
    });

    let mut frames = Vec::new();
    let mut indexes = FxHashMap::default();
    for id in sites.iter_mut().flat_map(|site| &mut site.stack) {
        let symbol = symbols.get(*id);
        *id = *indexes.entry(*id).or_insert_with(|| {
            frames.push(symbol.frame.clone());
            frames.len() as u32 - 1
        });
    }
    let hint = if !sites.is_empty() && !symbols.has_debug_info() {
        Some(NO_DEBUG_INFO)
    } else {
        sites.iter().any(|site| site.origin.likely_type.is_some()).then_some(MAYBE_MERGED)
    };
    Resolved { sites, frames, hint }
}

/// The symbols between the allocator and the start of the thread or scenario, and whether the stack
/// was cut before that start. A run of unknown frames says no more than one does.
fn visible_stack(symbols: &mut Symbols, addresses: &[usize]) -> (Vec<u32>, bool) {
    let mut stack = Vec::new();
    for &address in addresses {
        for id in symbols.at(address) {
            let symbol = symbols.get(id);
            if symbol.is_allocator() {
                stack.clear();
            } else if symbol.is_start() {
                return (stack, false);
            } else if symbol.home != Home::Boxscore && !(symbol.is_unknown() && stack.last() == Some(&id)) {
                stack.push(id);
            }
        }
    }
    (stack, addresses.len() > MAX_DEPTH)
}

fn origin(stack: &[&Symbol], resized: bool, workspace: &Workspace) -> Origin {
    let (kind, type_path) = classify::classify(stack, resized);
    let type_name = type_path.as_deref().map(names::short_type);
    let mut origin = Origin { kind, type_path, ..Origin::default() };
    if workspace.unmerged {
        origin.type_name = type_name;
    } else {
        origin.likely_type = type_name;
    }
    if let Some(index) = stack.iter().position(|symbol| symbol.home == Home::Own) {
        let Frame { function, file, line } = stack[index].frame.clone();
        (origin.file, origin.line) = (file, line);
        origin.function = Some(names::short_function(&function).into());
        origin.call = stack[..index].last().map(|callee| callee.name().into());
    }
    origin
}

fn site(origin: Origin, sums: &Sums, stack: Vec<u32>, cut: bool) -> Site {
    let count = |figure: i64| figure.max(0).cast_unsigned();
    Site {
        origin,
        allocs: count(sums.allocs()),
        reallocs: count(sums.reallocs),
        bytes: count(sums.bytes),
        leaked_blocks: count(sums.live.0),
        leaked_bytes: count(sums.live.1),
        peak_blocks: count(sums.at_peak.0),
        peak_bytes: count(sums.at_peak.1),
        size_range: (count(sums.smallest), count(sums.largest)),
        by_size: sums.by_size.map(count),
        stack,
        cut,
    }
}
