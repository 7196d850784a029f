//! For each real crate: the share of allocations with a type, and the time to resolve its profile.
//! Give any argument to see the top sites too.

#[global_allocator]
static ALLOC: boxscore::Alloc = boxscore::Alloc::system();

fn main() {
    println!("| | Allocations | Stacks | With a type | Resolving, ms |\n|---|--:|--:|--:|--:|");
    for (name, _) in peers::WORKLOADS.into_iter().skip(3).rev() {
        let ((), profile) = boxscore::profile(peers::workload(name));
        let start = std::time::Instant::now();
        let (sites, allocs) = (profile.sites(), profile.stats().allocs);
        let milliseconds = start.elapsed().as_millis();
        let typed: u64 = sites
            .iter()
            .filter(|site| site.origin.type_path.is_some())
            .map(|site| site.allocs)
            .sum();
        println!(
            "| {name} | {allocs} | {} | {:.1}% | {milliseconds} |",
            sites.len(),
            typed as f64 * 100.0 / allocs as f64
        );
        for site in sites
            .iter()
            .take(if std::env::args().len() > 1 { 25 } else { 0 })
        {
            let in_crate = |frame: &&boxscore::Frame| {
                frame
                    .file
                    .as_ref()
                    .is_some_and(|file| file.contains('-') && !file.starts_with("hashbrown"))
            };
            let place = profile
                .stack(site)
                .find(in_crate)
                .map(|frame| (&frame.file, frame.line));
            println!("    {} {} {place:?}", site.allocs, site.origin.label());
        }
    }
}
