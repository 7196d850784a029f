//! The counters' protocol between threads, under every interleaving that loom can find.

mod atomic {
    pub(crate) use loom::sync::atomic::{AtomicBool, AtomicI64, fence};
    pub(crate) use loom::thread::yield_now;
}

#[allow(dead_code)]
#[path = "../src/counters.rs"]
mod counters;

use counters::{Counters, Owned, Totals};
use loom::sync::{Arc, Mutex};
use loom::thread;

fn started() -> Arc<Counters> {
    let counters = Counters::default();
    counters.restart(i64::MAX, true);
    Arc::new(counters)
}

fn check(model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(3);
    builder.check(model);
}

#[test]
fn a_reader_only_ever_sees_totals_from_between_two_events() {
    const STATES: [Totals; 4] = [
        Totals {
            allocs: 0,
            reallocs: 0,
            frees: 0,
            bytes: 0,
            net: 0,
        },
        Totals {
            allocs: 1,
            reallocs: 0,
            frees: 0,
            bytes: 8,
            net: 8,
        },
        Totals {
            allocs: 2,
            reallocs: 1,
            frees: 0,
            bytes: 40,
            net: 32,
        },
        Totals {
            allocs: 2,
            reallocs: 1,
            frees: 1,
            bytes: 40,
            net: 0,
        },
    ];
    check(|| {
        let counters = started();
        let owned = Arc::clone(&counters);
        let owner = thread::spawn(move || {
            owned.count_alloc(8, None, |_| ());
            owned.count_alloc(32, Some(8), |_| ());
            owned.count_free(32, || ());
        });
        // One try is the whole protocol. `totals` only repeats it.
        if let Some(totals) = counters.try_totals() {
            assert!(STATES.contains(&totals), "{totals:?}");
        }
        owner.join().unwrap();
        assert_eq!(counters.totals(), STATES[3]);
    });
}

#[test]
fn what_an_event_records_is_seen_with_its_count() {
    check(|| {
        let counters = started();
        let tally = Arc::new(Owned::default());
        let owner = thread::spawn({
            let counters = Arc::clone(&counters);
            let tally = Arc::clone(&tally);
            move || counters.count_alloc(8, None, |_| tally.set(1))
        });
        let before = counters.try_totals();
        let recorded = tally.get();
        loom::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
        if before.is_some() && before == counters.try_totals() {
            assert_eq!(Some(recorded), before.map(|totals| totals.allocs));
        }
        owner.join().unwrap();
    });
}

#[test]
fn news_from_the_ledger_is_seen_by_any_event_that_comes_after_it() {
    check(|| {
        let counters = started();
        let has_news = Arc::new(Mutex::new(false));
        let other = thread::spawn({
            let counters = Arc::clone(&counters);
            let has_news = Arc::clone(&has_news);
            move || {
                let mut has_news = has_news.lock().unwrap();
                counters.mark_stale();
                counters.lower_limit(10);
                *has_news = true;
            }
        });
        // This one may race with the news, and must not wipe it out.
        counters.count_alloc(8, None, |_| ());
        counters.count_free(8, || ());
        if *has_news.lock().unwrap() {
            assert!(counters.is_stale() && !counters.is_plain());
            assert!(counters.count_alloc(11, None, |_| ()));
        }
        other.join().unwrap();
    });
}
