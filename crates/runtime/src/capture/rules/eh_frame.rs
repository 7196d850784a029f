//! Finds a frame's entry in `.eh_frame`, whose layout the Linux Standard Base gives.
//!
//! This uses no parsing crate, since `cargo boxscore` compiles the runtime with rustc alone.

use std::ffi::c_void;

use super::unwind_table::{Bytes, Interpreter};
use super::{Position, Rule, Shape};

pub(super) fn read_rule(position: Position) -> Rule {
    unsafe extern "C" {
        /// Finds the unwind entry for `address`. It sets the last of `bases` to the function's
        /// start.
        fn _Unwind_Find_FDE(address: *const c_void, bases: &mut [usize; 3]) -> *const u8;
    }
    let call = position.address - 1;
    let mut bases = [0; 3];
    // SAFETY: an FDE's second field is the distance back to its CIE. Both lie in one section of
    // an object that has a frame on this stack.
    let (common, own) = unsafe {
        let own = _Unwind_Find_FDE(std::ptr::without_provenance(call), &mut bases);
        if own.is_null() {
            return Rule::of_shape(Shape::Unknown);
        }
        let distance = own.add(4).cast::<u32>().read_unaligned() as usize;
        (entry(own.add(4).sub(distance)), entry(own))
    };
    rule_within(common, own, call.wrapping_sub(bases[2])).unwrap_or_default()
}

/// The bytes of an `.eh_frame` entry (a CIE or an FDE) after its length and its second field.
///
/// # Safety
///
/// An entry starts at `start`.
unsafe fn entry(start: *const u8) -> Bytes {
    // SAFETY: the caller's promise.
    unsafe {
        let length = start.cast::<u32>().read_unaligned() as usize;
        Bytes(std::slice::from_raw_parts(start.add(8), length - 4))
    }
}

/// The rule for a call that is `distance` bytes into its function, from the function's CIE
/// (`common`) and FDE (`own`). `None` if they use anything that is not supported here.
fn rule_within(mut common: Bytes, mut own: Bytes, distance: usize) -> Option<Rule> {
    let _version = common.byte()?;
    let letters = common.text()?.strip_prefix(b"z")?;
    let mut interpreter = Interpreter::new(distance as u64, common.unsigned()?, common.signed()?);
    let _return_register = common.byte()?;
    let address_size = address_size(letters, common.block()?)?;
    interpreter.run_common(common)?;

    // Skips the function's start and length, and then the data that only a panic needs.
    own.take(2 * address_size)?;
    own.block()?;
    interpreter.run(own)?;
    interpreter.rule()
}

/// The size of an address in the FDEs that use a CIE. `letters` is the CIE's augmentation string,
/// and each letter says what comes next in `data`. `None` for an unsupported encoding or letter,
/// such as the `S` of a signal handler's frame.
fn address_size(letters: &[u8], mut data: Bytes) -> Option<usize> {
    let size_of = |encoding: u8| match encoding & 0x7 {
        0 | 4 => Some(8),
        3 => Some(4),
        _ => None,
    };
    let mut size = 8;
    for letter in letters {
        match letter {
            b'R' => size = size_of(data.byte()?)?,
            b'L' => _ = data.byte()?,
            b'P' => {
                let encoding = data.byte()?;
                data.take(size_of(encoding)?)?;
            }
            // This letter has no data. It says which key signs return addresses on Arm.
            b'B' => {}
            _ => return None,
        }
    }
    Some(size)
}
