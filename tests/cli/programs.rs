//! Whole programs, with no change to them.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use boxscore_format::results::{Ended, ScenarioResult};

use crate::built::{self, PROGRAM, of_size};
use crate::prebuilt;
use crate::project::{ALLOCATOR_LINE, Project, Ran, manifest};

fn first(project: &Project) -> ScenarioResult {
    project.results().scenarios.remove(0)
}

#[test]
fn every_ending_is_said_first_and_keeps_the_profile() {
    let project = built::package("ending", PROGRAM);
    for (mode, ended, words) in [
        ("exit", Ended::Code(3), "ending exited with code 3"),
        (
            "panic",
            Ended::Code(101),
            "ending exited with code 101, as after a panic",
        ),
        (
            "abort",
            Ended::Signal(6),
            "ending was killed by signal 6 (SIGABRT)",
        ),
        (
            "kill",
            Ended::Signal(9),
            "ending was killed by signal 9 (SIGKILL)",
        ),
    ] {
        let mut command = project.cli(&format!(
            "profile --profile dev --out out --export markdown -- {mode}"
        ));
        let ran =
            Ran::of(command.env("RUST_BACKTRACE", "1")).expect(1, &[words, " at src/main.rs"]);
        let program = first(&project);
        assert_eq!(
            (program.program().unwrap().ended, of_size(&program, 7001)),
            (Some(ended), (1.0, 1.0))
        );
        assert!(
            program.per_call.leaked_bytes < 8000.0,
            "{mode}: {}",
            program.per_call.leaked_bytes
        );
        assert_eq!(
            program
                .own_sites()
                .map(|site| site.leaked_bytes)
                .sum::<f64>(),
            program.per_call.leaked_bytes
        );
        for output in [
            ran.text,
            project.read("out/index.html"),
            project.read("out/summary.md"),
        ] {
            assert!(
                output.contains(words) && !output.contains("per call"),
                "{mode}"
            );
        }
    }
}

#[test]
fn a_signal_reaches_the_program_once_whoever_it_is_sent_to() {
    let project = built::program("signalled");
    for (mode, target, ended) in [
        ("sigwait", "", Ended::Code(0)),
        ("sigwait", "-", Ended::Code(0)),
        ("sleep", "-", Ended::Signal(15)),
    ] {
        let mut command = project.cli(&format!("profile --exec signalled --out out -- {mode}"));
        let mut cli = command
            .process_group(0)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(cli.stdout.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "ready");
        Ran::of(
            project
                .command("bash", "-c")
                .arg(format!("kill -TERM -- {target}{}", cli.id())),
        )
        .expect(0, &[]);
        // Nothing of boxscore's is in the program's own output.
        assert_eq!(lines.count(), 0);
        cli.wait().unwrap();
        assert_eq!(
            first(&project).program().unwrap().ended,
            Some(ended),
            "{mode} {target}"
        );
    }
}

#[test]
fn the_timeline_has_every_peak_and_only_a_leak_is_growing() {
    let project = built::program("serving");
    let ran = project
        .plain("profile --exec serving --out out --live 0.5 -- serve")
        .expect(0, &["had not been seen to end"]);
    let program = first(&project);
    let timeline = program.timeline.as_ref().unwrap();
    for size in [64 << 20, 32 << 20] {
        let holds = |held: &Vec<(u32, u64)>| {
            held.first().is_some_and(|&(site, bytes)| {
                // Its line also holds the leak and the cache.
                bytes >= size && program.sites[site as usize].bytes == size as f64
            })
        };
        let index = timeline
            .held
            .iter()
            .position(holds)
            .expect("a point has it");
        assert!(timeline.points[index].1 >= size as f64);
    }
    let growing: Vec<_> = program
        .sites
        .iter()
        .filter(|site| site.growing)
        .map(|site| site.size_range.0)
        .collect();
    assert_eq!(growing, [7002], "{}", ran.text);
}

#[test]
fn each_process_has_its_own_counts() {
    let project = built::program("parent");
    project
        .plain("profile --exec parent --out out -- family")
        .expect(0, &[]);
    let results = project.results();
    let counts = |size| {
        Vec::from_iter(
            results
                .scenarios
                .iter()
                .map(|process| of_size(process, size).0)
                .filter(|&count| count > 0.0),
        )
    };
    assert_eq!(
        (
            results.scenarios[0].name.as_str(),
            of_size(&results.scenarios[0], 7003).0
        ),
        ("parent", 2.0)
    );
    assert_eq!(
        [7003, 7004, 7005, 7006].map(counts),
        [vec![2.0], vec![1.0], vec![1.0], vec![1.0]]
    );
}

#[test]
fn counts_are_equal_on_any_allocator_and_by_either_way_in() {
    compare_allocators(&prebuilt::dependency("mimalloc"), "mimalloc::MiMalloc");
}

#[test]
#[ignore = "it builds many dependencies, so scripts/slow-checks.sh runs it"]
fn counts_are_equal_on_jemalloc_too() {
    compare_allocators("tikv-jemallocator = \"0.8\"", "tikv_jemallocator::Jemalloc");
}

/// `allocator` is a unit struct in the crate that `dependency` brings.
fn compare_allocators(dependency: &str, allocator: &str) {
    const OWN: &str = "#[global_allocator] static A: Bump = Bump;";

    let project = Project::with_manifest(&(manifest("lined") + dependency));
    project.write("benches/allocs.rs", "").fetch();
    let figures = |example: &str, line: &str, is_portable: bool| {
        project.write(
            &format!("examples/{example}.rs"),
            &format!("{PROGRAM}\n{line}"),
        );
        let mut command = project.cli(&format!(
            "profile --example {example} --profile dev --out out -- mixed"
        ));
        Ran::of(command.env("BOXSCORE_PORTABLE", if is_portable { "1" } else { "0" }))
            .expect(0, &[]);
        let program = first(&project);
        assert_eq!(
            program
                .sites
                .iter()
                .any(|site| site.foreign && site.bytes == 7007.0),
            !is_portable
        );
        (
            program.per_call.allocs,
            program.per_call.reallocs,
            program.per_call.bytes,
        )
    };
    let expected = figures("with_ln", ALLOCATOR_LINE, true);
    assert_eq!(figures("with_ln", ALLOCATOR_LINE, false), expected);
    let bare = format!("#[global_allocator] static A: {allocator} = {allocator};");
    assert_eq!(figures("foreign", &bare, false), expected);
    let counted = format!(
        "#[global_allocator] static A: boxscore::Alloc<{allocator}> = boxscore::Alloc::new({allocator});"
    );
    assert_eq!(figures("counted", &counted, false), expected);

    for (example, line) in [("no_line", ""), ("own_one", OWN)] {
        for is_portable in [true, false] {
            assert_eq!(figures(example, line, is_portable), expected, "{example}");
        }
    }
}

#[test]
fn libraries_that_come_and_go_keep_their_own_frames() {
    let project = built::program("loader");
    for name in ["one", "two"] {
        project.write(&format!("{name}.c"), &format!("static void in_{name}(void (*call)(void)) {{ call(); }}\nvoid enter(void (*call)(void)) {{ in_{name}(call); }}\n"));
        Ran::of(&mut project.command("cc", &format!("-shared -fPIC -o {name}.so {name}.c")))
            .expect(0, &[]);
    }
    project
        .plain("profile --exec loader --out out -- plugins")
        .expect(0, &[]);
    let program = first(&project);
    let mut stacks = Vec::new();
    for site in program
        .sites
        .iter()
        .filter(|site| site.size_range.0 == 7008)
    {
        let names: Vec<_> = program
            .stack(site)
            .map(|frame| frame.function.as_str())
            .collect();
        assert!(
            names.contains(&"program::main") && site.allocs == 3.0,
            "{names:?}"
        );
        stacks.extend(names.into_iter().filter(|name| name.starts_with("in_")));
    }
    stacks.sort_unstable();
    assert_eq!(stacks, ["in_one", "in_two"]);
}

#[test]
fn a_bare_name_is_the_first_executable_file_in_the_path() {
    let (installed, project) = (built::program("tool"), Project::empty());
    project.write("notes/tool", "This file is not a program.");
    let search = std::env::join_paths([project.path("notes"), installed.path("")]).unwrap();
    let mut command = project.cli("profile --out out --exec tool -- mixed");
    Ran::of(command.env("PATH", search)).expect(0, &["Vec<u8> at src/main.rs"]);
}

#[test]
fn a_built_program_is_recorded_or_refused_with_the_fix() {
    let project = built::package("prebuilt", PROGRAM);
    let compiled = project
        .target_folder()
        .join("boxscore-build-7/debug/prebuilt");
    project
        .plain("profile --profile dev --out out -- mixed")
        .expect(0, &[]);
    let allocs = first(&project).per_call.allocs;
    let bare = Project::empty();
    std::fs::copy(&compiled, bare.path("a b")).unwrap();
    let exec = |mode: &str| {
        let mut command = bare.cli("profile --out out --exec");
        command
            .args(["a b", "--", mode])
            .env("LD_PRELOAD", "libm.so.6");
        command
            .env("TMPDIR", bare.path(""))
            .env("XDG_CACHE_HOME", bare.path(""));
        Ran::of(&mut command)
    };
    exec("mixed").expect(0, &["likely Vec<u8> at src/main.rs"]);
    assert_eq!(first(&bare).per_call.allocs, allocs);
    exec("full").expect(0, &["went on", "The profile is partial"]);

    Ran::of(bare.command("strip", "").arg("a b")).expect(0, &[]);
    exec("mixed").expect(0, &["this program is stripped"]);
    assert!(
        first(&bare)
            .frames
            .iter()
            .any(|frame| frame.function.starts_with("a b+0x"))
    );
    Ran::of(bare.command("chmod", "u+s").arg("a b")).expect(0, &[]);
    exec("mixed").expect(2, &["setuid"]);

    std::fs::remove_file(bare.path("a b")).unwrap();
    std::fs::copy(&compiled, bare.path("a b")).unwrap();
    exec("replace").expect(0, &["replaced while it ran"]);
    exec("mixed").expect(2, &["is not executable"]);
    bare.write("fixed.c", "int main(void) { return 0; }");
    Ran::of(&mut bare.command("cc", "-static -o fixed fixed.c")).expect(0, &[]);
    bare.plain("profile --exec fixed --out out")
        .expect(2, &["linked statically"]);
}

#[test]
fn the_last_profile_is_in_a_private_cache_and_not_among_the_reports() {
    let project = Project::empty();
    let profile = || {
        let mut command = project.cli("profile --exec sh --out out -- -c true");
        Ran::of(command.env("XDG_CACHE_HOME", project.path("cache"))).expect(0, &[])
    };
    assert!(!profile().text.contains("the last profile"));
    profile().expect(0, &["the last profile"]);

    let reports = project.path("out").read_dir().unwrap();
    let mut names = Vec::from_iter(reports.map(|entry| entry.unwrap().file_name()));
    names.sort();
    assert_eq!(names, ["index.html", "results.json"]);
    let kept = project.path("cache/boxscore/profiles").metadata().unwrap();
    assert_eq!(kept.permissions().mode() & 0o777, 0o700);
}
