//! What `profile` says about time, about recursion, and about one edit after another.
#![cfg(target_os = "linux")]

use crate::project::Project;

/// One line maps a large buffer, and the other allocates far more often, at little cost. A
/// thread that sleeps takes no time. Then a tree is built up, and freed at the end.
const PROGRAM: &str = r#"use std::hint::black_box;
fn main() {
    std::thread::spawn(std::thread::park);
    let Some(rounds) = std::env::args().nth(1) else { return };
    let large = 64 << 20;
    for _ in 0..50_000 {
        drop(black_box(Vec::<u8>::with_capacity(large))); // costly
    }
    let mut tree = Vec::new();
    for turn in 0..rounds.parse().unwrap() {
        tree.push(walk(turn, 24));
    }
}
#[inline(never)]
fn walk(path: u32, depth: u32) -> Box<u32> {
    match (depth, path.wrapping_mul(2_654_435_761) >> depth & 3) {
        (0, _) => Box::new(path), // leaf
        (_, 0) => black_box(walk(path, depth - 1)),
        (_, 1) => black_box((walk(path, depth - 1), 1)).0,
        (_, 2) => black_box((walk(path, depth - 1), 2, 2)).0,
        _ => black_box((walk(path, depth - 1), 3, 3, 3)).0,
    }
}
"#;

#[test]
fn lines_are_ranked_by_time_and_compared_with_the_last_profile() {
    let project = Project::with_manifest("[package]\nname = \"timed\"\nedition = \"2024\"\n");
    project.write("src/main.rs", PROGRAM);
    let profile = |words: &str| project.plain(&format!("profile --out out --export pprof {words}"));

    let ran = profile("-- 200000").expect(0, &["of its CPU time went to allocating"]);
    for absent in ["Since", "growing", "unknown line", "Resident"] {
        assert!(!ran.text.contains(absent), "{}", ran.text);
    }
    let program = project.scenario("timed");
    let on_line = |line| {
        let sites = program.sites.iter();
        sites.filter(move |site| site.origin.line == Some(line))
    };
    let share = |line| on_line(line).filter_map(|it| it.time_share).sum::<f64>();
    assert!(share(7) > 0.5 && share(7) > 5.0 * share(17), "{}", ran.text);
    assert!((share(7)..=1.0).contains(&program.time_share.unwrap()));
    assert_eq!(on_line(17).map(|site| site.allocs).sum::<f64>(), 200_000.0);
    assert!(on_line(17).count() <= 4, "{}", on_line(17).count());

    let ran = profile("").expect(0, &["too short to tell"]);
    assert!(!ran.text.contains("Since") && project.scenario("timed").time_share.is_none());

    project.edit(
        "src/main.rs",
        "    let mut tree = Vec::new();",
        "\n    let mut tree = Vec::new();",
    );
    project.edit(
        "src/main.rs",
        "Box::new(path), // leaf",
        "{ black_box(Box::new(path)); Box::new(path) }",
    );
    let since = [
        "Since the last profile",
        "allocations 200,000 -> 400,000 (+100%)",
    ];
    profile("-- 200000").expect(0, &since);
}
