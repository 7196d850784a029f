//! dhat's call sites, with whole stacks.

#[global_allocator]
static ALLOC: dhat::Alloc = dhat::Alloc;

fn main() {
    peers::time_under(|passes| {
        let _profiler = dhat::Profiler::builder()
            .testing()
            .trim_backtraces(None)
            .build();
        passes();
    });
}
