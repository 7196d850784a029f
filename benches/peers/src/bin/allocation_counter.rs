//! allocation-counter's counting. The crate installs its own allocator.

fn main() {
    peers::time_under(|passes| _ = allocation_counter::measure(passes));
}
