//! Notes how much of each large block the program uses after the snapshot.
//!
//! The heap reaches its peak as soon as a large `Vec` has its capacity, which may be long before
//! the `Vec` has its items. Such capacity looks spare in the snapshot, and is not. So each block
//! that has 1% of the snapshot's bytes is watched. At the end of its life, its bytes are compared
//! with the same bytes in the frozen copy.

use std::ffi::CStr;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use boxscore_format::recording::snapshot::Record;

use super::calls::File;
use crate::os::checked;

/// No smaller block is large, however small the heap is. Most calls of the allocator stop here.
const SMALLEST: usize = 4096;
/// The bytes that are compared at a time. They are on the stack, which may be small.
const CHUNK: usize = 1024;
/// At most this many chunks are compared in one pass over a block.
const MOST_CHUNKS: usize = 256;

/// A live block that was large when it was allocated.
struct Large {
    /// The block's address, negated, or 0 if this entry is free. Statics are searched for `Vec`s,
    /// and a plain address beside a size would look like one.
    key: AtomicUsize,
    size: AtomicUsize,
    /// Whether the block is a large block of the latest snapshot.
    is_watched: AtomicBool,
}

impl Large {
    /// The block's address and size.
    fn block(&self) -> (usize, usize) {
        (
            self.key.load(Relaxed).wrapping_neg(),
            self.size.load(Relaxed),
        )
    }
}

/// At most 100 blocks can each have 1% of the heap, so there is always room for them.
static BLOCKS: [Large; 128] = [const {
    Large {
        key: AtomicUsize::new(0),
        size: AtomicUsize::new(0),
        is_watched: AtomicBool::new(false),
    }
}; 128];

#[inline(always)]
fn is_large(size: usize, live_bytes: usize) -> bool {
    size >= SMALLEST && size >= live_bytes / 100
}

/// Remembers a new block if it is large. It may take the entry of a block that no longer is.
#[inline(always)]
pub(super) fn remember(block: usize, size: usize, live_bytes: usize) {
    if !is_large(size, live_bytes) {
        return;
    }
    for entry in &BLOCKS {
        let (old, key) = (entry.key.load(Relaxed), block.wrapping_neg());
        let is_free = old == 0 || !is_large(entry.size.load(Relaxed), live_bytes);
        let swap = || entry.key.compare_exchange(old, key, Relaxed, Relaxed);
        if is_free && swap().is_ok() {
            entry.is_watched.store(false, Relaxed);
            entry.size.store(size, Relaxed);
            return;
        }
    }
}

/// Forgets a block that is being freed or resized. Returns whether it was watched.
#[inline(always)]
pub(super) fn forget(block: usize, size: usize) -> bool {
    if size < SMALLEST {
        return false;
    }
    let key = block.wrapping_neg();
    let Some(entry) = BLOCKS.iter().find(|it| it.key.load(Relaxed) == key) else {
        return false;
    };
    let was_watched = entry.is_watched.swap(false, Relaxed);
    _ = entry.key.compare_exchange(key, 0, Relaxed, Relaxed);
    was_watched
}

/// Starts `file` afresh, and watches the large blocks of a snapshot that has just been taken. Each
/// is first noted as full. That note stands if the program is killed before it frees the block.
pub(super) fn watch(file: &CStr, live_bytes: usize) {
    File::emptied(file);
    for entry in &BLOCKS {
        let (block, size) = entry.block();
        let is_watched = block != 0 && is_large(size, live_bytes);
        if is_watched {
            note(file, block, size);
        }
        entry.is_watched.store(is_watched, Relaxed);
    }
}

/// The address and the size of each block that is still watched.
pub(super) fn watched() -> impl Iterator<Item = (usize, usize)> {
    let watched = BLOCKS.iter().filter(|it| it.is_watched.load(Relaxed));
    watched.map(Large::block)
}

/// Appends to `file` that the program has used the first `used` bytes of `block`.
pub(super) fn note(file: &CStr, block: usize, used: usize) {
    File::append(file).write(&Record::Used(block as u64, used as u64).to_bytes());
}

/// The address just after the last byte of `range` that differs from that byte in the process
/// `copy`, or the range's start if none differs. Bytes that cannot be read count as changed.
///
/// A long range is probed at even steps, and then only the last step that has changed is searched.
/// Reading all of it would be slow, and would make the kernel copy the pages that are shared.
#[inline(never)]
pub(super) fn end_of_changes(copy: u32, range: Range<usize>) -> usize {
    let step = range.len().div_ceil(MOST_CHUNKS).max(CHUNK);
    for start in range.clone().step_by(step).rev() {
        let Some(last) = last_change(copy, start, CHUNK.min(range.end - start)) else {
            continue;
        };
        if step == CHUNK {
            return last + 1;
        }
        return end_of_changes(copy, start..range.end.min(start + step));
    }
    range.start
}

/// The address of the last changed byte in one chunk.
#[inline(never)]
fn last_change(copy: u32, start: usize, length: usize) -> Option<usize> {
    let (mut now, mut then) = ([0; CHUNK], [0; CHUNK]);
    let (now, then) = (&mut now[..length], &mut then[..length]);
    let is_read = checked::read(start, now) && checked::read_in(copy, start, then);
    let last = (0..length).rposition(|index| !is_read || now[index] != then[index])?;
    Some(start + last)
}
