//! Samples a few of the blocks that each stack allocates, to learn which stack frees them and what
//! they hold.
//!
//! A sampled block's uninitialised bytes are filled with a pattern. Wherever the pattern is still
//! there when the block is freed or resized, the program never wrote. Only a hash of a block's
//! content is kept.

use std::collections::HashMap;

use boxscore_format::recording::Sample;

use crate::os::checked;
use crate::os::threads::keeping_errno;

/// Every block that a stack allocates before its block with this number is sampled, until
/// `MOST_EARLY_SAMPLES` samples have been taken over all stacks.
const FIRST_BLOCKS: u64 = 16;
const MOST_EARLY_SAMPLES: u64 = 8192;
/// A stack's later blocks are sampled at random. The mean gap between samples is the stack's count
/// of blocks so far divided by this, so after its 600th block about 100 are skipped.
const THINNING: u64 = 6;
/// The size of the largest block whose content is filled or read. Filling a larger block could make
/// the system commit memory that the program only reserves.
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
    /// Whether the block's new bytes may hold anything, as after Rust's `alloc` and `realloc`. If
    /// so, the sampler may fill them with its pattern.
    pub(crate) is_blank: bool,
}

/// The samples whose blocks are still live.
#[derive(Default)]
pub(super) struct Sampler {
    live: HashMap<usize, Sample>,
    taken: u64,
    /// Holds the pattern on its way into a block, or a copy of a block.
    buffer: Vec<u8>,
}

impl Sampler {
    /// Decides whether to sample `block`, which is the stack's `number`th block, counted from 1.
    /// Returns whether it is sampled, and how many of the stack's blocks to skip before asking
    /// again.
    pub(super) fn consider(&mut self, block: Block, call: u32, number: u64) -> (bool, u64) {
        let is_early = number < FIRST_BLOCKS;
        if is_early && self.taken >= MOST_EARLY_SAMPLES {
            return (false, FIRST_BLOCKS - number - 1);
        }
        // Each sample costs system calls, so the gaps widen as the total number of samples grows.
        let crowding = 1 + self.taken / MOST_EARLY_SAMPLES;
        let mean_gap = if is_early {
            0
        } else {
            number * crowding / THINNING
        };
        let is_filled = block.is_blank && block.size <= LARGEST_READ && self.fill(block);
        let sample = Sample {
            call,
            weight: mean_gap + 1,
            bytes: block.size as u64,
            spare_bytes: is_filled.then_some(0),
            ..Sample::default()
        };
        self.live.insert(block.address, sample);
        self.taken += 1;
        // The gap is pseudo-random, since a fixed gap could match the period of a loop in the
        // program, and always sample the same kind of block.
        (
            true,
            (number.wrapping_mul(SPREAD) >> 32) % (2 * mean_gap + 1),
        )
    }

    /// Ends the sample of the block at `address`, which the stack `freed_by` is about to free.
    /// `freed_by` is `None` if the block is about to be resized.
    pub(super) fn finish(&mut self, address: usize, freed_by: Option<u32>) -> Option<Sample> {
        let mut sample = self.live.remove(&address)?;
        sample.freed_by = freed_by.unwrap_or(0);
        sample.was_resized = freed_by.is_none();
        let is_filled = sample.spare_bytes.take().is_some();
        if let Some(content) = self.copy_of(address, sample.bytes as usize) {
            let (hash, spare_bytes) = examine(content);
            sample.tail_bytes = unwritten_tail(content);
            sample.spare_bytes = is_filled.then_some(spare_bytes);
            sample.content = (sample.tail_bytes < sample.bytes).then_some(hash >> 1);
        }
        Some(sample)
    }

    /// Writes the pattern to a block's new bytes. Returns whether all of them could be written.
    fn fill(&mut self, block: Block) -> bool {
        let start = block.old_size.unwrap_or(0).min(block.size);
        self.buffer.clear();
        self.buffer.extend(PATTERN);
        self.buffer.rotate_left(start % PATTERN.len());
        while self.buffer.len() < block.size - start {
            self.buffer.extend_from_within(..);
        }
        self.buffer.truncate(block.size - start);
        // SAFETY: the bytes are in the block, and the program has not been given them yet.
        keeping_errno(|| unsafe { checked::write(block.address + start, &self.buffer) })
    }

    /// A copy of a block. `None` if it is too large or cannot be read, as when a page is protected.
    fn copy_of(&mut self, address: usize, size: usize) -> Option<&[u8]> {
        self.buffer
            .resize((size <= LARGEST_READ).then_some(size)?, 0);
        keeping_errno(|| checked::read(address, &mut self.buffer)).then_some(&self.buffer)
    }
}

/// A hash of a block's content, and how many of its bytes are in words that still have the pattern.
fn examine(content: &[u8]) -> (u64, u64) {
    let mut hash = content.len() as u64;
    let mut spare = 0;
    for bytes in content.chunks(PATTERN.len()) {
        let mut word = PATTERN;
        word[..bytes.len()].copy_from_slice(bytes);
        hash = (hash.rotate_left(23) ^ u64::from_le_bytes(word)).wrapping_mul(SPREAD);
        if word == PATTERN {
            spare += bytes.len() as u64;
        }
    }
    (hash, spare)
}

/// How many bytes at a block's end still have the pattern.
fn unwritten_tail(content: &[u8]) -> u64 {
    let backwards = content.iter().enumerate().rev();
    let unwritten =
        backwards.take_while(|&(offset, &byte)| byte == PATTERN[offset % PATTERN.len()]);
    unwritten.count() as u64
}
