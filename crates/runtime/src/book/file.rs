//! Writes the file of [`boxscore_format::recording::file`].

use std::io;
use std::path::PathBuf;
use std::ptr::NonNull;
use std::sync::atomic::{Ordering, fence};

use boxscore_format::recording::file::{self, Header, RecordKind};
use boxscore_format::recording::journal::{self, Event};
use boxscore_format::recording::{RawTally, Sample};

use crate::capture::CALLS;
use crate::counters::Owned;
use crate::os::files;

const WORD: usize = size_of::<i64>();
/// The file grows by one memory mapping at a time, and doubles until a mapping is `LARGEST_MAPPING`
/// long. Both sizes are in words, and are multiples of every platform's page size.
const SMALLEST_MAPPING: usize = (64 << 10) / WORD;
const LARGEST_MAPPING: usize = (4 << 20) / WORD;
/// The limit on how many calls (stack frames) one record holds. It keeps the record well within the
/// smallest mapping.
const MOST_CALLS: usize = 1024;
/// The number of events in one journal record. With its header word, the record fills 8 KiB.
const JOURNAL_CHUNK: usize = 1023;

/// A recording that is written through memory mappings, which last as long as the process.
pub(crate) struct RecordingFile {
    path: PathBuf,
    header: &'static Header<Owned>,
    /// The unused part of the latest mapping.
    free: &'static [Owned],
    calls_written: usize,
    objects_written: usize,
    /// The unused part of the journal's latest record.
    journal: &'static [Owned],
    journal_words: usize,
}

impl RecordingFile {
    /// Starts a recording in `path`, which must be an existing, empty file.
    pub(crate) fn new(path: PathBuf) -> io::Result<RecordingFile> {
        let (header, free) = map(&path, SMALLEST_MAPPING)?.split_at(Header::WORDS);
        // SAFETY: a `Header` is `repr(C)`, and consists of exactly `Header::WORDS` words.
        let header = unsafe { &*header.as_ptr().cast::<Header<Owned>>() };
        header.used.set(Header::WORDS as i64);
        header.version.set(file::VERSION);
        let mut file = RecordingFile {
            path,
            header,
            free,
            calls_written: 0,
            objects_written: 0,
            journal: &[],
            journal_words: 0,
        };
        file.copy_new_calls();
        Ok(file)
    }

    pub(super) fn header(&self) -> &'static Header<Owned> {
        self.header
    }

    /// Appends a record, and returns its payload. `None` once the file has failed to grow.
    fn append(&mut self, kind: RecordKind, payload: &[i64]) -> Option<&'static [Owned]> {
        self.make_room(payload.len() + 1)?;
        let (record, free) = self.free.split_at(payload.len() + 1);
        record[0].set(kind.first_word(payload.len()));
        for (word, &value) in record[1..].iter().zip(payload) {
            word.set(value);
        }
        self.free = free;
        // The record must be complete before `used` covers it, since readers trust that count.
        fence(Ordering::Release);
        self.header.used.add(record.len() as i64);
        Some(&record[1..])
    }

    /// Appends a zeroed tally (one stack's counters), after any stack frames that are not in the
    /// file yet. `None` once the file has failed to grow.
    pub(super) fn new_tally(&mut self) -> Option<NonNull<RawTally<Owned>>> {
        self.copy_new_calls()?;
        let words = self.append(RecordKind::Tally, &[0; RawTally::WORDS])?;
        Some(NonNull::from(words).cast())
    }

    pub(super) fn add_sample(&mut self, sample: Sample) -> Option<()> {
        self.copy_new_calls()?;
        self.append(RecordKind::Sample, &sample.to_words())
            .map(drop)
    }

    /// Adds an event to the journal. `None` if the journal is at its limit or the file cannot grow.
    #[inline]
    pub(super) fn note(&mut self, event: Event) -> Option<()> {
        if self.journal.is_empty() {
            self.journal = self.new_journal_chunk()?;
        }
        let (word, rest) = self.journal.split_first()?;
        word.set(event.to_word() as i64);
        self.journal = rest;
        Some(())
    }

    #[cold]
    fn new_journal_chunk(&mut self) -> Option<&'static [Owned]> {
        if self.journal_words > journal::MOST_WORDS {
            return None;
        }
        self.journal_words += JOURNAL_CHUNK;
        if self.journal_words > journal::MOST_WORDS {
            self.append(RecordKind::Journal, &[Event::GivenUp.to_word() as i64]);
            return None;
        }
        self.append(RecordKind::Journal, &[0; JOURNAL_CHUNK])
    }

    fn copy_new_calls(&mut self) -> Option<()> {
        let table = CALLS.lock();
        for object in &table.objects[self.objects_written..] {
            self.append(RecordKind::Object, &file::encode_object(object))?;
            self.objects_written += 1;
        }
        for calls in table.calls[self.calls_written..].chunks(MOST_CALLS) {
            self.append(
                RecordKind::Calls,
                &Vec::from_iter(file::encode_calls(calls)),
            )?;
            self.calls_written += calls.len();
        }
        Some(())
    }

    fn make_room(&mut self, words: usize) -> Option<()> {
        if self.header.partial.get() != 0 {
            return None;
        }
        if words <= self.free.len() {
            return Some(());
        }
        let so_far = self.header.used.get() as usize + self.free.len();
        let size = so_far
            .min(LARGEST_MAPPING)
            .max(words)
            .next_multiple_of(SMALLEST_MAPPING);
        let note = |error: &io::Error| self.header.partial.set(files::error_number(error));
        let mapping = map(&self.path, size).inspect_err(note).ok()?;
        // The rest of the old mapping is skipped. It holds zeros, which are read as padding.
        self.header.used.add(self.free.len() as i64);
        self.free = mapping;
        Some(())
    }
}

fn map(path: &std::path::Path, words: usize) -> io::Result<&'static [Owned]> {
    let start = files::append_shared(path, words * WORD)?;
    // SAFETY: the mapping is aligned to a page, holds that many words, and is never removed.
    Ok(unsafe { std::slice::from_raw_parts(start.cast().as_ptr(), words) })
}
