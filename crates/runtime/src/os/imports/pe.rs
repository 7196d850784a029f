//! The table of imports of a 64-bit PE image.

use std::ffi::CStr;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::Import;
use crate::os::image;

/// The offset, in the optional header, of the field that locates the list of imported libraries.
const IMPORT_TABLE: usize = 120;
/// The table of imports may share a page with code, so that page must stay executable.
const PAGE_EXECUTE_READWRITE: u32 = 0x40;
const WORD: usize = size_of::<usize>();

/// An entry of the import directory. Each field is a distance from the image's start.
#[repr(C)]
struct Library {
    names: u32,
    unused: [u32; 3],
    addresses: u32,
}

unsafe extern "system" {
    fn VirtualProtect(start: usize, bytes: usize, protection: u32, before: &mut u32) -> i32;
}

/// Redirects this image's calls of each imported function to the stand-in that is paired with it.
///
/// # Safety
///
/// Each stand-in has the type and behaviour of the function it replaces. This is called only once.
pub(crate) unsafe fn redirect(redirections: &[(&Import, *const ())]) {
    let first = image::header_field(IMPORT_TABLE);
    // SAFETY: the loader has followed the same lists, each of which ends with zeros.
    unsafe {
        let libraries = (first..).step_by(size_of::<Library>());
        let libraries = libraries.map(|distance| image::read::<Library>(distance));
        for library in libraries.take_while(|library| library.names != 0) {
            let names = (library.names as usize..).step_by(WORD);
            let names = names.map(|distance| image::read::<isize>(distance));
            for (index, name) in names.take_while(|&name| name != 0).enumerate() {
                // The entry is negative for a function that is imported by its number.
                // Otherwise it points to a two-byte hint, which the name follows.
                let Ok(name) = usize::try_from(name) else {
                    continue;
                };
                let name = CStr::from_ptr(with_exposed_provenance(image::start() + name + 2));
                let found = redirections.iter().find(|(import, _)| import.name == name);
                if let Some((import, stand_in)) = found {
                    let entry = image::start() + library.addresses as usize + index * WORD;
                    replace(entry, import, *stand_in);
                }
            }
        }
    }
}

/// # Safety
///
/// `address` is the entry for `import` in the table of imports.
unsafe fn replace(address: usize, import: &Import, stand_in: *const ()) {
    let mut before = 0;
    // SAFETY: the entry is an aligned word, and its page only gains permissions meanwhile.
    unsafe {
        if VirtualProtect(address, WORD, PAGE_EXECUTE_READWRITE, &mut before) == 0 {
            return;
        }
        let entry = AtomicUsize::from_ptr(with_exposed_provenance_mut(address));
        let original = with_exposed_provenance_mut(entry.load(Acquire));
        import.original.store(original, Release);
        entry.store(stand_in.expose_provenance(), Release);
        VirtualProtect(address, WORD, before, &mut 0);
    }
}
