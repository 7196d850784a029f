//! Stacks that a whole program's recording passes over, such as those of a test harness.

use boxscore_format::recording::Call;

use super::calls::CALLS;

/// The keys must be sorted.
pub(crate) fn exclude(keys: Vec<u64>) {
    CALLS.lock().excluded = keys;
}

#[cold]
#[inline(never)]
pub(crate) fn is_excluded(call: u32) -> bool {
    let table = &mut *CALLS.lock();
    let bias = table.objects.first().map_or(0, |program| program.bias);
    Call::extend_keys(&mut table.keys, &table.calls, bias);
    table
        .excluded
        .binary_search(&table.keys[call as usize])
        .is_ok()
}
