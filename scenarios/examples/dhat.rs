//! Records one call of each scenario under the dhat crate, into `dhat-heap.json`.
//!
//! `cargo run --release --example dhat -- [FILTER]`

#[global_allocator]
static ALLOC: dhat::Alloc = dhat::Alloc;

fn main() -> std::process::ExitCode {
    let filter = std::env::args().nth(1).unwrap_or_default();
    let mut suite = boxscore::Suite::of(boxscore_scenarios::scenarios);
    let mut chosen: Vec<_> = suite
        .scenarios()
        .iter_mut()
        .filter(|scenario| scenario.name().contains(&filter))
        .collect();
    if chosen.is_empty() {
        eprintln!("error: no scenario's name contains {filter:?}; try `enum/`");
        return 2.into();
    }
    let _profiler = dhat::Profiler::builder().trim_backtraces(None).build();
    chosen
        .iter_mut()
        .for_each(|scenario| scenario.run(|call| call()));
    0.into()
}
