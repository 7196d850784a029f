//! The recorder's own memory, in a program whose allocator must not see it.
//!
//! It comes from the system. A mark before each block tells it from the program's, since std may
//! free at any time what it has allocated for the recorder.

use std::alloc::{GlobalAlloc, Layout, System};

/// Any number that a program is not likely to keep.
const KEY: usize = 0x9c1e_52b7_e04d_a3f1_u64 as usize;
/// Memory can be read in pieces of at least this size.
const PAGE: usize = 4096;

/// The mark, and the distance back to the system's block.
type Header = [usize; 2];

/// The block has one of two places, since one may be the start of a page.
fn padded(layout: Layout) -> (Layout, usize) {
    let step = layout.align().max(size_of::<Header>());
    // SAFETY: the recorder's blocks are far below the limit on sizes.
    let whole = unsafe { Layout::from_size_align_unchecked(layout.size() + 2 * step, step) };
    (whole, step)
}

pub(crate) fn alloc(layout: Layout, is_zeroed: bool) -> *mut u8 {
    let (whole, step) = padded(layout);
    // SAFETY: the whole has a size, and room for the header and the block at either place.
    unsafe {
        let start = if is_zeroed {
            System.alloc_zeroed(whole)
        } else {
            System.alloc(whole)
        };
        if start.is_null() {
            return start;
        }
        let is_at_page = (start.addr() + step) % PAGE == 0;
        let distance = if is_at_page { 2 * step } else { step };
        let block = start.add(distance);
        block
            .cast::<Header>()
            .sub(1)
            .write([block.addr() ^ KEY, distance]);
        block
    }
}

/// # Safety
///
/// `block` is live.
pub(crate) unsafe fn is_own(block: *mut u8) -> bool {
    let is_placed = block.addr() % PAGE != 0 && block.addr() % size_of::<Header>() == 0;
    let mark = block.cast::<Header>().wrapping_sub(1).cast::<usize>();
    // SAFETY: the word lies in the block's own page.
    is_placed && unsafe { mark.read_volatile() } == block.addr() ^ KEY
}

/// # Safety
///
/// `block` is from [`alloc`], with this layout.
pub(crate) unsafe fn free(block: *mut u8, layout: Layout) {
    // SAFETY: the caller's promise.
    unsafe {
        let header = block.cast::<Header>().sub(1);
        let [_, distance] = header.read();
        header.write_volatile([0, 0]);
        System.dealloc(block.sub(distance), padded(layout).0);
    }
}

/// # Safety
///
/// As for [`free`].
pub(crate) unsafe fn resize(block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
    // SAFETY: the caller's promise, and both blocks have the bytes that are copied.
    unsafe {
        let moved = alloc(
            Layout::from_size_align_unchecked(size, layout.align()),
            false,
        );
        if !moved.is_null() {
            moved.copy_from_nonoverlapping(block, size.min(layout.size()));
            free(block, layout);
        }
        moved
    }
}
