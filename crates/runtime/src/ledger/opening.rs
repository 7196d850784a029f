//! Opens a scope: one measurement.
//!
//! When a scope opens inside another of the same kind, the outer scope is paused if possible. The
//! inner scope then counts alone, and adds its figures to the outer scope when it closes. So an
//! allocation costs the same at any depth of nesting.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::doubt::Doubt;
use super::members::Members;
use super::scope::{Reach, Scope};
use super::state::{Holder, Ledger};
use crate::book::Book;
use crate::counters::Totals;
use crate::slot::{Tag, Tie};

/// Which book (the data of a profile) a new scope records in.
#[derive(Clone, Copy)]
pub(crate) enum Books<'a> {
    /// The scope keeps only totals, and records no profile.
    None,
    New,
    /// The scope adds to an existing book. The number is the peak so far, in bytes: the book notes
    /// a new peak only when the scope exceeds it.
    Existing(&'a Arc<Book>, i64),
}

impl Ledger {
    /// Opens a scope, with the calling thread in it.
    pub(crate) fn open(&mut self, holder: Holder, reach: Reach, books: Books<'_>) -> Tag {
        let slot = holder.slot;
        let (resting_parent, book) = self.rest_parent(holder, reach, books).unzip();
        let tag = self.add_scope(reach, books, book.flatten(), resting_parent);
        self.scopes.get(tag).opened_by = Some((slot.index, slot.handovers.load(Relaxed)));
        if reach != Reach::Process {
            slot.ties.lock().push(Tie::Scope(tag));
        }
        self.join_if_reached(tag, slot.index, false);
        if reach.is_wide() {
            for index in 0..self.threads.len() {
                self.join_if_reached(tag, index, false);
            }
        }
        if reach.follows_threads() {
            let slots = self.threads.iter().map(|thread| thread.slot);
            self.scopes.get(tag).doubt = Some(Doubt::new(slots));
        }
        self.report(holder);
        tag
    }

    /// Opens a scope that threads [`enter`](Self::enter) later.
    pub(crate) fn open_empty(&mut self, books: Books<'_>) -> Tag {
        self.add_scope(Reach::Nobody, books, None, None)
    }

    fn add_scope(
        &mut self,
        reach: Reach,
        books: Books<'_>,
        nested_book: Option<Book>,
        resting_parent: Option<Tag>,
    ) -> Tag {
        let (book, peak) = match books {
            Books::None => (None, 0),
            Books::New => (Some(Arc::new(nested_book.unwrap_or_else(Book::new))), 0),
            Books::Existing(book, peak) => (Some(Arc::clone(book)), peak),
        };
        self.last_tag += 1;
        let tag = self.last_tag;
        let has_outsiders = reach != Reach::Process && resting_parent.is_none();
        if let Some(book) = book.as_ref().filter(|_| has_outsiders) {
            self.listened.push((tag, Arc::clone(book.owners())));
            self.mark_all_stale();
        }
        let scope = Scope {
            tag,
            reach,
            members: Members::new(book, peak),
            doubt: None,
            opened_by: None,
            is_lone: true,
            is_resting: false,
            resting_parent,
            late: Totals::default(),
        };
        self.scopes.0.insert(tag, scope);
        tag
    }

    /// Pauses the thread's innermost scope, so that a new scope can count in its place. Returns the
    /// paused scope's tag and, if that scope records a profile, a nested book for the new scope.
    /// `None` if there is no scope that can be paused.
    fn rest_parent(
        &mut self,
        holder: Holder,
        reach: Reach,
        books: Books<'_>,
    ) -> Option<(Tag, Option<Book>)> {
        let slot = holder.slot;
        let Some(Tie::Scope(tag)) = slot.ties.lock().last().copied() else {
            return None;
        };
        let parent = self.scopes.find(tag)?;
        let are_alike = parent.reach == Reach::StartedThreads
            && reach == Reach::StartedThreads
            && parent.members.book.is_some() == matches!(books, Books::New);
        // The parent may be paused only if no other thread can join it. That holds if this thread
        // opened it, and has neither started a thread nor made a `Carrier` since.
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
