//! The live blocks and the memory of a process at one moment.

use std::io::Read;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use boxscore_format::recording::snapshot::{Block, Record};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// The index of a block, in the order of their addresses.
pub(crate) type BlockId = u32;

/// The limit on the number of blocks. It leaves the highest ids free for use as `NO_BLOCK`.
const MOST_BLOCKS: usize = u32::MAX as usize - 2;

/// A frame of the thread that took the snapshot.
pub(crate) struct Frame {
    pub return_address: u64,
    /// The registers whose values are known, each with its number in DWARF.
    pub registers: Vec<(u32, u64)>,
}

/// The memory of a process. It holds the user's data, which must never reach an output.
#[derive(Default)]
pub struct Snapshot<'a> {
    pub(crate) blocks: Vec<Block>,
    /// The saved pieces of memory, sorted by their addresses. No piece lies wholly inside another.
    pieces: Vec<(u64, &'a [u8])>,
    /// The addresses of the threads' stacks and of the statics.
    pub(crate) roots: Vec<Range<u64>>,
    /// The frames of the thread that took the snapshot, innermost first.
    pub(crate) frames: Vec<Frame>,
    /// The address of the block that was about to be freed or resized when the snapshot was taken.
    pub(crate) released: u64,
    /// The address of the block that the thread which took the snapshot had allocated last.
    pub(crate) last_allocated: u64,
    /// By a large block's address, how far into it the program wrote after the snapshot.
    used: FxHashMap<u64, u64>,
}

impl<'a> Snapshot<'a> {
    /// Reads the records and the memory that the recorder wrote.
    pub fn read(mut index: impl Read, mut contents: &'a [u8]) -> Result<Snapshot<'a>> {
        const CUT_SHORT: &str = "the snapshot is cut short. The folder for temporary files needs room for the whole heap";

        let mut snapshot = Snapshot::default();
        loop {
            let mut bytes = [0; Record::BYTES];
            index.read_exact(&mut bytes).context(CUT_SHORT)?;
            match Record::from_bytes(&bytes).context(CUT_SHORT)? {
                Record::Block(block) => snapshot.blocks.push(block),
                Record::Memory(address, length) => {
                    let piece = contents.split_off(..length as usize).context(CUT_SHORT)?;
                    snapshot.pieces.push((address, piece));
                }
                Record::Roots(address, length) => snapshot.roots.push(address..address + length),
                Record::Frame(return_address) => snapshot.frames.push(Frame {
                    return_address,
                    registers: Vec::new(),
                }),
                Record::Register(number, value) => {
                    let frame = snapshot.frames.last_mut().context(CUT_SHORT)?;
                    frame.registers.push((number, value));
                }
                Record::Latest(released, allocated) => {
                    (snapshot.released, snapshot.last_allocated) = (released, allocated)
                }
                Record::Used(address, length) => _ = snapshot.used.insert(address, length),
                Record::End => break,
            }
        }
        ensure!(
            snapshot.blocks.len() <= MOST_BLOCKS,
            "a snapshot may have at most {MOST_BLOCKS} blocks"
        );
        let Snapshot { blocks, pieces, .. } = &mut snapshot;
        blocks.par_sort_unstable_by_key(|block| block.address);
        pieces.sort_unstable_by_key(|&(address, _)| address);
        let mut reached = 0;
        pieces.retain(|&(address, bytes)| {
            let end = address + bytes.len() as u64;
            let is_new = end > reached;
            reached = reached.max(end);
            is_new
        });
        Ok(snapshot)
    }

    /// The stacks that allocated the snapshot's blocks. Each is given as the id of its innermost
    /// call in `Recording::calls`.
    pub fn calls(&self) -> FxHashSet<u32> {
        self.blocks.iter().map(|block| block.call).collect()
    }

    pub(crate) fn ids(&self) -> Range<BlockId> {
        0..self.blocks.len() as BlockId
    }

    pub(crate) fn block(&self, id: BlockId) -> Block {
        self.blocks[id as usize]
    }

    /// How far into a block the program wrote after the snapshot. It is known only for large
    /// blocks, and is 0 for any other.
    pub(crate) fn changed_up_to(&self, id: BlockId) -> usize {
        let address = self.block(id).address;
        self.used.get(&address).map_or(0, |&used| used as usize)
    }

    /// The block that has the byte at `address`.
    pub(crate) fn block_around(&self, address: u64) -> Option<BlockId> {
        // Most numbers that are not addresses are small, so they are ruled out before the search.
        if address < self.blocks.first()?.address {
            return None;
        }
        let index = self.blocks.partition_point(|it| it.address <= address) - 1;
        let block = self.blocks[index];
        (address - block.address < block.size as u64).then_some(index as BlockId)
    }

    /// The block that starts at `address`.
    pub(crate) fn block_at(&self, address: u64) -> Option<BlockId> {
        self.block_around(address)
            .filter(|&id| self.block(id).address == address)
    }

    /// The `length` bytes at `address`. `None` unless all of them were saved.
    pub(crate) fn memory(&self, address: u64, length: usize) -> Option<&'a [u8]> {
        let after = self.pieces.partition_point(|&(start, _)| start <= address);
        let (start, bytes) = self.pieces[after.checked_sub(1)?];
        bytes.get((address - start) as usize..)?.get(..length)
    }

    pub(crate) fn bytes_of(&self, id: BlockId) -> Option<&'a [u8]> {
        self.memory(self.block(id).address, self.block(id).size)
    }
}

/// The little-endian number of `size` bytes at `offset`. At most its low eight bytes are read.
pub(crate) fn number_at(bytes: &[u8], offset: usize, size: usize) -> Option<u64> {
    // Every enum's tag is read here, so the usual tag sizes, a byte and a word, have fast paths.
    match size {
        1 => bytes.get(offset).map(|&byte| byte.into()),
        8.. => word_at(bytes, offset),
        _ => {
            let bytes = bytes.get(offset..)?.get(..size)?.iter();
            Some(bytes.rfold(0, |number, &byte| number << 8 | u64::from(byte)))
        }
    }
}

pub(crate) fn word_at(bytes: &[u8], offset: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}
