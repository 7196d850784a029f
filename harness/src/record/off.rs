//! What the hook and the ledger call when the `sites` feature is off: there is nothing to record.

/// Cannot be made, so no thread ever records.
pub(crate) enum Watcher {}

impl Watcher {
    pub(crate) fn note_peak(&self) {}
    pub(crate) fn set_muted(&self, _: bool) {}
}

pub(crate) fn follow<'a>(_: impl Iterator<Item = (&'a Watcher, i64)>) -> bool {
    false
}

pub(crate) fn retire() {}
pub(crate) fn allocated(_: usize, _: usize, _: Option<usize>, _: i64) {}
pub(crate) fn freed(_: usize, _: usize) {}
pub(crate) fn begin_move(_: usize) {}
pub(crate) fn cancel_move(_: usize) {}
