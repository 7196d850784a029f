//! Passes on what cargo says as it builds, with its progress bar.

use std::io::{BufReader, Read, Write};
use std::process::Command;

const WHEN: &str = "CARGO_TERM_PROGRESS_WHEN";

/// If standard error is a terminal, has cargo draw its progress bar, though cargo writes to a pipe.
pub(super) fn ask_for_bar(cargo: &mut Command) {
    let size = terminal_size::terminal_size_of(std::io::stderr());
    if let Some((width, _)) = size.filter(|_| std::env::var_os(WHEN).is_none()) {
        cargo
            .env(WHEN, "always")
            .env("CARGO_TERM_PROGRESS_WIDTH", width.0.to_string());
    }
}

/// Copies cargo's `messages` to standard error, without the `Running` lines, since no binary really
/// runs. The progress bar ends with a carriage return, and any other line with a newline.
pub(super) fn relay(messages: impl Read) {
    let mut piece = Vec::new();
    for byte in BufReader::new(messages).bytes().map_while(Result::ok) {
        piece.push(byte);
        if matches!(byte, b'\r' | b'\n') {
            let plain = anstream::adapter::strip_bytes(&piece).into_vec();
            if !plain.starts_with(b"     Running ") {
                _ = std::io::stderr().write_all(&piece);
            }
            piece.clear();
        }
    }
}
