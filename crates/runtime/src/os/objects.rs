//! The objects (the program and its libraries) that this process has loaded, and their addresses.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use boxscore_format::recording::{Object, Stamp};

pub(crate) use imp::{all, changes};

/// A path that opens the running program's file, even after that file has been replaced. Only Linux
/// has such a path.
pub fn own_program() -> Option<&'static Path> {
    cfg!(target_os = "linux").then(|| "/proc/self/exe".as_ref())
}

/// The running program's file. `None` if the system does not give it, or if the program itself
/// holds the loader's lock at the moment.
pub fn program() -> Option<Object> {
    all().into_iter().next().map(|program| program.object)
}

pub(crate) struct Mapped {
    pub(crate) object: Object,
    pub(crate) addresses: Range<usize>,
    /// Whether the object stays loaded for as long as the runtime's own code does.
    pub(crate) is_permanent: bool,
}

/// Describes the object at `path`. Its size and modification time are read from `file`, which may
/// be `/proc/self/exe`. The file is opened first, because under an emulator that link leads to the
/// emulated program only when it is opened, and otherwise leads to the emulator.
fn object(path: PathBuf, file: &Path, bias: usize) -> Object {
    let about = File::open(file).and_then(|file| file.metadata());
    Object {
        path,
        bias: bias as u64,
        stamp: about.as_ref().map(Stamp::from).unwrap_or_default(),
    }
}

#[cfg(linux64)]
mod imp {
    use super::{Mapped, object, own_program};
    use crate::os::loader;

    /// Every loaded object, with the program first. The list is empty while the program itself
    /// holds the loader's lock.
    pub(crate) fn all() -> Vec<Mapped> {
        unsafe extern "C" {
            fn qsort();
        }

        // One address in the runtime's own object, and one in the C library. Neither object can be
        // unloaded while the runtime runs.
        let anchors = [all as *const (), qsort as *const ()].map(|code| code.addr());
        let mut found = Vec::new();
        loader::for_each(|loaded| {
            let program = own_program().filter(|_| found.is_empty());
            let path = match program {
                Some(link) => std::fs::read_link(link),
                None => std::path::absolute(loaded.path()),
            };
            let file = program.unwrap_or(loaded.path());
            let addresses = loaded.span();
            let has_anchor = anchors.iter().any(|anchor| addresses.contains(anchor));
            found.push(Mapped {
                object: object(path.unwrap_or_default(), file, loaded.bias),
                addresses,
                is_permanent: program.is_some() || has_anchor,
            });
            true
        });
        found
    }

    /// A number that changes whenever an object is loaded or unloaded. `None` while the program
    /// itself holds the loader's lock.
    pub(crate) fn changes() -> Option<u64> {
        let mut changes = None;
        loader::for_each(|loaded| {
            changes = Some(loaded.changes());
            false
        });
        changes
    }
}

/// On systems other than 64-bit Linux, only the object that holds this code is listed. Stack frames
/// in any other object therefore get no function names.
#[cfg(not(linux64))]
mod imp {
    use super::{Mapped, object};

    pub(crate) fn all() -> Vec<Mapped> {
        let Some((file, addresses)) = crate::os::image::own() else {
            return Vec::new();
        };
        let path = file.canonicalize().unwrap_or_default();
        vec![Mapped {
            object: object(path, &file, addresses.start),
            addresses,
            is_permanent: true,
        }]
    }

    pub(crate) fn changes() -> Option<u64> {
        Some(0)
    }
}
