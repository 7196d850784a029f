//! Opens files of code, and finds their sections.

use std::fs::File;
use std::io;
use std::path::Path;

use gimli::NativeEndian;
use object::{CompressionFormat, Object, ObjectSection};

/// Gives a file's bytes for the rest of the process, as by mapping it.
pub type MapFile = fn(&File) -> io::Result<&'static [u8]>;

pub(super) type Image = object::File<'static>;
pub(super) type Bytes = gimli::EndianSlice<'static, NativeEndian>;

pub(super) fn open(path: &Path, map: MapFile) -> Option<Image> {
    let file = File::open(path).ok()?;
    Image::parse(map(&file).ok()?).ok()
}

/// A section that is missing or unreadable is empty.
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
            Some(
                miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(stored.data, most)
                    .ok()?
                    .leak(),
            )
        }
        _ => None,
    }
}
