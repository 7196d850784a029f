//! Checks that the recorder sees every allocation of a program that has its own global allocator.
//!
//! The program is started once for the check. The recorder calls its allocator with known sizes and
//! exits before `main`, and the recording must then show those allocations.

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use boxscore_format::recording::{Tally, witness};
use boxscore_runner::process::Process;

use super::binary::Binary;
use super::folder::{Recordings, Way};

const PATIENCE: Duration = Duration::from_secs(20);

const BUILD_IT: &str = "Run `cargo boxscore profile` in its package, and let that build it";
const TURN_IT_OFF: &str = "boxscore sees the system's allocator, any that passes each call on to it, \
    and that of a program that it builds, unless a procedural macro names it. Turn any other off";

/// Fails if the recorder would miss allocations of `binary`, or if that cannot be checked. `usual`
/// is the command that normally runs it, whose environment it may need in order to load.
pub fn check(binary: &Binary, usual: Option<&Command>) -> Result<()> {
    // A recorder that wraps the allocator sees each call, whatever the allocator does.
    if binary.is_wrapped() {
        return Ok(());
    }
    ensure!(
        !binary.defines_malloc(),
        "it has a `malloc` of its own, so its allocations cannot be seen. {TURN_IT_OFF}"
    );
    if binary.has_known_allocator() || !binary.is_rust() {
        return Ok(());
    }
    for (symbol, name) in [("_rjem_sdallocx", "jemalloc"), ("mi_free", "mimalloc")] {
        ensure!(
            !binary.defines(symbol),
            "it has {name} built in, so its allocations cannot be seen. {BUILD_IT}"
        );
    }
    let Some(alloc) = binary.distance_to("__rust_alloc") else {
        // `__rust_alloc` was inlined, so only debug information tells whether it is std's default.
        let is_own = binary.contains("__rust_alloc\0") && !binary.contains("__rdl_alloc\0");
        ensure!(
            !is_own,
            "it has a global allocator of its own, which cannot be checked since it was inlined. Build it without `lto`, or turn that allocator off"
        );
        return Ok(());
    };
    let dealloc = binary.distance_to("__rust_dealloc");
    let functions = witness::Functions { alloc, dealloc };

    let mut command = Command::new(&binary.path);
    for (name, value) in usual.into_iter().flat_map(Command::get_envs) {
        command.envs(value.map(|value| (name, value)));
    }
    command.env(witness::VARIABLE, functions.to_string());
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let recordings = Recordings::of(&mut command, Way::Preloaded)?;
    let status = Process::start(&mut command)?.wait(PATIENCE)?;
    ensure!(
        status.is_some_and(|status| status.success()),
        "it has a global allocator of its own, which did not work before `main`, and so cannot be checked. {TURN_IT_OFF}"
    );
    let recording = recordings.of_program(&binary.path)?;
    let tallies = || recording.stacks.iter().map(|stack| &stack.tally);
    let sizes = || witness::requests().map(|(size, _)| size as i64);
    ensure!(
        tallies().map(Tally::allocs).sum::<i64>() == sizes().count() as i64
            && tallies().map(|tally| tally.bytes).sum::<i64>() == sizes().sum::<i64>(),
        "its global allocator is its own, and hides allocations. {TURN_IT_OFF}"
    );
    Ok(())
}
