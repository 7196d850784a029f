//! The chain and the guesses against a plain model, on made-up stacks.
//!
//! The memory is never wiped between stacks, so it is full of stale words, as a real stack is.

use std::collections::HashMap;

use boxscore_format::recording::Call;

use super::calls::MAX_DEPTH;
use super::chain::Chain;
use super::guesses::{Guess, Guesses};
use super::rules::{Position, Rule, Rules, Shape};

const WORD: usize = 8;
const BOTTOM: usize = 0x10_0000;
const TOP: usize = BOTTOM + 0x2_0000;

const OUTERMOST: usize = 0x1000;
/// Its rule claims a frame larger than the whole stack.
const LIAR: usize = 0x2000;
/// The others are this plus a small number, which decides their shape.
const ORDINARY: usize = 0x3000;

struct MadeUp;

impl Rules for MadeUp {
    fn at(&mut self, Position { address, .. }: Position) -> Rule {
        let rule = |shape, size, saved_bp| Rule {
            size,
            saved_bp,
            shape,
            ..Rule::default()
        };
        match (address, address % 4) {
            (OUTERMOST, _) => rule(Shape::Outermost, 0, 0),
            (LIAR, _) => rule(Shape::Fixed, 0x7000_0000, 0),
            (_, 0) => rule(Shape::Variable, 16, -16),
            (_, 1) => rule(Shape::Fixed, 32, -16),
            (_, 2) => rule(Shape::Fixed, 32, 0),
            _ => rule(Shape::Fixed, 48, 0),
        }
    }
}

struct Memory(Vec<usize>);

impl Memory {
    fn write(&mut self, address: usize, value: usize) {
        self.0[(address - BOTTOM) / WORD] = value;
    }

    /// Lays out the frames of `addresses`, outermost first. Also returns the words that are live.
    fn build(&mut self, addresses: &[usize], random: &mut fastrand::Rng) -> (Position, Vec<usize>) {
        let mut at = Position {
            slot: TOP - 4 * WORD,
            address: addresses[0],
            bp: 0,
        };
        let mut live = Vec::new();
        for &address in &addresses[1..] {
            self.write(at.slot, at.address);
            live.push(at.slot);
            let rule = MadeUp.at(Position { address, ..at });
            let mut bp = at.bp;
            if rule.saved_bp != 0 {
                self.write(at.slot - WORD, at.bp);
                live.push(at.slot - WORD);
                bp = if rule.shape == Shape::Variable {
                    at.slot - WORD
                } else {
                    random.usize(..3)
                };
            }
            let size = match rule.shape {
                Shape::Variable => 16 + 16 * random.usize(..3),
                _ => (rule.size as usize).min(64),
            };
            at = Position {
                slot: at.slot - size,
                address,
                bp,
            };
        }
        (at, live)
    }
}

/// What `tuned` does with the two, with plain tables.
struct Subject {
    chain: Chain,
    guesses: Guesses,
    /// Each call's outer call and address.
    calls: Vec<(u32, usize)>,
    seen: HashMap<u64, (u32, Option<Guess>)>,
    guessed: usize,
}

impl Subject {
    fn capture(&mut self, start: Position, read: impl Fn(usize) -> usize + Copy) -> Vec<usize> {
        let guess = self
            .guesses
            .check::<0>(start, |base, words| read(base + words * WORD));
        self.guessed += usize::from(guess.is_some());
        let mut call = guess.unwrap_or_else(|| self.unwind(start, read));
        let mut addresses = Vec::new();
        while call > 0 {
            let (outer, address) = self.calls[call as usize - 1];
            addresses.insert(0, address);
            call = outer;
        }
        addresses
    }

    fn unwind(&mut self, start: Position, read: impl Fn(usize) -> usize + Copy) -> u32 {
        assert!(self.chain.update(start, &(BOTTOM..TOP), &mut MadeUp, read));
        let (call, guess) = self.seen.entry(self.chain.hash()).or_insert_with(|| {
            let add = |outer, address| {
                self.calls.push((outer, address));
                self.calls.len() as u32
            };
            (self.chain.number_calls(add), None)
        });
        *guess = guess.or_else(|| {
            self.guesses
                .add(self.chain.start(), *call, self.chain.reads())
        });
        self.guesses.correct(start, *call, *guess);
        *call
    }
}

/// The frames that an unwind can reach, outermost first.
fn expected(addresses: &[usize]) -> Vec<usize> {
    let liar = addresses.iter().rposition(|&address| address == LIAR);
    let too_deep = addresses
        .len()
        .checked_sub(MAX_DEPTH)
        .filter(|&first| first > 0);
    match liar.max(too_deep) {
        Some(first) => [&[Call::CUT as usize], &addresses[first..]].concat(),
        None => addresses.to_vec(),
    }
}

#[test]
fn random_stacks_read_as_they_were_built_and_no_dead_word_is_read() {
    let (mut guessed, mut cut) = (0, 0);
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut memory = Memory(vec![0; (TOP - BOTTOM) / WORD]);
        let mut subject = Subject {
            chain: Chain::new(),
            guesses: Guesses::new(),
            calls: Vec::new(),
            seen: HashMap::new(),
            guessed: 0,
        };
        let mut addresses = vec![OUTERMOST];
        if seed % 10 == 0 {
            addresses.resize(MAX_DEPTH - 4, ORDINARY + 2);
        }
        let base = addresses.len();
        for _ in 0..500 {
            addresses.truncate(base.max(addresses.len().saturating_sub(random.usize(..5))));
            for _ in 0..random.usize(..4) {
                addresses.push(if random.u8(..40) == 0 {
                    LIAR
                } else {
                    ORDINARY + random.usize(..6)
                });
            }
            // Every stack ends in the hook's own frame.
            let stack = [&addresses[..], &[ORDINARY + 8 + seed as usize % 4]].concat();
            let (start, live) = memory.build(&stack, &mut random);
            let read = |address| {
                assert!(
                    live.binary_search_by(|slot| address_order(*slot, address))
                        .is_ok(),
                    "seed {seed}"
                );
                memory.0[(address - BOTTOM) / WORD]
            };
            let found = subject.capture(start, read);
            assert_eq!(found, expected(&stack), "seed {seed}");
            cut += usize::from(found[0] == Call::CUT as usize);
        }
        guessed += subject.guessed;
    }
    assert!(guessed > 200 && cut > 200, "{guessed} {cut}");
}

/// Live words are listed from the top down.
fn address_order(listed: usize, wanted: usize) -> std::cmp::Ordering {
    wanted.cmp(&listed)
}
