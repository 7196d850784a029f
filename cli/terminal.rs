//! What the user sees. anstream drops the colours for pipes and for `NO_COLOR`.

use std::fmt::Display;
use std::io::{IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use boxscore_format::text::one_line;

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// A reader that has gone, as `head` does, must not stop the files from being written.
pub fn say(text: impl Display) {
    _ = writeln!(anstream::stdout(), "{text}");
}

pub fn status(verb: &str, text: impl Display) {
    _ = writeln!(anstream::stderr(), "{GOOD}{verb:>12}{GOOD:#} {text}");
}

/// For what must stay out of a profiled program's own output.
pub fn say_aside(text: impl Display) {
    _ = writeln!(anstream::stderr(), "{text}");
}

pub fn error(text: impl Display) {
    _ = writeln!(anstream::stderr(), "{BAD}error{BAD:#}: {text}");
}

/// Shows the scenario that is running, on a line that is rewritten and at last erased.
pub struct Progress {
    on: bool,
}

impl Progress {
    const WIDTH: usize = 60;

    pub fn new() -> Progress {
        Progress {
            on: std::io::stderr().is_terminal(),
        }
    }

    pub fn show(&self, name: &str) {
        if self.on {
            _ = write!(
                std::io::stderr(),
                "{:12} {:width$.width$}\r",
                "",
                one_line(name),
                width = Self::WIDTH
            );
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.show("");
    }
}
