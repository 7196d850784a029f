//! Programs that several tests profile, each compiled only once.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::sync::LazyLock;

use boxscore_format::results::ScenarioResult;

use crate::project::Project;

pub const PROGRAM: &str = include_str!("fixtures/program.rs.txt");
pub const PROCESSES: &str = include_str!("fixtures/processes.rs.txt");

/// A package whose one target is a program with this source.
pub fn package(name: &str, source: &str) -> Project {
    let project = Project::empty();
    let manifest = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n");
    project
        .write("Cargo.toml", &manifest)
        .write("src/main.rs", source);
    project
}

/// A folder in which the file `name` is `PROGRAM`, compiled.
pub fn program(name: &str) -> Project {
    static COMPILED: LazyLock<Vec<u8>> = LazyLock::new(|| compile("program", PROGRAM));
    install(name, &COMPILED)
}

/// A folder in which the file `name` is `PROCESSES`, compiled.
pub fn processes(name: &str) -> Project {
    static COMPILED: LazyLock<Vec<u8>> = LazyLock::new(|| compile("processes", PROCESSES));
    install(name, &COMPILED)
}

fn compile(name: &str, source: &str) -> Vec<u8> {
    let project = package(name, source);
    project.cargo("build").expect(0, &[]);
    std::fs::read(project.target_folder().join("debug").join(name)).unwrap()
}

fn install(name: &str, program: &[u8]) -> Project {
    let project = Project::empty();
    std::fs::write(project.path("compiled"), program).unwrap();
    // Linux refuses to run a file while any process has it open for writing, and a child that
    // another test is starting may have inherited it from this one. So `install` writes the copy.
    assert!(
        project
            .command("install", "compiled")
            .arg(name)
            .status()
            .unwrap()
            .success()
    );
    project
}

/// The allocations of exactly this size, and how many of them are still live.
pub fn of_size(scenario: &ScenarioResult, size: u64) -> (f64, f64) {
    let sites = scenario
        .own_sites()
        .filter(|site| site.size_range == (size, size));
    sites.fold((0.0, 0.0), |sum, site| {
        (sum.0 + site.allocs, sum.1 + site.leaked_blocks)
    })
}
