//! The temporary files through which a runner and one worker talk.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::path::Path;

use crate::process::TempFolder;

/// A private folder, which is removed when this is dropped.
pub(crate) struct Mailbox(TempFolder);

impl Mailbox {
    pub(crate) fn new() -> io::Result<Mailbox> {
        TempFolder::new().map(Mailbox)
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    /// A new file for the worker to append to, and the means to follow it.
    pub(crate) fn channel(&self, name: &str) -> io::Result<(File, Tail)> {
        let path = self.path().join(name);
        let writer = File::options().create_new(true).append(true).open(&path)?;
        let reader = File::options().read(true).write(true).open(path)?;
        Ok((
            writer,
            Tail {
                file: BufReader::new(reader),
                line: Vec::new(),
            },
        ))
    }
}

/// Reads a file as it grows.
pub(crate) struct Tail {
    file: BufReader<File>,
    /// The start of a line whose end has not been written yet.
    line: Vec<u8>,
}

impl Tail {
    /// Visits the whole lines that were added before this call, without their ends.
    pub(crate) fn for_each_line(&mut self, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
        // A writer that never stops must not keep the reader here.
        let length = self.file.get_ref().metadata()?.len();
        let mut unread = length.saturating_sub(self.file.stream_position()?);
        while unread > 0 {
            let read = self.file.read_until(b'\n', &mut self.line)?;
            let Some(line) = self.line.strip_suffix(b"\n") else {
                break;
            };
            visit(line);
            self.line.clear();
            unread = unread.saturating_sub(read as u64);
        }
        Ok(())
    }

    /// What follows the last whole line.
    pub(crate) fn rest(&self) -> &[u8] {
        &self.line
    }

    /// Empties a file that a runaway is filling, at the cost of a few lines.
    pub(crate) fn shed_if_huge(&mut self) -> io::Result<()> {
        const MOST_BYTES: u64 = 256 << 20;

        if self.file.stream_position()? > MOST_BYTES {
            self.file.get_ref().set_len(0)?;
            self.file.rewind()?;
            self.line.clear();
        }
        Ok(())
    }
}
