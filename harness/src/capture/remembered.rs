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
const MOST_READS: usize = 1 << 21;
/// Stands for the stack pointer where a fork names the read that differed.
const ROOT: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Read {
    address: usize,
    value: usize,
}

/// A run of reads that ends in a stack, if all of them match.
#[derive(Clone, Copy)]
struct Branch {
    start: u32,
    end: u32,
    stack: StackId,
}

/// The index of the read that differed, and the value found there.
type Fork = (u32, usize);

#[derive(Default)]
pub(super) struct Remembered {
    reads: Vec<Read>,
    branches: FxHashMap<Fork, Branch>,
    rules: Rules,
    addresses: Vec<usize>,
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
        'tree: while let Some(branch) = self.branches.get(&fork) {
            for (index, read) in self.reads[branch.start as usize..branch.end as usize].iter().enumerate() {
                // SAFETY: every read before it matched, so a real unwind would make this one.
                let value = unsafe { peek(read.address) };
                if value != read.value {
                    fork = (branch.start + index as u32, value);
                    matched += index + 1;
                    continue 'tree;
                }
            }
            return Some(branch.stack);
        }
        let stack = self.learn(pc, sp, bp_home, fork, matched);
        // Keeps this frame, and `bp` in it, alive during the unwind.
        std::hint::black_box(&bp);
        stack
    }

    /// Unwinds, and hangs the reads after the first `known` on `fork`.
    #[cold]
    #[inline(never)]
    fn learn(&mut self, pc: usize, sp: usize, bp_home: usize, fork: Fork, known: usize) -> Option<StackId> {
        let start = self.reads.len();
        let stack = self.unwind(pc, sp, bp_home, known).map(|()| table::intern(&self.addresses));
        match stack {
            Some(_) if self.reads.len() > MOST_READS => {
                self.reads.clear();
                self.branches.clear();
            }
            Some(stack) => {
                self.branches.insert(fork, Branch { start: start as u32, end: self.reads.len() as u32, stack });
            }
            None => self.reads.truncate(start),
        }
        stack
    }

    fn unwind(&mut self, mut pc: usize, mut sp: usize, mut bp_home: usize, mut known: usize) -> Option<()> {
        let mut read = |address| {
            // SAFETY: the unwind tables of live frames lead here. Panics rely on the same tables.
            let value = unsafe { peek(address) };
            match known.checked_sub(1) {
                Some(fewer) => known = fewer,
                None => self.reads.push(Read { address, value }),
            }
            value
        };
        self.addresses.clear();
        while self.addresses.len() <= MAX_DEPTH {
            let (base, size, saved_bp) = match self.rules.at(pc) {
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
