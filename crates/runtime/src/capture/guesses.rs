//! Predicts the current call stack from the stacks captured before it, which saves an unwind.
//!
//! Programs repeat themselves, so the last two stacks and the stack pointer usually identify the
//! current stack. A guess lists the words of stack memory that an earlier unwind read, with their
//! values. If they all still have those values, the call stack is the same. The check goes in the
//! unwind's order and stops at the first difference, so it reads only what a real unwind would.

use std::num::NonZeroU32;

use super::processor;
use super::rules::Position;
use crate::os::memory;

/// Once `Guesses::words` is longer than this (8 MiB), no more guesses are added.
const MOST_WORDS: usize = 1 << 20;
const FEWEST_ROWS: usize = 1 << 8;
/// Multiplying by this constant mixes a number's low bits into its high bits.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;
const WORD: usize = size_of::<usize>();

/// The number of words in a guess's header. They are the `slot` of its starting position, its frame
/// pointer (0 if that does not matter), and a word that has the guess's length in the upper half
/// and the stack's id in the lower half.
const HEADER: usize = 3;
/// Each word after a guess's header describes one read. This many low bits say where to read, in
/// words above the starting `slot`. The other bits are the value that is expected there.
const DISTANCE_BITS: u32 = 16;

/// The index in `Guesses::words` at which a guess starts.
pub(super) type Guess = NonZeroU32;

pub(super) struct Guesses {
    /// All guesses, one after another. The first is a dummy that matches no stack, so that the
    /// index 0 can mean "no guess".
    words: Vec<usize>,
    count: usize,
    /// The guesses to try, by a hash of the last two stacks. The length is a power of two.
    rows: Box<[Row]>,
    /// The ids of the last two stacks that were captured, in 32 bits each.
    history: u64,
    /// The index in `rows` that `history` hashes to.
    row: usize,
}

/// The guesses to try after one pair of stacks. A hash of the stack pointer picks one of four
/// columns. Each column holds its two latest guesses, newest first, with 0 for none.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Row([[u32; 2]; 4]);

#[inline(always)]
fn column(start: Position) -> usize {
    (start.slot as u64).wrapping_mul(SPREAD) as usize >> 62
}

impl Guesses {
    pub(super) fn new() -> Guesses {
        Guesses {
            words: vec![0; HEADER],
            count: 0,
            rows: vec![Row::default(); FEWEST_ROWS].into(),
            history: 0,
            row: 0,
        }
    }

    /// Adds the stack `call` to the history, and prefetches the row of guesses for the next stack.
    #[inline(always)]
    fn advance(&mut self, call: u32) {
        self.history = self.history << 32 | u64::from(call);
        self.row = (self.history.wrapping_mul(SPREAD) >> 40) as usize & (self.rows.len() - 1);
        processor::prefetch(self.rows.as_ptr().wrapping_add(self.row).cast());
    }

    /// Checks one guess against the stack that starts at `start`, and returns the stack's id if the
    /// guess is right. `WAY` 0 tries the latest guess that followed the same two stacks, and `WAY`
    /// 1 tries the guess before that.
    #[inline(always)]
    pub(super) fn check<const WAY: usize>(
        &mut self,
        start: Position,
        read: impl Fn(usize, usize) -> usize,
    ) -> Option<u32> {
        // SAFETY: `self.row` is less than the length of `rows`. Each index in a row points to a
        // complete header in `words`, and the header is followed by as many words as it says.
        let (slot, bp, call, expected) = unsafe {
            let guess = self.rows.get_unchecked(self.row).0[column(start)][WAY] as usize;
            let &[slot, bp, about] = self
                .words
                .get_unchecked(guess..)
                .first_chunk::<HEADER>()
                .unwrap_unchecked();
            let first = guess + HEADER;
            (
                slot,
                bp,
                about as u32,
                self.words.get_unchecked(first..first + (about >> 32)),
            )
        };
        if slot != start.slot || (bp != 0 && bp != start.bp) {
            return None;
        }
        // The words are checked four at a time, since the loop's own jump costs as much as a read.
        for four in expected.chunks_exact(4) {
            for &word in four {
                if read(slot, usize::from(word as u16)) != word >> DISTANCE_BITS {
                    return None;
                }
            }
        }
        self.advance(call);
        Some(call)
    }

    /// Call this after the guesses have failed, and an unwind has found the stack `call`. It adds
    /// that stack to the history, and makes `guess`, if any, the first to try next time.
    pub(super) fn correct(&mut self, start: Position, call: u32, guess: Option<Guess>) {
        if let Some(guess) = guess {
            let guesses = &mut self.rows[self.row].0[column(start)];
            *guesses = [guess.get(), guesses[0]];
        }
        self.advance(call);
    }

    /// Stores a guess for the stack `call`. `reads` gives the address and value of each word that
    /// its unwind read. `start.bp` must be 0 unless the unwind depended on it. Returns `None` if
    /// `words` is full, or if an address or a value cannot be packed into a word.
    pub(super) fn add(
        &mut self,
        start: Position,
        call: u32,
        reads: impl ExactSizeIterator<Item = (usize, usize)>,
    ) -> Option<Guess> {
        let guess = self.words.len();
        if guess > MOST_WORDS {
            return None;
        }
        memory::reserve(&mut self.words, HEADER + reads.len());
        self.words.extend([start.slot, start.bp, 0]);
        let mut last = 0;
        for (slot, value) in reads {
            let Some(word) = pack(slot - start.slot, value) else {
                self.words.truncate(guess);
                return None;
            };
            self.words.push(word);
            last = word;
        }
        let length = (self.words.len() - guess - HEADER).next_multiple_of(4);
        self.words.resize(guess + HEADER + length, last);
        self.words[guess + 2] = length << 32 | call as usize;

        self.count += 1;
        if self.count > self.rows.len() {
            self.rows = memory::filled(Row::default(), self.rows.len() * 4);
        }
        Guess::new(guess as u32)
    }
}

fn pack(distance: usize, value: usize) -> Option<usize> {
    let words = u16::try_from(distance / WORD).ok()?;
    let fits = distance % WORD == 0 && value.leading_zeros() >= DISTANCE_BITS;
    fits.then_some(value << DISTANCE_BITS | usize::from(words))
}
