//! The fast unwinder, for x86-64 and aarch64. It first checks whether the stack is one that it
//! predicted, and unwinds only if it is not.

use std::ops::Range;

use super::calls::{self, CALLS};
use super::chain::Chain;
use super::guesses::{Guess, Guesses};
use super::map::Map;
use super::processor::{here, peek};
use super::rules::{LoadedRules, Position};
use crate::os::stack;

/// The cached id of a stack that has been captured before, and the guess that recognises it.
#[derive(Clone, Copy, Default)]
struct Seen {
    call: u32,
    /// The words to check in order to recognise this stack without unwinding. The guess is made
    /// only when the stack is seen a second time.
    guess: Option<Guess>,
}

pub(super) struct Unwinder {
    guesses: Guesses,
    chain: Chain,
    rules: LoadedRules,
    /// Each stack that has been seen, by its hash.
    seen: Map<Seen>,
    /// The bounds of the thread's stack. The range is empty until the thread's first unwind.
    stack: Range<usize>,
    /// The bounds of the stack memory that the guesses were made on, perhaps by an earlier thread.
    last_stack: Range<usize>,
    /// How many times objects had been loaded or unloaded when this unwinder was made.
    changes: u64,
    /// Whether to save memory, by making no guesses and never growing the tables.
    is_frugal: bool,
}

impl Unwinder {
    pub(super) fn new(is_frugal: bool) -> Unwinder {
        let changes = calls::refresh();
        Unwinder {
            guesses: Guesses::new(),
            chain: Chain::new(),
            rules: LoadedRules::new(is_frugal),
            seen: Map::new(),
            stack: 0..0,
            last_stack: 0..0,
            changes,
            is_frugal,
        }
    }

    pub(super) fn forget_thread(&mut self) {
        self.stack = 0..0;
    }

    /// Returns `None` for a stack that only the system's unwinder can walk.
    #[inline(always)]
    pub(super) fn capture(&mut self) -> Option<u32> {
        let start = here();
        self.guess::<0>(start)
            .or_else(|| self.unwind(start.slot, start.address, start.bp))
    }

    #[inline(always)]
    fn guess<const WAY: usize>(&mut self, start: Position) -> Option<u32> {
        // SAFETY: `check` reads only if the guess was made at this same stack pointer, and then
        // reads only the words that a real unwind would.
        self.guesses
            .check::<WAY>(start, |base, words| unsafe { peek(base, words) })
    }

    /// Finds the stack's id after the first guess has failed: tries the second guess, and then
    /// unwinds. The `Position` is passed as three numbers, which fit in registers and so need no
    /// stores.
    #[inline(never)]
    fn unwind(&mut self, slot: usize, address: usize, bp: usize) -> Option<u32> {
        let start = Position { slot, address, bp };
        if let Some(call) = self.guess::<1>(start) {
            return Some(call);
        }
        loop {
            if !self.stack.contains(&slot) {
                self.find_stack(slot)?;
            }
            // SAFETY: the chain reads only between `start` and the stack's end.
            let read = |address| unsafe { peek(address, 0) };
            if !self.chain.update(start, &self.stack, &mut self.rules, read) {
                return None;
            }
            if !self.chain.is_unloadable() || !self.follow_loader() {
                break;
            }
        }
        let seen = self.identify();
        self.guesses.correct(start, seen.call, seen.guess);
        Some(seen.call)
    }

    /// Learns the bounds of the thread's stack. `None` if `address` is outside them, as on a
    /// coroutine's stack, or if the system does not give them.
    #[cold]
    fn find_stack(&mut self, address: usize) -> Option<()> {
        if self.stack.is_empty() {
            self.stack = stack::bounds(address);
            // A new thread often reuses an old thread's stack, and the guesses then still hold.
            if self.stack != self.last_stack {
                self.last_stack = self.stack.clone();
                self.chain.clear();
                self.guesses = Guesses::new();
                self.seen.for_each(|seen| seen.guess = None);
            }
        }
        self.stack.contains(&address).then_some(())
    }

    /// Resets this unwinder if a library has been loaded or unloaded, since a cached address may
    /// then belong to different code. Returns whether it was reset.
    #[inline(never)]
    fn follow_loader(&mut self) -> bool {
        let has_changed = calls::changes() != self.changes;
        if has_changed {
            *self = Unwinder::new(self.is_frugal);
        }
        has_changed
    }

    #[inline(always)]
    fn identify(&mut self) -> Seen {
        let hash = self.chain.hash();
        let Some(seen) = self.seen.get_mut(hash) else {
            let call = {
                let table = &mut *CALLS.lock();
                self.chain
                    .number_calls(|outer, address| table.inside(outer, address))
            };
            self.seen
                .keep_within(calls::most_remembered(self.is_frugal));
            self.seen.insert(hash, Seen { call, guess: None });
            return Seen { call, guess: None };
        };
        if seen.guess.is_none() && !self.is_frugal && !self.chain.is_unloadable() {
            seen.guess = self
                .guesses
                .add(self.chain.start(), seen.call, self.chain.reads());
        }
        *seen
    }
}
