//! Captures stacks with the system's unwinder, which is slow but handles every kind of frame.

use boxscore_format::recording::Call;

use super::calls::{self, CALLS, MAX_DEPTH};
use super::map::{EMPTY_HASH, Map, extend_hash};
use crate::os::unwinder;

pub(super) struct Unwinder {
    /// Maps the hash of each stack seen so far to the id of its innermost call. A stack that is
    /// found here needs no lock on `CALLS`, so threads do not wait for each other.
    seen: Map<u32>,
    /// How many times objects had been loaded or unloaded when `seen` was started.
    changes: u64,
    addresses: Vec<usize>,
}

impl Unwinder {
    pub(super) fn new() -> Unwinder {
        Unwinder {
            seen: Map::new(),
            changes: calls::refresh(),
            addresses: Vec::new(),
        }
    }

    pub(super) fn capture(&mut self, is_frugal: bool) -> u32 {
        // Once a library has been loaded or unloaded, a cached address may belong to different
        // code.
        if calls::changes() != self.changes {
            *self = Unwinder::new();
        }
        unwinder::unwind(&mut self.addresses, MAX_DEPTH + 1);
        if let Some(beyond) = self.addresses.get_mut(MAX_DEPTH) {
            *beyond = Call::CUT as usize;
        }
        let outermost_first = self.addresses.iter().rev().copied();
        let hash = outermost_first.clone().fold(EMPTY_HASH, extend_hash) | 1;
        if let Some(&mut call) = self.seen.get_mut(hash) {
            return call;
        }
        let call = {
            let table = &mut *CALLS.lock();
            outermost_first.fold(0, |outer, address| table.inside(outer, address))
        };
        self.seen.keep_within(calls::most_remembered(is_frugal));
        self.seen.insert(hash, call);
        call
    }
}
