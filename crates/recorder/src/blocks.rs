//! Learns where LLVM keeps the flags that show which basic blocks have run.
//!
//! `cargo boxscore` compiles this file as a crate of its own, and links it with each crate that it
//! builds with LLVM's coverage instrumentation. LLVM's start-up code calls the two functions below
//! with the bounds of the whole program's tables. This file does not use std, since the user's
//! crate may be `no_std`.
//!
//! The functions are weak symbols, so a program that links a fuzzer keeps the fuzzer's versions.
#![cfg_attr(boxscore_blocks, no_std, feature(linkage))]

use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

type Bounds<T> = [AtomicPtr<T>; 2];

/// The start and end of an array with a byte for each basic block, which is 1 once it has run.
pub static FLAGS: Bounds<u8> = [const { AtomicPtr::new(core::ptr::null_mut()) }; 2];
/// The start and end of an array with each basic block's address, and whether it starts a function.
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
