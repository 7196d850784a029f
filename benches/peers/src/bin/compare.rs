//! Runs each tool's binary on each workload, in turns, and prints the tables.

use std::process::Command;

use peers::WORKLOADS;

/// A tool's name, and its command. The first tool is the bare allocator and the second is boxscore.
type Tool = (&'static str, &'static [&'static str]);

/// A column's title, and how to work it out from the tools' times.
type Ratio = (&'static str, fn(&[f64]) -> f64);

const COUNTING: &[Tool] = &[
    ("System", &["target/release/system"]),
    ("boxscore", &["target/release/measure"]),
    ("null check", &["target/release/null_check"]),
    ("stats_alloc", &["target/release/stats_alloc"]),
    ("allocation-counter", &["target/release/allocation_counter"]),
    ("divan", &["target/release/divan"]),
];
const SITES: &[Tool] = &[
    ("System", &["target/release/system"]),
    ("boxscore", &["target/release/profile"]),
    ("heapscope", &["target/frame-pointers/release/heapscope"]),
    (
        "heaptrack",
        &[
            "heaptrack",
            "--output",
            "target/heaptrack",
            "target/release/system",
        ],
    ),
    ("dhat", &["target/release/dhat"]),
];

const RECORDS: &[Tool] = &[
    ("System", &["target/release/system"]),
    ("unwind tables", &["target/release/profile"]),
    ("frame records", &["target/frame-records/release/profile"]),
];

/// The best seconds of one operation of a workload, under each tool.
#[derive(Clone)]
struct Times {
    cold: Vec<f64>,
    warm: Vec<f64>,
}

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("counting") => counting(),
        Some("sites") => sites(),
        Some("records") => records(),
        _ => eprintln!("usage: run.sh counting | sites | records | types"),
    }
}

fn counting() {
    let times = best_times(COUNTING, &WORKLOADS[..5], 15);
    let ratios: [Ratio; 2] = [
        ("boxscore ÷ System", |times| times[1] / times[0]),
        ("boxscore ÷ null check", |times| times[1] / times[2]),
    ];
    table(
        "Warm",
        COUNTING,
        times.iter().map(|times| &times.warm),
        &ratios,
    );
}

fn sites() {
    let times = best_times(SITES, &WORKLOADS, 5);
    let lead: Ratio = ("Fastest peer ÷ boxscore", |times| {
        fastest_peer(times) / times[1]
    });
    let share: Ratio = ("Share of that peer's added time", |times| {
        (times[1] - times[0]) / (fastest_peer(times) - times[0])
    });
    table(
        "Warm",
        SITES,
        times.iter().map(|times| &times.warm),
        &[lead, share],
    );
    table(
        "Cold",
        SITES,
        times.iter().map(|times| &times.cold),
        &[lead],
    );
}

fn records() {
    let times = best_times(RECORDS, &WORKLOADS, 15);
    let ratio: Ratio = ("Ratio of added time", |times| {
        (times[2] - times[0]) / (times[1] - times[0])
    });
    let (warm, cold) = (
        times.iter().map(|times| &times.warm),
        times.iter().map(|times| &times.cold),
    );
    table("Warm", RECORDS, warm, &[ratio]);
    table("Cold", RECORDS, cold, &[ratio]);
}

fn fastest_peer(times: &[f64]) -> f64 {
    times[2..].iter().copied().fold(f64::MAX, f64::min)
}

fn best_times(tools: &[Tool], workloads: &[(&str, u32)], rounds: u32) -> Vec<Times> {
    let unmeasured = vec![f64::MAX; tools.len()];
    let mut all = vec![
        Times {
            cold: unmeasured.clone(),
            warm: unmeasured
        };
        workloads.len()
    ];
    for round in 1..=rounds {
        eprintln!("round {round} of {rounds}");
        for (&(workload, operations), best) in workloads.iter().zip(&mut all) {
            for (index, tool) in tools.iter().enumerate() {
                let (cold, warm) = run(tool, workload);
                best.cold[index] = best.cold[index].min(cold / f64::from(operations));
                best.warm[index] = best.warm[index].min(warm / f64::from(operations));
            }
        }
    }
    all
}

/// The seconds of the first pass, and of the best later one.
fn run((name, command): &Tool, workload: &str) -> (f64, f64) {
    let output = Command::new(command[0])
        .args(&command[1..])
        .arg(workload)
        .output()
        .expect(name);
    let text = String::from_utf8_lossy(&output.stdout);
    let seconds = text.lines().find_map(|line| line.strip_prefix("seconds "));
    let (cold, warm) = seconds
        .and_then(|seconds| seconds.split_once(' '))
        .expect(name);
    (cold.parse().expect(name), warm.parse().expect(name))
}

fn table<'a>(
    title: &str,
    tools: &[Tool],
    rows: impl Iterator<Item = &'a Vec<f64>>,
    ratios: &[Ratio],
) {
    let mut headers: Vec<_> = tools.iter().map(|tool| tool.0).collect();
    headers.extend(ratios.iter().map(|ratio| ratio.0));
    println!("\n| {title} | {} |", headers.join(" | "));
    println!("|---|{}", "--:|".repeat(headers.len()));
    for ((workload, operations), times) in WORKLOADS.iter().zip(rows) {
        let (unit, scale, digits) = if *operations > 1 {
            ("ns", 1e9, 1)
        } else {
            ("µs", 1e6, 0)
        };
        let mut cells: Vec<_> = times
            .iter()
            .map(|time| format!("{:.digits$}", time * scale))
            .collect();
        cells.extend(
            ratios
                .iter()
                .map(|(_, ratio)| format!("{:.2}", ratio(times))),
        );
        println!("| {workload}, {unit} | {} |", cells.join(" | "));
    }
}
