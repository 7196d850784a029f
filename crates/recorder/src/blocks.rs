//! Learns where LLVM keeps the flags that show which basic blocks have run.
//!
//! This file is a crate of its own, which `cargo boxscore` links with each crate that it has LLVM
//! instrument. LLVM's start-up code calls the two functions, with the bounds of the whole program's
//! tables. It needs no std, since the user's crate may have none.
//!
//! The functions are weak, so a program that links a fuzzer keeps that fuzzer's.
#![cfg_attr(boxscore_blocks, no_std, feature(linkage))]

use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

type Bounds<T> = [AtomicPtr<T>; 2];

/// A byte for each block, which is 1 once the block has run.
pub static FLAGS: Bounds<u8> = [const { AtomicPtr::new(core::ptr::null_mut()) }; 2];
/// For each block, in the same order: its address, and whether it starts a function.
pub static TABLE: Bounds<[usize; 2]> = [const { AtomicPtr::new(core::ptr::null_mut()) }; 2];

#[unsafe(no_mangle)]
#[cfg_attr(boxscore_blocks, linkage = "weak")]
extern "C" fn __sanitizer_cov_bool_flag_init(start: *mut u8, end: *mut u8) {
    FLAGS[0].store(start, Relaxed);
    FLAGS[1].store(end, Relaxed);
}

#[unsafe(no_mangle)]
#[cfg_attr(boxscore_blocks, linkage = "weak")]
extern "C" fn __sanitizer_cov_pcs_init(start: *mut [usize; 2], end: *mut [usize; 2]) {
    TABLE[0].store(start, Relaxed);
    TABLE[1].store(end, Relaxed);
}
