//! Adds each allocation to its call stack's tally, for every profile that the thread is in.
//!
//! Everything here runs with counting paused.

mod collector;
mod owners;
mod recorder;
mod tally;

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex};

use crate::capture::Capturer;
pub(crate) use collector::Collector;
use recorder::Recorder;
pub(crate) use tally::Sums;

pub(crate) type Watcher = Arc<Collector>;

struct Recording {
    capturer: Option<Box<Capturer>>,
    recorders: Vec<(Watcher, Recorder)>,
}

thread_local! {
    // No destructor, so that it works to the thread's very end. `retire` empties it.
    static RECORDING: ManuallyDrop<RefCell<Recording>> =
        const { ManuallyDrop::new(RefCell::new(Recording { capturer: None, recorders: Vec::new() })) };
}

/// A new thread often gets an old one's stack, so what was learnt about that stack is kept.
#[allow(clippy::vec_box, reason = "they move in and out of thread-local storage")]
static SPARE_CAPTURERS: Mutex<Vec<Box<Capturer>>> = Mutex::new(Vec::new());
const MOST_SPARE_CAPTURERS: usize = 8;

#[inline(always)]
fn with_recording(work: impl FnOnce(&mut Recording)) {
    let _ = RECORDING.try_with(|recording| recording.try_borrow_mut().map(|mut recording| work(&mut recording)));
}

/// Makes this thread record for exactly these profiles, each with the net bytes above which the
/// thread sets a new peak. Returns whether there are any.
pub(crate) fn follow<'a>(wanted: impl Iterator<Item = (&'a Watcher, i64)>) -> bool {
    let mut kept = 0;
    with_recording(|Recording { recorders, .. }| {
        for (watcher, ceiling) in wanted {
            let index = recorders.iter().position(|(held, _)| Arc::ptr_eq(held, watcher)).unwrap_or_else(|| {
                recorders.push((Arc::clone(watcher), watcher.lend_recorder()));
                recorders.len() - 1
            });
            recorders.swap(kept, index);
            recorders[kept].1.ceiling = ceiling;
            kept += 1;
        }
        for (watcher, recorder) in recorders.drain(kept..) {
            watcher.take_back(recorder);
        }
    });
    kept > 0
}

/// Frees what an ending thread holds.
pub(crate) fn retire() {
    follow(std::iter::empty());
    with_recording(|recording| {
        recording.recorders = Vec::new();
        if let Some(capturer) = recording.capturer.take() {
            let mut spare = crate::lock(&SPARE_CAPTURERS);
            if spare.len() < MOST_SPARE_CAPTURERS {
                spare.push(capturer);
            }
        }
    });
}

#[cold]
fn take_capturer() -> Box<Capturer> {
    let spare = crate::lock(&SPARE_CAPTURERS).pop();
    spare.unwrap_or_default()
}

#[inline(always)]
pub(crate) fn allocated(block: usize, size: usize, old_size: Option<usize>, net: i64) {
    with_recording(|Recording { capturer, recorders }| {
        if recorders.is_empty() {
            return;
        }
        let stack = capturer.get_or_insert_with(take_capturer).capture();
        for (collector, recorder) in recorders {
            recorder.allocated(collector, stack, block, size, old_size, net);
        }
    });
}

#[inline(always)]
fn for_each_recorder(work: impl Fn(&Collector, &mut Recorder)) {
    with_recording(|recording| {
        recording.recorders.iter_mut().for_each(|(collector, recorder)| work(collector, recorder))
    });
}

#[inline(always)]
pub(crate) fn freed(block: usize, size: usize) {
    for_each_recorder(|collector, recorder| recorder.freed(collector, block, size));
}

/// A `realloc` of `block` is about to be tried. `allocated` or `cancel_move` follows.
#[inline(never)]
pub(crate) fn begin_move(block: usize) {
    for_each_recorder(|collector, recorder| recorder.begin_move(collector, block));
}

#[cold]
pub(crate) fn cancel_move(block: usize) {
    for_each_recorder(|collector, recorder| recorder.cancel_move(collector, block));
}
