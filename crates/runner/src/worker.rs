//! Starts one worker process, and reads its events and its output until it ends.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use boxscore_format::protocol::{self, Event, Job};

use crate::error::Error;
use crate::process::{Process, TempFolder};
use crate::tail::Tail;

/// The default for `Runner::timeout`: how long one call of a scenario may take before it counts as
/// hung.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// The shortest pause between polls for new events. While no events come, the pause grows to
/// `SLOWEST_POLL`.
const QUICKEST_POLL: Duration = Duration::from_micros(100);
const SLOWEST_POLL: Duration = Duration::from_millis(5);

/// Runs a suite's binary.
#[derive(Clone, Copy)]
pub struct Runner<'a> {
    /// Makes the command that starts the suite.
    pub command: &'a dyn Fn() -> Command,
    /// How long one call may take before it counts as hung.
    pub timeout: Duration,
    /// Whether to pass on what scenarios print. Otherwise it is hidden.
    pub show_output: bool,
}

/// How a worker's process ended.
pub(crate) struct Ending {
    /// What went wrong. `None` if the worker exited with code 0 and all its events parsed.
    pub(crate) fault: Option<String>,
    /// The last lines that it wrote to standard error.
    last_words: Vec<String>,
}

impl Ending {
    /// `cause`, followed by the last lines that the worker wrote to standard error.
    pub(crate) fn quoting(&self, cause: &str) -> String {
        [&[cause.into()], &self.last_words[..]].concat().join("\n")
    }
}

impl Runner<'_> {
    /// Runs one worker until it ends or hangs. `on_event` is called with every event that it wrote.
    pub(crate) fn supervise(
        &self,
        job: &Job,
        mut on_event: impl FnMut(Event),
    ) -> Result<Ending, Error> {
        let folder = TempFolder::new()?;
        let job = serde_json::to_vec(job).expect("a job has only string keys");
        std::fs::write(folder.path().join(protocol::JOB_FILE), job)?;
        let (_, mut events) = Tail::create(&folder.path().join(protocol::EVENTS_FILE))?;
        let (mut worker, mut output) = self.start(folder.path())?;

        let mut heard = Instant::now();
        let mut pause = QUICKEST_POLL;
        let fault = loop {
            // Check for an exit before reading. If the worker has exited, the reads below then get
            // everything that it wrote.
            let status = worker.wait(pause)?;
            output.follow(false)?;
            let mut garbled = None;
            events.for_each_line(|line| {
                match serde_json::from_slice(line) {
                    Ok(event) => on_event(event),
                    Err(error) => garbled = Some(format!("its result could not be read: {error}")),
                }
                heard = Instant::now();
                pause = QUICKEST_POLL;
            })?;
            if garbled.is_some() {
                break garbled;
            }
            if let Some(status) = status {
                break (!status.success()).then(|| format!("it ended with {status}"));
            }
            if heard.elapsed() > self.timeout {
                let seconds = self.timeout.as_secs_f64();
                break Some(format!(
                    "it hung for {seconds} s. To allow longer, set BOXSCORE_TIMEOUT"
                ));
            }
            pause = SLOWEST_POLL.min(pause + pause / 4);
        };
        drop(worker);
        output.follow(true)?;
        let last_words = output.last_words.into();
        Ok(Ending { fault, last_words })
    }

    fn start(&self, folder: &Path) -> Result<(Process, Output), Error> {
        let (stderr_file, stderr) = Tail::create(&folder.join("stderr"))?;
        let mut output = Output {
            stdout: None,
            stderr,
            last_words: VecDeque::new(),
        };
        let mut command = (self.command)();
        command.env(protocol::FOLDER_VARIABLE, folder);
        command.stdin(Stdio::null()).stderr(stderr_file);
        if self.show_output {
            let (stdout_file, stdout) = Tail::create(&folder.join("stdout"))?;
            command.stdout(stdout_file);
            output.stdout = Some(stdout);
        } else {
            // A backtrace would push the panic's message out of the lines that are kept.
            command.stdout(Stdio::null()).env("RUST_BACKTRACE", "0");
        }
        let worker = Process::start(&mut command)
            .map_err(|error| Error(format!("cannot start {:?}: {error}", command.get_program())))?;
        Ok((worker, output))
    }
}

/// What a worker prints. It goes through files, so a slow reader never holds the worker up.
struct Output {
    /// `None` unless output is shown.
    stdout: Option<Tail>,
    stderr: Tail,
    last_words: VecDeque<String>,
}

impl Output {
    fn follow(&mut self, has_ended: bool) -> io::Result<()> {
        if let Some(stdout) = &mut self.stdout {
            stdout.for_each_printed_line(has_ended, |line| show(io::stdout(), line))?;
        }
        let hear = |line: &[u8]| hear(&mut self.last_words, line, self.stdout.is_some());
        self.stderr.for_each_printed_line(has_ended, hear)
    }
}

/// Prints a line. Errors are ignored, so that a closed pipe, as after `head`, cannot fail the run.
fn show(mut stream: impl Write, line: &[u8]) {
    _ = stream.write_all(&[line, b"\n"].concat());
}

/// Keeps a line of the worker's standard error among its last lines, and prints it if `is_shown`. A
/// `START_LINE` clears the kept lines.
fn hear(last_words: &mut VecDeque<String>, line: &[u8], is_shown: bool) {
    const KEPT: usize = 12;
    const LONGEST: usize = 300;

    if let Some(unfinished) = line.strip_suffix(protocol::START_LINE.as_bytes()) {
        if is_shown && !unfinished.is_empty() {
            show(io::stderr(), unfinished);
        }
        last_words.clear();
        return;
    }
    if is_shown {
        show(io::stderr(), line);
    }
    let mut line = String::from_utf8_lossy(line).into_owned();
    if line.trim().is_empty() || line.starts_with("note: run with `RUST_BACKTRACE") {
        return;
    }
    if line.len() > LONGEST {
        // Cut between words, so that no path is split. `cargo boxscore` hides the path of the home
        // folder in results, but would not recognise half of that path.
        let start = &line.as_bytes()[..LONGEST];
        line.truncate(start.iter().rposition(|&byte| byte == b' ').unwrap_or(0));
        line.push_str(" [cut short]");
    }
    if last_words.len() == KEPT {
        last_words.pop_front();
    }
    last_words.push_back(line);
}
