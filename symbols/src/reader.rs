//! Turns recordings into sites.

use std::cmp::{Ordering, Reverse};
use std::path::PathBuf;

use boxscore_format::recording::{Object, Recording, Tally};
use boxscore_format::{Frame, Origin, Site};
use rustc_hash::FxHashMap;

use crate::classify::classify;
use crate::elf::{MapFile, Missing};
use crate::names;
use crate::roles::{self, Harness, Role, SourceMissing};
use crate::stacks::{Stacks, Visible};
use crate::symbol::{Route, Symbol};
use crate::table::Table;
use crate::whose::{Whose, whose};
use crate::workspace::{Home, Workspace};

const REPLACED: &str =
    "No types or lines: the program's file was replaced while it ran. Run it again.";
const STRIPPED: &str = "No types or lines: this program is stripped. \
    Build it with `debug = \"limited\"` and `strip = false` in its Cargo profile.";
const NO_DEBUG_INFO: &str = "No types or lines: this build has no debug information. Set `debug = \"limited\"` in its Cargo profile.";
const SPLIT_IS_MISSING: &str = "Some types are unknown: this build's `.dwp` or `.dwo` files were not found. \
    Keep them beside the program, or set `split-debuginfo = \"off\"` in its Cargo profile.";
const MAYBE_MERGED: &str = "Types and lines are likely, not certain: the optimiser may have merged identical code. \
    A debug build or `cargo boxscore run` settles them.";
const SOURCE_CHANGED: &str =
    "A type is likely, not certain, because its source file has changed or gone since the build.";

/// Reads recordings, and keeps what it learns about their program for the next.
pub struct Reader {
    workspace: Workspace,
    map: MapFile,
    program_file: Option<PathBuf>,
    table: Option<Table>,
}

/// The sites of some recordings.
#[derive(Debug, Default)]
pub struct Resolved {
    /// In the order that they were given.
    pub recordings: Vec<Named>,
    /// What the sites' stacks point into.
    pub frames: Vec<Frame>,
    /// How to get types and lines, if some are missing or only likely.
    pub hint: Option<&'static str>,
}

/// The sites of one recording.
#[derive(Clone, Debug, Default)]
pub struct Named {
    /// One for each visible stack, most allocations first.
    pub sites: Vec<Site>,
    /// For each site, who it allocated for.
    pub whose: Vec<Whose>,
    /// For each of the recording's stacks, the index of its site.
    pub site_of_stack: Vec<Option<u32>>,
}

impl Reader {
    /// A reader that has read nothing yet.
    pub fn new(workspace: Workspace, map: MapFile) -> Reader {
        Reader {
            workspace,
            map,
            program_file: None,
            table: None,
        }
    }

    /// Reads the program from `file` in place of its own path, which a rebuild could take over.
    #[must_use]
    pub fn with_program_file(self, file: PathBuf) -> Reader {
        Reader {
            program_file: Some(file),
            ..self
        }
    }

    /// The folder of the user's own files, as the last recording showed it.
    pub fn root(&self) -> Option<PathBuf> {
        self.table.as_ref()?.root()
    }

    /// Names the stacks of recordings that are all of one program.
    pub fn resolve(&mut self, recordings: &[&Recording]) -> Resolved {
        if recordings
            .iter()
            .all(|recording| recording.stacks.is_empty())
        {
            return Resolved {
                recordings: vec![Named::default(); recordings.len()],
                ..Resolved::default()
            };
        }
        let is_unmerged = self.workspace.is_unmerged;
        let table = self.table_for(recordings);

        let mut stacks = Stacks::new();
        let visible: Vec<_> = recordings
            .iter()
            .map(|recording| stacks.add(recording, table))
            .collect();
        let mut builder = Builder {
            table,
            stacks,
            is_unmerged,
            origins: FxHashMap::default(),
            frames: Vec::new(),
            frame_indexes: FxHashMap::default(),
        };
        let named = recordings
            .iter()
            .zip(visible)
            .map(|(recording, visible)| builder.name(recording, &visible));
        let recordings: Vec<_> = named.collect();
        Resolved {
            hint: builder.hint(&recordings),
            frames: builder.frames,
            recordings,
        }
    }

    /// What each stack of a test's or a benchmark's process was doing.
    pub fn roles(
        &mut self,
        recording: &Recording,
        harness: Harness,
    ) -> Result<Vec<Role>, SourceMissing> {
        roles::of(recording, harness, self.table_for(&[recording]))
    }

    fn table_for(&mut self, recordings: &[&Recording]) -> &mut Table {
        let unknown = Object::default();
        let program = recordings
            .iter()
            .find_map(|recording| recording.objects.first())
            .unwrap_or(&unknown);
        self.table.take_if(|table| !table.is_for(program));
        self.table.get_or_insert_with(|| {
            Table::new(
                program,
                self.program_file.as_deref(),
                self.workspace.root.as_deref(),
                self.map,
            )
        })
    }
}

struct Builder<'a> {
    table: &'a Table,
    stacks: Stacks,
    is_unmerged: bool,
    /// By the symbols from the allocator to the user's own frame, the route, and
    /// whether blocks were resized.
    origins: FxHashMap<(Vec<u32>, Route, bool), (Origin, Whose)>,
    frames: Vec<Frame>,
    frame_indexes: FxHashMap<u32, u32>,
}

impl Builder<'_> {
    fn name(&mut self, recording: &Recording, visible: &[Visible]) -> Named {
        let mut indexes = FxHashMap::default();
        let mut merged = Vec::<(Visible, Tally)>::new();
        let mut merged_index_of_stack = Vec::with_capacity(visible.len());
        for (&visible, stack) in visible.iter().zip(&recording.stacks) {
            let index = *indexes.entry(visible).or_insert(merged.len());
            if index == merged.len() {
                merged.push((visible, Tally::default()));
            }
            merged[index].1.add(&stack.tally);
            merged_index_of_stack.push(index);
        }
        drop(indexes);

        let mut site_of_merged = vec![None; merged.len()];
        let mut sites = Vec::with_capacity(merged.len());
        for (index, (visible, tally)) in merged.into_iter().enumerate() {
            if tally.allocs() > 0 {
                let (site, whose) = self.site(visible, &tally);
                sites.push((Box::new(site), whose, index));
            }
        }
        sites.sort_unstable_by(|(a, ..), (b, ..)| self.order(a, b));

        let mut named = Named::default();
        named.sites.reserve_exact(sites.len());
        for (mut site, whose, index) in sites {
            site_of_merged[index] = Some(named.sites.len() as u32);
            self.renumber(&mut site.stack);
            named.sites.push(*site);
            named.whose.push(whose);
        }
        named.site_of_stack = merged_index_of_stack
            .into_iter()
            .map(|index| site_of_merged[index])
            .collect();
        named
    }

    /// Most allocations first. It does not depend on addresses, which differ from run to run.
    fn order(&self, a: &Site, b: &Site) -> Ordering {
        let rank = |site: &Site| Reverse((site.allocs, site.bytes));
        let line = |&id: &u32| self.table.get(id).frame.line;
        let by_figures = (rank(a), &a.origin).cmp(&(rank(b), &b.origin));
        by_figures.then_with(|| a.stack.iter().map(line).cmp(b.stack.iter().map(line)))
    }

    /// From the table's numbers to indexes into `frames`.
    fn renumber(&mut self, stack: &mut [u32]) {
        for id in stack {
            *id = *self.frame_indexes.entry(*id).or_insert_with(|| {
                self.frames.push(self.table.get(*id).frame.clone());
                self.frames.len() as u32 - 1
            });
        }
    }

    /// Its stack holds the table's numbers.
    fn site(&mut self, visible: Visible, tally: &Tally) -> (Site, Whose) {
        let count = |figure: i64| figure.max(0).cast_unsigned();
        let route = visible.route.unwrap_or(Route::Direct);
        let mut site = Site::default();
        site.stack = self.stacks.symbols(visible.stack).collect();
        site.stack.shrink_to_fit();
        site.cut = self.stacks.is_cut(visible.stack);
        site.allocs = count(tally.allocs());
        site.reallocs = if route == Route::RustResize {
            site.allocs
        } else {
            count(tally.reallocs)
        };
        site.bytes = count(tally.bytes);
        site.leaked_blocks = count(tally.live.blocks);
        site.leaked_bytes = count(tally.live.bytes);
        site.peak_blocks = count(tally.at_peak.blocks);
        site.peak_bytes = count(tally.at_peak.bytes);
        site.size_range = (count(tally.smallest), count(tally.largest));
        site.by_size = tally.by_size.map(count);
        let (origin, whose) = self.origin(&site.stack, route, site.reallocs > 0);
        site.origin = origin;
        (site, whose)
    }

    fn origin(&mut self, stack: &[u32], route: Route, is_resized: bool) -> (Origin, Whose) {
        let own = stack
            .iter()
            .position(|&id| self.table.get(id).home == Home::Own);
        let inner = own.map_or(stack, |own| &stack[..=own]);
        let read = || {
            let symbols: Vec<_> = inner.iter().map(|&id| self.table.get(id)).collect();
            let whose = if route == Route::Boxscore {
                Whose::Foreign
            } else {
                whose(&symbols, route != Route::Direct)
            };
            (
                read_origin(self.table, &symbols, is_resized, self.is_unmerged),
                whose,
            )
        };
        self.origins
            .entry((inner.to_vec(), route, is_resized))
            .or_insert_with(read)
            .clone()
    }

    fn hint(&self, recordings: &[Named]) -> Option<&'static str> {
        let has_lines = self.table.has_own_lines();
        let has_guess = recordings
            .iter()
            .flat_map(|named| &named.sites)
            .any(|site| site.origin.likely_type.is_some());
        match self.table.program() {
            Err(Missing::Replaced) if !has_lines => Some(REPLACED),
            Ok(code) if code.is_incomplete() => Some(SPLIT_IS_MISSING),
            Ok(code) if code.is_stripped() && !has_lines => Some(STRIPPED),
            _ if !has_lines => Some(NO_DEBUG_INFO),
            _ if has_guess && self.is_unmerged => Some(SOURCE_CHANGED),
            _ => has_guess.then_some(MAYBE_MERGED),
        }
    }
}

/// `symbols` run from the allocator to the user's own frame, if there is one.
fn read_origin(table: &Table, symbols: &[&Symbol], is_resized: bool, is_unmerged: bool) -> Origin {
    let std_frames = symbols
        .iter()
        .take_while(|symbol| symbol.home == Home::Std)
        .count();
    let (std, callers) = symbols.split_at(std_frames);
    let verdict = classify(std, callers.first().copied(), is_resized, &|symbol| {
        table.call_text(symbol)
    });

    let mut origin = Origin::default();
    origin.kind = verdict.kind;
    origin.type_path = verdict.path.as_deref().map(names::type_path);
    let type_name = origin.type_path.as_deref().map(names::short_type);
    if is_unmerged && !verdict.is_guess {
        origin.type_name = type_name;
    } else {
        origin.likely_type = type_name;
    }
    if let [called @ .., own] = symbols
        && own.home == Home::Own
    {
        origin.file = own.frame.file.clone();
        origin.line = own.frame.line;
        origin.function = Some(names::short_function(&own.frame.function).into());
        origin.call = called.last().map(|callee| callee.name().into());
    }
    origin
}
