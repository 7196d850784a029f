//! Gives std's hash tables the same keys in every run of a test, and so the same order.
//!
//! std asks for them with one `getrandom` of 16 bytes and `GRND_INSECURE`. Any other call is
//! passed on, so all randomness that could matter to security stays as it is.

use std::ffi::{CStr, c_char, c_uint};
use std::sync::OnceLock;

use boxscore_format::recording::file::SEED_VARIABLE;

use crate::next::Next;

const GRND_INSECURE: c_uint = 4;

type Keys = [u8; 16];

static KEYS: OnceLock<Keys> = OnceLock::new();
// SAFETY: the signature is that of the C library's header.
static NEXT: Next<unsafe extern "C" fn(*mut u8, usize, c_uint) -> isize> =
    unsafe { Next::named(c"getrandom") };

/// Runs before `main`, while no other thread can change the environment.
pub(crate) fn start() {
    unsafe extern "C" {
        fn getenv(name: *const c_char) -> *const c_char;
    }
    NEXT.get();
    // SAFETY: the name is a C string.
    let seed = unsafe { getenv(SEED_VARIABLE.as_ptr()) };
    if seed.is_null() {
        return;
    }
    let mut keys = Keys::default();
    // SAFETY: so is the answer.
    for (index, byte) in unsafe { CStr::from_ptr(seed) }
        .to_bytes()
        .iter()
        .enumerate()
    {
        let key = &mut keys[index % size_of::<Keys>()];
        *key = key.wrapping_mul(31).wrapping_add(*byte);
    }
    _ = KEYS.set(keys);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getrandom(buffer: *mut u8, length: usize, flags: c_uint) -> isize {
    match KEYS.get() {
        Some(keys) if length == keys.len() && flags == GRND_INSECURE => {
            // SAFETY: the caller's buffer has that length.
            unsafe { buffer.cast::<Keys>().write(*keys) };
            length as isize
        }
        // SAFETY: the caller's arguments, unchanged.
        _ => NEXT
            .get()
            .map_or(-1, |next| unsafe { next(buffer, length, flags) }),
    }
}
