//! Finds one test or benchmark by its name, for a snapshot of its heap.

use std::process::Command;

use anyhow::{Result, bail};
use boxscore_builder::{Executable, Flavour, Project};
use boxscore_format::results::Source;
use boxscore_runner::DEFAULT_TIMEOUT;

use super::binaries::verb;
use super::harness::Harness;
use super::targets::scenario_name;

const MOST_NAMED: usize = 10;

pub struct Case {
    /// The name under which `cargo boxscore run` reports this test or benchmark.
    pub name: String,
    pub binary: Executable,
    /// The command that runs this case alone, and once.
    pub command: Command,
}

/// Builds the project with debug information on the layout of every type, and finds one test or
/// benchmark. `wanted` is its scenario's name, the harness's name for it, or a part of either.
/// Fails unless just one matches.
pub fn find_case(project: &Project, source: Source, wanted: &str) -> Result<Case> {
    let flags = Vec::from_iter((source == Source::Tests).then(|| "--tests".into()));
    let mut binaries = project.build(verb(source), &flags, Flavour::Described)?;
    let mut found = Vec::new();
    for (index, binary) in binaries.iter().enumerate() {
        let Some((harness, names)) = Harness::with_cases(binary, source, DEFAULT_TIMEOUT)? else {
            continue;
        };
        for own_name in names {
            let name = scenario_name(binary, &own_name);
            if name.contains(wanted) {
                let mut command = binary.command();
                harness.choose(&mut command, Some(&own_name));
                let last_part = own_name.rsplit("::").next().unwrap_or_default();
                let is_whole = [&name, &own_name, last_part].contains(&wanted);
                found.push((is_whole, name, index, command));
            }
        }
    }
    if found.iter().any(|&(is_whole, ..)| is_whole) {
        found.retain(|&(is_whole, ..)| is_whole);
    }
    if let count @ 2.. = found.len() {
        let names = Vec::from_iter(found.iter().take(MOST_NAMED).map(|(_, name, ..)| &**name));
        let names = names.join("\n  ");
        bail!("{count} names contain {wanted:?}. Give one whole name, such as:\n  {names}");
    }
    let Some((_, name, index, command)) = found.pop() else {
        bail!(
            "no name contains {wanted:?}. Choose other packages with -p or --workspace, or turn on their features"
        );
    };
    Ok(Case {
        name,
        binary: binaries.swap_remove(index),
        command,
    })
}
