//! A whole program's recording, in a file that the program maps and others read.
//!
//! The file is a [`Header`] and then records, all as 64-bit words in the machine's byte order. A
//! record is one word with its [`RecordKind`] and length, and then its payload. Records are only
//! appended, and only tallies and the journal change afterwards. So the file can be read while the
//! program runs, and also after it has crashed or been killed.

use std::fmt;
use std::path::PathBuf;

use super::journal::Event;
use super::raw::{Marks, RawTally};
use super::sample::Sample;
use super::stacks::{Call, Object, Recording, Stamp};

/// The environment variable that names the folder which the preloaded library records into. Each
/// process makes a file there, whose name is its process id, a hyphen and a count.
pub const PRELOADED_VARIABLE: &str = "BOXSCORE_RECORD_MALLOC";
/// The environment variable that names the folder to record into, for a recorder that is linked
/// into the program.
pub const LINKED_VARIABLE: &str = "BOXSCORE_RECORD_RUST";

/// If this environment variable is set, a recorder that is linked into the program derives the
/// random keys of std's hash tables from its value.
pub const SEED_VARIABLE: &str = "BOXSCORE_HASH_SEED";

/// The file name of the preloaded library.
pub const PRELOADED_LIBRARY: &str = "libboxscore_preload.so";

/// If the folder of recordings has this file, each process keeps a [journal](super::journal).
pub const JOURNAL_FILE: &str = "journal";

/// If the folder of recordings has this file, blocks are [sampled](Sample).
pub const SAMPLING_FILE: &str = "sampling";

/// The file's first word. Its last byte changes whenever the layout does.
pub const VERSION: i64 = i64::from_le_bytes(*b"boxrec\x006");

const WORD: usize = size_of::<i64>();

/// The start of the file.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Header<N = i64> {
    /// Always [`VERSION`].
    pub version: N,
    /// How many words of the file are in use: those of the header and of every complete record.
    pub used: N,
    /// 0, or the system's error number if the file could not grow. Allocations are then missing.
    pub partial: N,
    /// The index of the current interval of the timeline, which follows the live heap over time.
    /// Only `cargo boxscore` writes this field, to start a new interval.
    pub interval: N,
    /// The value of `interval` that the program last noticed.
    pub interval_seen: N,
    /// When the heap last reached its overall peak, and its peaks in the latest two intervals.
    pub marks: Marks<N>,
}

impl Header {
    /// The header's size, in words.
    pub const WORDS: usize = size_of::<Header>() / WORD;
    /// The offset of `interval` in the file, in bytes.
    pub const INTERVAL_OFFSET: u64 = std::mem::offset_of!(Header, interval) as u64;

    /// Reads the start of a file.
    pub fn parse(bytes: &[u8]) -> Result<Header, Error> {
        if bytes.len() < Header::WORDS * WORD {
            return Err(Error::NotStarted);
        }
        let mut words = Words(bytes);
        let header = Header {
            version: words.next(),
            used: words.next(),
            partial: words.next(),
            interval: words.next(),
            interval_seen: words.next(),
            marks: Marks {
                clock: words.next(),
                set_at: std::array::from_fn(|_| words.next()),
            },
        };
        match header.version {
            VERSION => Ok(header),
            0 => Err(Error::NotStarted),
            _ => Err(Error::OtherVersion),
        }
    }

    /// How many bytes of the file hold the header and complete records.
    pub fn used_bytes(&self) -> usize {
        (self.used as usize).saturating_mul(WORD)
    }
}

/// What a record holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordKind {
    /// A zero word, which readers skip, so this variant must come first. The file grows by one
    /// memory mapping at a time, and the end of a mapping stays zero if no record fits there.
    Padding,
    /// A [`RawTally`].
    Tally,
    /// More entries for `Recording::calls`, in two words each.
    Calls,
    /// One more entry for `Recording::objects`.
    Object,
    /// A [`Sample`].
    Sample,
    /// The next part of the journal. The payload starts as zeros, and the process overwrites one
    /// word for each event.
    Journal,
}

impl RecordKind {
    /// The first word of a record whose payload has this many words.
    pub fn first_word(self, payload_words: usize) -> i64 {
        (payload_words as i64) << 8 | self as i64
    }
}

/// The payload of a [`RecordKind::Calls`] record.
pub fn encode_calls(calls: &[Call]) -> impl Iterator<Item = i64> {
    calls.iter().flat_map(|call| {
        let numbers = u64::from(call.object) << 32 | u64::from(call.outer);
        [call.address as i64, numbers as i64]
    })
}

/// The payload of a [`RecordKind::Object`] record.
pub fn encode_object(object: &Object) -> Vec<i64> {
    let numbers = [object.bias, object.stamp.bytes, object.stamp.modified];
    let mut words = Vec::from(numbers.map(|number| number as i64));
    encode_text(&mut words, &object.path.to_string_lossy());
    words
}

fn encode_text(words: &mut Vec<i64>, text: &str) {
    words.push(text.len() as i64);
    for chunk in text.as_bytes().chunks(WORD) {
        let mut word = [0; WORD];
        word[..chunk.len()].copy_from_slice(chunk);
        words.push(i64::from_ne_bytes(word));
    }
}

/// Bytes that are read a word at a time. Past their end, every word is 0.
#[derive(Clone, Copy)]
struct Words<'a>(&'a [u8]);

impl<'a> Words<'a> {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn next(&mut self) -> i64 {
        self.take(1).0.try_into().map_or(0, i64::from_ne_bytes)
    }

    fn take(&mut self, words: usize) -> Words<'a> {
        let length = words.saturating_mul(WORD).min(self.0.len());
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        Words(taken)
    }

    fn text(&mut self) -> String {
        let length = self.next() as usize;
        let padded = self.take(length.div_ceil(WORD)).0;
        String::from_utf8_lossy(padded.get(..length).unwrap_or(padded)).into()
    }
}

/// Why a file is not a recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// The process has not written its header.
    NotStarted,
    /// Another release of boxscore wrote it.
    OtherVersion,
    /// The file is cut short, or a record makes no sense, as when the program wrote over it.
    Corrupt,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Error::NotStarted => "the recording is empty. Check that the disk has room",
            Error::OtherVersion => {
                "the program has another version of boxscore. Use one version for it and for cargo-boxscore"
            }
            Error::Corrupt => "the recording is corrupt. The program may write to memory that is not its own",
        })
    }
}

impl std::error::Error for Error {}

/// A recording file, as it was at one moment.
#[derive(Clone, Copy)]
pub struct File<'a> {
    /// Its header.
    pub header: Header,
    records: Words<'a>,
}

impl<'a> File<'a> {
    /// Checks the header. Records are read on demand.
    pub fn parse(bytes: &'a [u8]) -> Result<File<'a>, Error> {
        let header = Header::parse(bytes)?;
        let records = bytes.get(Header::WORDS * WORD..header.used_bytes());
        Ok(File {
            header,
            records: Words(records.ok_or(Error::Corrupt)?),
        })
    }

    fn records(&self, wanted: RecordKind) -> impl Iterator<Item = Words<'a>> {
        let mut rest = self.records;
        std::iter::from_fn(move || {
            while !rest.is_empty() {
                let first = rest.next();
                let payload = rest.take((first >> 8) as usize);
                if first as u8 == wanted as u8 {
                    return Some(payload);
                }
            }
            None
        })
    }

    /// Every tally, in an order that stays the same as the file grows.
    pub fn tallies(&self) -> impl Iterator<Item = RawTally> {
        self.records(RecordKind::Tally)
            .map(|mut words| RawTally::from_words(|| words.next()))
    }

    /// The loaded objects, with the program first.
    pub fn objects(&self) -> Vec<Object> {
        self.records(RecordKind::Object)
            .map(decode_object)
            .collect()
    }

    /// The words of the journal. Empty if the process stopped keeping the journal early, or if an
    /// event has a call id above `last_call`.
    fn journal(&self, last_call: u32) -> Vec<u64> {
        let chunks = self.records(RecordKind::Journal);
        let words = chunks.flat_map(|chunk| chunk.0.chunks_exact(WORD).flat_map(TryInto::try_into));
        let words = Vec::from_iter(words.map(u64::from_ne_bytes).filter(|&word| word != 0));
        let is_sound = |&word: &u64| match Event::from_word(word) {
            Event::Block(_, call, _) => call <= last_call,
            other => other != Event::GivenUp,
        };
        if words.iter().all(is_sound) {
            words
        } else {
            Vec::new()
        }
    }

    /// The whole recording. It has one stack for each of the [`tallies`](Self::tallies).
    pub fn recording(&self) -> Result<Recording, Error> {
        let mut recording = Recording {
            objects: self.objects(),
            ..Recording::default()
        };
        for mut words in self.records(RecordKind::Calls) {
            while !words.is_empty() {
                let call = decode_call(&mut words);
                if call.outer as usize > recording.calls.len() {
                    return Err(Error::Corrupt);
                }
                recording.calls.push(call);
            }
        }
        recording.stacks = RawTally::read_all(self.tallies(), &self.header.marks);
        let last_call = recording.calls.len() as u32;
        let samples = self.records(RecordKind::Sample);
        let read = |mut words: Words<'_>| Sample::from_words(std::array::from_fn(|_| words.next()));
        recording.samples = samples.map(read).collect();
        recording.journal = self.journal(last_call);
        let is_known = |call| call <= last_call;
        let is_sound = |sample: &Sample| is_known(sample.call) && is_known(sample.freed_by);
        let has_sound_stacks = recording.stacks.iter().all(|stack| is_known(stack.call));
        if !(has_sound_stacks && recording.samples.iter().all(is_sound)) {
            return Err(Error::Corrupt);
        }
        Ok(recording)
    }
}

fn decode_call(words: &mut Words<'_>) -> Call {
    let address = words.next() as u64;
    let numbers = words.next();
    Call {
        address,
        object: (numbers >> 32) as u32,
        outer: numbers as u32,
    }
}

fn decode_object(mut words: Words<'_>) -> Object {
    let [bias, bytes, modified] = std::array::from_fn(|_| words.next() as u64);
    Object {
        path: on_this_system(words.text()),
        bias,
        stamp: Stamp { bytes, modified },
    }
}

/// Turns a path that was recorded under Wine, which calls the root `Z:`, into a Unix path.
fn on_this_system(path: String) -> PathBuf {
    match path.strip_prefix(r"\\?\Z:") {
        Some(inside) if cfg!(unix) => inside.replace('\\', "/").into(),
        _ => path.into(),
    }
}
