//! Runs a harness to its end, or until its time is up, and keeps what it printed.

use std::io::{Read, Seek, SeekFrom, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use boxscore_format::recording::journal::ANNOUNCEMENT_END;
use boxscore_host::scratch;
use boxscore_runner::process::{Process, ended};
use tempfile::NamedTempFile;

/// How many bytes to keep from the start of a log. A longer log loses its middle.
#[derive(Clone, Copy)]
pub enum Keep {
    /// Enough for what a harness says about one case, before the case prints anything.
    Start = 64 << 10,
    /// Far more than any list of cases needs, or than a group of cases prints.
    All = 256 << 20,
}

pub struct Finished {
    /// How the process failed, if it did, such as `exited with code 3`.
    pub failure: Option<String>,
    pub is_timed_out: bool,
    /// What the process printed.
    pub output: Vec<u8>,
}

impl Finished {
    /// Passes the output on to standard error.
    pub fn show(&self) {
        _ = std::io::stderr().write_all(&self.output);
    }
}

/// Runs `command`, with its standard output and its standard error in one log.
///
/// The log is a file, since a pipe would stay open as long as any process that a test leaves behind.
pub fn run(command: &mut Command, timeout: Duration, keep: Keep) -> Result<Finished> {
    let log = scratch::new_file()?;
    run_into(
        &log,
        command.stdout(log.as_file().try_clone()?),
        timeout,
        keep,
    )
}

/// Runs a command that lists cases, and returns its standard output. Standard error is kept apart,
/// so that a warning cannot land in the middle of a listed name.
pub fn listing_of(command: &mut Command, timeout: Duration) -> Result<String> {
    let output = scratch::new_file()?;
    command.stdout(output.as_file().try_clone()?);
    let finished = run_into(&scratch::new_file()?, command, timeout, Keep::Start)?;
    if let Some(why) = &finished.failure {
        let errors = last_lines(&finished.output);
        bail!("it {why} while listing its cases:\n{errors}");
    }
    Ok(String::from_utf8_lossy(&read(&output, Keep::All)?).into())
}

/// Runs `command` with its standard error in `log`. `timeout` is meant for one case. So when it
/// runs out, the wait starts again if the harness has meanwhile begun another case, which shows in
/// the log as `test NAME ... `.
fn run_into(
    log: &NamedTempFile,
    command: &mut Command,
    timeout: Duration,
    keep: Keep,
) -> Result<Finished> {
    command.stdin(Stdio::null());
    command.stderr(log.as_file().try_clone()?);
    let mut process = Process::start(command).context("cannot start it")?;
    let is_announcement =
        |line: &&str| line.starts_with("test ") && line.contains(ANNOUNCEMENT_END);
    // The count starts at 1, so that the first case's own `test NAME ... ` line earns it no second
    // timeout.
    let mut announced = 1;
    let status = loop {
        if let Some(status) = process.wait(timeout)? {
            break Some(status);
        }
        let output = read(log, keep)?;
        let text = String::from_utf8_lossy(&output);
        let now = text.lines().filter(is_announcement).count();
        if now <= std::mem::replace(&mut announced, now) {
            break None;
        }
    };
    // This kills whatever is still running, so that nothing more is written to the log.
    drop(process);
    let seconds = timeout.as_secs_f64();
    Ok(Finished {
        failure: match status {
            Some(status) if status.success() => None,
            Some(status) => Some(ended(status).to_string()),
            None => Some(format!("ran for over {seconds} s; --timeout allows more")),
        },
        is_timed_out: status.is_none(),
        output: read(log, keep)?,
    })
}

/// Reads the first `keep` bytes of a log, and its end, where a harness prints its summary.
fn read(log: &NamedTempFile, keep: Keep) -> Result<Vec<u8>> {
    const END_BYTES: u64 = 64 << 10;

    // The log is opened anew, since the process that writes it shares the first handle's position.
    let mut file = log.reopen()?;
    let end = file.metadata()?.len().saturating_sub(END_BYTES);
    let mut bytes = Vec::new();
    (&file).take(keep as u64).read_to_end(&mut bytes)?;
    file.seek(SeekFrom::Start(end.max(bytes.len() as u64)))?;
    file.take(END_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The end of `output`, for a message about a failure.
pub fn last_lines(output: &[u8]) -> String {
    const MOST_BYTES: usize = 64 << 10;
    const MOST_LINES: usize = 40;

    let text = String::from_utf8_lossy(&output[output.len().saturating_sub(MOST_BYTES)..]);
    let lines = Vec::from_iter(text.trim().lines());
    lines[lines.len().saturating_sub(MOST_LINES)..].join("\n")
}
