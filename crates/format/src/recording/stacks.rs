//! Stacks of addresses, and the files that the addresses point into.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::sample::Sample;
use super::tally::Tally;

/// The call stacks and allocation figures that one profile collected, before symbols are read.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default)
)]
pub struct Recording {
    /// The program and its libraries. The program comes first.
    pub objects: Vec<Object>,
    /// The frames of all the stacks, as a tree in which each call points to its caller. A call's id
    /// is its index plus 1. A caller always comes before the calls that it made.
    pub calls: Vec<Call>,
    /// Each stack with its figures. Equal stacks may be listed more than once.
    pub stacks: Vec<Stack>,
    /// The sampled blocks, which were followed until they were freed or resized.
    pub samples: Vec<Sample>,
    /// The words of the [journal](super::journal). Empty if none was kept, or if it is incomplete.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub journal: Vec<u64>,
}

impl Recording {
    /// Makes a smaller recording of only `stacks`, whose call ids refer to `self.calls`. It keeps
    /// only their calls, so its symbols are quick to read. It has no samples and no journal.
    pub fn part(&self, stacks: Vec<Stack>) -> Recording {
        Recording::extract(&self.objects, &self.calls, stacks, Vec::new())
    }

    /// Makes a recording of `stacks` and `samples`, whose call ids refer to `all_calls`. It copies
    /// only the calls that they use, and gives those calls new ids.
    pub fn extract(
        objects: &[Object],
        all_calls: &[Call],
        mut stacks: Vec<Stack>,
        mut samples: Vec<Sample>,
    ) -> Recording {
        let mut calls = Vec::new();
        let mut copies = HashMap::from([(0, 0)]);
        let mut missing = Vec::new();
        let mut copy = |mut number: u32| {
            while !copies.contains_key(&number) {
                missing.push(number);
                number = all_calls[number as usize - 1].outer;
            }
            let mut outer = copies[&number];
            while let Some(number) = missing.pop() {
                let call = all_calls[number as usize - 1];
                calls.push(Call { outer, ..call });
                outer = calls.len() as u32;
                copies.insert(number, outer);
            }
            outer
        };
        for stack in &mut stacks {
            stack.call = copy(stack.call);
        }
        for sample in &mut samples {
            sample.call = copy(sample.call);
            sample.freed_by = copy(sample.freed_by);
        }
        for Stack { tally, .. } in &mut stacks {
            tally.life.grown_from = copies.get(&tally.life.grown_from).copied().unwrap_or(0);
        }
        Recording {
            objects: objects.to_vec(),
            calls,
            stacks,
            samples,
            journal: Vec::new(),
        }
    }

    /// A hash of the stack that ends at each call, indexed by the call's id. Unlike an id or an
    /// address, the hash is the same in every run of the program.
    pub fn keys(&self) -> Vec<u64> {
        let bias = self.objects.first().map_or(0, |program| program.bias);
        let mut keys = vec![0_u64];
        for call in &self.calls {
            // A library is loaded at any page, so only the offset in the page is stable.
            let place = if call.object == 1 {
                call.address.wrapping_sub(bias)
            } else {
                call.address % 4096
            };
            let mixed = (keys[call.outer as usize].rotate_left(29) ^ place)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15);
            keys.push(mixed ^ (mixed >> 31));
        }
        keys
    }

    /// The file of the program that made this recording. The path is empty if there are no objects.
    pub fn program(&self) -> &Path {
        self.objects
            .first()
            .map_or(Path::new(""), |program| &program.path)
    }
}

/// An executable or a shared library that the process loaded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Object {
    /// Where it was loaded from.
    pub path: PathBuf,
    /// For an ELF file, what the loader added to its addresses. Otherwise, where its image starts.
    pub bias: u64,
    /// The file's size and time of modification when it was recorded.
    pub stamp: Stamp,
}

/// A file's size and modification time, which show whether the file has been replaced since.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Stamp {
    /// Its size.
    pub bytes: u64,
    /// When it was last written, in nanoseconds since 1970. It is rounded down to 100 ns, as on
    /// Windows, so that a file has the same stamp under Wine and outside it.
    pub modified: u64,
}

impl From<&std::fs::Metadata> for Stamp {
    fn from(file: &std::fs::Metadata) -> Stamp {
        let modified = file.modified().unwrap_or(UNIX_EPOCH);
        let age = modified.duration_since(UNIX_EPOCH).unwrap_or_default();
        Stamp {
            bytes: file.len(),
            modified: age.as_nanos() as u64 / 100 * 100,
        }
    }
}

/// One frame of the machine's stack. An inlined function has no frame, and so no `Call`. The id of
/// a call or an object is its index in the `Recording` plus 1, and the id 0 means "none".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Call {
    /// The return address.
    pub address: u64,
    /// The id of the object that holds the address, or 0 if that is unknown.
    pub object: u32,
    /// The id of the caller's frame, or 0 if this frame is the outermost.
    pub outer: u32,
}

impl Call {
    /// A special `address` for a stack's outermost call. It shows that the stack was truncated, so
    /// its real outer frames are missing.
    pub const CUT: u64 = 1;
}

/// A call stack that allocated.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Stack {
    /// The id of the stack's innermost call in `Recording::calls`.
    pub call: u32,
    /// What it allocated.
    pub tally: Tally,
}
