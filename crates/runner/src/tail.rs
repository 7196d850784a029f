//! Reads the files that a worker appends to while they grow, as `tail -f` does.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::path::Path;

/// Reads a file as it grows.
pub(crate) struct Tail {
    file: BufReader<File>,
    /// The start of a line whose end has not been written yet.
    line: Vec<u8>,
}

impl Tail {
    /// Makes a new file. Returns a handle for the worker to append to, and a `Tail` that reads it.
    pub(crate) fn create(path: &Path) -> io::Result<(File, Tail)> {
        let writer = File::options().create_new(true).append(true).open(path)?;
        let file = BufReader::new(File::options().read(true).write(true).open(path)?);
        let line = Vec::new();
        Ok((writer, Tail { file, line }))
    }

    /// Visits each complete line that was added since the last call, without its newline.
    pub(crate) fn for_each_line(&mut self, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
        // Stop at the present length, or a writer that never stops would keep this loop going.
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

    /// Visits each new line that a worker has printed. Once the worker `has_ended`, an unfinished
    /// last line is visited too. A file that has grown huge is emptied, which may lose a few lines.
    pub(crate) fn for_each_printed_line(
        &mut self,
        has_ended: bool,
        mut visit: impl FnMut(&[u8]),
    ) -> io::Result<()> {
        const MOST_BYTES: u64 = 256 << 20;

        self.for_each_line(&mut visit)?;
        if has_ended && !self.line.is_empty() {
            visit(&self.line);
        }
        if self.file.stream_position()? > MOST_BYTES {
            self.file.get_ref().set_len(0)?;
            self.file.rewind()?;
            self.line.clear();
        }
        Ok(())
    }
}
