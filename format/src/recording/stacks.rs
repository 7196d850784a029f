//! Stacks of addresses, and the files that the addresses point into.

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
    /// Equal stacks may be listed more than once.
    pub stacks: Vec<Stack>,
    /// Blocks that were followed to their end.
    pub samples: Vec<Sample>,
}

impl Recording {
    /// The file of the program that made it.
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
    /// What the loader added to the addresses in an ELF file. For any other, where its image starts.
    pub bias: u64,
    /// The file as it was then.
    pub stamp: Stamp,
}

/// Tells a file from a later one at the same path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Stamp {
    /// Its size.
    pub bytes: u64,
    /// When it was last written, in nanoseconds since 1970. Windows keeps only hundreds of them,
    /// and a file must have one stamp under Wine and outside it.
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

/// One real frame. Calls and objects are numbered from 1, and 0 stands for none.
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
    /// The address of the outermost call of a stack whose outer frames are missing.
    pub const CUT: u64 = 1;

    /// Gives each call that has no key yet one that is the same in every run of the
    /// program. `keys` is by call number, and `bias` is the program's.
    pub fn extend_keys(keys: &mut Vec<u64>, calls: &[Call], bias: u64) {
        if keys.is_empty() {
            keys.push(0);
        }
        for call in &calls[keys.len() - 1..] {
            // A library moves by whole pages.
            let place = if call.object == 1 {
                call.address.wrapping_sub(bias)
            } else {
                call.address % 4096
            };
            let mixed = (keys[call.outer as usize].rotate_left(29) ^ place)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15);
            keys.push(mixed ^ (mixed >> 31));
        }
    }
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
