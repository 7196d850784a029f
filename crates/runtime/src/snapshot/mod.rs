//! Keeps a snapshot of the heap, at its peak or at the program's end.
//!
//! A snapshot is a frozen copy of the process: a fork that only waits. It costs the program only
//! the copying of page tables. To find the peak, a free takes a new snapshot whenever the heap is
//! 1% larger than it was at the last snapshot. Only the latest is kept.

mod calls;
mod changes;
mod frozen;
mod roots;

use std::path::Path;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize};
use std::sync::{Arc, OnceLock};

use boxscore_format::recording::snapshot::{AT_END_FILE, AT_PEAK_FILE, CLAIM_FILE};

use crate::book::Owners;
use crate::os::local::local;
use crate::os::process;
use crate::os::threads::keeping_errno;

struct Settings {
    orders: frozen::Orders,
    is_at_peak: bool,
    /// The id of the process that takes snapshots. Its forked children take none.
    process: u32,
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();
static IS_ON: AtomicBool = AtomicBool::new(false);
static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);
/// A free takes a snapshot if more bytes than this are live.
static THRESHOLD: AtomicUsize = AtomicUsize::new(usize::MAX);
static IS_TAKING: AtomicBool = AtomicBool::new(false);
/// The process ids of the latest snapshot, and of the one before it, which has been killed and not
/// yet reaped.
static COPIES: [AtomicI32; 2] = [AtomicI32::new(0), AtomicI32::new(0)];

local! {
    /// The block that this thread allocated last, or 0 if the thread has freed a block since.
    static LAST_ALLOCATED: usize = 0;
}

#[inline(always)]
pub(crate) fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

/// Starts to take snapshots, if a file in `folder` asks for them and no other process of the run is
/// already taking them.
pub(crate) fn start(folder: &Path, owners: Arc<Owners>) {
    let is_at_peak = folder.join(AT_PEAK_FILE).exists();
    let is_asked = is_at_peak || folder.join(AT_END_FILE).exists();
    if !is_asked || std::fs::File::create_new(folder.join(CLAIM_FILE)).is_err() {
        return;
    }
    let settings = Settings {
        orders: frozen::Orders::new(folder, owners),
        is_at_peak,
        process: std::process::id(),
    };
    _ = SETTINGS.set(settings);
    forget_peak();
    IS_ON.store(true, Relaxed);
    process::at_exit(at_end);
    calls::before_fatal_signals(at_end);
}

/// Forgets the peak so far. It is called when a test case starts, so that the snapshot shows the
/// test's peak and not a peak from the harness's start-up.
pub(crate) fn forget_peak() {
    if SETTINGS.get().is_some_and(|settings| settings.is_at_peak) {
        THRESHOLD.store(0, Relaxed);
    }
}

/// Notes a new or resized block. `old_size` is its size before a resize, and otherwise 0.
#[inline(never)]
pub(crate) fn allocated(block: usize, size: usize, old_size: usize) {
    roots::note_thread();
    LAST_ALLOCATED.set(block);
    let growth = size.wrapping_sub(old_size);
    let live = LIVE_BYTES.fetch_add(growth, Relaxed).wrapping_add(growth);
    changes::remember(block, size, live);
}

/// Takes a snapshot if one is due. `block` is about to be freed or resized, and is still live.
#[inline(never)]
pub(crate) fn before_release(block: usize) {
    roots::note_thread();
    if is_due() {
        take(block);
    }
}

/// Notes a block that is about to be freed.
pub(crate) fn freed(block: usize, size: usize) {
    if changes::forget(block, size) {
        note_use(block, || bytes_changed(block, size));
    }
    LIVE_BYTES.fetch_sub(size, Relaxed);
    LAST_ALLOCATED.set(0);
}

/// Notes that the block which was at `block` has been resized. A block that grew was too small, and
/// one that shrank needed its new size.
pub(crate) fn resized(block: usize, old_size: usize, size: usize) {
    if changes::forget(block, old_size) {
        note_use(block, || size.min(old_size));
    }
}

/// Notes how many bytes of a watched block the program has used.
#[cold]
fn note_use(block: usize, used: impl FnOnce() -> usize) {
    if let Some(settings) = own_settings() {
        keeping_errno(|| changes::note(&settings.orders.changes, block, used()));
    }
}

/// How far into a block the program has written since the latest snapshot.
fn bytes_changed(block: usize, size: usize) -> usize {
    let copy = COPIES[0].load(Relaxed) as u32;
    changes::end_of_changes(copy, block..block + size) - block
}

fn is_due() -> bool {
    LIVE_BYTES.load(Relaxed) > THRESHOLD.load(Relaxed)
}

/// `None` in a forked child of the process that takes snapshots.
fn own_settings() -> Option<&'static Settings> {
    let settings = SETTINGS.get()?;
    (settings.process == std::process::id()).then_some(settings)
}

extern "C" fn at_end() {
    if is_due() || SETTINGS.get().is_some_and(|settings| !settings.is_at_peak) {
        take(0);
    }
    for (block, size) in changes::watched() {
        note_use(block, || bytes_changed(block, size));
    }
}

/// Takes a snapshot. `released` is the block that is about to be freed or resized, or 0.
#[cold]
fn take(released: usize) {
    let Some(settings) = own_settings() else {
        return;
    };
    // Skip this snapshot if another thread is taking one, since both would show much the same heap.
    if IS_TAKING.swap(true, Acquire) {
        return;
    }
    keeping_errno(|| {
        let live = LIVE_BYTES.load(Relaxed);
        if settings.is_at_peak {
            THRESHOLD.store(live + live / 100, Relaxed);
        }
        roots::locate_threads();
        let latest = [released, LAST_ALLOCATED.get()];
        let copy = calls::freeze(|| frozen::wait_and_write(&settings.orders, latest));
        // If the fork failed, `copy` is 0. That is announced too, so that `cargo boxscore` does not
        // mistake an earlier snapshot for the peak.
        settings.orders.announce(copy);
        let replaced = COPIES[0].swap(copy, Relaxed);
        changes::watch(&settings.orders.changes, live);
        calls::reap(COPIES[1].swap(replaced, Relaxed));
        if replaced > 0 {
            process::kill(replaced.into());
        }
    });
    IS_TAKING.store(false, Release);
}
