//! The files in the folder of recordings that request and hold a snapshot of a process's heap.
//!
//! To take a snapshot, the process forks. The child, called the frozen copy, only waits, so its
//! memory stays as it was. When `cargo boxscore` asks, that copy writes two files: the bytes of its
//! memory, and an index of [`Record`]s that says what those bytes are.

/// If the folder of recordings has this file, the first process keeps a snapshot of its peak.
pub const AT_PEAK_FILE: &str = "heap-at-peak";
/// If the folder of recordings has this file, the first process takes a snapshot as it ends.
pub const AT_END_FILE: &str = "heap-at-end";
/// If the folder has this file as well as `AT_PEAK_FILE`, any peak from before the test harness
/// prints the test's name is forgotten.
pub const OF_CASE_FILE: &str = "heap-of-case";
/// The first process creates this file, so that no other process takes snapshots.
pub const CLAIM_FILE: &str = "heap-claim";
/// This file holds the process id, as four bytes, of the forked child that keeps the latest
/// snapshot.
pub const FROZEN_FILE: &str = "heap-frozen";
/// `cargo boxscore` creates this file to tell the forked child that keeps the snapshot to write it
/// out and exit.
pub const WRITE_FILE: &str = "heap-write";
/// The file with the snapshot's bytes of memory.
pub const CONTENTS_FILE: &str = "heap-contents";
/// The file with the snapshot's `Record`s.
pub const INDEX_FILE: &str = "heap-index";
/// The file with a `Record::Used` for each large block. The program itself writes this file, and
/// empties it at each new snapshot.
pub const CHANGES_FILE: &str = "heap-changes";

/// A block that was live when the snapshot was taken. It has no padding, since the reader of a
/// snapshot keeps millions of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, packed(4))]
pub struct Block {
    /// Where it starts.
    pub address: u64,
    /// Its size in bytes.
    pub size: usize,
    /// The stack that allocated the block, as the id of its innermost call in `Recording::calls`.
    pub call: u32,
}

/// One entry of a snapshot's `INDEX_FILE` or `CHANGES_FILE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Record {
    /// A live block.
    Block(Block),
    /// The address and the length of the memory whose bytes come next in `CONTENTS_FILE`.
    Memory(u64, u64),
    /// The address and the length of memory that is a thread's stack or holds statics.
    Roots(u64, u64),
    /// A frame of the thread that took the snapshot, with its return address. The innermost is first.
    Frame(u64),
    /// A register of the preceding `Frame`: its number in DWARF, and its value.
    Register(u32, u64),
    /// The addresses of the block that the thread was about to free or resize, and of the block
    /// that it had allocated last.
    Latest(u64, u64),
    /// The address of a large block, and how many of its first bytes cover all that the program
    /// wrote to it after the snapshot. A later record for the same block replaces an earlier one.
    Used(u64, u64),
    /// The last record, which shows that the index is complete.
    End,
}

impl Record {
    /// The size of a record in the index.
    pub const BYTES: usize = 24;

    /// The bytes that the index has for this record.
    pub fn to_bytes(self) -> [u8; Record::BYTES] {
        let (kind, small, first, second): (u32, u32, u64, u64) = match self {
            Record::Block(block) => (1, block.call, block.address, block.size as u64),
            Record::Memory(address, length) => (2, 0, address, length),
            Record::Roots(address, length) => (3, 0, address, length),
            Record::Frame(address) => (4, 0, address, 0),
            Record::Register(number, value) => (5, number, value, 0),
            Record::Latest(freed, allocated) => (6, 0, freed, allocated),
            Record::End => (7, 0, 0, 0),
            Record::Used(address, length) => (8, 0, address, length),
        };
        let mut bytes = [0; Record::BYTES];
        bytes[..4].copy_from_slice(&kind.to_le_bytes());
        bytes[4..8].copy_from_slice(&small.to_le_bytes());
        bytes[8..16].copy_from_slice(&first.to_le_bytes());
        bytes[16..].copy_from_slice(&second.to_le_bytes());
        bytes
    }

    /// Reads what `to_bytes` gives. `None` if the kind of record is unknown.
    pub fn from_bytes(bytes: &[u8; Record::BYTES]) -> Option<Record> {
        let small = u32::from_le_bytes(*bytes[4..].first_chunk()?);
        let first = u64::from_le_bytes(*bytes[8..].first_chunk()?);
        let second = u64::from_le_bytes(*bytes.last_chunk()?);
        Some(match u32::from_le_bytes(*bytes.first_chunk()?) {
            1 => Record::Block(Block {
                address: first,
                size: second as usize,
                call: small,
            }),
            2 => Record::Memory(first, second),
            3 => Record::Roots(first, second),
            4 => Record::Frame(first),
            5 => Record::Register(small, first),
            6 => Record::Latest(first, second),
            7 => Record::End,
            8 => Record::Used(first, second),
            _ => return None,
        })
    }
}
