//! The code that runs in a frozen copy: a forked process that preserves the heap as it was at one
//! moment, and writes it out on request. This code must not allocate or take a lock.

use std::ffi::CString;
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use boxscore_format::recording::snapshot::{self, Block, Record};

use super::calls::{self, File};
use super::roots;
use crate::book::Owners;

/// Everything that the forked copy of the process needs to write out the heap. It is built before
/// the fork, since the copy must not allocate.
pub(super) struct Orders {
    owners: Arc<Owners>,
    statics: Vec<Range<usize>>,
    // The paths of the files that `boxscore_format::recording::snapshot` describes.
    claim: CString,
    frozen: CString,
    write: CString,
    contents: CString,
    index: CString,
    pub(super) changes: CString,
}

impl Orders {
    pub(super) fn new(folder: &Path, owners: Arc<Owners>) -> Orders {
        let path =
            |name| CString::new(folder.join(name).into_os_string().into_vec()).unwrap_or_default();
        Orders {
            owners,
            statics: roots::statics(),
            claim: path(snapshot::CLAIM_FILE),
            frozen: path(snapshot::FROZEN_FILE),
            write: path(snapshot::WRITE_FILE),
            contents: path(snapshot::CONTENTS_FILE),
            index: path(snapshot::INDEX_FILE),
            changes: path(snapshot::CHANGES_FILE),
        }
    }

    /// Writes the latest copy's process id to a file, for `cargo boxscore` and the copies to read.
    pub(super) fn announce(&self, copy: i32) {
        File::create(&self.frozen).write(&copy.to_le_bytes());
    }

    fn is_latest(&self) -> bool {
        File::open(&self.frozen).read(&mut [0; 4]) == std::process::id().to_le_bytes()
    }
}

/// Waits until `cargo boxscore` asks for the heap, and then writes it out. `latest` holds two
/// addresses from the thread that took the snapshot: the block that it was about to free or resize,
/// and the block that it had just allocated. Either may be 0.
pub(super) fn wait_and_write(orders: &Orders, latest: [usize; 2]) {
    while !calls::exists(&orders.write) {
        // The folder is removed when `cargo boxscore` ends, even if it is killed. Nobody is then
        // left to ask for the heap.
        if !calls::exists(&orders.claim) {
            return;
        }
        std::thread::sleep(Duration::from_millis(4));
    }
    // Two copies are alive if the program died after making one and before killing the other.
    if !orders.is_latest() {
        return;
    }
    let mut writer = Writer {
        contents: File::create(&orders.contents),
        index: File::create(&orders.index),
        buffer: [0; BUFFER_BYTES],
        length: 0,
        run: 0..0,
        has_failed: false,
    };
    let add_block = |address, size, call| writer.add_block(address, size, call);
    orders.owners.each_block(add_block);
    writer.end_run();
    for range in roots::stacks().chain(orders.statics.iter().cloned()) {
        writer.add(Record::Roots(range.start as u64, range.len() as u64));
        writer.run = range;
        writer.end_run();
    }
    writer.add(Record::Latest(latest[0] as u64, latest[1] as u64));
    roots::frames(|record| writer.add(record));
    writer.flush();
    if !writer.has_failed {
        writer.index.write(&Record::End.to_bytes());
    }
}

/// The buffer is small, since the thread may have little stack left.
const BUFFER_BYTES: usize = 256 * Record::BYTES;

struct Writer {
    contents: File,
    index: File,
    buffer: [u8; BUFFER_BYTES],
    length: usize,
    /// An address range of neighbouring blocks that are not written yet. `end_run` writes the whole
    /// range at once.
    run: Range<usize>,
    has_failed: bool,
}

impl Writer {
    fn add_block(&mut self, address: usize, size: usize, call: u32) {
        /// Blocks that are less than this many bytes apart are written together, with the gap. Such
        /// a gap is smaller than a page, so it lies in mapped memory.
        const LARGEST_GAP: usize = 512;

        self.add(Record::Block(Block {
            address: address as u64,
            size,
            call,
        }));
        if !(self.run.end..self.run.end + LARGEST_GAP).contains(&address) {
            self.end_run();
            self.run.start = address;
        }
        self.run.end = address + size;
    }

    fn end_run(&mut self) {
        const EFAULT: i32 = 14;

        let run = std::mem::take(&mut self.run);
        let written = self.contents.write_memory(run.start, run.len());
        // `EFAULT` means that the program has protected this memory, so only its content is
        // missing. Any other error, such as a full disk, spoils the whole snapshot.
        self.has_failed |=
            written < run.len() && std::io::Error::last_os_error().raw_os_error() != Some(EFAULT);
        self.add(Record::Memory(run.start as u64, written as u64));
    }

    fn add(&mut self, record: Record) {
        if self.length == BUFFER_BYTES {
            self.flush();
        }
        self.buffer[self.length..][..Record::BYTES].copy_from_slice(&record.to_bytes());
        self.length += Record::BYTES;
    }

    fn flush(&mut self) {
        self.has_failed |= !self.index.write(&self.buffer[..self.length]);
        self.length = 0;
    }
}
