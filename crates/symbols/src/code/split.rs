//! Finds the debug information that `split-debuginfo` leaves outside a binary.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use addr2line::{LookupContinuation, LookupResult, SplitDwarfLoad};
use gimli::{Dwarf, DwarfPackage, NativeEndian};

use super::sections::{self, Bytes, MapFile};

pub(super) struct Split {
    /// The `.dwp` file beside the binary, which `split-debuginfo = "packed"` makes.
    package: Option<DwarfPackage<Bytes>>,
    folder: PathBuf,
    map: MapFile,
    /// Whether a lookup has needed a `.dwp` or `.dwo` file that could not be found.
    pub(super) is_incomplete: std::cell::Cell<bool>,
}

impl Split {
    pub(super) fn beside(binary: &Path, map: MapFile) -> Split {
        let mut packed = binary.as_os_str().to_owned();
        packed.push(".dwp");
        let package = sections::open(packed.as_ref(), map).and_then(|image| {
            let empty = Bytes::new(&[], NativeEndian);
            DwarfPackage::load(|id| sections::section(&image, id.dwo_name()), empty).ok()
        });
        let folder = binary.parent().unwrap_or(binary).into();
        Split {
            package,
            folder,
            map,
            is_incomplete: false.into(),
        }
    }

    /// Runs a lookup to its end, loading each piece of split debug information that it asks for.
    pub(super) fn finish<L: LookupContinuation<Buf = Bytes>>(
        &self,
        mut lookup: LookupResult<L>,
    ) -> L::Output {
        loop {
            match lookup {
                LookupResult::Output(output) => return output,
                LookupResult::Load { load, continuation } => {
                    let part = self.packed(&load).or_else(|| self.unpacked(&load));
                    if part.is_none() {
                        self.is_incomplete.set(true);
                    }
                    lookup = continuation.resume(part.map(Arc::new));
                }
            }
        }
    }

    fn packed(&self, load: &SplitDwarfLoad<Bytes>) -> Option<Dwarf<Bytes>> {
        let package = self.package.as_ref()?;
        package.find_cu(load.dwo_id, &load.parent).ok()?
    }

    fn unpacked(&self, load: &SplitDwarfLoad<Bytes>) -> Option<Dwarf<Bytes>> {
        let name = Path::new(load.path?.to_string().ok()?);
        let compiled_in = load.comp_dir.and_then(|folder| folder.to_string().ok());
        // If paths were remapped, the recorded folder is wrong, so the file's name is also tried
        // beside the binary and in `deps`.
        let places = [
            Path::new(compiled_in.unwrap_or("")).join(name),
            self.folder.join(name.file_name()?),
            self.folder.join("deps").join(name.file_name()?),
        ];
        let image = places.iter().find_map(|it| sections::open(it, self.map))?;
        let mut dwarf = Dwarf::load(|id| sections::section(&image, id.dwo_name())).ok()?;
        let unit = dwarf.unit(dwarf.units().next().ok()??).ok()?;
        if unit.dwo_id != Some(load.dwo_id) {
            return None;
        }
        dwarf.make_dwo(&load.parent);
        Some(dwarf)
    }
}
