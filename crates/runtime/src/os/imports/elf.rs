//! The table of imports of an ELF object.

use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::Import;
use crate::os::loader::{self, Loaded};

const PT_DYNAMIC: u32 = 2;
const PT_GNU_RELRO: u32 = 0x6474_e552;

const DT_PLTRELSZ: usize = 2;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_JMPREL: usize = 23;
const DT_RELACOUNT: usize = 0x6fff_fff9;

/// `GLOB_DAT` and `JUMP_SLOT`: the kinds of relocation that put an imported symbol's address in the
/// global offset table.
const TABLE_ENTRIES: [u32; 2] = if cfg!(target_arch = "x86_64") {
    [6, 7]
} else {
    [1025, 1026]
};

const PROT_READ: c_int = 1;
const PROT_WRITE: c_int = 2;
const AT_PAGESZ: c_ulong = 6;

unsafe extern "C" {
    fn mprotect(start: usize, length: usize, protection: c_int) -> c_int;
    safe fn getauxval(key: c_ulong) -> c_ulong;
}

/// `Elf64_Rela`, on a little-endian machine.
#[repr(C)]
struct Relocation {
    offset: usize,
    kind: u32,
    symbol: u32,
    addend: i64,
}

/// `Elf64_Sym`
#[repr(C)]
struct Symbol {
    name: u32,
    rest: [u32; 5],
}

/// Redirects this binary's calls of each imported function to the stand-in that is paired with it.
/// In a static binary this does nothing, since a static binary imports no functions.
///
/// # Safety
///
/// Each stand-in must have the type and behaviour of the function that it replaces. No import may
/// be redirected twice.
pub(crate) unsafe fn redirect(redirections: &[(&Import, *const ())]) {
    let mut own = None;
    loader::for_each(|loaded| {
        if loaded.span().contains(&(redirect as *const ()).addr()) {
            own = DynamicSection::of(loaded);
        }
        own.is_none()
    });
    let Some(table) = own else { return };
    for relocation in table.relocations() {
        if !TABLE_ENTRIES.contains(&relocation.kind) {
            continue;
        }
        let name = table.name(relocation);
        if let Some((import, stand_in)) =
            redirections.iter().find(|(import, _)| import.name == name)
        {
            table.replace(relocation, import, *stand_in);
        }
    }
}

/// The dynamic section of the object that holds this code. That object stays loaded while this
/// code runs.
struct DynamicSection {
    bias: usize,
    span: std::ops::Range<usize>,
    read_only: Option<std::ops::Range<usize>>,
    entries: &'static [[usize; 2]],
}

impl DynamicSection {
    fn of(loaded: &Loaded) -> Option<DynamicSection> {
        let dynamic = loaded.segments(PT_DYNAMIC).next()?;
        Some(DynamicSection {
            bias: loaded.bias,
            span: loaded.span(),
            read_only: loaded.segments(PT_GNU_RELRO).next(),
            // SAFETY: the segment is an array of tags and values.
            entries: unsafe { slice_at(dynamic.start, dynamic.len()) },
        })
    }

    fn value(&self, wanted: usize) -> usize {
        let mut entries = self.entries.iter().take_while(|[tag, _]| *tag != 0);
        entries
            .find(|[tag, _]| *tag == wanted)
            .map_or(0, |[_, value]| *value)
    }

    /// The address in memory that the entry with `tag` points to. The loader has already added the
    /// load offset (`bias`) to the entry's value, unless the dynamic section is read-only.
    fn address(&self, tag: usize) -> usize {
        let value = self.value(tag);
        if self.span.contains(&value) {
            value
        } else {
            self.bias + value
        }
    }

    fn relocations(&self) -> impl Iterator<Item = &'static Relocation> {
        // SAFETY: these tags give the place and size of arrays of relocations.
        let (data, calls): (&[Relocation], &[Relocation]) = unsafe {
            (
                slice_at(self.address(DT_RELA), self.value(DT_RELASZ)),
                slice_at(self.address(DT_JMPREL), self.value(DT_PLTRELSZ)),
            )
        };
        // Relative relocations name no symbol. They come first, and there may be very many.
        data.iter().skip(self.value(DT_RELACOUNT)).chain(calls)
    }

    fn name(&self, relocation: &Relocation) -> &'static CStr {
        let symbols = ptr::with_exposed_provenance::<Symbol>(self.address(DT_SYMTAB));
        let names = ptr::with_exposed_provenance::<c_char>(self.address(DT_STRTAB));
        // SAFETY: both indexes are valid, since the loader used them to bind this relocation.
        unsafe {
            let symbol = &*symbols.add(relocation.symbol as usize);
            CStr::from_ptr(names.add(symbol.name as usize))
        }
    }

    fn replace(&self, relocation: &Relocation, import: &Import, stand_in: *const ()) {
        let address = self.bias + relocation.offset;
        // SAFETY: the relocation's target is an aligned word of this object.
        let entry = unsafe { AtomicUsize::from_ptr(ptr::with_exposed_provenance_mut(address)) };
        let mut original = ptr::with_exposed_provenance_mut::<c_void>(entry.load(Acquire));
        if self.span.contains(&original.addr()) {
            // The entry is bound lazily, and still leads to the loader's stub. Calling that stub
            // would write the system's function over the stand-in.
            original = import.look_up();
        }
        let page_size = getauxval(AT_PAGESZ) as usize;
        let page = address / page_size * page_size;
        // The loader protects only the whole pages of the read-only part.
        let is_protected = self
            .read_only
            .as_ref()
            .is_some_and(|part| part.contains(&address) && page + page_size <= part.end);
        // SAFETY: the page only holds data, and stays readable throughout.
        let protect =
            |protection| !is_protected || unsafe { mprotect(page, page_size, protection) } == 0;
        if !original.is_null() && protect(PROT_READ | PROT_WRITE) {
            import.original.store(original, Release);
            entry.store(stand_in.expose_provenance(), Release);
            protect(PROT_READ);
        }
    }
}

/// # Safety
///
/// The `bytes` bytes at `address` hold values of `T`, and stay valid while this code is loaded.
unsafe fn slice_at<T>(address: usize, bytes: usize) -> &'static [T] {
    if bytes == 0 {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe {
        std::slice::from_raw_parts(
            ptr::with_exposed_provenance(address),
            bytes / size_of::<T>(),
        )
    }
}
