//! How to step from a frame to its caller on x86-64, read from `.eh_frame`.

use std::ffi::c_void;
use std::ops::Range;

use gimli::{
    BaseAddresses, CallFrameInstruction, CallFrameInstructionIter, EhFrame, EhFrameOffset,
    EndianSlice, NativeEndian, Register, UnwindSection, X86_64,
};

use super::calls::CALLS;
use super::map::Map;

/// What a frame's size is counted from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Shape {
    /// The stack pointer.
    Fixed,
    /// `rbp`, as in a frame of variable size.
    Variable,
    /// The frame has no caller.
    Outermost,
    /// The frame has no unwind information.
    Unknown,
    /// A signal frame or a DWARF expression, which the portable unwinder handles.
    #[default]
    Unsupported,
}

/// The caller's stack pointer is `size` above the frame's base, with the return
/// address just below it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rule {
    pub(super) size: i32,
    /// Where the caller's `rbp` is, from its stack pointer. 0 if it is unchanged.
    pub(super) saved_bp: i16,
    pub(super) shape: Shape,
    /// Other code could be loaded at this address later.
    pub(super) is_unloadable: bool,
}

/// Where an unwind gets its rules from.
pub(super) trait Rules {
    /// The rule of the frame that `return_address` leads back into.
    fn at(&mut self, return_address: usize) -> Rule;
}

/// The rules of this process's own code.
pub(super) struct LoadedRules {
    known: Map<Rule>,
    permanent: Vec<Range<usize>>,
    /// It reads a rule again, and does not let its table grow.
    is_frugal: bool,
}

impl LoadedRules {
    pub(super) fn new(is_frugal: bool) -> LoadedRules {
        LoadedRules {
            known: Map::new(),
            permanent: CALLS.lock().permanent(),
            is_frugal,
        }
    }

    #[cold]
    #[inline(never)]
    fn learn(&mut self, return_address: usize) -> Rule {
        // The call itself is the instruction before.
        let call = return_address - 1;
        let mut rule = match entries(call) {
            Some((bytes, offset)) => read_rule(bytes, offset, call as u64).unwrap_or_default(),
            None => Rule {
                shape: Shape::Unknown,
                ..Rule::default()
            },
        };
        rule.is_unloadable = !self.permanent.iter().any(|span| span.contains(&call));
        if self.is_frugal {
            self.known.keep_size();
        }
        self.known.insert(return_address as u64, rule);
        rule
    }
}

impl Rules for LoadedRules {
    #[inline(always)]
    fn at(&mut self, return_address: usize) -> Rule {
        match self.known.get_mut(return_address as u64) {
            Some(rule) => *rule,
            None => self.learn(return_address),
        }
    }
}

/// The bytes from the start of `call`'s CIE to the end of its FDE, and the FDE's offset in them.
fn entries(call: usize) -> Option<(&'static [u8], usize)> {
    unsafe extern "C" {
        /// libgcc's own search, which panics use too.
        fn _Unwind_Find_FDE(address: *const c_void, bases: *mut [usize; 3]) -> *const u32;
    }
    // SAFETY: an FDE starts with its length and the distance back to its CIE.
    // Both lie in one section of an object that has a frame on this stack.
    unsafe {
        let fde = _Unwind_Find_FDE(std::ptr::without_provenance(call), &mut [0; 3]);
        if fde.is_null() {
            return None;
        }
        let length = fde.read_unaligned() as usize;
        let offset = (fde.add(1).read_unaligned() as usize).checked_sub(4)?;
        let bytes = std::slice::from_raw_parts(fde.cast::<u8>().sub(offset), offset + 4 + length);
        Some((bytes, offset))
    }
}

fn read_rule(bytes: &[u8], offset: usize, call: u64) -> Option<Rule> {
    let section = EhFrame::new(bytes, NativeEndian);
    let bases = BaseAddresses::default().set_eh_frame(bytes.as_ptr().addr() as u64);
    let fde = section
        .fde_from_offset(&bases, EhFrameOffset(offset), EhFrame::cie_from_offset)
        .ok()?;
    let cie = fde.cie();
    if cie.is_signal_trampoline() || cie.code_alignment_factor() != 1 {
        return None;
    }
    let mut table = Table {
        distance: call.checked_sub(fde.initial_address())?,
        word: cie.data_alignment_factor(),
        ..Table::default()
    };
    table.run(cie.instructions(&section, &bases))?;
    table.initial = table.row;
    table.run(fde.instructions(&section, &bases))?;
    table.row.rule()
}

/// Where a caller's register is.
#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Unchanged,
    At(i64),
    Nowhere,
    Elsewhere,
}

/// The three columns of the unwind table that matter here. gimli's own table
/// keeps every register, in more stack than a small thread has.
#[derive(Clone, Copy, Default)]
struct Row {
    base: Option<Register>,
    size: i64,
    bp: Place,
    sp: Place,
    return_address: Place,
}

impl Row {
    fn place(&mut self, register: Register) -> Option<&mut Place> {
        match register {
            X86_64::RBP => Some(&mut self.bp),
            X86_64::RSP => Some(&mut self.sp),
            X86_64::RA => Some(&mut self.return_address),
            _ => None,
        }
    }

    fn set(&mut self, register: Register, to: Place) {
        if let Some(place) = self.place(register) {
            *place = to;
        }
    }

    fn rule(self) -> Option<Rule> {
        if self.return_address == Place::Nowhere {
            return Some(Rule {
                shape: Shape::Outermost,
                ..Rule::default()
            });
        }
        if self.return_address != Place::At(-8) || self.sp != Place::Unchanged {
            return None;
        }
        let shape = match self.base? {
            X86_64::RSP => Shape::Fixed,
            X86_64::RBP => Shape::Variable,
            _ => return None,
        };
        let saved_bp = match self.bp {
            Place::Unchanged => 0,
            Place::At(offset) if offset < -8 => offset.try_into().ok()?,
            _ => return None,
        };
        Some(Rule {
            size: self.size.try_into().ok()?,
            saved_bp,
            shape,
            is_unloadable: false,
        })
    }
}

/// Runs unwind instructions up to the row of one address.
#[derive(Default)]
struct Table {
    /// From the current row's address to the one that is wanted.
    distance: u64,
    /// What offsets are multiplied by.
    word: i64,
    row: Row,
    initial: Row,
    remembered: Option<Row>,
}

impl Table {
    fn run(
        &mut self,
        mut instructions: CallFrameInstructionIter<'_, EndianSlice<'_, NativeEndian>>,
    ) -> Option<()> {
        while let Some(instruction) = instructions.next().ok()? {
            if let CallFrameInstruction::AdvanceLoc { delta } = instruction {
                let Some(distance) = self.distance.checked_sub(delta.into()) else {
                    break;
                };
                self.distance = distance;
            } else {
                self.apply(&instruction)?;
            }
        }
        Some(())
    }

    fn apply(&mut self, instruction: &CallFrameInstruction<usize>) -> Option<()> {
        use CallFrameInstruction as Op;

        let row = &mut self.row;
        match *instruction {
            Op::DefCfa { register, offset } => {
                row.base = Some(register);
                row.size = offset as i64;
            }
            Op::DefCfaRegister { register } => row.base = Some(register),
            Op::DefCfaOffset { offset } => row.size = offset as i64,
            Op::DefCfaExpression { .. } => row.base = None,
            Op::Offset {
                register,
                factored_offset,
            } => {
                row.set(
                    register,
                    Place::At((factored_offset as i64).checked_mul(self.word)?),
                );
            }
            Op::Undefined { register } => row.set(register, Place::Nowhere),
            Op::SameValue { register } => row.set(register, Place::Unchanged),
            Op::Restore { register } => {
                let initial = self.initial.place(register).copied();
                row.set(register, initial.unwrap_or_default());
            }
            Op::OffsetExtendedSf { register, .. }
            | Op::ValOffset { register, .. }
            | Op::ValOffsetSf { register, .. }
            | Op::Register {
                dest_register: register,
                ..
            }
            | Op::Expression { register, .. }
            | Op::ValExpression { register, .. } => row.set(register, Place::Elsewhere),
            Op::RememberState if self.remembered.is_none() => self.remembered = Some(*row),
            Op::RestoreState => *row = self.remembered.take()?,
            Op::ArgsSize { .. } | Op::Nop => {}
            _ => return None,
        }
        Some(())
    }
}
