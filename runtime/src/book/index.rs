//! Finds one thread's tally for a stack.

use super::tally::TallyRef;

const RUN: usize = 64;

/// Indexed by call, in two steps, since one profile has few of a process's calls.
#[derive(Default)]
pub(super) struct Index(Vec<Option<Box<[Option<TallyRef>; RUN]>>>);

impl Index {
    #[inline(always)]
    pub(super) fn get(&self, call: u32) -> Option<TallyRef> {
        let run = self.0.get(call as usize / RUN)?.as_ref()?;
        run[call as usize % RUN]
    }

    pub(super) fn insert(&mut self, call: u32, tally: TallyRef) {
        let call = call as usize;
        if self.0.len() <= call / RUN {
            self.0.resize(call / RUN + 1, None);
        }
        let run = self.0[call / RUN].get_or_insert_with(|| Box::new([None; RUN]));
        run[call % RUN] = Some(tally);
    }
}
