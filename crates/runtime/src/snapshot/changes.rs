//! Notes how much of each large block the program fills after the snapshot.
//!
//! The heap reaches its peak as soon as a large `Vec` has its capacity, which may be long before
//! the `Vec` has its items. Such capacity looks spare in the snapshot, and is not. So at the end of
//! a large block's life, its bytes are compared with the same bytes in the frozen copy.

use std::ffi::CStr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use boxscore_format::recording::snapshot::Record;

use super::calls::File;
use crate::os::checked;

/// The bytes that are compared at a time. They are on the stack, which may be small.
const CHUNK: usize = 4096;

/// The size from which a block is compared.
static LARGE: AtomicUsize = AtomicUsize::new(usize::MAX);
/// The block whose release caused the snapshot. It has had no time to change.
static TRIGGER: AtomicUsize = AtomicUsize::new(0);
/// Some addresses that already have a record. A loop that reuses an address then adds no more.
static NOTED: [AtomicUsize; 251] = [const { AtomicUsize::new(0) }; 251];

/// Forgets all changes, because a snapshot of `live_bytes` has just been taken.
pub(super) fn restart(file: &CStr, live_bytes: usize, released: usize) {
    File::emptied(file);
    // Comparing takes system calls, so it is kept to blocks that have 1% of the heap.
    LARGE.store((live_bytes / 100).max(CHUNK), Relaxed);
    TRIGGER.store(released, Relaxed);
    NOTED.iter().for_each(|noted| noted.store(0, Relaxed));
}

#[inline(always)]
pub(super) fn is_large(size: usize) -> bool {
    size >= LARGE.load(Relaxed)
}

/// Whether this is the first call for `block` since the snapshot. It may be true again later.
pub(super) fn is_new(block: usize) -> bool {
    NOTED[block % NOTED.len()].swap(block, Relaxed) != block
}

/// Appends to `file` how far a block differs from the same block in the process `copy`.
pub(super) fn note(file: &CStr, copy: u32, block: usize, size: usize) {
    let is_trigger = block == TRIGGER.load(Relaxed);
    let up_to = if is_trigger {
        0
    } else {
        end_of_changes(copy, block, size)
    };
    let record = Record::Changed {
        address: block as u64,
        size: size as u32,
        up_to: up_to as u64,
    };
    File::append(file).write(&record.to_bytes());
}

/// The offset just after a block's last changed byte. Bytes that cannot be read count as changed,
/// so that no capacity is called spare without proof.
fn end_of_changes(copy: u32, block: usize, size: usize) -> usize {
    let (mut now, mut then) = ([0; CHUNK], [0; CHUNK]);
    for start in (0..size).step_by(CHUNK).rev() {
        let length = CHUNK.min(size - start);
        let (now, then) = (&mut now[..length], &mut then[..length]);
        if !checked::read(block + start, now) || !checked::read_in(copy, block + start, then) {
            return start + length;
        }
        if now != then {
            let last = (0..length).rposition(|index| now[index] != then[index]);
            return start + last.map_or(0, |last| last + 1);
        }
    }
    0
}
