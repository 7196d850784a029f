//! Many measurements of the whole process, recorded in one profile.

use std::sync::Arc;

use super::closure;
use super::outcome::{Detail, Outcome, Tallies};
use crate::book::Book;
use crate::ledger::{Books, Reach};
use crate::own::Own;

/// Measures each call of a function that is run repeatedly, and the steps between the calls, such
/// as set-up. All the calls are recorded in one profile.
pub struct Series(Own<Option<Arc<Book>>>);

impl Series {
    /// A series with no steps yet.
    pub fn new(detail: Detail) -> Series {
        let wants_book = matches!(detail.prepare(), Books::New);
        Series(Own::new(|| {
            wants_book.then(|| Arc::new(Book::new().sampling(true)))
        }))
    }

    /// Measures and records one call. `peak_so_far` is the highest peak of the earlier calls. The
    /// profile's record of what each stack held at the peak changes only if this call exceeds it.
    /// With `Detail::Blocks`, the outcome's peak is never below `peak_so_far`.
    #[track_caller]
    pub fn call(&self, peak_so_far: u64, work: impl FnOnce()) -> Outcome {
        self.step(false, peak_so_far as i64, work)
    }

    /// Measures a step between calls. The profile ignores the step's allocations, but records it
    /// when the step frees a block that a call allocated.
    #[track_caller]
    pub fn aside(&self, work: impl FnOnce()) -> Outcome {
        /// Higher than any real peak.
        const NO_PEAK: i64 = 1 << 60;

        self.step(true, NO_PEAK, work)
    }

    #[track_caller]
    fn step(&self, is_muted: bool, peak: i64, work: impl FnOnce()) -> Outcome {
        let book = self.0.with(Option::as_ref);
        let set_muted = |is_muted| {
            if let Some(book) = book {
                book.set_muted(is_muted);
            }
        };
        set_muted(is_muted);
        let books = book.map_or(Books::None, |book| Books::Existing(book, peak));
        let ((), outcome) = closure::run(Reach::Process, books, || {
            work();
            // Stop recording allocations now, since threads that `work` started may still run while
            // the measurement closes.
            set_muted(true);
        });
        outcome
    }

    /// What each stack allocated, over all the calls so far.
    pub fn tallies(&self) -> Tallies {
        let read = |book: &Arc<Book>| (book.read().stacks, book.samples());
        let book = self.0.with(Option::as_ref);
        Tallies(Own::new(|| book.map(read).unwrap_or_default()))
    }
}
