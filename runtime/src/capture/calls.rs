//! Every call that the process has captured, and the file that each is in.

use std::ops::Range;

use boxscore_format::recording::{Call, Object};

use super::map::{Map, extend_hash};
use crate::os::memory;
use crate::os::objects::{self, Mapped};
use crate::own::Lock;

/// A stack is known by the number of its innermost call here.
pub(crate) static CALLS: Lock<Calls> = Lock::new(Calls {
    calls: Vec::new(),
    objects: Vec::new(),
    loaded: Vec::new(),
    changes: None,
    permanent_count: 0,
    shared: None,
});

pub(crate) struct Calls {
    /// Never shrinks, and may hold equal calls.
    pub(crate) calls: Vec<Call>,
    /// Each one that has ever been seen, with the program first.
    pub(crate) objects: Vec<Object>,
    loaded: Vec<Span>,
    /// The loader's count of changes when `loaded` was read.
    changes: Option<u64>,
    /// This many of the first objects came with the program, and so never go.
    #[cfg_attr(not(tuned), allow(dead_code))]
    permanent_count: u32,
    /// The stacks that frugal threads have seen, by hash.
    shared: Option<Map<u32>>,
}

#[cfg_attr(not(tuned), allow(dead_code))]
struct Span {
    addresses: Range<usize>,
    number: u32,
    /// It stays loaded while this code does.
    is_permanent: bool,
}

impl Calls {
    /// Before `main`, every object is one that came with the program.
    pub(crate) fn note_start_of_program(&mut self) {
        self.permanent_count = self.objects.len() as u32;
    }

    /// Adds a call within the call `outer`, and returns its number.
    pub(super) fn push(&mut self, outer: u32, address: usize) -> u32 {
        let object = self.object_at(address);
        memory::reserve(&mut self.calls, 1);
        self.calls.push(Call {
            address: address as u64,
            object,
            outer,
        });
        self.calls.len() as u32
    }

    fn object_at(&self, address: usize) -> u32 {
        let span = self
            .loaded
            .iter()
            .find(|span| span.addresses.contains(&address));
        span.map_or(0, |span| span.number)
    }

    #[cfg(tuned)]
    pub(super) fn permanent(&self) -> Vec<Range<usize>> {
        let spans = self
            .loaded
            .iter()
            .filter(|span| span.is_permanent || span.number <= self.permanent_count);
        spans.map(|span| span.addresses.clone()).collect()
    }
}

/// The number of a stack that is new to the calling thread, as `add` gives it. Frugal threads
/// forget stacks, so they share theirs by hash. `changes` is the loader's count, since an
/// address may come to mean other code.
pub(super) fn number(
    hash: u64,
    changes: u64,
    is_frugal: bool,
    add: impl FnOnce(&mut Calls) -> u32,
) -> u32 {
    let table = &mut *CALLS.lock();
    if !is_frugal {
        return add(table);
    }
    let key = extend_hash(hash, changes as usize) | 1;
    if let Some(&mut call) = table.shared.get_or_insert_with(Map::new).get_mut(key) {
        return call;
    }
    let call = add(table);
    table.shared.get_or_insert_with(Map::new).insert(key, call);
    call
}

/// The most real frames that a stack keeps.
pub(super) const MAX_DEPTH: usize = 512;

/// Lists the objects, before the hook first needs them.
pub(crate) fn prepare() {
    let is_first = CALLS.lock().changes.is_none();
    if is_first {
        refresh();
    }
}

/// Brings the list up to date. Returns a number that differs after any object
/// has come or gone. No lock may be held.
pub(crate) fn refresh() -> u64 {
    let now = changes();
    if CALLS.lock().changes == Some(now) {
        return now;
    }
    crate::own::uncounted(|_| {
        let found = objects::all();
        if found.is_empty() {
            return;
        }
        let mut table = CALLS.lock();
        table.loaded.clear();
        for Mapped {
            object,
            addresses,
            is_permanent,
        } in found
        {
            let known = table.objects.iter().position(|known| *known == object);
            // The program's file may have been replaced since, but it is the same program.
            let is_program = table.loaded.is_empty() && !table.objects.is_empty();
            let index = known
                .or(is_program.then_some(0))
                .unwrap_or(table.objects.len());
            if index == table.objects.len() {
                table.objects.push(object);
            }
            table.loaded.push(Span {
                addresses,
                number: index as u32 + 1,
                is_permanent,
            });
        }
        table.changes = Some(now);
    });
    now
}

/// As [`refresh`], without updating the list.
pub(super) fn changes() -> u64 {
    // While the program has the loader's lock, nothing comes or goes.
    let known = || CALLS.lock().changes;
    objects::changes().or_else(known).unwrap_or(0)
}
