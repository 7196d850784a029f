//! divan's counting.

#[global_allocator]
static ALLOC: divan::AllocProfiler = divan::AllocProfiler::system();

fn main() {
    peers::time_under(|passes| passes());
}
