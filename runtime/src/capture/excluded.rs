//! Stacks that a whole program's recording passes over, such as those of a test harness.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use boxscore_format::recording::Call;

use super::calls::CALLS;

const UNKNOWN: u8 = 0;
const COUNTED: u8 = 1;
const EXCLUDED: u8 = 2;

/// The answers so far, by call, which all threads read with no lock. Each run is twice as long
/// as the one before, so that none ever has to move.
static ANSWERS: [OnceLock<Box<[AtomicU8]>>; 33] = [const { OnceLock::new() }; 33];

/// The keys must be sorted.
pub(crate) fn exclude(keys: Vec<u64>) {
    CALLS.lock().excluded = keys;
}

#[inline(always)]
pub(crate) fn is_excluded(call: u32) -> bool {
    let (run, offset) = position(call);
    let answers = ANSWERS[run].get();
    match answers.map_or(UNKNOWN, |answers| answers[offset].load(Relaxed)) {
        UNKNOWN => look_up(call),
        answer => answer == EXCLUDED,
    }
}

#[inline(always)]
fn position(call: u32) -> (usize, usize) {
    let number = u64::from(call) + 1;
    let run = number.ilog2();
    (run as usize, (number - (1 << run)) as usize)
}

#[cold]
#[inline(never)]
fn look_up(call: u32) -> bool {
    // A fork waits for this lock, so it never finds a run half made.
    let table = &mut *CALLS.lock();
    let bias = table.objects.first().map_or(0, |program| program.bias);
    Call::extend_keys(&mut table.keys, &table.calls, bias);
    let key = table.keys[call as usize];
    let is_excluded = table.excluded.binary_search(&key).is_ok();

    let (run, offset) = position(call);
    let unknown = || (0..1u64 << run).map(|_| AtomicU8::new(UNKNOWN)).collect();
    let answer = if is_excluded { EXCLUDED } else { COUNTED };
    ANSWERS[run].get_or_init(unknown)[offset].store(answer, Relaxed);
    is_excluded
}
