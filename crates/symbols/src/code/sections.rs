//! Opens programs and libraries, and loads the sections that hold their DWARF.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use gimli::{Dwarf, NativeEndian, UnitHeader, UnitRef};
use object::{CompressionFormat, Object, ObjectSection};

/// A function that maps or reads a file, and keeps its bytes for the rest of the process.
pub type MapFile = fn(&File) -> io::Result<&'static [u8]>;

/// A part of a file, in the form that gimli reads.
pub type Bytes = gimli::EndianSlice<'static, NativeEndian>;

pub(super) type Image = object::File<'static>;

/// The DWARF in a program's file, which may be empty. `None` if the file is not a program.
pub fn load_dwarf(file: &'static [u8]) -> Option<Dwarf<Bytes>> {
    let image = Image::parse(file).ok()?;
    Dwarf::load(|id| section(&image, Some(id.name()))).ok()
}

/// The header of each compilation unit, up to the first header that cannot be read.
pub fn unit_headers(dwarf: &Dwarf<Bytes>) -> Vec<UnitHeader<Bytes>> {
    let mut headers = dwarf.units();
    std::iter::from_fn(|| headers.next().ok()?).collect()
}

/// The full path of the source file that has this number in the unit's line table.
pub fn source_path(unit: UnitRef<'_, Bytes>, number: u64) -> Option<String> {
    let header = unit.line_program.as_ref()?.header();
    let file = header.file(number)?;
    let text = |value| unit.attr_string(value).ok();
    let folder = file.directory(header).and_then(text);
    let parts = [unit.comp_dir, folder, text(file.path_name())];
    let parts = parts.iter().filter_map(|part| (*part)?.to_string().ok());
    Some(PathBuf::from_iter(parts).to_str()?.into())
}

pub(super) fn open(path: &Path, map: MapFile) -> Option<Image> {
    let file = File::open(path).ok()?;
    Image::parse(map(&file).ok()?).ok()
}

/// The bytes of the section `name`, which are empty if it is missing or unreadable.
pub(super) fn section(image: &Image, name: Option<&str>) -> Result<Bytes, gimli::Error> {
    let bytes = name.and_then(|name| read(image, name));
    Ok(Bytes::new(bytes.unwrap_or_default(), NativeEndian))
}

fn read(image: &Image, name: &str) -> Option<&'static [u8]> {
    let stored = image.section_by_name(name)?.compressed_data().ok()?;
    match stored.format {
        CompressionFormat::None => Some(stored.data),
        CompressionFormat::Zlib => {
            let most = stored.uncompressed_size as usize;
            let bytes = miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(stored.data, most);
            Some(bytes.ok()?.leak())
        }
        _ => None,
    }
}
