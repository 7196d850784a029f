//! boxscore's counting.

#[global_allocator]
static ALLOC: boxscore::Alloc = boxscore::Alloc::system();

fn main() {
    peers::time_under(|passes| assert!(boxscore::measure(passes).1.allocs > 0));
}
