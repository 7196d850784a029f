//! Unwinds each stack once, and afterwards only checks that it is the same one.
//!
//! An unwind is a series of reads: return addresses, and `rbp` where a frame of variable size is
//! found through it. Where each read goes depends only on the stack pointer and on the values read
//! before. So the reads of all earlier unwinds form a decision tree, and replaying it in order reads
//! exactly the words that a real unwind would. That holds for realigned frames and switched stacks
//! too, and the replay stops at the first difference, before it could leave the live stack.

use std::arch::asm;
use std::ptr;

use rustc_hash::FxHashMap;

use super::rules::{Base, Rule, Rules};
use super::{MAX_DEPTH, StackId, table};

/// The tree starts again past this many reads, which take 32 MiB.
const MOST_READS: usize = 1 << 22;
/// Stands for the stack pointer where a fork names the read that differed.
const ROOT: u32 = u32::MAX;

/// A value in the top 48 bits, and below it the words from its branch's base. The tree is as fast
/// as it is small.
#[derive(Clone, Copy)]
struct Read(u64);

impl Read {
    /// No address in user space has this value, so the read always forks.
    const NEVER: usize = (1 << 48) - 1;

    fn offset(base: usize, address: usize) -> Option<i16> {
        let bytes = address.wrapping_sub(base).cast_signed();
        i16::try_from(bytes / 8).ok().filter(|_| bytes % 8 == 0)
    }

    /// Returns what is there now, if that differs.
    ///
    /// # Safety
    ///
    /// As for `peek`.
    #[inline(always)]
    unsafe fn replay(self, base: usize) -> Option<usize> {
        // SAFETY: the caller's promise.
        let value = unsafe { peek(base.wrapping_add_signed(isize::from(self.0 as i16) * 8)) };
        (value != (self.0 >> 16) as usize).then_some(value)
    }
}

/// A run of reads that ends in a stack, if all of them match.
#[derive(Clone, Copy)]
struct Branch {
    base: usize,
    start: u32,
    length: u16,
    stack: StackId,
}

/// The index of the read that differed, and the value found there.
type Fork = (u32, usize);

const RECENT_ROOTS: usize = 128;

/// The first branch for recent stack pointers, which saves hashing for most allocations.
struct RecentRoots([(usize, Option<Branch>); RECENT_ROOTS]);

impl Default for RecentRoots {
    fn default() -> RecentRoots {
        RecentRoots([(0, None); RECENT_ROOTS])
    }
}

#[derive(Default)]
pub(super) struct Remembered {
    reads: Vec<Read>,
    branches: FxHashMap<Fork, Branch>,
    recent_roots: RecentRoots,
    rules: Rules,
    /// The return addresses of the last unwind, and the address and value of each read that it made.
    addresses: Vec<usize>,
    unwound: Vec<(usize, usize)>,
}

/// # Safety
///
/// `address` is in a live frame of this thread.
#[inline(always)]
unsafe fn peek(address: usize) -> usize {
    let value;
    // SAFETY: the caller's promise. The word belongs to no Rust object, hence assembly.
    unsafe { asm!("mov {}, [{}]", out(reg) value, in(reg) address, options(nostack, readonly, preserves_flags)) };
    value
}

impl Remembered {
    /// Returns `None` for a stack that only the portable unwinder can walk.
    ///
    /// Never inlined, so that the same stack pointer always means the same frame layout here.
    #[inline(never)]
    pub(super) fn capture(&mut self) -> Option<StackId> {
        let (pc, sp, bp): (usize, usize, usize);
        // SAFETY: it only copies registers.
        unsafe {
            asm!("lea rax, [rip]", "mov rcx, rsp", "mov rdx, rbp", out("rax") pc, out("rcx") sp, out("rdx") bp,
                options(nomem, nostack, preserves_flags));
        }
        // With `rbp` in a local, every input of the unwind is a word of the stack.
        let bp_home = ptr::from_ref(std::hint::black_box(&bp)).expose_provenance();

        let mut fork = (ROOT, sp);
        let mut matched = 0;
        let recent = &mut self.recent_roots.0[sp / 16 % RECENT_ROOTS];
        if recent.0 != sp {
            *recent = self.branches.get(&fork).map_or((0, None), |&root| (sp, Some(root)));
        }
        let mut branch = recent.1;
        while let Some(Branch { base, start, length, stack }) = branch {
            let (quads, rest) = self.reads[start as usize..][..length.into()].as_chunks::<4>();
            // SAFETY: every read before it matched, so a real unwind would make this one.
            let differs = |index: usize, read: &Read| Some((index, unsafe { read.replay(base) }?));
            // Four at a time, since the loop's own jump costs as much as a read.
            let first = (quads.iter().enumerate())
                .find_map(|(quad, reads)| (0..4).find_map(|index| differs(quad * 4 + index, &reads[index])))
                .or_else(|| rest.iter().enumerate().find_map(|(index, read)| differs(quads.len() * 4 + index, read)));
            let Some((index, value)) = first else { return Some(stack) };
            fork = (start + index as u32, value);
            matched += index + 1;
            branch = self.branches.get(&fork).copied();
        }
        let stack = self.learn(pc, sp, bp_home, fork, matched);
        // Keeps this frame, and `bp` in it, alive during the unwind.
        std::hint::black_box(&bp);
        stack
    }

    /// Unwinds, and hangs the reads after the first `known` on `fork`.
    #[cold]
    #[inline(never)]
    fn learn(&mut self, pc: usize, sp: usize, bp_home: usize, mut fork: Fork, known: usize) -> Option<StackId> {
        self.unwind(pc, sp, bp_home)?;
        let stack = table::intern(&self.addresses);
        if self.reads.len() > MOST_READS {
            self.reads.clear();
            self.branches.clear();
            self.recent_roots = RecentRoots::default();
            return Some(stack);
        }
        let mut rest = self.unwound.get(known..)?;
        loop {
            let (base, start) = (rest.first().map_or(0, |&(address, _)| address), self.reads.len());
            // A read that does not fit, past a huge frame or on another stack, needs a new branch.
            let mut forced = None;
            while let Some(((address, value), later)) = rest.split_first().filter(|_| forced.is_none()) {
                let next_fits = later.first().is_none_or(|&(next, _)| Read::offset(base, next).is_some());
                forced = (*value >= Read::NEVER || !next_fits).then_some((self.reads.len() as u32, *value));
                let expected = if forced.is_some() { Read::NEVER } else { *value };
                self.reads
                    .push(Read((expected as u64) << 16 | u64::from(Read::offset(base, *address)?.cast_unsigned())));
                rest = later;
            }
            self.branches
                .insert(fork, Branch { base, start: start as u32, length: (self.reads.len() - start) as u16, stack });
            match forced {
                Some(next) => fork = next,
                None => return Some(stack),
            }
        }
    }

    fn unwind(&mut self, mut pc: usize, mut sp: usize, mut bp_home: usize) -> Option<()> {
        self.addresses.clear();
        self.unwound.clear();
        // SAFETY: the unwind tables of live frames lead here. Panics rely on the same tables.
        let mut read = |address| self.unwound.push_mut((address, unsafe { peek(address) })).1;
        while self.addresses.len() <= MAX_DEPTH {
            let (base, size, saved_bp) = match self.rules.at(pc, sp) {
                Rule::Frame { base, size, saved_bp } => (base, size, saved_bp),
                Rule::Outermost => break,
                Rule::Unsupported => return None,
            };
            let base = match base {
                Base::Sp => sp,
                Base::Bp => read(bp_home),
            };
            sp = base.wrapping_add_signed(size as isize);
            if let Some(offset) = saved_bp {
                bp_home = sp.wrapping_add_signed(offset.into());
            }
            let Some(call) = read(sp.wrapping_sub(8)).checked_sub(1) else { break };
            self.addresses.push(call + 1);
            pc = call;
        }
        Some(())
    }
}
