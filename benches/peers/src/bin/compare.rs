//! Runs each tool's binary on each workload, in turns, and prints the tables.

use std::process::Command;

use peers::WORKLOADS;

/// A tool's name, and its command. The first tool is the bare allocator and the second is boxscore.
type Tool = (&'static str, &'static [&'static str]);

const COUNTING: [Tool; 5] = [
    ("System", &["target/release/system"]),
    ("boxscore", &["target/release/measure"]),
    ("stats_alloc", &["target/release/stats_alloc"]),
    ("allocation-counter", &["target/release/allocation_counter"]),
    ("divan", &["target/release/divan"]),
];
const SITES: [Tool; 5] = [
    ("System", &["target/release/system"]),
    ("boxscore", &["target/release/profile"]),
    ("heapscope", &["target/frame-pointers/release/heapscope"]),
    ("heaptrack", &["heaptrack", "--output", "target/heaptrack", "target/release/system"]),
    ("dhat", &["target/release/dhat"]),
];

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("counting") => counting(&best_times(&COUNTING, &WORKLOADS[..5], 15)),
        Some("sites") => sites(&best_times(&SITES, &WORKLOADS, 5)),
        _ => eprintln!("usage: run.sh counting | sites | types"),
    }
}

/// For each workload, the cold and the warm seconds of one operation under each tool.
fn best_times(tools: &[Tool; 5], workloads: &[(&str, u32)], rounds: u32) -> Vec<[[f64; 5]; 2]> {
    let mut best = vec![[[f64::MAX; 5]; 2]; workloads.len()];
    for round in 1..=rounds {
        eprintln!("round {round} of {rounds}");
        for ((workload, operations), best) in workloads.iter().zip(&mut best) {
            for (tool, (name, command)) in tools.iter().enumerate() {
                let output = Command::new(command[0]).args(&command[1..]).arg(workload).output().expect(name);
                let text = String::from_utf8_lossy(&output.stdout);
                let times = text.lines().find_map(|line| line.strip_prefix("seconds ")).expect(name);
                for (best, seconds) in best.iter_mut().zip(times.split(' ')) {
                    best[tool] = best[tool].min(seconds.parse::<f64>().unwrap() / f64::from(*operations));
                }
            }
        }
    }
    best
}

fn table(
    title: &str,
    tools: &[Tool; 5],
    times: impl Iterator<Item = [f64; 5]>,
    ratios: &[(&str, fn([f64; 5]) -> f64)],
) {
    let headers: Vec<_> = tools.iter().map(|tool| tool.0).chain(ratios.iter().map(|ratio| ratio.0)).collect();
    println!("\n| {title} | {} |\n|---|{}", headers.join(" | "), "--:|".repeat(headers.len()));
    for ((workload, operations), times) in WORKLOADS.iter().zip(times) {
        let (unit, scale, digits) = if *operations > 1 { ("ns", 1e9, 1) } else { ("µs", 1e6, 0) };
        let cells = times.iter().map(|time| format!("{:.digits$}", time * scale));
        let cells: Vec<_> = cells.chain(ratios.iter().map(|(_, ratio)| format!("{:.2}", ratio(times)))).collect();
        println!("| {workload}, {unit} | {} |", cells.join(" | "));
    }
}

fn counting(times: &[[[f64; 5]; 2]]) {
    table(
        "Warm",
        &COUNTING,
        times.iter().map(|[_, warm]| *warm),
        &[("boxscore ÷ System", |t| t[1] / t[0]), ("stats_alloc ÷ boxscore", |t| t[2] / t[1])],
    );
}

fn sites(times: &[[[f64; 5]; 2]]) {
    fn peer(times: [f64; 5]) -> f64 {
        times[2..].iter().copied().fold(f64::MAX, f64::min)
    }
    let lead: (_, fn([f64; 5]) -> f64) = ("Fastest peer ÷ boxscore", |t| peer(t) / t[1]);
    let ratios = [
        lead,
        ("dhat ÷ boxscore", |t| t[4] / t[1]),
        ("Share of that peer's added time", |t| (t[1] - t[0]) / (peer(t) - t[0])),
    ];
    table("Warm", &SITES, times.iter().map(|[_, warm]| *warm), &ratios);
    table("Cold", &SITES, times.iter().map(|[cold, _]| *cold), &[lead]);
}
