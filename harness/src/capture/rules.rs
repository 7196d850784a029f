//! How to step from a frame to its caller on x86-64, read from `.eh_frame`.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::OnceLock;

use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameOffset, NativeEndian, RegisterRule, UnwindContext, UnwindSection, X86_64,
};
use rustc_hash::FxHashMap;

use super::image;

#[derive(Clone, Copy)]
pub(super) enum Base {
    Sp,
    Bp,
}

#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// The caller's stack pointer is `size` above `base`, with the return address just below it.
    /// The caller's `rbp` is at `saved_bp` from there, or is unchanged.
    Frame {
        base: Base,
        size: i32,
        saved_bp: Option<i16>,
    },
    Outermost,
    /// A signal frame, a DWARF expression, or code that could be unloaded.
    Unsupported,
}

/// The objects that stay loaded while this code does: the program, boxscore, std and libc. Any other
/// could be replaced by different code at the same address, so nothing is remembered about it.
static PERMANENT: OnceLock<Vec<Range<usize>>> = OnceLock::new();

pub(super) fn prepare() {
    PERMANENT.get_or_init(|| {
        let anchors = [prepare as *const (), std::process::id as *const (), libc::qsort as *const ()];
        let spans = image::loaded().into_iter().map(|object| object.span).enumerate();
        let permanent = spans.filter(|(index, span)| *index == 0 || anchors.iter().any(|at| span.contains(&at.addr())));
        permanent.map(|(_, span)| span).collect()
    });
}

const RECENT: usize = 1024;

pub(super) struct Rules {
    /// The rule last used at each stack depth. Outer frames rarely change between unwinds, and the
    /// processor can run ahead through this table without waiting for each return address.
    recent: Vec<(usize, Rule)>,
    known: FxHashMap<usize, Rule>,
    context: UnwindContext<usize>,
}

impl Default for Rules {
    fn default() -> Rules {
        Rules {
            recent: vec![(0, Rule::Unsupported); RECENT],
            known: FxHashMap::default(),
            context: UnwindContext::new(),
        }
    }
}

impl Rules {
    #[inline(always)]
    pub(super) fn at(&mut self, pc: usize, sp: usize) -> Rule {
        let recent = &mut self.recent[sp / 16 % RECENT];
        if recent.0 != pc {
            std::hint::cold_path();
            let rule =
                self.known.entry(pc).or_insert_with(|| look_up(pc, &mut self.context).unwrap_or(Rule::Unsupported));
            *recent = (pc, *rule);
        }
        recent.1
    }
}

/// The bytes from the start of `pc`'s CIE to the end of its FDE, and the FDE's offset in them.
fn entries(pc: usize) -> Option<(&'static [u8], usize)> {
    unsafe extern "C" {
        /// libgcc's own search, which panics use too.
        fn _Unwind_Find_FDE(pc: *const c_void, bases: *mut [usize; 3]) -> *const u32;
    }
    // SAFETY: an FDE starts with its length and the distance back to its CIE. Both entries lie in
    // one mapped section of an object that stays loaded.
    unsafe {
        let fde = _Unwind_Find_FDE(std::ptr::without_provenance(pc), &mut [0; 3]);
        if fde.is_null() {
            return None;
        }
        let (length, back) = (fde.read_unaligned() as usize, fde.add(1).read_unaligned() as usize);
        let offset = back.checked_sub(4)?;
        Some((std::slice::from_raw_parts(fde.cast::<u8>().sub(offset), offset + 4 + length), offset))
    }
}

#[inline(never)]
fn look_up(pc: usize, context: &mut UnwindContext<usize>) -> Option<Rule> {
    PERMANENT.get()?.iter().find(|span| span.contains(&pc))?;
    let (bytes, offset) = entries(pc)?;
    let section = EhFrame::new(bytes, NativeEndian);
    let bases = BaseAddresses::default().set_eh_frame(bytes.as_ptr().addr() as u64);
    let fde = section.fde_from_offset(&bases, EhFrameOffset(offset), EhFrame::cie_from_offset).ok()?;
    let row = fde.unwind_info_for_address(&section, &bases, context, pc as u64).ok()?;

    match row.register(X86_64::RA) {
        Some(RegisterRule::Offset(-8)) if row.register(X86_64::RSP).is_none() => {}
        Some(RegisterRule::Undefined) => return Some(Rule::Outermost),
        _ => return None,
    }
    let (base, size) = match *row.cfa() {
        CfaRule::RegisterAndOffset { register: X86_64::RSP, offset } => (Base::Sp, offset),
        CfaRule::RegisterAndOffset { register: X86_64::RBP, offset } => (Base::Bp, offset),
        _ => return None,
    };
    let saved_bp = match row.register(X86_64::RBP) {
        None | Some(RegisterRule::SameValue) => None,
        Some(RegisterRule::Offset(offset)) => Some(offset.try_into().ok()?),
        Some(_) => return None,
    };
    Some(Rule::Frame { base, size: size.try_into().ok()?, saved_bp })
}
