//! The program and libraries that are loaded into this process.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::ops::Range;
use std::sync::LazyLock;

use memmap2::Mmap;

pub(crate) struct Object {
    /// What the loader added to the addresses in the file.
    pub(crate) bias: usize,
    pub(crate) span: Range<usize>,
}

/// The program comes first.
pub(crate) fn loaded() -> Vec<Object> {
    unsafe extern "C" fn visit(info: *mut libc::dl_phdr_info, _: usize, objects: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid description, and `objects` is the vector below.
        let (bias, headers, objects) = unsafe {
            let headers = std::slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into());
            ((*info).dlpi_addr as usize, headers, &mut *objects.cast::<Vec<Object>>())
        };
        let segments = headers.iter().filter(|header| header.p_type == libc::PT_LOAD);
        let start = segments.clone().map(|header| header.p_vaddr as usize).min().unwrap_or(0);
        let end = segments.map(|header| (header.p_vaddr + header.p_memsz) as usize).max().unwrap_or(0);
        objects.push(Object { bias, span: bias.wrapping_add(start)..bias.wrapping_add(end) });
        0
    }

    let mut objects = Vec::new();
    // SAFETY: `visit` uses the pointer only during the call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut objects).cast()) };
    objects
}

/// The program's own file, mapped for the rest of the process.
pub(crate) fn program_bytes() -> Option<&'static [u8]> {
    static MAP: LazyLock<Option<Mmap>> = LazyLock::new(|| {
        let file = File::open("/proc/self/exe").ok()?;
        // SAFETY: Linux refuses writes to the file of a running program.
        unsafe { Mmap::map(&file) }.ok()
    });
    MAP.as_deref()
}
