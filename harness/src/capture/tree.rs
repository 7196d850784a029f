//! The decision tree of stack reads. It is as fast as it is small, so it is packed into words.
//!
//! A branch is a run of reads that ends in a stack if all of them match. Its first word is a base
//! address, and its second has its length and its stack. Each word after that is one read: the
//! expected value in the top 48 bits, and below it the distance from the base, in words.

use rustc_hash::FxHashMap;

use super::StackId;

/// The tree starts again past this many words, which take 32 MiB.
const MOST_WORDS: usize = 1 << 22;
const HEADER: usize = 2;
/// No address in user space has this value, so a read that expects it always forks.
const NEVER: usize = (1 << 48) - 1;
/// Stands for the stack pointer where a fork names the read that differed.
const ROOT: u32 = u32::MAX;
const RECENT_ROOTS: usize = 128;

/// The word of the read that differed, and the value found there. Halves leave no padding.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Fork(u32, u32, u32);

impl Fork {
    #[inline(always)]
    fn new(word: u32, value: usize) -> Fork {
        Fork(word, value as u32, (value >> 32) as u32)
    }
}

/// Where a search left the tree, and how many reads it had made.
pub(super) struct Miss {
    fork: Fork,
    reads: usize,
}

pub(super) struct Tree {
    words: Vec<u64>,
    /// The first word of the branch at each fork.
    branches: FxHashMap<Fork, u32>,
    /// The first branch for recent stack pointers, which saves hashing for most allocations.
    recent_roots: [(usize, Option<u32>); RECENT_ROOTS],
}

impl Default for Tree {
    fn default() -> Tree {
        Tree { words: Vec::new(), branches: FxHashMap::default(), recent_roots: [(0, None); RECENT_ROOTS] }
    }
}

fn distance(base: usize, address: usize) -> Option<i16> {
    let bytes = address.wrapping_sub(base).cast_signed();
    i16::try_from(bytes / 8).ok().filter(|_| bytes % 8 == 0)
}

impl Tree {
    /// Replays earlier unwinds from `sp`. It calls `peek` in their order, and never past a difference.
    #[inline(always)]
    pub(super) fn find(&mut self, sp: usize, peek: impl Fn(usize, isize) -> usize) -> Result<StackId, Miss> {
        let mut miss = Miss { fork: Fork::new(ROOT, sp), reads: 0 };
        let recent = &mut self.recent_roots[sp / 16 % RECENT_ROOTS];
        if recent.0 != sp {
            *recent = self.branches.get(&miss.fork).map_or((0, None), |&root| (sp, Some(root)));
        }
        let mut branch = recent.1;
        while let Some(&[base, about, ref reads @ ..]) = branch.and_then(|start| self.words.get(start as usize..)) {
            let differs = |index: usize, read: u64| {
                let value = peek(base as usize, (read as i16).into());
                (value != (read >> 16) as usize).then_some((index, value))
            };
            // Four at a time, since the loop's own jump costs as much as a read.
            let (quads, rest) = reads[..(about >> 32) as usize].as_chunks::<4>();
            let first = (quads.iter().enumerate())
                .find_map(|(quad, reads)| (0..4).find_map(|index| differs(quad * 4 + index, reads[index])))
                .or_else(|| rest.iter().enumerate().find_map(|(index, &read)| differs(quads.len() * 4 + index, read)));
            let Some((index, value)) = first else { return StackId::new(about as u32).ok_or(miss) };
            miss = Miss {
                fork: Fork::new((self.words.len() - reads.len() + index) as u32, value),
                reads: miss.reads + index + 1,
            };
            branch = self.branches.get(&miss.fork).copied();
        }
        Err(miss)
    }

    /// Adds the unwind that followed `miss`, given as the address and value of each of its reads.
    pub(super) fn insert(&mut self, Miss { mut fork, reads }: Miss, unwound: &[(usize, usize)], stack: StackId) {
        if self.words.len() > MOST_WORDS {
            *self = Tree::default();
            return;
        }
        let Some(mut rest) = unwound.get(reads..) else { return };
        loop {
            let (base, start) = (rest.first().map_or(0, |&(address, _)| address), self.words.len());
            // A read that does not fit, past a huge frame or on another stack, needs a new branch.
            let near = rest.iter().take_while(|&&(address, _)| distance(base, address).is_some()).count();
            let length = rest[..near].iter().position(|&(_, value)| value >= NEVER).map_or(near, |index| index + 1);
            let (run, later) = rest.split_at(length);
            let pack = |address, value: usize| {
                (value as u64) << 16 | u64::from(distance(base, address).unwrap_or(0).cast_unsigned())
            };
            self.words.extend([base as u64, (length as u64) << 32 | u64::from(stack.get())]);
            self.words.extend(run.iter().map(|&(address, value)| pack(address, value)));
            self.branches.insert(fork, start as u32);

            let Some(&(address, value)) = run.last().filter(|&&(_, value)| value >= NEVER || !later.is_empty()) else {
                return;
            };
            let last = start + HEADER + length - 1;
            self.words[last] = pack(address, NEVER);
            (fork, rest) = (Fork::new(last as u32, value), later);
        }
    }
}
