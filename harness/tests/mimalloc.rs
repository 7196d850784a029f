//! Counting on top of mimalloc.
#![cfg(target_os = "linux")]

mod inner_allocator;

#[global_allocator]
static ALLOC: boxscore::Alloc<mimalloc::MiMalloc> = boxscore::Alloc::new(mimalloc::MiMalloc);
