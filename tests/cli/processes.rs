//! A profile of several processes is whole, or says what it lacks.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use boxscore_format::results::{Ended, Results};

use crate::built::{self, PROCESSES, of_size};
use crate::project::{Project, Ran};

/// Takes its memory from `System` in one piece.
const CHUNKS: &str = "
struct Chunks;
#[global_allocator]
static ALLOCATOR: Chunks = Chunks;
unsafe impl std::alloc::GlobalAlloc for Chunks {
    unsafe fn alloc(&self, layout: std::alloc::Layout) -> *mut u8 {
        static NEXT: std::sync::Mutex<usize> = std::sync::Mutex::new(0);
        let mut next = NEXT.lock().unwrap();
        if *next == 0 {
            let chunk = std::alloc::Layout::new::<[u64; 1 << 22]>();
            *next = unsafe { std::alloc::System.alloc(chunk) } as usize;
        }
        let block = next.next_multiple_of(layout.align());
        *next = block + layout.size();
        block as *mut u8
    }
    unsafe fn dealloc(&self, _: *mut u8, _: std::alloc::Layout) {}
}
";

/// Aborts if it is given a block that is not its own.
const OWN_MALLOC: &str = "
void abort(void);
static char heap[1 << 24], *next = heap;
void *malloc(unsigned long size) { return (next += (size + 15) & ~15ul) - ((size + 15) & ~15ul); }
void *calloc(unsigned long count, unsigned long size) { return malloc(count * size); }
void free(void *block) { if (block && ((char *)block < heap || (char *)block > next)) abort(); }
void *realloc(void *block, unsigned long size) {
    free(block);
    return block ? __builtin_memmove(malloc(size), block, size) : malloc(size);
}
int main(void) { return 0; }
";

/// Profiles the program that `built::processes` has named `app`.
fn profile(project: &Project, mode: &str, phrases: &[&str]) -> (Ran, Results) {
    let ran = project.plain(&format!("profile --exec app --out out -- {mode}"));
    (ran.expect(0, phrases), project.results())
}

fn count(results: &Results, size: u64) -> f64 {
    results
        .scenarios
        .iter()
        .map(|process| of_size(process, size).0)
        .sum()
}

#[test]
fn daemons_other_users_and_held_locks_are_recorded_whole() {
    let project = built::processes("app");
    for (mode, size, expected) in [
        ("daemon", 7102, 1024.0),
        ("setuid", 7103, 1024.0),
        ("setuid", 7104, 1.0),
        ("locks", 7108, 1.0),
        ("killed", 7109, 1.0),
    ] {
        let (ran, results) = profile(&project, mode, &[]);
        assert_eq!(count(&results, size), expected, "{mode}");
        assert!(
            !ran.text.contains("partial") && !ran.text.contains("not been seen"),
            "{}",
            ran.text
        );
    }
}

#[test]
fn what_is_missing_is_named_and_never_passes_the_gate() {
    let project = built::processes("app");
    project.write("fixed.c", "int main(void) { return 0; }");
    Ran::of(&mut project.command("cc", "-static -o fixed fixed.c")).expect(0, &[]);
    project.write("greedy.c", OWN_MALLOC);
    Ran::of(&mut project.command("cc", "-o greedy greedy.c")).expect(0, &[]);
    for (mode, cause) in [
        (
            "greedy",
            "greedy exited with code 0. The profile is partial: it has a `malloc` of its own",
        ),
        (
            "cleared",
            "app is missing, since it was started with a cleared environment",
        ),
        ("static", "fixed is missing, since it is linked statically"),
        (
            "deep",
            "libm.so.6 allocates is missing, since it was opened with RTLD_DEEPBIND",
        ),
        ("full", "a limit on the size of files"),
        ("helper", "it was still running"),
        ("bare", "as by `_Fork`"),
    ] {
        let (_, results) = profile(&project, mode, &["The profile is partial", cause]);
        assert_eq!(count(&results, 7105), 0.0);
        project.write("saved.json", &project.read("out/results.json"));
        project
            .plain("compare saved.json saved.json --out out")
            .expect(1, &[cause]);
    }
}

#[test]
fn each_program_has_its_own_ending() {
    let project = built::processes("app");
    project.write("script", "#!/bin/sh\n./app child\nexec ./app abort\n");
    Ran::of(&mut project.command("chmod", "+x script")).expect(0, &[]);
    project
        .plain("profile --exec script --out out")
        .expect(1, &["script called `exec`", "app was killed"]);
    let processes = project.results().scenarios;
    let endings = processes
        .iter()
        .map(|process| process.program().unwrap().ended);
    assert_eq!(
        Vec::from_iter(endings),
        [Ended::Exec, Ended::Signal(6), Ended::Code(0)].map(Some)
    );
}

#[test]
fn a_late_leak_grows_behind_a_launcher_and_before_idle_time() {
    let project = built::processes("app");
    project.write(
        "script",
        "#!/bin/sh\nfor n in $(seq 400); do /bin/true; done\n./app leak\n",
    );
    Ran::of(&mut project.command("chmod", "+x script")).expect(0, &[]);
    project
        .plain("profile --exec script --out out")
        .expect(0, &["growing"]);
    let service = project.scenario("app");
    let growing = service.sites.iter().filter(|site| site.growing);
    assert_eq!(
        Vec::from_iter(growing.map(|site| site.size_range.0)),
        [7106]
    );
    let timeline = service.timeline.unwrap();
    assert!(timeline.points.len() > 20 && timeline.resident.is_empty());
    // Its clock has run while the script started 400 other programs.
    let first_use = timeline.points.iter().find(|&&(_, bytes)| bytes > 0.0);
    assert!(first_use.unwrap().0 > 0.05, "{first_use:?}");
}

#[test]
fn many_children_and_threads_take_little_room() {
    let project = built::processes("app");
    let (_, one) = profile(&project, "child", &[]);
    let (ran, results) = profile(&project, "many", &["more scenarios"]);
    assert!(
        ran.text.lines().count() < 60 && results.scenarios.len() == 102,
        "{}",
        ran.text
    );
    let children = results.scenarios[1..]
        .iter()
        .map(|child| child.per_call.allocs);
    assert_eq!(
        children.sum::<f64>(),
        300.0 * one.scenarios[0].per_call.allocs
    );

    let (ran, results) = profile(&project, "crowd", &[]);
    assert_eq!(of_size(&results.scenarios[0], 7107), (1_024_000.0, 0.0));
    let (_, figure) = ran.text.split_once("VmHWM:").unwrap();
    let kibibytes: u64 = figure.split_whitespace().next().unwrap().parse().unwrap();
    assert!(kibibytes * 1024 < 200_000_000, "{kibibytes} KiB");
}

#[test]
fn an_allocator_that_takes_chunks_is_counted_if_boxscore_builds_it_and_else_refused() {
    let project = built::package("chunked", PROCESSES);
    let test = "#[test]\nfn boxes() { block(1); }\n";
    project.write("src/main.rs", &format!("{PROCESSES}{CHUNKS}{test}"));
    let mut linked = project.cli("profile --out out -- child");
    Ran::of(linked.env("CARGO_PROFILE_RELEASE_LTO", "fat")).expect(0, &[]);
    assert_eq!(count(&project.results(), 7101), 1.0);
    project.plain("run --tests --out out").expect(0, &[]);
    assert_eq!(project.results().scenarios[0].per_call.allocs, 1.0);

    project.cargo("build").expect(0, &[]);
    let mut built = project.cli("profile --out out --exec");
    built.arg(project.target_folder().join("debug/chunked"));
    Ran::of(&mut built).expect(2, &["its global allocator is its own"]);
}
