//! boxscore's call sites.

#[global_allocator]
static ALLOC: boxscore::Alloc = boxscore::Alloc::system();

fn main() {
    peers::time_under(|passes| assert!(boxscore::profile(passes).1.stats().allocs > 0));
}
