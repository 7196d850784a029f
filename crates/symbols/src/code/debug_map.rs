//! Finds the DWARF of a Mach-O program. Apple's linker leaves the DWARF in the object files, and
//! writes a list of those files into the program.

use std::cell::OnceCell;
use std::fs::File;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectMap, ObjectMapFile, ObjectSymbol};
use rustc_hash::FxHashMap;

use super::dwarf::DebugInfo;
use super::sections::{Image, MapFile};
use super::split::Split;
use crate::symbol::Symbol;

pub(super) struct DebugMap {
    functions: ObjectMap<'static>,
    /// The debug information of each object file, read when it is first needed. It is `None` if the
    /// file has gone, or has no DWARF that can be read.
    parts: Vec<OnceCell<Option<Part>>>,
    map: MapFile,
}

struct Part {
    info: DebugInfo,
    /// Where each function lies in the object file.
    addresses: FxHashMap<&'static [u8], u64>,
}

impl DebugMap {
    /// `None` if the image lists no object file.
    pub(super) fn of(image: &Image, map: MapFile) -> Option<DebugMap> {
        let functions = image.object_map();
        let parts = Vec::from_iter(functions.objects().iter().map(|_| OnceCell::new()));
        (!parts.is_empty()).then_some(DebugMap {
            functions,
            parts,
            map,
        })
    }

    /// The folder in which the binary's own crate was compiled. The linker lists that crate first.
    pub(super) fn compiled_in(&self) -> Option<&'static str> {
        (0..self.parts.len()).find_map(|index| self.part(index)?.info.compiled_in())
    }

    pub(super) fn find(&self, address: u64) -> Option<Vec<Symbol>> {
        let function = self.functions.get(address)?;
        let part = self.part(function.object_index())?;
        let start = part.addresses.get(function.name())?;
        part.info.find(start + (address - function.address()))
    }

    fn part(&self, index: usize) -> Option<&Part> {
        let read = || Part::read(&self.functions.objects()[index], self.map);
        self.parts[index].get_or_init(read).as_ref()
    }
}

impl Part {
    fn read(listed: &ObjectMapFile<'static>, map: MapFile) -> Option<Part> {
        let path = Path::new(std::str::from_utf8(listed.path()).ok()?);
        let mut bytes = map(&File::open(path).ok()?).ok()?;
        if let Some(name) = listed.member() {
            let mut members = ArchiveFile::parse(bytes).ok()?.members().flatten();
            let member = members.find(|member| member.name() == name)?;
            bytes = member.data(bytes).ok()?;
        }
        let image = Image::parse(bytes).ok()?;
        let defined = image.symbols().filter(ObjectSymbol::is_definition);
        let addresses = defined
            .filter_map(|symbol| Some((symbol.name_bytes().ok()?, symbol.address())))
            .collect();
        Some(Part {
            info: DebugInfo::load(&image, Split::beside(path, map))?,
            addresses,
        })
    }
}
