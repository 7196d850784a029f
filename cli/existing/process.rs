//! Runs a harness to its end, or until its time is up, and keeps what it printed.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use boxscore_runner::process::{Process, ended};

/// Of what a case prints, this much of the start and of the end is read.
const EDGE_BYTES: u64 = 64 << 10;
const LAST_LINES: usize = 40;

pub struct Finished {
    /// Such as `exited with code 3`.
    pub failure: Option<String>,
    log: File,
}

pub fn run(command: &mut Command, timeout: Duration) -> Result<Finished> {
    let log = new_log()?;
    command.stdout(log.try_clone()?);
    run_into(log, command, timeout)
}

/// Also returns its standard output, which is kept apart so that no warning breaks into a line.
pub fn run_for_output(command: &mut Command, timeout: Duration) -> Result<(Finished, String)> {
    /// Far more than any list of cases.
    const MOST_BYTES: u64 = 256 << 20;

    let output = new_log()?;
    command.stdout(output.try_clone()?);
    let finished = run_into(new_log()?, command, timeout)?;
    Ok((finished, read(&output, 0, MOST_BYTES)?))
}

/// A pipe would stay open for as long as any process that a test leaves behind.
fn new_log() -> Result<File> {
    tempfile::tempfile().context("cannot make a temporary file")
}

fn read(mut file: &File, start: u64, most: u64) -> Result<String> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.take(most).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

fn run_into(log: File, command: &mut Command, timeout: Duration) -> Result<Finished> {
    command.stdin(Stdio::null()).stderr(log.try_clone()?);
    let mut process = Process::start(command).context("cannot start it")?;
    let failure = match process.wait(timeout)? {
        Some(status) if status.success() => None,
        Some(status) => Some(ended(status).to_string()),
        None => {
            let seconds = timeout.as_secs_f64();
            Some(format!("ran for over {seconds} s; --timeout allows more"))
        }
    };
    Ok(Finished { failure, log })
}

impl Finished {
    /// The start and the end of what it printed, which is where a harness speaks.
    pub fn edges(&self) -> Result<String> {
        let end = self.log.metadata()?.len().saturating_sub(EDGE_BYTES);
        Ok(read(&self.log, 0, EDGE_BYTES)? + &read(&self.log, end.max(EDGE_BYTES), EDGE_BYTES)?)
    }

    pub fn last_lines(&self) -> Result<String> {
        let start = self.log.metadata()?.len().saturating_sub(EDGE_BYTES);
        let text = read(&self.log, start, EDGE_BYTES)?;
        let lines = Vec::from_iter(text.trim().lines());
        Ok(lines[lines.len().saturating_sub(LAST_LINES)..].join("\n"))
    }

    /// Passes all of it on to standard error.
    pub fn show(&self) -> Result<()> {
        (&self.log).rewind()?;
        _ = std::io::copy(&mut &self.log, &mut std::io::stderr().lock());
        Ok(())
    }
}
