//! The PE or Mach-O image that holds this code.

use std::ops::Range;
use std::path::PathBuf;

/// The address at which the image starts. The linker defines `__ImageBase`.
#[cfg(windows)]
pub(super) fn start() -> usize {
    unsafe extern "C" {
        static __ImageBase: u8;
    }
    (&raw const __ImageBase).expose_provenance()
}

/// Reads a value at a distance from the image's start.
///
/// # Safety
///
/// A `T` lies at that distance from the image's start.
#[cfg(windows)]
pub(super) unsafe fn read<T>(distance: usize) -> T {
    // SAFETY: the caller's promise.
    unsafe { std::ptr::with_exposed_provenance::<T>(start() + distance).read_unaligned() }
}

/// Reads the 32-bit field that is `offset` bytes into the PE image's optional header.
#[cfg(windows)]
pub(super) fn header_field(offset: usize) -> usize {
    const SIGNATURE_OFFSET: usize = 0x3c;
    const BEFORE_OPTIONAL_HEADER: usize = 24;

    // SAFETY: the loader has read the same headers.
    unsafe {
        let signature = read::<u32>(SIGNATURE_OFFSET) as usize;
        read::<u32>(signature + BEFORE_OPTIONAL_HEADER + offset) as usize
    }
}

/// The image's file, and the addresses of its code.
#[cfg(windows)]
pub(super) fn own() -> Option<(PathBuf, Range<usize>)> {
    use std::ffi::OsString;
    use std::os::windows::ffi::OsStringExt;

    const SIZE_OF_IMAGE: usize = 56;
    const LONGEST_PATH: u32 = 1 << 15;

    unsafe extern "system" {
        fn GetModuleFileNameW(module: usize, name: *mut u16, room: u32) -> u32;
    }
    let mut name = vec![0; LONGEST_PATH as usize];
    // SAFETY: the buffer has that much room.
    let length = unsafe { GetModuleFileNameW(start(), name.as_mut_ptr(), LONGEST_PATH) };
    let path = OsString::from_wide(&name[..length as usize]).into();
    Some((path, start()..start() + header_field(SIZE_OF_IMAGE)))
}

/// The image's file, and the addresses of its code.
#[cfg(target_vendor = "apple")]
pub(super) fn own() -> Option<(PathBuf, Range<usize>)> {
    use std::ffi::{CStr, OsStr, c_char};
    use std::os::unix::ffi::OsStrExt;

    unsafe extern "C" {
        /// Fills in a `Dl_info`, which starts with the file's name and the image's header.
        fn dladdr(address: *const (), info: &mut [*const c_char; 4]) -> i32;
        fn getsegmentdata(header: *const c_char, name: *const c_char, size: &mut usize) -> usize;
    }
    let mut info = [std::ptr::null(); 4];
    let mut size = 0;
    // SAFETY: the name and the header are used only once the loader has given them.
    unsafe {
        if dladdr(own as *const (), &mut info) == 0 {
            return None;
        }
        let start = getsegmentdata(info[1], c"__TEXT".as_ptr(), &mut size);
        let path = OsStr::from_bytes(CStr::from_ptr(info[0]).to_bytes());
        Some((path.into(), start..start + size))
    }
}

#[cfg(not(any(windows, target_vendor = "apple")))]
pub(super) fn own() -> Option<(PathBuf, Range<usize>)> {
    None
}
