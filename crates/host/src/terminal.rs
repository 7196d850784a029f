//! Prints messages to the terminal. The `anstream` crate strips their colours if the output is a
//! pipe, or if `NO_COLOR` is set.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use boxscore_format::text::one_line;

/// The colour of a pass, and of a step that is under way.
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
/// The colour of a failure.
pub const BAD: Style = AnsiColor::Red.on_default().bold();

static IS_OUTPUT_JSON: AtomicBool = AtomicBool::new(false);

/// Reserves standard output for JSON. From now on, text for people goes to standard error.
pub fn keep_output_for_json() {
    IS_OUTPUT_JSON.store(true, Relaxed);
}

/// Whether standard output is kept for JSON.
pub fn is_output_json() -> bool {
    IS_OUTPUT_JSON.load(Relaxed)
}

/// Prints a line of JSON to standard output. Does nothing unless that is reserved for JSON.
pub fn say_json(line: impl Display) {
    if is_output_json() {
        _ = writeln!(std::io::stdout(), "{line}");
    }
}

/// Whether what goes to standard error keeps its colours.
pub fn has_colours() -> bool {
    anstream::AutoStream::choice(&std::io::stderr()) != anstream::ColorChoice::Never
}

/// Prints a line to standard output, or to standard error if the output is reserved for JSON.
/// Errors are ignored, so that reports are still written after `head` has closed the pipe.
pub fn say(text: impl Display) {
    if is_output_json() {
        return say_aside(text);
    }
    _ = writeln!(anstream::stdout(), "{text}");
}

/// Prints a status line to standard error in cargo's style: a green, right-aligned `verb`, followed
/// by `text`.
pub fn status(verb: &str, text: impl Display) {
    _ = writeln!(anstream::stderr(), "{GOOD}{verb:>12}{GOOD:#} {text}");
}

/// Prints a line to standard error, which keeps it out of a profiled program's own output.
pub fn say_aside(text: impl Display) {
    _ = writeln!(anstream::stderr(), "{text}");
}

/// Prints an error to standard error.
pub fn error(text: impl Display) {
    _ = writeln!(anstream::stderr(), "{BAD}error{BAD:#}: {text}");
}

/// Prints a heading, and under it another program's `text`, to standard error. Each line of the
/// text starts with `|`, so that it cannot be mistaken for boxscore's own.
pub fn say_quoted(heading: impl Display, text: &str) {
    let mut block = one_line(&heading.to_string());
    for line in text.lines() {
        block += &format!("\n    | {}", one_line(line));
    }
    say_aside(block);
}

/// Shows what is running. On a terminal, one line is rewritten in place, and erased when this is
/// dropped. Otherwise, as in a CI log, a new line is printed at most once in `LOG_EVERY`.
pub struct Progress {
    is_terminal: bool,
    last_logged: Mutex<Instant>,
}

impl Progress {
    const WIDTH: usize = 60;
    const LOG_EVERY: Duration = Duration::from_secs(10);

    /// A display that shows nothing until [`show`](Self::show) is called.
    pub fn new() -> Progress {
        Progress {
            is_terminal: std::io::stderr().is_terminal(),
            last_logged: Mutex::new(Instant::now()),
        }
    }

    /// Says what is running now.
    pub fn show(&self, text: &str) {
        if self.is_terminal {
            let (text, width) = (one_line(text), Self::WIDTH);
            let line = format!("{:12} {text:width$.width$}\r", "");
            _ = std::io::stderr().write_all(line.as_bytes());
        } else if let Ok(mut last) = self.last_logged.lock()
            && last.elapsed() >= Self::LOG_EVERY
        {
            *last = Instant::now();
            status("Running", one_line(text));
        }
    }
}

impl Default for Progress {
    fn default() -> Progress {
        Progress::new()
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.is_terminal {
            self.show("");
        }
    }
}
