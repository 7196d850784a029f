//! Counting on top of jemalloc.
#![cfg(target_os = "linux")]

mod inner_allocator;

#[global_allocator]
static ALLOC: boxscore::Alloc<tikv_jemallocator::Jemalloc> =
    boxscore::Alloc::new(tikv_jemallocator::Jemalloc);
