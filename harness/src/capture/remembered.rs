//! Unwinds each stack once, and afterwards only checks that it is the same one.
//!
//! An unwind is a series of reads: return addresses, and `rbp` where a frame of variable size is
//! found through it. Where each read goes depends only on the stack pointer and on the values read
//! before. So the reads of all earlier unwinds form a decision tree, and replaying it in order reads
//! exactly the words that a real unwind would. That holds for realigned frames and switched stacks
//! too, and the replay stops at the first difference, before it could leave the live stack.

use std::arch::asm;
use std::ptr;

use super::rules::{Base, Rule, Rules};
use super::tree::{Miss, Tree};
use super::{MAX_DEPTH, StackId, table};

#[derive(Default)]
pub(super) struct Remembered {
    tree: Tree,
    rules: Rules,
    /// The return addresses of the last unwind, and the address and value of each read that it made.
    addresses: Vec<usize>,
    unwound: Vec<(usize, usize)>,
}

/// Reads the word that is `words` from `base`.
///
/// # Safety
///
/// It is in a live frame of this thread.
#[inline(always)]
unsafe fn peek(base: usize, words: isize) -> usize {
    let value;
    // SAFETY: the caller's promise. The word belongs to no Rust object, hence assembly.
    unsafe {
        asm!("mov {}, [{} + {} * 8]", lateout(reg) value, in(reg) base, in(reg) words, options(nostack, readonly, preserves_flags))
    };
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

        // SAFETY: the tree asks for a word only when every read before it has matched, so a real
        // unwind would read it too.
        let found = self.tree.find(sp, |base, words| unsafe { peek(base, words) });
        let stack = found.map_or_else(|miss| self.learn(pc, sp, bp_home, miss), Some);
        // Keeps this frame, and `bp` in it, alive during the unwind.
        std::hint::black_box(&bp);
        stack
    }

    #[cold]
    #[inline(never)]
    fn learn(&mut self, pc: usize, sp: usize, bp_home: usize, miss: Miss) -> Option<StackId> {
        self.unwind(pc, sp, bp_home)?;
        let stack = table::intern(&self.addresses);
        self.tree.insert(miss, &self.unwound, stack);
        Some(stack)
    }

    fn unwind(&mut self, mut pc: usize, mut sp: usize, mut bp_home: usize) -> Option<()> {
        self.addresses.clear();
        self.unwound.clear();
        // SAFETY: the unwind tables of live frames lead here. Panics rely on the same tables.
        let mut read = |address| self.unwound.push_mut((address, unsafe { peek(address, 0) })).1;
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
