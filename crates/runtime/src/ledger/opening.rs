//! Opens a scope.
//!
//! A scope that is nested in one like it counts in its place, and hands over its
//! figures when it closes. So an event costs the same at any depth of nesting.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::doubt::Doubt;
use super::members::Members;
use super::scope::{Reach, Scope};
use super::state::{Holder, Ledger};
use crate::book::Book;
use crate::counters::Totals;
use crate::slot::{Tag, Tie};

/// What to open.
#[derive(Clone, Copy)]
pub(crate) struct Plan<'a> {
    pub(crate) reach: Reach,
    /// Whether to keep a new book.
    pub(crate) wants_book: bool,
    /// A book to go on with, and the peak that the scope must pass to set a new one in it.
    pub(crate) continues: Option<(&'a Arc<Book>, i64)>,
}

impl Ledger {
    /// Opens a scope, with the calling thread in it.
    pub(crate) fn open(&mut self, holder: Holder, plan: Plan<'_>) -> Tag {
        let slot = holder.slot;
        let (resting_parent, book) = match self.rest_parent(holder, plan) {
            Some((parent, book)) => (Some(parent), book),
            None => (None, None),
        };
        let tag = self.add_scope(plan, book, resting_parent);
        self.scopes.get(tag).opened_by = Some((slot.index, slot.handovers.load(Relaxed)));
        if plan.reach != Reach::Process {
            slot.ties.lock().push(Tie::Scope(tag));
        }
        self.join_if_reached(tag, slot.index, false);
        if plan.reach.is_wide() {
            self.wide.push(tag);
            for index in 0..self.threads.len() {
                self.join_if_reached(tag, index, false);
            }
        }
        if plan.reach.follows_threads() {
            let slots = self.threads.iter().map(|thread| thread.slot);
            self.scopes.get(tag).doubt = Some(Doubt::new(slots));
        }
        self.report(holder);
        tag
    }

    /// Opens a scope that threads [`enter`](Self::enter) later.
    pub(crate) fn open_empty(&mut self, wants_book: bool) -> Tag {
        self.add_scope(
            Plan {
                reach: Reach::Nobody,
                wants_book,
                continues: None,
            },
            None,
            None,
        )
    }

    fn add_scope(
        &mut self,
        plan: Plan<'_>,
        nested_book: Option<Book>,
        resting_parent: Option<Tag>,
    ) -> Tag {
        let (book, peak) = match plan.continues {
            Some((book, peak)) => (Some(Arc::clone(book)), peak),
            None if plan.wants_book => (Some(Arc::new(nested_book.unwrap_or_else(Book::new))), 0),
            None => (None, 0),
        };
        let has_outsiders = plan.reach != Reach::Process && resting_parent.is_none();
        let listened = book
            .as_ref()
            .filter(|_| has_outsiders)
            .map(|book| Arc::clone(book.owners()));
        let tag = self.scopes.add(|tag| Scope {
            tag,
            reach: plan.reach,
            members: Members::new(book, peak),
            doubt: None,
            opened_by: None,
            is_lone: true,
            is_resting: false,
            resting_parent,
            late: Totals::default(),
        });
        if let Some(owners) = listened {
            self.listened.push((tag, owners));
            self.mark_all_stale();
        }
        tag
    }

    /// If the thread's innermost scope can rest while the planned one runs,
    /// makes it do so. Returns it, and the book that is to stand in for its own.
    fn rest_parent(&mut self, holder: Holder, plan: Plan<'_>) -> Option<(Tag, Option<Book>)> {
        let slot = holder.slot;
        let Some(Tie::Scope(tag)) = slot.ties.lock().last().copied() else {
            return None;
        };
        let parent = self.scopes.find(tag)?;
        let are_alike = parent.reach == Reach::StartedThreads
            && plan.reach == Reach::StartedThreads
            && parent.members.book.is_some() == plan.wants_book;
        // No other thread is in it, or could join it.
        let is_private = parent.opened_by == Some((slot.index, slot.handovers.load(Relaxed)));
        if !are_alike || !is_private {
            return None;
        }
        let book = match &parent.members.book {
            Some(book) => Some(book.nested()?),
            None => None,
        };
        parent.is_resting = true;
        self.leave(tag, slot.index);
        Some((tag, book))
    }
}
