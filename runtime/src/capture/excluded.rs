//! Stacks that a whole program's recording passes over, such as those of a test harness.

use boxscore_format::recording::Call;

use super::calls::CALLS;

/// The keys must be sorted.
pub(crate) fn exclude(keys: Vec<u64>) {
    CALLS.lock().excluded = keys;
}

/// One thread's answers, by call. Only a stack that is new to it takes the table's lock.
#[derive(Default)]
pub(crate) struct Exclusions(Vec<Option<bool>>);

impl Exclusions {
    #[inline(always)]
    pub(crate) fn has(&mut self, call: u32) -> bool {
        match self.0.get(call as usize) {
            Some(&Some(answer)) => answer,
            _ => self.look_up(call as usize),
        }
    }

    #[cold]
    #[inline(never)]
    fn look_up(&mut self, call: usize) -> bool {
        let table = &mut *CALLS.lock();
        let bias = table.objects.first().map_or(0, |program| program.bias);
        Call::extend_keys(&mut table.keys, &table.calls, bias);
        let answer = table.excluded.binary_search(&table.keys[call]).is_ok();
        self.0.resize(self.0.len().max(call + 1), None);
        self.0[call] = Some(answer);
        answer
    }
}
