//! The ledger, which lists threads and open measurements, and how a thread keeps in step with it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::scope::Scopes;
use crate::book::{Listener, Owners, Recorder};
use crate::os::threads::SystemId;
use crate::own::{self, Lock};
use crate::slot::{Desk, Slot, Tag, ThreadId};

pub(crate) static LEDGER: Lock<Ledger> = Lock::new(Ledger::new());

pub(crate) struct Ledger {
    /// One entry for each slot, by its index, whether or not a thread holds that slot.
    pub(super) threads: Vec<Thread>,
    pub(super) spare_slots: Vec<usize>,
    pub(super) last_thread: ThreadId,
    pub(super) last_tag: Tag,
    pub(super) scopes: Scopes,
    /// The table of live blocks of each profile whose blocks an outside thread could free. Every
    /// thread that does not record in such a profile gets a `Listener` for it.
    pub(super) listened: Vec<(Tag, Arc<Owners>)>,
}

pub(super) struct Thread {
    pub(super) slot: &'static Slot,
    pub(super) system_id: SystemId,
    /// Whether this is the main thread or was started by it, as a test's thread is.
    pub(super) is_root: bool,
    /// The scopes that the thread is a member of.
    pub(super) scopes: Vec<Tag>,
}

/// Proof that the calling thread holds this slot (its per-thread state). Only the ledger makes one.
#[derive(Clone, Copy)]
pub(crate) struct Holder {
    pub(super) slot: &'static Slot,
    pub(super) this_thread: std::marker::PhantomData<*const ()>,
}

impl Holder {
    #[inline(always)]
    pub(crate) fn slot(self) -> &'static Slot {
        self.slot
    }
}

impl Ledger {
    pub(super) const fn new() -> Ledger {
        Ledger {
            threads: Vec::new(),
            spare_slots: Vec::new(),
            last_thread: 0,
            last_tag: 0,
            scopes: Scopes(BTreeMap::new()),
            listened: Vec::new(),
        }
    }

    /// Synchronises the calling thread with its scopes. Each scope takes the thread's highest net
    /// bytes since its last report. The thread gets a new limit, above which it must report again,
    /// and the current list of books (profiles) to record in.
    pub(crate) fn report(&mut self, holder: Holder) {
        let slot = holder.slot;
        let mut limit = i64::MAX;
        let mut minds_wakeups = false;
        for &tag in &self.threads[slot.index].scopes {
            let scope = self.scopes.get(tag);
            let index = scope.members.position(slot);
            let index = index.expect("a thread is a member of its scopes");
            limit = limit.min(scope.members.take_report(index));
            minds_wakeups |= scope.doubt.is_some();
        }
        // SAFETY: the caller holds the slot, and the hook never calls `report` while it has the
        // desk borrowed.
        let is_plain = own::uncounted(|paused| unsafe {
            slot.desk(paused, |slot, desk| self.set_up_desk(slot, desk))
        });
        slot.minds_wakeups.store(minds_wakeups, Relaxed);
        slot.counters.restart(limit, is_plain);
    }

    /// Gives `desk` a recorder or a listener for each open profile. Returns `true` if the desk ends
    /// up with neither, so that the thread need only count.
    fn set_up_desk(&mut self, slot: &Slot, desk: &mut Desk) -> bool {
        let recorders = &mut desk.recorders;
        let mut kept = 0;
        for &tag in &self.threads[slot.index].scopes {
            let members = &self.scopes.get(tag).members;
            let Some(book) = &members.book else { continue };
            let index = recorders
                .iter()
                .position(|recorder| Arc::ptr_eq(recorder.book(), book));
            let index = index.unwrap_or(recorders.len());
            if index == recorders.len() {
                recorders.push(Recorder::new(book));
            }
            let (ceiling, offset) = members.ceiling(slot);
            recorders[index].set_ceiling(ceiling, offset);
            recorders.swap(kept, index);
            kept += 1;
        }
        recorders.truncate(kept);

        let is_wanted = |owners: &Arc<Owners>| {
            let is_listened = self
                .listened
                .iter()
                .any(|(_, listened)| Arc::ptr_eq(listened, owners));
            is_listened
                && !recorders
                    .iter()
                    .any(|recorder| Arc::ptr_eq(recorder.book().owners(), owners))
        };
        // A listener that is still wanted is kept and not rebuilt, since it may hold the state of a
        // `realloc` that is under way.
        desk.listeners
            .retain(|listener| is_wanted(listener.owners()));
        for (_, owners) in &self.listened {
            let is_known = desk
                .listeners
                .iter()
                .any(|listener| Arc::ptr_eq(listener.owners(), owners));
            if !is_known && is_wanted(owners) {
                desk.listeners.push(Listener::new(owners));
            }
        }
        desk.note_change();
        desk.recorders.is_empty() && desk.listeners.is_empty()
    }

    /// Makes a thread a member of a scope, if it belongs there and is not one yet.
    pub(super) fn join_if_reached(&mut self, tag: Tag, index: usize, is_newcomer: bool) {
        let thread = &mut self.threads[index];
        let Some(scope) = self.scopes.find(tag) else {
            return;
        };
        if thread.slot.id() == 0
            || thread.scopes.contains(&tag)
            || !scope.reaches(&thread.slot.ties.lock())
        {
            return;
        }
        scope.is_lone &= scope.members.present.is_empty() && !is_newcomer;
        if let Some(doubt) = &mut scope.doubt {
            doubt.surplus_joins -= i64::from(is_newcomer);
            thread.slot.minds_wakeups.store(true, Relaxed);
        }
        scope.members.join(thread.slot, is_newcomer);
        thread.scopes.push(tag);
    }

    pub(super) fn leave(&mut self, tag: Tag, index: usize) {
        let thread = &mut self.threads[index];
        thread.scopes.retain(|&held| held != tag);
        let scope = self.scopes.get(tag);
        let Some(position) = scope.members.position(thread.slot) else {
            return;
        };
        let member = scope.members.leave(position);
        thread.slot.counters.mark_stale();
        if let Some(at_return) = member.at_return {
            let late = member.share().since(at_return);
            if late.allocs == 0 {
                scope.late = scope.late.plus(late);
            }
        }
    }

    pub(super) fn mark_all_stale(&self) {
        for thread in &self.threads {
            thread.slot.counters.mark_stale();
        }
    }
}
