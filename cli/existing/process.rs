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
    /// Both streams.
    log: File,
}

pub fn run(command: &mut Command, timeout: Duration) -> Result<Finished> {
    // A pipe would stay open for as long as any process that a test leaves behind.
    let log = tempfile::tempfile().context("cannot make a temporary file")?;
    command.stdin(Stdio::null());
    command.stdout(log.try_clone()?).stderr(log.try_clone()?);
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
    fn read(&self, start: u64, most: u64) -> Result<String> {
        let mut bytes = Vec::new();
        (&self.log).seek(SeekFrom::Start(start))?;
        (&self.log).take(most).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    /// All that it printed, up to the size of any list of cases.
    pub fn output(&self) -> Result<String> {
        self.read(0, 256 << 20)
    }

    /// The start and the end of that, which is where a harness speaks.
    pub fn edges(&self) -> Result<String> {
        let end = self.log.metadata()?.len().saturating_sub(EDGE_BYTES);
        Ok(self.read(0, EDGE_BYTES)? + &self.read(end.max(EDGE_BYTES), EDGE_BYTES)?)
    }

    pub fn last_lines(&self) -> Result<String> {
        let start = self.log.metadata()?.len().saturating_sub(EDGE_BYTES);
        let text = self.read(start, EDGE_BYTES)?;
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
