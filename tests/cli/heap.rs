//! `heap`, on a program whose values, variants and holders are known.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use boxscore_format::results::heap::{FindingKind, Heap};

use crate::project::Project;

fn corpus(name: &str) -> Project {
    let project = Project::empty();
    project
        .write(
            "Cargo.toml",
            &format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n"),
        )
        .write("src/main.rs", include_str!("fixtures/heap.rs.txt"));
    project
}

fn heap_of(project: &Project) -> Heap {
    *project.results().scenarios.remove(0).heap.unwrap()
}

#[track_caller]
fn expect_type(heap: &Heap, name: &str, size: u64, values: u64, variants: &[(&str, u64)]) {
    let ty = heap.types.iter().find(|ty| ty.name == name);
    let ty = ty.unwrap_or_else(|| panic!("no {name} in {:#?}", heap.unknown));
    let found = ty
        .variants
        .iter()
        .chain(&ty.behind)
        .map(|variant| (&*variant.name, variant.values));
    assert_eq!(
        (ty.size, ty.values, &Vec::from_iter(found)[..]),
        (size, values, variants),
        "{name}"
    );
}

fn expect_corpus(heap: &Heap) {
    expect_type(
        heap,
        "Event",
        516,
        10_000,
        &[("Tick", 9990), ("Frame", 10), ("Stop", 0)],
    );
    expect_type(heap, "Outer", 24, 400, &[("Inner", 300), ("Number", 100)]);
    expect_type(
        heap,
        "Token",
        24,
        300,
        &[("Word", 100), ("Flag", 100), ("End", 100)],
    );
    expect_type(heap, "Colour", 1, 50, &[("Red", 10), ("Green", 40)]);
    expect_type(
        heap,
        "Option<Box<Link>>",
        8,
        50,
        &[("None", 1), ("Some", 49)],
    );
    expect_type(
        heap,
        "Box<dyn Shape>",
        16,
        100,
        &[("Oblong", 70), ("Square", 30)],
    );
    for (name, size, values) in [
        ("Entry", 200, 500),
        ("Owner", 32, 1),
        ("Leaf", 16, 777),
        ("Queued", 8, 44),
        ("Popped", 24, 25),
        ("Sent", 16, 222),
        ("InArena", 16, 53),
        ("Ring", 40, 2),
    ] {
        expect_type(heap, name, size, values, &[]);
    }
    for (field, bytes, retained) in [
        ("Cache.events", 5_160_000, 5_160_000),
        ("Cache.points", 2400, 4800),
        ("Entry.body", 35_000, 35_000),
        ("Entry.owner", 48, 60),
        ("Cache.chain", 16, 800),
        ("Link.next", 784, 784),
    ] {
        let holder = heap.holders.iter().find(|holder| holder.field == field);
        assert_eq!(
            holder.map(|it| (it.bytes, it.retained_bytes)),
            Some((bytes, retained)),
            "{field}"
        );
    }
    assert!(
        heap.holders
            .iter()
            .any(|holder| holder.path == "Cache.entries > Entry.body")
    );

    for (kind, subject, saves, adds, line) in [
        (
            FindingKind::Box,
            "Event",
            10_000 * (516 - 16) - 10 * 512,
            10,
            9,
        ),
        (FindingKind::Box, "Entry.note", 500 * 160 - 5 * 160, 5, 15),
        (FindingKind::Unbox, "Cache.points", 2400, -300, 40),
        (FindingKind::Spare, "Token::Word.0", 100 * 24, 0, 10),
        (FindingKind::Spare, "Cache.popped", 75 * 24, 0, 39),
        (FindingKind::Duplicate, "Entry.body", 499 * 70, -499, 15),
        (FindingKind::Cycle, "Ring.other", 2 * (56 + 1000), -4, 23),
    ] {
        let finding = heap
            .findings
            .iter()
            .find(|it| it.kind == kind && it.subject == subject);
        let found = finding.map(|it| (it.saves_bytes, it.adds_allocs, it.definition.line));
        assert_eq!(found, Some((saves, adds, Some(line))), "{subject}");
    }
    assert!(
        heap.findings
            .iter()
            .all(|finding| finding.subject != "Link.next")
    );
}

#[test]
fn a_known_heap_reads_exactly_in_debug_and_release() {
    let project = corpus("heaps");
    for profile in ["dev", "release"] {
        let ran = project.plain(&format!(
            "heap --out out --profile {profile} --message-format json"
        ));
        let ran = ran.expect(
            0,
            &[
                "1. box Event at src/main.rs:9",
                "from 516 to 16 bytes",
                "boxscore::box",
            ],
        );
        expect_corpus(&heap_of(&project));
        assert!(
            !(ran.text
                + &project
                    .read("out/results.json")
                    .replace("SECRET-\\\".repeat", ""))
                .contains("SECRET-")
        );
    }
    project.write("before.json", &project.read("out/results.json"));
    project.edit("src/main.rs", "events: (0..10_000)", "events: (0..12_000)");
    project.plain("heap --out out").expect(0, &[]);
    project
        .plain("compare before.json out/results.json --out out")
        .expect(
            1,
            &[
                "+1.03 MB   5.16 MB   6.19 MB  Event",
                "6.19 MB  Cache.events",
            ],
        );

    project
        .boxscore("heap --tests fills")
        .expect(0, &["heaps/bin:heaps/fills holds"]);
    expect_type(
        &heap_of(&project),
        "Event",
        516,
        10_000,
        &[("Tick", 10_000), ("Frame", 0), ("Stop", 0)],
    );
    project
        .boxscore("heap --tests absent")
        .expect(2, &["no name contains \"absent\""]);
}

#[test]
fn the_end_is_what_is_left_or_what_ctrl_c_finds() {
    let project = corpus("ending");
    project
        .boxscore("heap --at end")
        .expect(0, &["cycle Ring.other"]);
    assert!(heap_of(&project).types.iter().all(|ty| ty.name != "Event"));

    let mut command = project.cli("heap --at end --profile dev --out out -- wait");
    let mut running = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    BufReader::new(running.stdout.take().unwrap())
        .read_line(&mut String::new())
        .unwrap();
    project
        .command("kill", &format!("-TERM {}", running.id()))
        .status()
        .unwrap();
    assert_eq!(running.wait().unwrap().code(), Some(1));
    expect_corpus(&heap_of(&project));
}

#[test]
fn edits_are_short_and_holders_lead_to_the_users_code() {
    let project = corpus("lending");
    project.boxscore("heap --tests lends").expect(0, &[]);
    let heap = heap_of(&project);
    let finding = |subject: &str| {
        let finding = heap.findings.iter().find(|it| it.subject == subject);
        finding.map(|it| (it.saves_bytes, &*it.text))
    };
    // Boxing `Pair` as well would save only 2% more.
    let text = "Box the variants Huge, Large. 11 of 1,000 values use them, and Packet would go from 520 to 24 bytes. \
        Boxing only Huge would save 383 kB, and add 1 allocation.";
    assert_eq!(
        finding("Packet"),
        Some((1000 * (520 - 24) - 512 - 10 * 128, text))
    );
    // The tag fits in the padding of `Flagged`, so that variant needs no box.
    let text =
        "Box the variant Pair. 10 of 1,000 values use it, and Mark would go from 24 to 16 bytes.";
    assert_eq!(finding("Mark"), Some((1000 * 8 - 10 * 16, text)));

    let has_holder = |end: &str, bytes: u64| {
        let mut holders = heap.holders.iter();
        holders.any(|it| it.field.ends_with(end) && it.bytes == bytes)
    };
    assert!(has_holder("log in lends", 5000), "{:#?}", heap.holders);
    assert!(has_holder(", under write", 4 * 24), "{:#?}", heap.holders);
}

#[test]
fn shared_text_and_shared_bytes_are_different_holders() {
    let project = corpus("sharing");
    let main = r#"use std::{hint::black_box, rc::Rc};
        struct Pair<T: ?Sized> { one: Rc<T>, other: Rc<T> }
        fn pair<T: ?Sized>(one: Rc<T>) -> Pair<T> { Pair { other: one.clone(), one } }
        fn main() {
            let both = (pair::<str>("a".repeat(984).into()), pair::<[u8]>(vec![1; 1984].into()));
            black_box(Box::leak(Box::new(both)));
        }"#;
    project.write("src/main.rs", main);
    project.boxscore("heap --at end").expect(0, &[]);
    let holders = heap_of(&project).holders;
    let bytes = |field: &str| Some(holders.iter().find(|it| it.field == field)?.bytes);
    assert_eq!(
        [bytes("shared str"), bytes("shared u8")],
        [Some(1000), Some(2000)],
        "{holders:#?}"
    );
}

#[test]
fn a_tests_peak_is_not_its_harnesss_start_up_though_the_output_is_a_pipe() {
    let project = corpus("crowded");
    // libtest's list of all these tests is larger than the one test's own block.
    let others = (0..1000).map(|number| format!("#[test] fn other{number}() {{}}\n"));
    let test = "#[test] fn small() { std::hint::black_box(vec![7_u16; 10_000]); } fn main() {}";
    project.write("src/main.rs", &(String::from_iter(others) + test));
    project.boxscore("heap --tests small").expect(0, &[]);
    expect_type(&heap_of(&project), "u16", 2, 10_000, &[]);
}

#[test]
fn capacity_that_is_filled_after_the_peak_is_not_spare() {
    let project = corpus("filling");
    let main = r#"use std::{collections::HashMap, hint::black_box};
        struct All {
            full: Vec<u64>, half: Vec<u64>, leaked: Vec<u64>, shrunk: Vec<u64>, outgrown: Vec<u64>,
            cleared: HashMap<u64, u64>, idle: HashMap<u64, u64>,
        }
        fn main() {
            let (list, map) = (|| Vec::with_capacity(100_000), || HashMap::with_capacity(7000));
            let mut all = Box::new(All {
                full: list(), half: list(), leaked: list(), shrunk: list(), outgrown: list(), cleared: map(), idle: map(),
            });
            // This free is the first at the peak, so the snapshot is taken here.
            drop(black_box(Box::new(1_u8)));
            all.full.extend(1..=100_000);
            all.half.extend(1..=50_000);
            all.leaked.extend(1..=90_000);
            all.shrunk.extend(1..=80_000);
            all.shrunk.shrink_to_fit();
            all.outgrown.reserve_exact(100_001);
            all.cleared.extend((1..3000).map(|key| (key, key)));
            all.cleared.clear();
            std::mem::forget(std::mem::take(&mut black_box(&mut all).leaked));
            if std::env::args().len() > 1 { std::process::abort() }
        }"#;
    project.write("src/main.rs", main);
    let spare = || {
        let findings = heap_of(&project).findings.into_iter();
        let spare = findings.filter(|it| it.kind == FindingKind::Spare);
        Vec::from_iter(spare.map(|it| format!("{} {}", it.subject, it.saves_bytes)))
    };
    project.boxscore("heap").expect(0, &[]);
    // The idle table has 8,192 buckets of 16 bytes, and a control byte for each.
    let idle = 8192 * 17 + if cfg!(target_arch = "x86_64") { 16 } else { 8 };
    let idle = format!("All.idle {idle}");
    assert_eq!(
        spare(),
        [
            "All.half 400000",
            "All.shrunk 160000",
            &idle,
            "All.leaked 80000"
        ]
    );

    // After an abort, nothing is known of the blocks that were still live.
    let aborted = project.plain("heap --profile dev --out out -- abort");
    aborted.expect(1, &["SIGABRT"]);
    assert_eq!(spare(), ["All.shrunk 160000"]);
}
