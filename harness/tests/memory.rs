//! The profiler's memory grows with stacks and live blocks, and not with allocations or threads.
#![cfg(all(target_os = "linux", target_env = "gnu"))]
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Sits under boxscore, so it sees boxscore's own memory too.
struct Beneath;

static LIVE: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOC: boxscore::Alloc<Beneath> = boxscore::Alloc::new(Beneath);

// SAFETY: it forwards to `System`.
unsafe impl GlobalAlloc for Beneath {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's contract.
        unsafe { System.alloc(layout) }
    }
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's contract.
        unsafe { System.dealloc(block, layout) }
    }
}

#[test]
fn millions_of_allocations_take_what_ten_thousand_do() {
    let boxes = |count| (0..count).for_each(|n: u32| drop(black_box(Box::new(n))));
    let many = if cfg!(debug_assertions) {
        2_000_000
    } else {
        10_000_000
    };
    let (growth, profile) = boxscore::profile(|| {
        let live = [10_000, many].map(|count| {
            (0..count / 10_000)
                .for_each(|_| std::thread::spawn(move || boxes(10_000)).join().unwrap());
            LIVE.load(Relaxed)
        });
        live[1].saturating_sub(live[0])
    });
    assert!(growth < many as usize / 100, "{growth}");
    assert!(profile.sites().len() < 20);
}
