//! The few machine instructions that the fast unwinder needs, for x86-64 and aarch64.

use std::arch::asm;

use super::rules::Position;

/// The current instruction address, stack position and frame pointer of the function that this is
/// inlined into. They are given as if that function had just made a call.
#[inline(always)]
pub(super) fn here() -> Position {
    let (address, sp, bp): (usize, usize, usize);
    // SAFETY: it only copies registers.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!(
            "lea rax, [rip]",
            "mov rcx, rsp",
            "mov rdx, rbp",
            out("rax") address,
            out("rcx") sp,
            out("rdx") bp,
            options(nomem, nostack, preserves_flags),
        );
        // Declaring `x30` as clobbered makes the function save its return address on the stack
        // first.
        #[cfg(target_arch = "aarch64")]
        asm!(
            "mov x1, sp",
            "mov x2, x29",
            "adr x0, .",
            out("x0") address,
            out("x1") sp,
            out("x2") bp,
            out("x30") _,
            options(nomem, nostack, preserves_flags),
        );
    }
    Position {
        slot: sp - size_of::<usize>(),
        address,
        bp,
    }
}

/// Reads the word at the address `base + words * 8`.
///
/// # Safety
///
/// That word is in this thread's stack, above the stack pointer.
#[inline(always)]
pub(super) unsafe fn peek(base: usize, words: usize) -> usize {
    let value;
    // SAFETY: the caller's promise. The word belongs to no Rust object, hence assembly.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!(
            "mov {}, [{} + {} * 8]",
            lateout(reg) value,
            in(reg) base,
            in(reg) words,
            options(nostack, readonly, preserves_flags),
        );
        // `hint #7` is `xpaclri`, which strips any pointer-authentication signature from `x30`.
        #[cfg(target_arch = "aarch64")]
        asm!(
            "ldr x30, [{}, {}, lsl #3]",
            "hint #7",
            in(reg) base,
            in(reg) words,
            out("x30") value,
            options(nostack, readonly, preserves_flags),
        );
    }
    value
}

/// Asks the processor to load `address` into its cache, and does not wait.
#[inline(always)]
pub(super) fn prefetch(address: *const i8) {
    // SAFETY: a prefetch never faults.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
        #[cfg(target_arch = "aarch64")]
        asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}
