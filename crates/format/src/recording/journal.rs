//! The journal: every allocation and free of a process, in order.
//!
//! Whether a stack belongs to a test or to the test harness is known only once its symbols have
//! been read. The peak depends on that, and so do each test's figures when several tests run in one
//! process. So a test's process keeps a journal, and the events of the stacks that count are
//! [replayed](replay) later.

use std::collections::HashMap;

use super::life::Live;
use super::stacks::Stack;
use super::tally::{Tally, size_class};

/// The limit on a journal's length, in words (512 MiB). A process that reaches the limit stops
/// keeping its journal.
pub const MOST_WORDS: usize = 1 << 26;

/// What a test harness prints after the name of a test or a benchmark, just before it runs it.
pub const ANNOUNCEMENT_END: &str = " ... ";

const KIND_SHIFT: u32 = 61;
const CALL_SHIFT: u32 = 36;

/// One word of a journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// An event of one block: the action, the block's call stack, and its size in bytes. The stack
    /// is given as the id of its innermost call in `Recording::calls`, where ids start at 1.
    Block(Action, u32, usize),
    /// The process has printed [`ANNOUNCEMENT_END`], and its output is now this many bytes long.
    Announced(u64),
    /// The time, in microseconds since 1970. This event starts a journal, and follows each
    /// `Announced`.
    Time(u64),
    /// The journal ends here, though the process went on.
    GivenUp,
}

/// What can happen to a block. A `realloc` is a `Freed`, and then a `Grown` or a `Shrunk`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// It was allocated.
    Made = 1,
    /// The block is the result of a `realloc` to a larger size.
    Grown,
    /// The block is the result of a `realloc` to a smaller size, or to the same size.
    Shrunk,
    /// The block was freed. The event names the stack that allocated the block, not the stack that
    /// freed it.
    Freed,
}

impl Event {
    /// Encodes the event as a word, which is never 0. If the call id or the size is too large to
    /// fit, the result is the word for `GivenUp`.
    #[inline]
    pub fn to_word(self) -> u64 {
        let (kind, rest) = match self {
            Event::Block(action, call, size)
                if call >> (KIND_SHIFT - CALL_SHIFT) == 0 && size as u64 >> CALL_SHIFT == 0 =>
            {
                (action as u64, u64::from(call) << CALL_SHIFT | size as u64)
            }
            Event::Announced(length) => (5, length),
            Event::Time(time) => (6, time),
            _ => (7, 0),
        };
        kind << KIND_SHIFT | rest
    }

    /// Reads what [`to_word`](Self::to_word) gives.
    #[inline]
    pub fn from_word(word: u64) -> Event {
        let rest = word & ((1 << KIND_SHIFT) - 1);
        let size = (rest & ((1 << CALL_SHIFT) - 1)) as usize;
        let block = |action| Event::Block(action, (rest >> CALL_SHIFT) as u32, size);
        match word >> KIND_SHIFT {
            1 => block(Action::Made),
            2 => block(Action::Grown),
            3 => block(Action::Shrunk),
            4 => block(Action::Freed),
            5 => Event::Announced(rest),
            6 => Event::Time(rest),
            _ => Event::GivenUp,
        }
    }
}

/// A stack's figures so far.
#[derive(Default)]
struct Running {
    tally: Tally,
    /// How many times the total had reached a new peak when `tally.live` last changed.
    peaks_seen: u64,
}

/// Computes each stack's figures from the journal `words`. Only the stacks whose id `is_counted`
/// accepts are included, and the peak is that of those stacks alone. A free is ignored if its stack
/// has no live block or too few live bytes, as happens when the block was allocated before the
/// first of `words`.
///
/// ```
/// use boxscore_format::recording::journal::{Action, Event, replay};
///
/// let events = [(Action::Made, 1, 8), (Action::Made, 2, 500), (Action::Freed, 1, 8)];
/// let words = events.map(|(action, call, size)| Event::Block(action, call, size).to_word());
/// let stacks = replay(&words, |call| call == 1);
/// assert_eq!((stacks[0].tally.at_peak.bytes, stacks[0].tally.live.bytes), (8, 0));
/// ```
pub fn replay(words: &[u64], is_counted: impl Fn(u32) -> bool) -> Vec<Stack> {
    let mut stacks = HashMap::<u32, Running, ByNumber>::default();
    let (mut live, mut peak, mut peaks) = (0, 0, 0);
    for &word in words {
        let Event::Block(action, call, size) = Event::from_word(word) else {
            continue;
        };
        if !is_counted(call) {
            continue;
        }
        let Running { tally, peaks_seen } = stacks.entry(call).or_default();
        let bytes = size as i64;
        if action == Action::Freed && (tally.live.blocks == 0 || tally.live.bytes < bytes) {
            continue;
        }
        // A stack's `at_peak` is updated lazily, just before its first change after a peak. So a
        // new peak needs no loop over all the stacks.
        if std::mem::replace(peaks_seen, peaks) != peaks {
            tally.at_peak = tally.live;
        }
        let sign = if action == Action::Freed { -1 } else { 1 };
        if action != Action::Freed {
            count(tally, action, size);
        }
        tally.live += Live {
            blocks: sign,
            bytes: sign * bytes,
        };
        live += sign * bytes;
        if live > peak {
            peak = live;
            peaks += 1;
        }
    }
    let finish = |(call, running): (u32, Running)| {
        let mut tally = running.tally;
        if running.peaks_seen != peaks {
            tally.at_peak = tally.live;
        }
        Stack { call, tally }
    };
    let mut stacks = Vec::from_iter(stacks.into_iter().map(finish));
    stacks.retain(|stack| stack.tally.allocs() > 0);
    stacks.sort_unstable_by_key(|stack| stack.call);
    stacks
}

fn count(tally: &mut Tally, action: Action, size: usize) {
    let bytes = size as i64;
    tally.smallest = if tally.largest == 0 {
        bytes
    } else {
        tally.smallest.min(bytes)
    };
    tally.largest = tally.largest.max(bytes);
    tally.by_size[size_class(size)] += 1;
    tally.bytes += bytes;
    tally.reallocs += i64::from(action != Action::Made);
    if action == Action::Shrunk {
        tally.shrinks += Live { blocks: 1, bytes };
    }
}

type ByNumber = std::hash::BuildHasherDefault<NumberHasher>;

/// A fast hasher for call ids. std's default hasher would take most of a replay's time, and this
/// package cannot depend on a hashing crate.
#[derive(Default)]
struct NumberHasher(u64);

impl std::hash::Hasher for NumberHasher {
    fn write(&mut self, _: &[u8]) {
        unreachable!("only the numbers of calls are hashed")
    }

    fn write_u32(&mut self, number: u32) {
        self.0 = u64::from(number).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::Action::{Freed, Grown, Made, Shrunk};
    use super::*;

    #[test]
    fn each_stack_has_its_share_of_the_peak_of_those_that_count() {
        let events = [
            (Freed, 1, 64), // It is from an earlier test.
            (Made, 1, 10),
            (Made, 9, 9000),
            (Made, 2, 20),
            (Freed, 9, 9000),
            (Freed, 2, 20),
            (Grown, 3, 100),
            (Freed, 3, 100),
            (Shrunk, 4, 7),
            (Freed, 1, 10),
        ];
        let words = events.map(|(action, call, size)| Event::Block(action, call, size).to_word());
        let figures = |stack: &Stack| {
            let tally = &stack.tally;
            (
                stack.call,
                tally.at_peak.bytes,
                tally.live.bytes,
                tally.shrinks.bytes,
            )
        };
        assert_eq!(
            Vec::from_iter(replay(&words, |call| call != 9).iter().map(figures)),
            [(1, 10, 0, 0), (2, 0, 0, 0), (3, 100, 0, 0), (4, 0, 7, 7)]
        );
    }

    #[test]
    fn an_event_that_does_not_fit_gives_the_journal_up() {
        let again = |event: Event| Event::from_word(event.to_word());
        assert_eq!(again(Event::Time(1 << 52)), Event::Time(1 << 52));
        assert_eq!(again(Event::Block(Made, u32::MAX, 1)), Event::GivenUp);
    }
}
