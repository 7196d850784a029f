//! Measures a future, on whichever threads poll it.

use std::pin::Pin;
use std::task::{Context, Poll};

use super::carrier::Carrier;
use super::outcome::{Detail, Outcome};
use super::stragglers::PATIENCE;
use super::{closure, installed};
use crate::ledger::LEDGER;
use crate::slot::Tag;
use crate::thread;

/// Counts what `future` allocates while it is polled, and in work that it hands on with a
/// `Carrier`.
///
/// # Panics
///
/// When polled, if [`find_problem`](super::find_problem) says that nothing can be measured.
pub fn measure_future<F: Future, T>(
    detail: Detail,
    future: F,
    finish: fn(Outcome) -> T,
) -> impl Future<Output = (F::Output, T)> {
    let mut open = None;
    let poll = move |future: Pin<&mut F>, context: &mut Context<'_>| {
        let scope = open.get_or_insert_with(|| Open::new(detail));
        let output = std::task::ready!(scope.carrier.run(|| future.poll(context)));
        let outcome = scope.close().expect("a finished future is not polled");
        Poll::Ready((output, finish(outcome)))
    };
    AroundPolls { future, poll }
}

/// Wraps `future`, so that its polls count in each measurement that the calling thread is in now,
/// for as long as that measurement stays open.
pub fn carry_future<F: Future>(future: F) -> impl Future<Output = F::Output> {
    let carrier = Carrier::current();
    let poll =
        move |future: Pin<&mut F>, context: &mut Context<'_>| carrier.run(|| future.poll(context));
    AroundPolls { future, poll }
}

/// An open measurement. Dropping it closes the measurement, so that a cancelled future does not
/// leave it open.
struct Open {
    tag: Option<Tag>,
    carrier: Carrier,
}

impl Open {
    fn new(detail: Detail) -> Open {
        drop(installed::attach());
        let books = detail.prepare();
        let tag = LEDGER.lock().open_empty(books);
        Open {
            tag: Some(tag),
            carrier: Carrier::of(tag),
        }
    }

    fn close(&mut self) -> Option<Outcome> {
        let tag = self.tag.take()?;
        let attached = thread::attach()?;
        Some(closure::close(attached.holder, tag, PATIENCE))
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.close();
    }
}

/// Wraps `future`, and polls it through the closure `poll`. An `async fn` would be twice the size,
/// since it would hold the inner future both as its argument and as a pinned local.
struct AroundPolls<F, P> {
    future: F,
    poll: P,
}

impl<F, P, T> Future for AroundPolls<F, P>
where
    P: FnMut(Pin<&mut F>, &mut Context<'_>) -> Poll<T>,
{
    type Output = T;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        // SAFETY: `future` is never moved, and this type has no `Drop` that could move it.
        let (future, poll) = unsafe {
            let this = self.get_unchecked_mut();
            (Pin::new_unchecked(&mut this.future), &mut this.poll)
        };
        poll(future, context)
    }
}
