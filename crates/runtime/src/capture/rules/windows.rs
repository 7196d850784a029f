//! Learns a frame's unwind rule on x86-64 Windows, by having the system unwind that frame once.

use std::ptr::{null_mut, with_exposed_provenance};

use super::{Position, Rule, Shape};

/// A `CONTEXT`, as words.
#[repr(C, align(16))]
struct Context([usize; 154]);

/// The number that Windows' unwind data gives `rbp`. The next three constants are the indexes of
/// registers among the words of a `CONTEXT`.
const RBP_NUMBER: usize = 5;
const RSP: usize = 0x98 / 8;
const RBP: usize = 0xa0 / 8;
const RIP: usize = 0xf8 / 8;

/// A `RUNTIME_FUNCTION`. Its last field is the offset of its `UNWIND_INFO` from the image's start.
type Entry = [u32; 3];
/// The addresses at which the unwinder found saved registers: first the 16 vector registers, and
/// then the 16 integer registers.
type Places = [usize; 32];

unsafe extern "system" {
    fn RtlLookupFunctionEntry(address: usize, image: &mut usize, cache: *mut ()) -> *const Entry;
    fn RtlVirtualUnwind(
        handlers: u32,
        image: usize,
        address: usize,
        entry: *const Entry,
        context: &mut Context,
        handler_data: &mut usize,
        frame: &mut usize,
        places: &mut Places,
    ) -> usize;
}

pub(super) fn read_rule(at: Position) -> Rule {
    let mut image = 0;
    // SAFETY: it only searches the loader's tables.
    let entry = unsafe { RtlLookupFunctionEntry(at.address, &mut image, null_mut()) };
    if entry.is_null() {
        return Rule::of_shape(Shape::Unknown);
    }
    // SAFETY: `entry` locates an `UNWIND_INFO` in the image. The low four bits of its fourth byte
    // name the frame pointer register, or are 0 if there is none.
    let register = unsafe { *with_exposed_provenance::<u8>(image + (*entry)[2] as usize + 3) };
    let sp = at.slot + size_of::<usize>();
    let (shape, base) = match usize::from(register & 0xf) {
        0 => (Shape::Fixed, sp),
        RBP_NUMBER => (Shape::Variable, at.bp),
        _ => return Rule::default(),
    };

    let mut context = Context([0; 154]);
    context.0[RSP] = sp;
    context.0[RBP] = at.bp;
    context.0[RIP] = at.address;
    let mut places = Places::default();
    // SAFETY: the frame is live on this stack, and its rule needs only these registers.
    unsafe {
        RtlVirtualUnwind(
            0,
            image,
            at.address,
            entry,
            &mut context,
            &mut 0,
            &mut 0,
            &mut places,
        )
    };
    if context.0[RIP] == 0 {
        return Rule::of_shape(Shape::Outermost);
    }
    rule_of_step(shape, base, context.0[RSP], places[16 + RBP_NUMBER]).unwrap_or_default()
}

fn rule_of_step(shape: Shape, base: usize, caller_sp: usize, bp_place: usize) -> Option<Rule> {
    let saved_bp = match bp_place.wrapping_sub(caller_sp) as isize {
        _ if bp_place == 0 => 0,
        // A `Rule` cannot express a distance of 0, since a `saved_bp` of 0 means "unchanged".
        0 => return None,
        distance => distance.try_into().ok()?,
    };
    Some(Rule {
        size: (caller_sp.wrapping_sub(base) as isize).try_into().ok()?,
        saved_bp,
        shape,
        ..Rule::default()
    })
}
