//! Guesses a stack from the ones before it, and checks the guess.
//!
//! Programs repeat themselves, so the last two stacks and the stack pointer
//! usually tell which stack this is. A guess is the list of words that its
//! unwind read. Checking them in that order, and stopping at the first
//! difference, reads only what a real unwind would.

use std::num::NonZeroU32;

use super::processor;
use super::rules::Position;
use crate::os::memory;

/// No more guesses are kept past this many words, which take 8 MiB.
const MOST_WORDS: usize = 1 << 20;
const FEWEST_ROWS: usize = 1 << 8;
/// Multiplying by this constant mixes a number's low bits into its high bits.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;
const WORD: usize = size_of::<usize>();

/// The words that head a guess: its stack pointer, its `bp` or 0, and its length with its call.
const HEADER: usize = 3;
/// The low bits of a guess's word say where on the stack to read. The rest is the expected value.
const DISTANCE_BITS: u32 = 16;

/// The index in `Guesses::words` at which a guess starts.
pub(super) type Guess = NonZeroU32;

pub(super) struct Guesses {
    /// All guesses, one after another. The first matches no stack, so that 0 can mean no guess.
    words: Vec<usize>,
    count: usize,
    /// The guesses to try, by a hash of the last two stacks. The length is a power of two.
    rows: Box<[Row]>,
    /// The numbers of the last two stacks, in 32 bits each.
    history: u64,
    /// The index in `rows` that `history` hashes to.
    row: usize,
}

/// The two latest guesses, or 0, for each of four groups that stack pointers are hashed into.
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

    /// The call of the stack that starts at `start`, if the guess for it is right. `WAY` 0 tries
    /// the latest guess that followed the same two stacks, and `WAY` 1 tries the guess before that.
    #[inline(always)]
    pub(super) fn check<const WAY: usize>(
        &mut self,
        start: Position,
        read: impl Fn(usize, usize) -> usize,
    ) -> Option<u32> {
        // SAFETY: the row is below the length, and a guess is a whole header and its words.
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
        // Four at a time, since the loop's own jump costs as much as a read.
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

    /// Notes what the stack really was, after a check has failed.
    pub(super) fn correct(&mut self, start: Position, call: u32, guess: Option<Guess>) {
        if let Some(guess) = guess {
            let guesses = &mut self.rows[self.row].0[column(start)];
            *guesses = [guess.get(), guesses[0]];
        }
        self.advance(call);
    }

    /// Keeps a guess, from the place and value of each word that its unwind read. `start.bp` is 0
    /// unless it matters. `None` if the list is full, or a place or a value is too large to pack.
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
