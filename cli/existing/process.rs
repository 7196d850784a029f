//! Runs a harness to its end, or until its time is up.

use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use wait_timeout::ChildExt;

use crate::program;

pub(super) struct Finished {
    pub id: u32,
    /// Such as `exited with code 3`.
    pub failure: Option<String>,
    /// Both streams.
    pub output: String,
}

pub(super) fn run(command: &mut Command, timeout: Duration) -> Result<Finished> {
    // A pipe would stay open for as long as any process that a test leaves behind.
    let mut log = tempfile::tempfile().context("cannot make a temporary file")?;
    command.stdin(Stdio::null());
    command.stdout(log.try_clone()?).stderr(log.try_clone()?);
    let mut child = command.spawn().context("cannot start it")?;
    let failure = match child.wait_timeout(timeout)? {
        Some(status) if status.success() => None,
        Some(status) => Some(program::ended(status).to_string()),
        None => {
            child.kill()?;
            child.wait()?;
            let seconds = timeout.as_secs_f64();
            Some(format!("ran for over {seconds} s; --timeout allows more"))
        }
    };
    let mut output = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut output)?;
    Ok(Finished {
        id: child.id(),
        failure,
        output: String::from_utf8_lossy(&output).into(),
    })
}
