//! Starts one worker and follows it to its end.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::Error;
use super::protocol::{EVENT_MARK, Event, Job, WORKER_VARIABLE};
use crate::lock;

/// How long one call may take, unless the runner is told otherwise.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// Runs a suite's binary.
pub struct Runner<'a> {
    /// Makes the command that starts the suite.
    pub command: &'a dyn Fn() -> Command,
    /// How long one call may take before it counts as hung.
    pub timeout: Duration,
    /// Pass on what scenarios print, in place of hiding it.
    pub show_output: bool,
}

/// How a worker ended: `Err` says why it did not end well.
pub(super) type Ending = Result<(), String>;

impl Runner<'_> {
    pub(super) fn supervise(&self, job: &Job, mut on_event: impl FnMut(Event)) -> Result<Ending, Error> {
        let mut command = (self.command)();
        command.env(WORKER_VARIABLE, "1").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // A backtrace would push the panic's message out of the lines that are kept.
        if !self.show_output {
            command.env("RUST_BACKTRACE", "0");
        }
        let mut child =
            command.spawn().map_err(|error| Error(format!("cannot start {:?}: {error}", command.get_program())))?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped");
        };

        // None of these threads is joined, since a process that a scenario started may hold the pipes.
        let job = serde_json::to_vec(job).expect("a job has only string keys");
        thread::spawn(move || stdin.write_all(&job));
        let (events, received) = mpsc::channel();
        let show_output = self.show_output;
        thread::spawn(move || {
            for_each_line(stdout, |line| match line.strip_prefix(EVENT_MARK) {
                Some(json) => _ = events.send(serde_json::from_str::<Event>(json)),
                None if show_output && !line.is_empty() => println!("{line}"),
                None => {}
            });
        });
        let last_words = Arc::new(Mutex::new(VecDeque::new()));
        let listener = thread::spawn({
            let last_words = Arc::clone(&last_words);
            move || for_each_line(stderr, |line| keep_last(&mut lock(&last_words), line, show_output))
        });

        let mut heard = Instant::now();
        let mut refusal = None;
        let cause = loop {
            let quiet = match received.recv_timeout(Duration::from_millis(100)) {
                Ok(Ok(event)) => {
                    heard = Instant::now();
                    match event {
                        Event::Refused(why) => refusal = Some(why),
                        event => on_event(event),
                    }
                    continue;
                }
                Ok(Err(error)) => break Some(format!("its result was garbled by other output: {error}")),
                Err(quiet) => quiet,
            };
            match child.try_wait() {
                Ok(Some(status)) => break (!status.success()).then(|| format!("it ended with {status}")),
                _ if heard.elapsed() > self.timeout => {
                    let seconds = self.timeout.as_secs_f64();
                    break Some(format!(
                        "it hung: no call returned for {seconds} s. To allow longer, set BOXSCORE_TIMEOUT"
                    ));
                }
                _ if quiet == RecvTimeoutError::Disconnected => thread::sleep(Duration::from_micros(200)),
                _ => {}
            }
        };
        _ = child.kill();
        _ = child.wait();
        if let Some(why) = refusal {
            return Err(Error(why));
        }
        let Some(cause) = cause else { return Ok(Ok(())) };
        let ended = Instant::now();
        while !listener.is_finished() && ended.elapsed() < Duration::from_millis(500) {
            thread::sleep(Duration::from_millis(1));
        }
        Ok(Err(lock(&last_words).iter().fold(cause, |cause, line| format!("{cause}\n{line}"))))
    }
}

fn for_each_line(pipe: impl Read, mut visit: impl FnMut(&str)) {
    for line in BufReader::new(pipe).split(b'\n').map_while(Result::ok) {
        visit(&String::from_utf8_lossy(&line));
    }
}

fn keep_last(lines: &mut VecDeque<String>, line: &str, show: bool) {
    const KEPT: usize = 12;
    const LONGEST: usize = 300;

    if line == EVENT_MARK {
        return lines.clear();
    }
    if show && !line.is_empty() {
        eprintln!("{line}");
    }
    if !line.trim().is_empty() && !line.starts_with("note: run with `RUST_BACKTRACE") {
        // Cut between words, since `cargo boxscore` could not remove half of a home folder.
        let end = if line.len() > LONGEST {
            line[..line.floor_char_boundary(LONGEST)].rfind(' ').unwrap_or(0)
        } else {
            line.len()
        };
        lines.push_back(line[..end].into());
        lines.drain(..lines.len().saturating_sub(KEPT));
    }
}
