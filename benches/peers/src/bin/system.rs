//! The bare allocator. heaptrack runs this one too.

#[global_allocator]
static ALLOC: std::alloc::System = std::alloc::System;

fn main() {
    peers::time_under(|passes| passes());
}
