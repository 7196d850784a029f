//! dhat, stats_alloc and boxscore must agree on every scenario. This binary has one test, because
//! the other two count the whole process.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use boxscore::Suite;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region};

static OURS: boxscore::Alloc = boxscore::Alloc::system();

thread_local!(static CURRENT: Cell<&'static dyn GlobalAlloc> = const { Cell::new(&System) });

/// All three sit on `System`, so one may free what another allocated.
struct Switch;

#[global_allocator]
static SWITCH: Switch = Switch;

// SAFETY: it forwards to allocators that share one heap.
unsafe impl GlobalAlloc for Switch {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract.
        unsafe { CURRENT.get().alloc(layout) }
    }
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's contract.
        unsafe { CURRENT.get().realloc(block, layout, size) }
    }
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract.
        unsafe { CURRENT.get().dealloc(block, layout) }
    }
}

/// Each scenario's blocks and bytes in its first call, as `count` sees them under `allocator`.
fn under(
    allocator: &'static dyn GlobalAlloc,
    count: impl Fn(&mut dyn FnMut()) -> (u64, u64),
) -> Vec<(String, (u64, u64))> {
    let mut suite = Suite::of(boxscore_scenarios::scenarios);
    CURRENT.set(allocator);
    let counts = suite
        .scenarios()
        .iter_mut()
        .map(|scenario| (scenario.name().into(), scenario.run(&count)))
        .collect();
    CURRENT.set(&System);
    counts
}

#[test]
fn blocks_and_bytes_agree() {
    let ours = under(&OURS, |call| {
        let (_, profile) = boxscore::profile(call);
        let sites = profile.sites().iter().fold((0, 0), |sum, site| {
            (sum.0 + site.allocs, sum.1 + site.bytes)
        });
        assert_eq!(sites, (profile.stats().allocs, profile.stats().bytes));
        sites
    });
    let dhat = under(&dhat::Alloc, |call| {
        let _profiler = dhat::Profiler::builder()
            .testing()
            .trim_backtraces(Some(4))
            .build();
        call();
        let stats = dhat::HeapStats::get();
        (stats.total_blocks, stats.total_bytes)
    });
    assert_eq!(ours, dhat);

    // stats_alloc counts a `realloc` apart, and only by the bytes that it adds. So where a
    // scenario resizes a block, the net bytes are compared in place of the total.
    let stats_alloc = under(&INSTRUMENTED_SYSTEM, |call| {
        let region = Region::new(&INSTRUMENTED_SYSTEM);
        call();
        let change = region.change();
        let net = change
            .bytes_allocated
            .wrapping_sub(change.bytes_deallocated);
        (
            (change.allocations + change.reallocations) as u64,
            if change.reallocations == 0 {
                change.bytes_allocated
            } else {
                net
            } as u64,
        )
    });
    let comparable = under(&OURS, |call| {
        let stats = boxscore::measure(call).1;
        (
            stats.allocs,
            if stats.reallocs == 0 {
                stats.bytes
            } else {
                stats.net_bytes.cast_unsigned()
            },
        )
    });
    assert_eq!(comparable, stats_alloc);
}
