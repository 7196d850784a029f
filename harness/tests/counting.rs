//! Counts on one thread, and what the hook must survive.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::panic::catch_unwind;
use std::sync::Mutex;

use boxscore::{Alloc, Budget, Stats, assert_no_alloc, measure};

#[global_allocator]
static ALLOC: Alloc = Alloc::system();

fn block(size: usize) -> Vec<u8> {
    black_box(Vec::with_capacity(size))
}

#[test]
fn the_worked_example() {
    let ((), stats) = measure(|| {
        let mut numbers = Vec::new();
        (0..100u64).for_each(|n| black_box(&mut numbers).push(n));
    });
    assert_eq!((stats.allocs, stats.reallocs, stats.frees), (6, 5, 1));
    assert_eq!(
        (stats.bytes, stats.peak_bytes, stats.net_bytes),
        (2016, 1024, 0)
    );
}

#[test]
fn nested_measurements_add_counts_and_not_peaks() {
    let (inner, outer) = measure(|| {
        [
            measure(|| drop(block(100))).1,
            measure(|| drop(block(100))).1,
        ]
    });
    assert_eq!(
        inner.map(|stats| (stats.allocs, stats.peak_bytes)),
        [(1, 100); 2]
    );
    assert_eq!((outer.allocs, outer.bytes, outer.peak_bytes), (2, 200, 100));
}

#[test]
fn an_inner_measurement_does_not_hide_an_earlier_peak() {
    let (inner, outer) = measure(|| (drop(block(500)), measure(|| drop(block(10))).1).1);
    assert_eq!((inner.peak_bytes, outer.peak_bytes), (10, 500));
}

#[test]
fn caught_panics_leave_later_measurements_exact() {
    for _ in 0..300 {
        assert!(
            catch_unwind(|| measure(|| measure(|| std::panic::resume_unwind(Box::new(())))))
                .is_err()
        );
        assert_eq!(measure(|| block(8)).1.allocs, 1);
    }
}

#[test]
fn growing_an_older_vec_is_one_allocation() {
    let mut list = vec![0u8; 8];
    let stats = measure(|| list.reserve_exact(8)).1;
    assert_eq!(
        (stats.allocs, stats.reallocs, stats.bytes, stats.net_bytes),
        (1, 1, 16, 8)
    );
}

#[test]
fn freeing_an_older_block_does_not_underflow() {
    let older = block(1 << 20);
    let stats = measure(|| (drop(older), block(10))).1;
    assert_eq!(
        (stats.frees, stats.peak_bytes, stats.net_bytes),
        (1, 0, 10 - (1 << 20))
    );
}

/// Notes each call, and fails those that are too large.
struct Spy(Mutex<Vec<&'static str>>);

impl Spy {
    fn note(&self, method: &'static str, size: usize, work: impl FnOnce() -> *mut u8) -> *mut u8 {
        self.0.lock().unwrap().push(method);
        if size > 1000 {
            std::ptr::null_mut()
        } else {
            work()
        }
    }
}

// SAFETY: it forwards to `System` or returns null.
unsafe impl GlobalAlloc for &Spy {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract.
        self.note("alloc", layout.size(), || unsafe { System.alloc(layout) })
    }
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract.
        self.note("alloc_zeroed", layout.size(), || unsafe {
            System.alloc_zeroed(layout)
        })
    }
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's contract.
        self.note("realloc", size, || unsafe {
            System.realloc(block, layout, size)
        })
    }
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.note("dealloc", 0, || block);
        // SAFETY: the caller's contract.
        unsafe { System.dealloc(block, layout) }
    }
}

#[test]
fn each_method_reaches_its_namesake_and_null_is_not_counted() {
    let spy = Spy(Mutex::new(Vec::with_capacity(16)));
    let (wrapped, small, large) = (
        Alloc::new(&spy),
        Layout::new::<u64>(),
        Layout::new::<[u64; 500]>(),
    );
    // SAFETY: each block is freed once, with its layout.
    let ((), stats) = measure(|| unsafe {
        let (first, second) = (wrapped.alloc(small), wrapped.alloc_zeroed(small));
        assert!(wrapped.alloc(large).is_null() && wrapped.alloc_zeroed(large).is_null());
        assert!(wrapped.realloc(first, small, large.size()).is_null());
        wrapped.dealloc(wrapped.realloc(first, small, 16), Layout::new::<[u64; 2]>());
        wrapped.dealloc(second, small);
    });
    assert_eq!((stats.allocs, stats.reallocs, stats.frees), (3, 1, 2));
    assert_eq!(
        (stats.bytes, stats.peak_bytes, stats.net_bytes),
        (32, 24, 0)
    );
    let calls = [
        "alloc",
        "alloc_zeroed",
        "alloc",
        "alloc_zeroed",
        "realloc",
        "realloc",
        "dealloc",
        "dealloc",
    ];
    assert_eq!(*spy.0.lock().unwrap(), calls);
}

fn failure(check: impl FnOnce() + std::panic::UnwindSafe) -> String {
    *catch_unwind(check).unwrap_err().downcast().unwrap()
}

#[test]
fn a_broken_budget_names_its_metric_after_the_closure_has_returned() {
    let finished = Mutex::new(false);
    let message =
        failure(|| assert_no_alloc(|| (drop(block(8)), *finished.lock().unwrap() = true).1));
    assert!(*finished.lock().unwrap());
    assert!(
        message.starts_with("over budget: allocations: 1, where the budget is 0"),
        "{message}"
    );
    if cfg!(all(feature = "sites", debug_assertions)) {
        assert!(
            message.contains("1  Vec<u8> at harness/tests/counting.rs:"),
            "{message}"
        );
    }

    let work = || (drop(block(100)), std::mem::forget(block(10))).1;
    Budget::new()
        .allocs(2)
        .bytes(110)
        .peak_bytes(100)
        .leaked_bytes(10)
        .assert(work);
    assert!(failure(|| Budget::new().bytes(109).assert(work)).contains(": bytes: 110"));
    assert!(failure(|| Budget::new().peak_bytes(99).assert(work)).contains("peak bytes: 100"));
    assert!(failure(|| Budget::new().leaked_bytes(9).assert(work)).contains("leaked bytes: 10"));
}

#[test]
fn an_assertion_costs_an_outer_measurement_nothing() {
    assert_eq!(measure(|| assert_no_alloc(|| 1)).1, Stats::default());
}
