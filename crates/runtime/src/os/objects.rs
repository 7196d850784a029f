//! The files of code in this process, and where each lies.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use boxscore_format::recording::{Object, Stamp};

pub(crate) use imp::{all, changes};

/// The file of the running program, even once another has taken its path. Only Linux has one.
pub fn own_program() -> Option<&'static Path> {
    cfg!(target_os = "linux").then(|| "/proc/self/exe".as_ref())
}

/// The running program.
pub fn program() -> Option<Object> {
    all().into_iter().next().map(|program| program.object)
}

pub(crate) struct Mapped {
    pub(crate) object: Object,
    pub(crate) addresses: Range<usize>,
    /// It stays loaded while this code does.
    pub(crate) is_permanent: bool,
}

/// An emulator answers for the program's file only when it is opened.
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

    /// The program comes first. There is none while the program has the loader's lock.
    pub(crate) fn all() -> Vec<Mapped> {
        unsafe extern "C" {
            fn qsort();
        }

        // This code's own object, and the C library that it needs.
        let anchors = [all as *const (), qsort as *const ()];
        let mut found = Vec::new();
        loader::for_each(|loaded| {
            let program = own_program().filter(|_| found.is_empty());
            let path = match program {
                Some(link) => std::fs::read_link(link),
                None => std::path::absolute(loaded.path()),
            };
            let file = program.unwrap_or(loaded.path());
            let addresses = loaded.span();
            let has_anchor = anchors
                .iter()
                .any(|anchor| addresses.contains(&anchor.addr()));
            found.push(Mapped {
                object: object(path.unwrap_or_default(), file, loaded.bias),
                addresses,
                is_permanent: program.is_some() || has_anchor,
            });
            true
        });
        found
    }

    /// Differs after any object has come or gone. `None` while the program has the loader's lock.
    pub(crate) fn changes() -> Option<u64> {
        let mut changes = None;
        loader::for_each(|loaded| {
            changes = Some(loaded.changes());
            false
        });
        changes
    }
}

/// Here only the file that holds this code is known. Frames in any other have no names.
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
