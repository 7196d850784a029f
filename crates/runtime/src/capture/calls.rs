//! The table of every stack frame ("call") that the process has captured, and of the program or
//! library that each is in.
//!
//! Recursion is folded: if a return address occurs more than once in a stack, only its innermost
//! occurrence is kept. So `main > a > b > a > b > alloc` is kept as `main > a > b > alloc`, however
//! deep it went. Folding never drops the innermost frame of a crate or a file, which matters
//! because such a frame gives an allocation site its source line.

use std::ops::Range;

use boxscore_format::recording::{Call, Object, Recording, Sample, Stack};

use super::map::{EMPTY_HASH, Map, extend_hash};
use crate::os::memory;
use crate::os::objects::{self, Mapped};
use crate::own::Lock;

/// The process's table of calls. A stack is identified by the id of its innermost call here.
pub(crate) static CALLS: Lock<Calls> = Lock::new(Calls::new());

pub(crate) struct Calls {
    /// Calls are only ever added, so a call's id (its index plus 1) stays valid.
    pub(crate) calls: Vec<Call>,
    /// Every object (the program or a library) that has ever been seen loaded, with the program
    /// first.
    pub(crate) objects: Vec<Object>,
    loaded: Vec<Span>,
    /// How many times objects had been loaded or unloaded when `loaded` was read. `None` before
    /// that.
    changes: Option<u64>,
    /// This many objects at the start of `objects` were loaded with the program, and so are never
    /// unloaded.
    #[cfg_attr(not(tuned), allow(dead_code))]
    permanent_count: u32,
    /// A cache of the stack that results from adding one frame to a stack. Its key is a hash of the
    /// outer stack, the frame's address and `changes`.
    inner: Option<Map<u32>>,
    /// Scratch space for folding recursion. When a repeated frame is removed from a stack, this
    /// holds the addresses of the frames inside it, which must be added again under a new caller.
    moved: Vec<usize>,
}

#[cfg_attr(not(tuned), allow(dead_code))]
struct Span {
    addresses: Range<usize>,
    number: u32,
    /// Whether the object stays loaded for as long as the runtime's own code does.
    is_permanent: bool,
}

impl Calls {
    pub(super) const fn new() -> Calls {
        Calls {
            calls: Vec::new(),
            objects: Vec::new(),
            loaded: Vec::new(),
            changes: None,
            permanent_count: 0,
            inner: None,
            moved: Vec::new(),
        }
    }

    /// Marks the objects known so far as never unloaded. Call this only before `main`.
    pub(crate) fn note_start_of_program(&mut self) {
        self.permanent_count = self.objects.len() as u32;
    }

    /// Adds a frame at `address` as the innermost of the stack `outer`, folds any recursion, and
    /// returns the id of the resulting stack.
    pub(super) fn inside(&mut self, outer: u32, address: usize) -> u32 {
        self.remembering(outer, address, |table| {
            let Some(start) = table.take_out(outer, address) else {
                return table.push(outer, address);
            };
            let mut call = start;
            while let Some(moved) = table.moved.pop() {
                call = table.remembering(call, moved, |table| table.push(call, moved));
            }
            call
        })
    }

    /// Returns the id of the stack that results from adding a frame at `address` to the stack
    /// `outer`. If that id is not cached yet, `find` computes it.
    fn remembering(
        &mut self,
        outer: u32,
        address: usize,
        find: impl FnOnce(&mut Calls) -> u32,
    ) -> u32 {
        // The key includes `changes`, since an address may belong to different code once a library
        // has been loaded or unloaded.
        let parts = [self.changes.unwrap_or(0) as usize, address, outer as usize];
        let key = parts.into_iter().fold(EMPTY_HASH, extend_hash) | 1;
        if let Some(&mut call) = self.inner.get_or_insert_with(Map::new).get_mut(key) {
            return call;
        }
        let call = find(self);
        self.inner.get_or_insert_with(Map::new).insert(key, call);
        call
    }

    /// If the stack `call` has a frame at `address`, returns the part of the stack outside that
    /// frame. `moved` then holds `address` and the frames that were inside that frame, innermost
    /// first.
    fn take_out(&mut self, mut call: u32, address: usize) -> Option<u32> {
        self.moved.clear();
        self.moved.push(address);
        loop {
            let frame = *self.calls.get((call as usize).wrapping_sub(1))?;
            if frame.address == address as u64 {
                return Some(frame.outer);
            }
            self.moved.push(frame.address as usize);
            call = frame.outer;
        }
    }

    fn push(&mut self, outer: u32, address: usize) -> u32 {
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

/// The rough limit on how many stacks a thread caches before it empties its cache. A stack that was
/// dropped keeps its id, which only takes longer to find next time. `is_frugal` is for saving
/// memory in a program with many threads.
pub(super) fn most_remembered(is_frugal: bool) -> usize {
    if is_frugal { 512 } else { 1 << 16 }
}

/// The limit on the number of frames in a stack. A deeper stack keeps its innermost frames, and
/// gets one extra frame, `Call::CUT`, in place of the rest.
pub(super) const MAX_DEPTH: usize = 512;

/// Lists the loaded program and libraries now, so that the allocator hook need not do it later.
pub(crate) fn prepare() {
    if cfg!(feature = "stacks") && CALLS.lock().changes.is_none() {
        refresh();
    }
}

/// Brings the list of loaded objects up to date. Returns a number that changes whenever an object
/// is loaded or unloaded. The caller must hold no lock, since this locks `CALLS` and may wait for
/// the loader.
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

/// A number that changes whenever an object is loaded or unloaded. Unlike `refresh`, this does not
/// update the list of loaded objects.
pub(super) fn changes() -> u64 {
    // While the program holds the loader's lock, no object can be loaded or unloaded, so the last
    // known count is still right.
    let known = || CALLS.lock().changes;
    objects::changes().or_else(known).unwrap_or(0)
}

/// Builds a `Recording` of `stacks` and `samples`, whose call ids refer to `CALLS`. The recording
/// gets a copy of only the calls that they use, under new ids.
pub(crate) fn recording(stacks: &[Stack], samples: &[Sample]) -> Recording {
    let table = CALLS.lock();
    Recording::extract(&table.objects, &table.calls, stacks.into(), samples.into())
}

/// What folding makes of these addresses, in their order. Both lists are innermost first.
#[cfg(test)]
pub(super) fn folded(addresses: &[usize]) -> Vec<usize> {
    let mut seen = std::collections::HashSet::new();
    Vec::from_iter(addresses.iter().copied().filter(|&one| seen.insert(one)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stack_keeps_the_innermost_of_each_address_at_any_depth() {
        let mut table = Calls::new();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let depth = random.usize(1..200);
            let stack = Vec::from_iter((0..depth).map(|_| random.usize(10..14)));
            let inwards = stack.iter().rev();
            let mut call = inwards.fold(0, |outer, &address| table.inside(outer, address));
            let mut kept = Vec::new();
            while let Some(frame) = table.calls.get((call as usize).wrapping_sub(1)) {
                kept.push(frame.address as usize);
                call = frame.outer;
            }
            assert_eq!(kept, folded(&stack));
        }
        // Four addresses can stand in this many orders, with none twice.
        assert_eq!(table.calls.len(), 4 + 12 + 24 + 24);
    }
}
