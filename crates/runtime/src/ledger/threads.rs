//! Updates the ledger when a thread starts, ends, runs work from a `Carrier`, or wakes another.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::{Relaxed, Release};

use super::doubt::Doubt;
use super::scope::{PoolId, Scope};
use super::state::{Holder, Ledger, Thread};
use crate::os::threads::SystemId;
use crate::own;
use crate::slot::{MAIN_THREAD, Slot, Tag, ThreadId, Tie};

impl Ledger {
    /// Gives the calling thread a slot (its per-thread state). `inherited` links the thread to its
    /// ancestors, and to the scopes and pools of the thread that started it.
    pub(crate) fn claim(&mut self, inherited: &[Tie]) -> Holder {
        let index = self.spare_slots.pop().unwrap_or(self.threads.len());
        if index == self.threads.len() {
            let slot = Box::leak(Box::new(Slot::new(index)));
            self.threads.push(Thread {
                slot,
                system_id: SystemId::default(),
                is_root: false,
                scopes: Vec::new(),
            });
        }
        let slot = self.threads[index].slot;
        self.threads[index].system_id = SystemId::current();
        self.last_thread += 1;
        self.threads[index].is_root = match inherited.first() {
            Some(&starter) => starter == Tie::Ancestor(MAIN_THREAD),
            None => self.last_thread == MAIN_THREAD,
        };
        slot.is_ending.store(false, Relaxed);
        slot.has_timed_out.store(false, Relaxed);
        slot.awake_for.store(self.last_thread, Relaxed);
        slot.passed_on.store(0, Relaxed);
        slot.last_signalled.store(0, Relaxed);
        slot.thread.store(self.last_thread, Release);

        if inherited.is_empty() {
            for doubt in self.scopes.all().filter_map(|scope| scope.doubt.as_mut()) {
                doubt.has_passer_by = true;
            }
        }
        let mut kept = inherited.to_vec();
        kept.retain(|&tie| self.is_inherited(tie));
        slot.ties.lock().extend(&kept);
        for tie in kept {
            if let Tie::Scope(tag) = tie {
                self.join_if_reached(tag, index, true);
            }
        }
        self.join_wide_scopes(index, true);
        let holder = Holder {
            slot,
            this_thread: PhantomData,
        };
        self.report(holder);
        holder
    }

    fn is_inherited(&mut self, tie: Tie) -> bool {
        match tie {
            Tie::Scope(tag) => self
                .scopes
                .find(tag)
                .is_some_and(|scope| scope.reach.follows_threads()),
            Tie::Pool(_) => true,
            Tie::Ancestor(id) => self.threads.iter().any(|thread| thread.slot.id() == id),
        }
    }

    fn join_wide_scopes(&mut self, index: usize, is_newcomer: bool) {
        let wide = self.scopes.all().filter(|scope| scope.reach.is_wide());
        for tag in Vec::from_iter(wide.map(|scope| scope.tag)) {
            self.join_if_reached(tag, index, is_newcomer);
        }
    }

    /// Takes back the slot of a thread that is ending. `holder` must not be used again.
    pub(crate) fn release(&mut self, holder: Holder) {
        let slot = holder.slot;
        self.note_passing(slot);
        while let Some(&tag) = self.threads[slot.index].scopes.last() {
            self.leave(tag, slot.index);
            if let Some(doubt) = &mut self.scopes.get(tag).doubt {
                doubt.note_departure(slot.id());
            }
        }
        // SAFETY: the caller holds the slot, and the hook does not have the desk borrowed.
        own::uncounted(|paused| unsafe {
            slot.desk(paused, |_, desk| {
                desk.recorders.clear();
                desk.listeners.clear();
                desk.capturer.forget_thread();
            });
        });
        slot.ties.lock().clear();
        slot.thread.store(0, Release);
        self.spare_slots.push(slot.index);
    }

    /// Called as the thread of `slot` ends. Sets `has_passer_by` in each scope that one of the
    /// thread's ancestors opened, unless the thread is a member of that scope.
    fn note_passing(&mut self, slot: &Slot) {
        let ties = slot.ties.lock();
        for scope in self.scopes.all() {
            let (Some(doubt), Some((opener, _))) = (&mut scope.doubt, scope.opened_by) else {
                continue;
            };
            let is_descendant = ties.contains(&Tie::Ancestor(self.threads[opener].slot.id()));
            doubt.has_passer_by |= is_descendant && scope.members.position(slot).is_none();
        }
    }

    /// Adds the calling thread to a pool for the rest of its life.
    pub(crate) fn enrol(&mut self, holder: Holder, PoolId(pool): PoolId) {
        let mut ties = holder.slot.ties.lock();
        if !ties.contains(&Tie::Pool(pool)) {
            // The pool's tie goes at the front, because `rest_parent` expects the thread's
            // innermost scope to be the last tie.
            ties.insert(0, Tie::Pool(pool));
        }
        drop(ties);
        self.join_wide_scopes(holder.slot.index, false);
        self.report(holder);
    }

    /// The open scopes that the calling thread is tied to, so that another thread can enter them.
    pub(crate) fn hand_over(&mut self, holder: Holder) -> Vec<Tag> {
        holder.slot.handovers.fetch_add(1, Relaxed);
        let mut tags = Vec::new();
        for &tie in holder.slot.ties.lock().iter() {
            let Tie::Scope(tag) = tie else { continue };
            if self.scopes.find(tag).is_some() && !tags.contains(&tag) {
                tags.push(tag);
            }
        }
        tags
    }

    /// Adds the calling thread to those of the scopes `tags` that are still open, until `exit`.
    pub(crate) fn enter(&mut self, holder: Holder, tags: &[Tag]) {
        let ties = tags.iter().map(|&tag| Tie::Scope(tag));
        holder.slot.ties.lock().extend(ties);
        for &tag in tags {
            self.join_if_reached(tag, holder.slot.index, false);
        }
        self.report(holder);
    }

    /// Undoes the latest `enter`.
    pub(crate) fn exit(&mut self, holder: Holder, tags: &[Tag]) {
        for &tag in tags.iter().rev() {
            remove_tie(holder.slot, tag);
            let has_left = |scope: &mut Scope| !scope.reaches(&holder.slot.ties.lock());
            if self.scopes.find(tag).is_some_and(has_left) {
                self.leave(tag, holder.slot.index);
            }
        }
        self.report(holder);
    }

    /// Forgets the other threads in the child of a fork. They have vanished, perhaps while counting
    /// an allocation or a free, so their slots are never given to another thread.
    pub(crate) fn abandon_other_threads(&mut self, survivor: Option<Holder>) {
        let survivor = survivor.map(Holder::slot);
        for scope in self.scopes.all() {
            scope.members.abandon_all_but(survivor);
        }
        for thread in &mut self.threads {
            if survivor.is_some_and(|slot| slot.index == thread.slot.index) {
                thread.system_id = SystemId::current();
            } else {
                thread.slot.thread.store(0, Relaxed);
                thread.scopes.clear();
            }
        }
        self.mark_all_stale();
    }
}

/// Methods for the wrappers around the system's waiting and waking functions.
#[cfg_attr(not(all(glibc, sees_waits)), allow(dead_code))]
impl Ledger {
    /// Notes that the calling thread was woken by `waker`, which may have ended since.
    pub(crate) fn note_wakeup(&mut self, holder: Holder, waker: ThreadId) {
        let woken = holder.slot.id();
        self.note_meeting(woken, waker);
        self.note_meeting(waker, woken);
    }

    fn note_meeting(&mut self, member: ThreadId, other: ThreadId) {
        let Some(thread) = self
            .threads
            .iter()
            .find(|thread| thread.slot.id() == member)
        else {
            return;
        };
        for &tag in &thread.scopes {
            let scope = self.scopes.get(tag);
            let is_member = scope
                .members
                .present
                .iter()
                .any(|member| member.slot.id() == other);
            if let Some(doubt) = &mut scope.doubt {
                doubt.has_met_outsider |= !is_member && !doubt.was_member(other);
            }
        }
    }

    /// Notes that the calling thread's event loop, which watches the file descriptors `watched`,
    /// has woken. A scope that wrote to one of them has then woken this thread. Returns whether any
    /// open scope has written to a descriptor to wake an event loop, whichever loop that is.
    pub(crate) fn note_event_loop(&mut self, holder: Holder, watched: &[i32]) -> bool {
        let mut any_has_signalled = false;
        for scope in self.scopes.all() {
            let Some(doubt) = &mut scope.doubt else {
                continue;
            };
            let is_outside = !scope.is_resting && scope.members.position(holder.slot).is_none();
            let is_signalled = watched.iter().any(|file| doubt.signalled.contains(file));
            doubt.has_met_outsider |= is_outside && is_signalled;
            any_has_signalled |= !doubt.signalled.is_empty();
        }
        any_has_signalled
    }

    /// Runs `note` on the `Doubt` of each scope that the calling thread is in. A `Doubt` collects
    /// the signs that an outside thread worked for the scope.
    pub(crate) fn for_each_doubt(&mut self, holder: Holder, note: impl Fn(&mut Doubt)) {
        for &tag in &self.threads[holder.slot.index].scopes {
            if let Some(doubt) = &mut self.scopes.get(tag).doubt {
                note(doubt);
            }
        }
    }
}

pub(super) fn remove_tie(slot: &Slot, tag: Tag) {
    let mut ties = slot.ties.lock();
    if let Some(index) = ties.iter().rposition(|&tie| tie == Tie::Scope(tag)) {
        ties.remove(index);
    }
}
