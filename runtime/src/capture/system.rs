//! Unwinds and looks up addresses through the `backtrace` crate, on any platform.

use boxscore_format::recording::Call;

use super::calls::{self, CALLS, Calls, MAX_DEPTH};
use super::map::{EMPTY_HASH, Map, extend_hash};

pub(super) struct Unwinder {
    /// The number of each stack's innermost call, by its hash.
    seen: Map<u32>,
    /// The loader's count of changes when they were seen.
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
        // Once a library has come or gone, an address may mean other code.
        if calls::changes() != self.changes {
            *self = Unwinder::new();
        }
        unwind(&mut self.addresses);
        let outermost_first = self.addresses.iter().rev().copied();
        let hash = outermost_first.clone().fold(EMPTY_HASH, extend_hash) | 1;
        if let Some(&mut call) = self.seen.get_mut(hash) {
            return call;
        }
        let add = |table: &mut Calls| {
            outermost_first.fold(0, |outer, address| table.push(outer, address))
        };
        let call = if is_frugal {
            self.seen.keep_size();
            CALLS.lock().share(hash, self.changes, add)
        } else {
            add(&mut CALLS.lock())
        };
        self.seen.insert(hash, call);
        call
    }
}

/// Fills `addresses` with the return addresses of the calling thread, innermost first.
fn unwind(addresses: &mut Vec<usize>) {
    addresses.clear();
    let visit = |frame: &backtrace::Frame| {
        if addresses.len() == MAX_DEPTH {
            addresses.push(Call::CUT as usize);
            return false;
        }
        if !frame.ip().is_null() {
            addresses.push(frame.ip().addr());
        }
        true
    };
    if cfg!(all(windows, target_pointer_width = "32")) {
        backtrace::trace(visit);
    } else {
        // SAFETY: libunwind and `RtlVirtualUnwind` are thread-safe. Only dbghelp,
        // above, needs backtrace's lock, which measured code could be holding.
        unsafe { backtrace::trace_unsynchronized(visit) }
    }
}
