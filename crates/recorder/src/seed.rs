//! Gives std's hash tables the same random seed in every run of a test, and so the same iteration
//! order.
//!
//! This module overrides `getrandom`. std asks for the seed with one call for 16 bytes with
//! `GRND_INSECURE`. Any other call goes to the system, so all randomness that could matter to
//! security stays as it is.

use std::ffi::{c_long, c_uint};
use std::sync::OnceLock;

use boxscore_format::recording::file::SEED_VARIABLE;

use crate::environment;

const GRND_INSECURE: c_uint = 4;
const IS_ARM: bool = cfg!(target_arch = "aarch64");
const SYS_GETRANDOM: c_long = if IS_ARM { 278 } else { 318 };

type Keys = [u8; 16];

static KEYS: OnceLock<Keys> = OnceLock::new();

pub(crate) fn start() {
    let Some(seed) = environment::variable(SEED_VARIABLE) else {
        return;
    };
    let mut keys = Keys::default();
    for (index, byte) in seed.as_encoded_bytes().iter().enumerate() {
        let key = &mut keys[index % size_of::<Keys>()];
        *key = key.wrapping_mul(31).wrapping_add(*byte);
    }
    _ = KEYS.set(keys);
}

// `getrandom` is a weak symbol here, so a program that defines it keeps its own.
std::arch::global_asm!(
    ".pushsection .text.boxscore_getrandom, \"ax\"",
    ".balign 4",
    ".weak getrandom",
    ".type getrandom, %function",
    "getrandom:",
    ".if {is_arm}",
    "b {stand_in}",
    ".else",
    "jmp {stand_in}",
    ".endif",
    ".size getrandom, . - getrandom",
    ".popsection",
    is_arm = const IS_ARM as u8,
    stand_in = sym stand_in,
);

unsafe extern "C" fn stand_in(buffer: *mut u8, length: usize, flags: c_uint) -> c_long {
    unsafe extern "C" {
        fn syscall(number: c_long, ...) -> c_long;
    }
    match KEYS.get() {
        Some(keys) if length == keys.len() && flags == GRND_INSECURE => {
            // SAFETY: the caller's buffer has that length.
            unsafe { buffer.cast::<Keys>().write(*keys) };
            length as c_long
        }
        // SAFETY: the caller's arguments, unchanged.
        _ => unsafe { syscall(SYS_GETRANDOM, buffer, length, flags) },
    }
}
