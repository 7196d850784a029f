//! Follows a few of each stack's blocks, to learn who frees them and what they hold.
//!
//! A block that is new and unwritten is filled with a pattern. Where that is still there at its end,
//! the program never wrote. Only a hash of a block's content is kept.

use std::collections::HashMap;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};

use boxscore_format::recording::Sample;

/// Each stack's first blocks are all sampled, until there have been this many samples.
const FIRST_BLOCKS: u64 = 16;
const MOST_EARLY_SAMPLES: u64 = 8192;
/// Later ones are picked at random, about this many times further apart than they are numbered.
const THINNING: u64 = 6;
/// Filling a larger block could make the system back memory that the program only reserves.
const LARGEST_READ: usize = 1 << 20;
const PATTERN: [u8; 8] = [0xb7, 0xd3, 0x9e, 0xc5, 0xa1, 0xe9, 0x8b, 0xf2];
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// A block that has just been allocated or resized.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub(crate) address: usize,
    pub(crate) size: usize,
    /// For a `realloc`, the size before it.
    pub(crate) old_size: Option<usize>,
    /// Its new bytes may hold anything, as Rust's `alloc` and `realloc` promise.
    pub(crate) is_blank: bool,
}

/// The samples whose blocks are still live.
#[derive(Default)]
pub(super) struct Sampler {
    live: HashMap<usize, Sample>,
    taken: u64,
}

impl Sampler {
    /// `number` counts the stack's blocks from 1. Returns whether this one is now a sample, and how
    /// many to pass over before asking again.
    pub(super) fn consider(&mut self, block: Block, call: u32, number: u64) -> (bool, u64) {
        let is_early = number < FIRST_BLOCKS;
        if is_early && self.taken >= MOST_EARLY_SAMPLES {
            return (false, FIRST_BLOCKS - number - 1);
        }
        let mean_gap = if is_early { 0 } else { number / THINNING };
        let is_filled = block.is_blank && block.size <= LARGEST_READ;
        if is_filled {
            fill(block);
        }
        let sample = Sample {
            call,
            weight: mean_gap + 1,
            bytes: block.size as u64,
            spare_bytes: is_filled.then_some(0),
            ..Sample::default()
        };
        self.live.insert(block.address, sample);
        self.taken += 1;
        // A fixed gap could keep step with a loop, and see only one of its cases.
        (
            true,
            (number.wrapping_mul(SPREAD) >> 32) % (2 * mean_gap + 1),
        )
    }

    /// The block at `address` is about to be freed or resized.
    pub(super) fn finish(&mut self, address: usize, freed_by: u32) -> Option<Sample> {
        let mut sample = self.live.remove(&address)?;
        sample.freed_by = freed_by;
        if sample.bytes <= LARGEST_READ as u64 {
            let (hash, spare) = read(address, sample.bytes as usize);
            sample.content = Some(hash >> 1);
            sample.spare_bytes = sample.spare_bytes.map(|_| spare as u64);
        }
        Some(sample)
    }
}

fn fill(block: Block) {
    let start = with_exposed_provenance_mut::<u8>(block.address);
    for offset in block.old_size.unwrap_or(0)..block.size {
        // SAFETY: the byte is in the block, and the program has not been given it yet.
        unsafe { start.add(offset).write(PATTERN[offset % PATTERN.len()]) };
    }
}

/// A hash of a live block, and how many of its bytes still have the pattern.
fn read(address: usize, size: usize) -> (u64, usize) {
    let start = with_exposed_provenance::<u8>(address);
    let mut hash = size as u64;
    let mut spare = 0;
    // The unwritten bytes at the end of the last word that was partly written.
    let mut loose = 0;
    for offset in (0..size).step_by(PATTERN.len()) {
        let length = PATTERN.len().min(size - offset);
        let mut word = PATTERN;
        for (index, byte) in word[..length].iter_mut().enumerate() {
            // SAFETY: the byte is in the block. It may be padding, so the compiler must assume nothing.
            *byte = unsafe { start.add(offset + index).read_volatile() };
        }
        let number = u64::from_le_bytes(word);
        hash = (hash.rotate_left(23) ^ number).wrapping_mul(SPREAD);
        match (number ^ u64::from_le_bytes(PATTERN)).leading_zeros() as usize / 8 {
            8 => spare += length,
            same => loose = same - (PATTERN.len() - length),
        }
    }
    (hash, spare + loose)
}
