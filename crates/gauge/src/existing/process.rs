//! Runs a harness to its end, or until its time is up, and keeps what it printed.

use std::io::{Read, Seek, SeekFrom};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use boxscore_format::recording::journal::ANNOUNCEMENT_END;
use boxscore_runner::process::{Process, ended};
use tempfile::NamedTempFile;

/// Of what a case prints, this much of the start and of the end is read.
const EDGE_BYTES: u64 = 64 << 10;
const LAST_LINES: usize = 40;
/// Far more than any list of cases, or all that a group of them prints.
const MOST_BYTES: u64 = 256 << 20;

pub struct Finished {
    /// Such as `exited with code 3`.
    pub failure: Option<String>,
    pub is_timed_out: bool,
    log: NamedTempFile,
}

pub fn run(command: &mut Command, timeout: Duration) -> Result<Finished> {
    let log = new_log()?;
    command.stdout(log.as_file().try_clone()?);
    run_into(log, command, timeout)
}

/// Also returns its standard output, which is kept apart so that no warning breaks into a line.
pub fn run_for_output(command: &mut Command, timeout: Duration) -> Result<(Finished, String)> {
    let output = new_log()?;
    command.stdout(output.as_file().try_clone()?);
    let finished = run_into(new_log()?, command, timeout)?;
    Ok((finished, read(&output, 0, MOST_BYTES)?))
}

/// A pipe would stay open for as long as any process that a test leaves behind.
fn new_log() -> Result<NamedTempFile> {
    boxscore_host::scratch::new_file()
}

/// The log is opened anew, since the process that writes it shares the position of the first handle.
fn read_bytes(log: &NamedTempFile, start: u64, most: u64) -> Result<Vec<u8>> {
    let mut file = log.reopen()?;
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn read(log: &NamedTempFile, start: u64, most: u64) -> Result<String> {
    Ok(String::from_utf8_lossy(&read_bytes(log, start, most)?).into())
}

/// The time limit is for each case, so it starts anew while the harness keeps announcing cases.
fn run_into(log: NamedTempFile, command: &mut Command, timeout: Duration) -> Result<Finished> {
    command
        .stdin(Stdio::null())
        .stderr(log.as_file().try_clone()?);
    let mut process = Process::start(command).context("cannot start it")?;
    // A case that runs alone is announced once.
    let mut announced = 1;
    let status = loop {
        if let Some(status) = process.wait(timeout)? {
            break Some(status);
        }
        let output = read(&log, 0, MOST_BYTES)?;
        let now = output
            .lines()
            .filter(|line| line.starts_with("test ") && line.contains(ANNOUNCEMENT_END))
            .count();
        if now <= std::mem::replace(&mut announced, now) {
            break None;
        }
    };
    let failure = match status {
        Some(status) if status.success() => None,
        Some(status) => Some(ended(status).to_string()),
        None => Some(format!(
            "ran for over {} s; --timeout allows more",
            timeout.as_secs_f64()
        )),
    };
    Ok(Finished {
        failure,
        is_timed_out: status.is_none(),
        log,
    })
}

pub fn last_lines_of(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(&output[output.len().saturating_sub(EDGE_BYTES as usize)..]);
    let lines = Vec::from_iter(text.trim().lines());
    lines[lines.len().saturating_sub(LAST_LINES)..].join("\n")
}

impl Finished {
    /// The start and the end of what it printed, which is where a harness speaks.
    pub fn edges(&self) -> Result<String> {
        let end = self
            .log
            .as_file()
            .metadata()?
            .len()
            .saturating_sub(EDGE_BYTES);
        Ok(read(&self.log, 0, EDGE_BYTES)? + &read(&self.log, end.max(EDGE_BYTES), EDGE_BYTES)?)
    }

    pub fn last_lines(&self) -> Result<String> {
        let start = self
            .log
            .as_file()
            .metadata()?
            .len()
            .saturating_sub(EDGE_BYTES);
        Ok(last_lines_of(&read_bytes(&self.log, start, EDGE_BYTES)?))
    }

    /// All that it printed.
    pub fn output(&self) -> Result<Vec<u8>> {
        read_bytes(&self.log, 0, MOST_BYTES)
    }

    /// Passes all of it on to standard error.
    pub fn show(&self) -> Result<()> {
        _ = std::io::copy(&mut self.log.reopen()?, &mut std::io::stderr().lock());
        Ok(())
    }
}
