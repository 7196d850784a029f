//! Stacks of addresses, and the files that the addresses point into.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::sample::Sample;
use super::tally::Tally;

/// What one profile saw.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default)
)]
pub struct Recording {
    /// The program and its libraries. The program comes first.
    pub objects: Vec<Object>,
    /// The stacks' calls, as a tree. A call comes after its outer call.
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
    /// A recording of only `stacks`, whose call numbers refer to this recording. It keeps only
    /// their calls, so its symbols are quick to read. It has no samples and no journal.
    pub fn part(&self, stacks: Vec<Stack>) -> Recording {
        Recording::extract(&self.objects, &self.calls, stacks, Vec::new())
    }

    /// A recording of `stacks` and `samples`, whose call numbers refer to `all_calls`. It copies
    /// only the calls that they use, and gives those calls new numbers.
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

    /// For each call, by its number, a key that is the same in every run of the program.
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

/// A file of code that was loaded.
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

/// Tells a file from a later one at the same path.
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

/// One frame of the machine's stack, so an inlined function has none. Calls and objects are
/// numbered from 1, and 0 stands for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Call {
    /// The return address.
    pub address: u64,
    /// The number of the object that holds the address.
    pub object: u32,
    /// The number of the call that led to this one.
    pub outer: u32,
}

impl Call {
    /// A stand-in `address` for the outermost call, which says that the outer frames are missing.
    pub const CUT: u64 = 1;
}

/// A call stack that allocated.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Stack {
    /// The number of its innermost call.
    pub call: u32,
    /// What it allocated.
    pub tally: Tally,
}
