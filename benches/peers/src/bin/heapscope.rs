//! heapscope's call sites.

#[global_allocator]
static ALLOC: heapscope::Alloc = heapscope::Alloc::system();

fn main() {
    peers::time_under(|passes| {
        let _profiler = heapscope::Profiler::builder().no_output().build().unwrap();
        passes();
    });
}
