//! One program or library: its debug information, or else its symbols.

use std::cell::OnceCell;
use std::fs::File;
use std::path::Path;

use boxscore_format::recording::{Object, Stamp};
use object::{Object as _, SymbolMap, SymbolMapName};

use super::dwarf::DebugInfo;
use super::sections::{self, Image, MapFile};
use super::split::Split;
use super::tail_calls::{MachineCode, Skipped};
use crate::names;
use crate::symbol::Found;

/// Why an object's file cannot be used.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Missing {
    Unreadable,
    /// The file is no longer the one that ran.
    Replaced,
}

pub(crate) struct Code {
    image: Image,
    debug_info: Option<DebugInfo>,
    symbols: OnceCell<SymbolMap<SymbolMapName<'static>>>,
    machine_code: OnceCell<Option<MachineCode>>,
}

impl Code {
    /// Reads `object` from `file`, which may be another way to it than its own path.
    pub(crate) fn open(object: &Object, file: &Path, map: MapFile) -> Result<Code, Missing> {
        let file = File::open(file).map_err(|_| Missing::Unreadable)?;
        if file
            .metadata()
            .is_ok_and(|now| Stamp::from(&now) != object.stamp)
        {
            return Err(Missing::Replaced);
        }
        let bytes = map(&file).map_err(|_| Missing::Unreadable)?;
        let own = Image::parse(bytes).map_err(|_| Missing::Unreadable)?;
        let image = linked_debug_file(&own, &object.path, map).unwrap_or(own);
        let debug_info = DebugInfo::load(&image, Split::beside(&object.path, map));
        Ok(Code {
            image,
            debug_info,
            symbols: OnceCell::new(),
            machine_code: OnceCell::new(),
        })
    }

    pub(crate) fn compiled_in(&self) -> Option<&'static str> {
        self.debug_info.as_ref()?.compiled_in()
    }

    /// Whether some of its split debug information could not be found.
    pub(crate) fn is_incomplete(&self) -> bool {
        self.debug_info
            .as_ref()
            .is_some_and(|info| info.split.is_incomplete.get())
    }

    pub(crate) fn is_stripped(&self) -> bool {
        self.image.symbol_table().is_none()
    }

    fn machine_code(&self) -> Option<&MachineCode> {
        self.machine_code
            .get_or_init(|| MachineCode::of(&self.image))
            .as_ref()
    }

    /// What left no frame between the call that returns to `return_address` and the function at `inner`.
    pub(crate) fn skipped(&self, return_address: u64, inner: u64) -> Option<Skipped> {
        self.machine_code()?.skipped(return_address, inner)
    }

    /// The addresses of the tail calls of the function that starts at `function`.
    pub(crate) fn jumps_to(&self, function: u64) -> Vec<u64> {
        let code = self.machine_code();
        Vec::from_iter(code.into_iter().flat_map(|code| code.jumps_to(function)))
    }

    /// The functions at an address in the file, innermost first.
    pub(crate) fn find(&self, address: u64) -> Vec<Found> {
        if let Some(found) = self.debug_info.as_ref().and_then(|info| info.find(address)) {
            return found;
        }
        let symbols = self.symbols.get_or_init(|| self.image.symbol_map());
        let symbol = symbols.containing(address);
        Vec::from_iter(symbol.map(|symbol| names::found_in_symbol(symbol.name())))
    }
}

/// The file that `objcopy --add-gnu-debuglink` names, if it is beside the binary and belongs to it.
fn linked_debug_file(image: &Image, path: &Path, map: MapFile) -> Option<Image> {
    let (name, _) = image.gnu_debuglink().ok()??;
    let debug_file = sections::open(&path.with_file_name(std::str::from_utf8(name).ok()?), map)?;
    (debug_file.build_id().ok()?? == image.build_id().ok()??).then_some(debug_file)
}
