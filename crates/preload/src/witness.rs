//! If [`witness::VARIABLE`] is set, makes trial allocations with the program's global allocator.
//! From their recording, `cargo boxscore` learns whether that allocator passes each to `malloc`.

use std::ffi::c_int;
use std::hint::black_box;
use std::mem::transmute;

use boxscore_format::recording::witness::{self, Functions};
use boxscore_runtime::Own;

/// `__rust_alloc`, called as a C function: Rust passes these arguments as C does. If that changes,
/// the trial miscounts or crashes, and boxscore refuses to record the program.
type Alloc = unsafe extern "C" fn(usize, usize) -> *mut u8;
type Dealloc = unsafe extern "C" fn(*mut u8, usize, usize);

const AT_ENTRY: u64 = 9;

unsafe extern "C" {
    safe fn getauxval(kind: u64) -> usize;
    safe fn _exit(code: c_int) -> !;
}

/// If the environment asks for it, makes trial allocations and then ends the process.
pub(crate) fn run_if_asked() {
    let asked = Own::new(|| Functions::parse(&std::env::var(witness::VARIABLE).ok()?));
    let Some(functions) = asked.with(|&functions| functions) else {
        return;
    };
    let address = |offset: i64| getauxval(AT_ENTRY).wrapping_add_signed(offset as isize);
    // SAFETY: the offsets come from this program's own symbols.
    unsafe {
        let alloc = transmute::<usize, Alloc>(address(functions.alloc));
        let dealloc = functions
            .dealloc
            .map(|offset| transmute::<usize, Dealloc>(address(offset)));
        for (size, align) in witness::requests() {
            let block = black_box(alloc(size, align));
            if let Some(dealloc) = dealloc.filter(|_| !block.is_null()) {
                dealloc(block, size, align);
            }
        }
    }
    _exit(0);
}
