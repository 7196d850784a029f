//! The figures of one call stack, as a running program keeps them.

use std::collections::HashMap;

use super::life::{Life, Live};
use super::stacks::Stack;
use super::tally::{Tally, size_class};
use crate::site::SIZE_CLASSES;

/// A peak of the heap, at which each stack's live blocks and bytes are remembered. To "set" a mark
/// is to move it to the present moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// The highest peak so far.
    Peak,
    /// The highest point in the latest even-numbered interval of a program's timeline.
    EvenInterval,
    /// The highest point in the latest odd-numbered interval. Odd and even take turns, so that
    /// `cargo boxscore` can read the finished interval while the program writes the current one.
    OddInterval,
}

impl Mark {
    /// Every mark, in the order that they are stored.
    pub const ALL: [Mark; 3] = [Mark::Peak, Mark::EvenInterval, Mark::OddInterval];

    /// The mark of the interval with this number.
    pub fn of_interval(interval: i64) -> Mark {
        if interval % 2 == 0 {
            Mark::EvenInterval
        } else {
            Mark::OddInterval
        }
    }
}

/// When each [`Mark`] was last set.
///
/// Setting a mark only increments `clock` and stores it in `set_at`. Each stack saves its own live
/// figures later, just before they next change. So a new peak costs the same for any number of
/// stacks.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Marks<N = i64> {
    /// How many times any mark has been set.
    pub clock: N,
    /// The value of `clock` when each mark was last set, in the order of `Mark::ALL`.
    pub set_at: [N; Mark::ALL.len()],
}

/// The running figures of one stack in one lane, as they lie in memory. The fields that most
/// allocations and frees update come first, so that they take few cache lines.
///
/// A lane is a set of tallies that one thread writes at a time. A lane's clock is the number of
/// allocations that its tallies have counted.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct RawTally<N = i64> {
    /// The value of `Marks::clock` when `live` last changed.
    pub changed_at: N,
    /// What is live now.
    pub live: Live<N>,
    /// The size of the stack's first allocation. Most stacks never ask for another size.
    pub usual_size: N,
    /// How many allocations had `usual_size`.
    pub usual: N,
    /// Each free adds the current time to this, and each allocation subtracts it. So once every
    /// block is freed, this is the sum of their lifetimes. Time is the number of allocations in
    /// this tally's lane so far. The arithmetic wraps.
    pub deaths_less_births: N,
    /// How many of the stack's allocations to skip before the next is [sampled](super::Sample).
    pub until_sample: N,
    /// The stack's live blocks at its own peak, when it held the most bytes.
    pub most: Live<N>,
    /// Allocations of any size that resized a block.
    pub reallocs: N,
    /// The bytes of the allocations that are not of the usual size.
    pub bytes: N,
    /// The smallest size among the allocations that are not of the usual size.
    pub smallest: N,
    /// The largest size among the allocations that are not of the usual size.
    pub largest: N,
    /// How many allocations that are not of the usual size are in each of the [`SIZE_CLASSES`].
    pub by_size: [N; SIZE_CLASSES.len()],
    /// Allocations that replaced a smaller block without a `realloc`. See [`Life::replacements`].
    pub replacements: N,
    /// The stack whose block this stack first resized or replaced. See [`Life::grown_from`].
    pub grown_from: N,
    /// The resizes that made a block no larger, and their bytes. See [`Tally::shrinks`].
    pub shrinks: Live<N>,
    /// The lane's id in the upper 32 bits, and the id of the stack's innermost call in the lower
    /// 32.
    pub lane_and_call: N,
    /// What was live at each mark. An entry is valid only if its mark was set no later than
    /// `changed_at`. Otherwise nothing has changed since the mark, and `live` is the answer.
    pub saved: [Live<N>; Mark::ALL.len()],
}

impl RawTally {
    /// Its size, in words.
    pub const WORDS: usize = size_of::<RawTally>() / size_of::<i64>();

    /// Reads the words of a tally, in the order that they lie in memory.
    pub fn from_words(mut next: impl FnMut() -> i64) -> RawTally {
        RawTally {
            changed_at: next(),
            live: read_live(&mut next),
            usual_size: next(),
            usual: next(),
            deaths_less_births: next(),
            until_sample: next(),
            most: read_live(&mut next),
            reallocs: next(),
            bytes: next(),
            smallest: next(),
            largest: next(),
            by_size: std::array::from_fn(|_| next()),
            replacements: next(),
            grown_from: next(),
            shrinks: read_live(&mut next),
            lane_and_call: next(),
            saved: std::array::from_fn(|_| read_live(&mut next)),
        }
    }

    /// The id of the stack's innermost call in `Recording::calls`.
    pub fn call(&self) -> u32 {
        self.lane_and_call as u32
    }

    /// How many allocations it has counted.
    pub fn allocs(&self) -> i64 {
        self.usual + self.by_size.iter().sum::<i64>()
    }

    /// What was live when `mark` was last set.
    pub fn live_at(&self, mark: Mark, marks: &Marks) -> Live {
        let has_changed_since = self.changed_at >= marks.set_at[mark as usize];
        if has_changed_since {
            self.saved[mark as usize]
        } else {
            self.live
        }
    }

    /// Turns all the tallies of one recording into stacks. A block that is still live counts as
    /// having lived until now.
    pub fn read_all(tallies: impl Iterator<Item = RawTally>, marks: &Marks) -> Vec<Stack> {
        let mut stacks = Vec::with_capacity(tallies.size_hint().0);
        let mut clocks = HashMap::<u32, i64>::new();
        let mut with_live_blocks = Vec::new();
        for raw in tallies {
            let lane = (raw.lane_and_call >> 32) as u32;
            let tally = raw.read(marks);
            *clocks.entry(lane).or_default() += tally.allocs();
            if tally.live.blocks > 0 {
                with_live_blocks.push((stacks.len(), lane));
            }
            let call = raw.call();
            stacks.push(Stack { call, tally });
        }
        for (index, lane) in with_live_blocks {
            let Tally { life, live, .. } = &mut stacks[index].tally;
            let deaths = live.blocks.wrapping_mul(clocks[&lane]);
            life.lived = life.lived.wrapping_add(deaths);
        }
        stacks
    }

    /// Converts this to a `Tally`. The sum of lifetimes in it is right only if no block is live.
    pub fn read(&self, marks: &Marks) -> Tally {
        let mut tally = Tally {
            by_size: self.by_size,
            reallocs: self.reallocs,
            shrinks: self.shrinks,
            bytes: self.bytes,
            smallest: self.smallest.min(self.largest),
            largest: self.largest,
            live: self.live,
            at_peak: self.live_at(Mark::Peak, marks),
            life: Life {
                lived: self.deaths_less_births,
                crossed_threads: self.live.blocks < 0,
                most: self.most,
                replacements: self.replacements,
                grown_from: self.grown_from as u32,
            },
        };
        if self.usual > 0 {
            let size = self.usual_size;
            let mut usual = Tally {
                bytes: self.usual.wrapping_mul(size),
                smallest: size,
                largest: size,
                ..Tally::default()
            };
            usual.by_size[size_class(size as usize)] = self.usual;
            tally.add(&usual);
        }
        tally
    }
}

fn read_live(next: &mut impl FnMut() -> i64) -> Live {
    Live {
        blocks: next(),
        bytes: next(),
    }
}
