//! Looks addresses up in one program or library: in its debug information, or else in its symbols.

use std::cell::OnceCell;
use std::fs::File;
use std::path::Path;

use boxscore_format::recording::{Object, Stamp};
use object::{BinaryFormat, Object as _, ObjectSegment, SymbolMap, SymbolMapName};

use super::debug_map::DebugMap;
use super::dwarf::DebugInfo;
use super::lines::{self, Row};
use super::sections::{self, Image, MapFile};
use super::split::Split;
use super::tail_calls::MachineCode;
use crate::symbol::Symbol;

/// Why the file of a program or a library cannot be used.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Missing {
    Unreadable,
    /// The file is no longer the one that ran.
    Replaced,
}

pub(crate) struct Code {
    image: Image,
    /// The file's own base address: `address in the file = recorded address - load offset + base`.
    base: u64,
    debug: Option<Lines>,
    symbols: OnceCell<SymbolMap<SymbolMapName<'static>>>,
    machine_code: OnceCell<Option<MachineCode>>,
}

/// The debug information, in whichever form the linker left it.
enum Lines {
    Dwarf(Box<DebugInfo>),
    InObjects(DebugMap),
    #[cfg(feature = "pdb")]
    Pdb(Box<super::pdb::Pdb>),
}

impl Lines {
    fn of(image: &Image, path: &Path, map: MapFile) -> Option<Lines> {
        #[cfg(feature = "pdb")]
        if let Some(pdb) = super::pdb::Pdb::of(image, path, map) {
            return Some(Lines::Pdb(Box::new(pdb)));
        }
        let bundled = bundled_debug_file(image, path, map);
        match DebugInfo::load(bundled.as_ref().unwrap_or(image), Split::beside(path, map)) {
            Some(info) => Some(Lines::Dwarf(Box::new(info))),
            None => DebugMap::of(image, map).map(Lines::InObjects),
        }
    }
}

impl Code {
    /// Reads `object` from `file`, which need not be the object's own path: it may be
    /// `/proc/self/exe`.
    pub(crate) fn open(object: &Object, file: &Path, map: MapFile) -> Result<Code, Missing> {
        let file = File::open(file).map_err(|_| Missing::Unreadable)?;
        let stamp = file.metadata().map(|now| Stamp::from(&now));
        if stamp.is_ok_and(|stamp| stamp != object.stamp) {
            return Err(Missing::Replaced);
        }
        let bytes = map(&file).map_err(|_| Missing::Unreadable)?;
        let own = Image::parse(bytes).map_err(|_| Missing::Unreadable)?;
        let image = linked_debug_file(&own, &object.path, map).unwrap_or(own);
        let text = image.segments().find(|it| it.name() == Ok(Some("__TEXT")));
        Ok(Code {
            base: text.map_or(image.relative_address_base(), |text| text.address()),
            debug: Lines::of(&image, &object.path, map),
            image,
            symbols: OnceCell::new(),
            machine_code: OnceCell::new(),
        })
    }

    pub(crate) fn compiled_in(&self) -> Option<&'static str> {
        match self.debug.as_ref()? {
            Lines::Dwarf(info) => info.compiled_in(),
            Lines::InObjects(objects) => objects.compiled_in(),
            #[cfg(feature = "pdb")]
            Lines::Pdb(_) => None,
        }
    }

    /// Whether a lookup has needed a `.dwp` or `.dwo` file that could not be found.
    pub(crate) fn is_incomplete(&self) -> bool {
        matches!(&self.debug, Some(Lines::Dwarf(info)) if info.split.is_incomplete.get())
    }

    /// The line-table rows of each source file for which `pick` returns an index. `None` if there
    /// is no readable DWARF, or if Apple's linker left the DWARF in the object files.
    pub(crate) fn rows(&self, pick: &dyn Fn(&str) -> Option<usize>) -> Option<Vec<Row>> {
        match self.debug.as_ref()? {
            Lines::Dwarf(info) => lines::rows(&info.dwarf, pick).ok(),
            _ => None,
        }
    }

    pub(crate) fn is_stripped(&self) -> bool {
        self.debug.is_none() && self.image.symbols().next().is_none()
    }

    fn symbols(&self) -> &SymbolMap<SymbolMapName<'static>> {
        self.symbols.get_or_init(|| self.image.symbol_map())
    }

    pub(crate) fn machine_code(&self) -> Option<&MachineCode> {
        let read = || MachineCode::of(&self.image, self.symbols().symbols(), self.base);
        self.machine_code.get_or_init(read).as_ref()
    }

    /// The functions at `address`, innermost first. The caller must already have subtracted the
    /// offset at which the file was loaded.
    pub(crate) fn find(&self, address: u64) -> Vec<Symbol> {
        let in_file = address.wrapping_add(self.base);
        let found = self.debug.as_ref().and_then(|debug| match debug {
            Lines::Dwarf(info) => info.find(in_file),
            Lines::InObjects(objects) => objects.find(in_file),
            #[cfg(feature = "pdb")]
            Lines::Pdb(pdb) => pdb.find(address),
        });
        found.unwrap_or_else(|| {
            let symbol = self.symbols().containing(in_file);
            Vec::from_iter(symbol.map(|symbol| Symbol::from_mangled(self.as_written(symbol))))
        })
    }

    /// A symbol's name as the compiler wrote it. Mach-O puts an underscore before every name.
    fn as_written(&self, symbol: &SymbolMapName<'static>) -> &'static str {
        let is_mach_o = self.image.format() == BinaryFormat::MachO;
        let name = symbol.name();
        name.strip_prefix('_').filter(|_| is_mach_o).unwrap_or(name)
    }
}

/// The file that `objcopy --add-gnu-debuglink` names, if it is beside the binary and belongs to it.
fn linked_debug_file(image: &Image, path: &Path, map: MapFile) -> Option<Image> {
    let (name, _) = image.gnu_debuglink().ok()??;
    let debug_file = sections::open(&path.with_file_name(std::str::from_utf8(name).ok()?), map)?;
    (debug_file.build_id().ok()?? == image.build_id().ok()??).then_some(debug_file)
}

/// The file that `dsymutil` has made of a Mach-O binary's DWARF.
fn bundled_debug_file(image: &Image, path: &Path, map: MapFile) -> Option<Image> {
    let id = image.mach_uuid().ok()??;
    let mut bundle = path.as_os_str().to_owned();
    bundle.push(".dSYM/Contents/Resources/DWARF");
    let entries = std::fs::read_dir(bundle).ok()?.flatten();
    let mut files = entries.filter_map(|entry| sections::open(&entry.path(), map));
    files.find(|file| file.mach_uuid() == Ok(Some(id)))
}
