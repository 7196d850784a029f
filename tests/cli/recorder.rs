//! The recorder that `cargo boxscore` links into what it builds.

use crate::project::{Project, Ran};

const BOXES: &str =
    "fn boxes(count: u32) { for n in 0..count { drop(std::hint::black_box(Box::new(n))); } }";

fn package(name: &str, more: &str) -> Project {
    Project::with_manifest(&format!(
        "[package]\nname = \"{name}\"\nedition = \"2021\"\n{more}"
    ))
}

/// The allocations of the scenario whose name ends so, and its top line.
fn counted(project: &Project, end: &str) -> (f64, String) {
    let scenarios = project.results().scenarios;
    let scenario = scenarios
        .iter()
        .find(|scenario| scenario.name.ends_with(end))
        .unwrap();
    (
        scenario.per_call.allocs,
        scenario.sites[0].origin.to_string(),
    )
}

#[test]
fn a_librarys_own_allocator_stays_in_use_and_sees_nothing_of_boxscores() {
    let project = package("tallied", "");
    project.write(
        "src/lib.rs",
        "#![forbid(missing_docs)]\n//! Counts.\npub mod tally;",
    );
    let tally = "//! Counts calls.
        use std::{alloc::*, sync::atomic::{AtomicU32, Ordering::SeqCst}};
        /// So far.
        pub static CALLS: AtomicU32 = AtomicU32::new(0);
        struct Tally;
        unsafe impl GlobalAlloc for Tally {
            unsafe fn alloc(&self, layout: Layout) -> *mut u8 { CALLS.fetch_add(1, SeqCst); System.alloc(layout) }
            unsafe fn dealloc(&self, block: *mut u8, layout: Layout) { System.dealloc(block, layout) }
        }
        #[cfg_attr(all(), global_allocator)]
        static TALLY: Tally = Tally;
        /// Where this is.
        pub const PLACE: (&str, u32) = (file!(), line!());";
    project.write("src/tally.rs", tally);
    let test = "#[test] fn own() {
        let calls = || tallied::tally::CALLS.load(std::sync::atomic::Ordering::SeqCst);
        let before = calls();
        boxes(7);
        assert_eq!(calls() - before, 7);
        assert!(tallied::tally::PLACE.0.starts_with(\"src\") && tallied::tally::PLACE.1 == 13);
    }";
    project.write("tests/own.rs", &format!("{BOXES}\n{test}"));
    let run = || {
        Ran::of(
            project
                .cli("run --tests --out out")
                .env("BOXSCORE_PORTABLE", "1"),
        )
    };
    run().expect(0, &[]);
    assert_eq!(
        counted(&project, "/own"),
        (7.0, "Box<u32> at tests/own.rs:1 in boxes".into())
    );
    assert!(!run().text.contains("Compiling"));

    // Cargo must watch the real file, and not its copy.
    project.edit("src/tally.rs", "fetch_add(1,", "fetch_add(2,");
    run().expect(2, &["left: 14"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_static_build_is_recorded_with_a_child_that_has_no_environment() {
    let project = package("fixed", "");
    project.write(
        "src/main.rs",
        &format!("{BOXES}\nfn main() {{ boxes(1000) }}"),
    );
    let test = "#[test] fn child() {
        assert!(std::process::Command::new(env!(\"CARGO_BIN_EXE_fixed\")).env_clear().status().unwrap().success());
    }";
    project.write("tests/child.rs", test);
    let run = |words: &str| {
        let words = format!(
            "{words} --profile dev --out out --target {}",
            boxscore_builder::HOST
        );
        Ran::of(
            project
                .cli(&words)
                .env("RUSTFLAGS", "-Ctarget-feature=+crt-static"),
        )
        .expect(0, &[]);
    };
    for (words, name) in [("run --tests", "/child"), ("profile", "fixed")] {
        run(words);
        let (allocs, line) = counted(&project, name);
        assert_eq!(
            (allocs as u32 / 100, line.as_str()),
            (10, "Box<u32> at src/main.rs:1 in boxes")
        );
    }
}

#[test]
fn the_unit_tests_of_a_proc_macro_count_what_std_allocates() {
    let project = package("derived", "[lib]\nproc-macro = true");
    project.write(
        "src/lib.rs",
        "#[test] fn text() { drop(format!(\"{}{}\", std::hint::black_box(1), 2)); }",
    );
    Ran::of(
        project
            .cli("run --tests --out out")
            .env("BOXSCORE_PORTABLE", "1"),
    )
    .expect(0, &[]);
    assert_eq!(counted(&project, "/text").0, 1.0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_block_with_a_protected_page_is_freed_as_it_is_without_boxscore() {
    let project = package("guarded", "");
    let source = r#"
        unsafe extern "C" { fn mprotect(start: usize, length: usize, access: i32) -> i32; }
        #[test] fn frees() {
            let stack = vec![0_u8; 256 << 10];
            assert_eq!(unsafe { mprotect((stack.as_ptr() as usize).next_multiple_of(65536), 65536, 0) }, 0);
        }"#;
    project
        .write("src/lib.rs", source)
        .boxscore("run --tests")
        .expect(0, &[]);
    assert_eq!(project.results().scenarios[0].sites[0].same_content, None);
    assert_eq!(counted(&project, "frees").0, 1.0);
}

#[test]
fn an_allocator_that_a_macro_names_and_that_pools_small_blocks_is_refused() {
    let project = package("pooled", "");
    let source = r#"
        use std::alloc::{GlobalAlloc, Layout, System};
        use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
        static mut POOL: [u128; 100_000] = [0; 100_000];
        static USED: AtomicUsize = AtomicUsize::new(0);
        struct Pooled;
        unsafe impl GlobalAlloc for Pooled {
            unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
                if layout.size() > 16 { return unsafe { System.alloc(layout) } }
                (&raw mut POOL).cast::<u128>().wrapping_add(USED.fetch_add(1, Relaxed)).cast()
            }
            unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
                if layout.size() > 16 { unsafe { System.dealloc(block, layout) } }
            }
        }
        macro_rules! unchanged { ($($all:tt)*) => { $($all)* } }
        unchanged! { #[global_allocator] static ALLOCATOR: Pooled = Pooled; }
        #[test] fn boxes() { std::hint::black_box((Box::new(1_u8), vec![1_u8; 99])); }"#;
    let ran = project
        .write("src/lib.rs", source)
        .boxscore("run --tests")
        .expect(2, &[]);
    assert!(
        ran.text.contains("hides allocations") || ran.text.contains("recorded nothing"),
        "{}",
        ran.text
    );
}

#[test]
fn a_spoiled_cache_is_rebuilt_and_a_failed_build_keeps_the_last_results() {
    let project = package("spoiled", "");
    project.write(
        "src/main.rs",
        "fn main() { std::hint::black_box(Box::new(1)); }",
    );
    let profile = |target: &str| {
        let mut command = project.cli("profile --profile dev --out out");
        command.env("XDG_CACHE_HOME", project.path("cache"));
        Ran::of(command.env("CARGO_TARGET_DIR", project.path(target)))
    };
    // The other tests' cache is the start of this one, which saves building a recorder twice.
    project.boxscore("profile").expect(0, &[]);
    let shared = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("boxscore/recorder");
    for entry in std::fs::read_dir(shared).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        project.write(&format!("cache/boxscore/recorder/{name}"), "spoiled");
    }
    profile("target").expect(0, &["Box<i32> at src/main.rs:1"]);

    project.write("src/main.rs", "broken");
    profile("target").expect(2, &[]);
    assert_eq!(project.results().scenarios[0].name, "spoiled");
    assert!(project.path("out/index.html").exists());
}
