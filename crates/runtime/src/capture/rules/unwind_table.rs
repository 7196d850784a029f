//! Runs DWARF's call frame instructions, to learn how to unwind from one address.

use super::{Offset, Rule, Shape};

/// DWARF's numbers for the frame pointer, the stack pointer and the return address, in that order.
#[cfg(target_arch = "x86_64")]
const REGISTERS: [u64; 3] = [6, 7, 16];
#[cfg(target_arch = "aarch64")]
const REGISTERS: [u64; 3] = [29, 31, 30];
const BP: u64 = REGISTERS[0];
const SP: u64 = REGISTERS[1];

// DWARF's `DW_CFA_*` opcodes. The first three have an operand in their low six bits.
const ADVANCE_LOC: u8 = 0x40;
const OFFSET: u8 = 0x80;
const RESTORE: u8 = 0xc0;
const NOP: u8 = 0x00;
const ADVANCE_LOC1: u8 = 0x02;
const ADVANCE_LOC2: u8 = 0x03;
const ADVANCE_LOC4: u8 = 0x04;
const OFFSET_EXTENDED: u8 = 0x05;
const RESTORE_EXTENDED: u8 = 0x06;
const UNDEFINED: u8 = 0x07;
const SAME_VALUE: u8 = 0x08;
const REGISTER: u8 = 0x09;
const REMEMBER_STATE: u8 = 0x0a;
const RESTORE_STATE: u8 = 0x0b;
const DEF_CFA: u8 = 0x0c;
const DEF_CFA_REGISTER: u8 = 0x0d;
const DEF_CFA_OFFSET: u8 = 0x0e;
const DEF_CFA_EXPRESSION: u8 = 0x0f;
const EXPRESSION: u8 = 0x10;
const OFFSET_EXTENDED_SF: u8 = 0x11;
const VAL_EXPRESSION: u8 = 0x16;
const NEGATE_RA_STATE: u8 = 0x2d;
const ARGS_SIZE: u8 = 0x2e;

/// What is left to read of an entry in `.eh_frame`.
#[derive(Clone, Copy)]
pub(super) struct Bytes(pub(super) &'static [u8]);

impl Bytes {
    pub(super) fn take(&mut self, length: usize) -> Option<&'static [u8]> {
        let (taken, rest) = self.0.split_at_checked(length)?;
        self.0 = rest;
        Some(taken)
    }

    pub(super) fn byte(&mut self) -> Option<u8> {
        Some(self.take(1)?[0])
    }

    /// Text that ends with a zero.
    pub(super) fn text(&mut self) -> Option<&'static [u8]> {
        let length = self.0.iter().position(|&byte| byte == 0)?;
        Some(&self.take(length + 1)?[..length])
    }

    /// A block of bytes that starts with its length.
    pub(super) fn block(&mut self) -> Option<Bytes> {
        let length = self.unsigned()?;
        self.take(length as usize).map(Bytes)
    }

    fn little_endian(&mut self, length: usize) -> Option<u64> {
        let bytes = self.take(length)?.iter().rev();
        Some(bytes.fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// A LEB128 number, and how many bits it had.
    fn number(&mut self) -> Option<(u64, u32)> {
        let (mut number, mut bits) = (0, 0);
        loop {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f).checked_shl(bits)?;
            bits += 7;
            if byte < 0x80 {
                return Some((number, bits));
            }
        }
    }

    pub(super) fn unsigned(&mut self) -> Option<u64> {
        Some(self.number()?.0)
    }

    pub(super) fn signed(&mut self) -> Option<i64> {
        let (number, bits) = self.number()?;
        let unused = u64::BITS.saturating_sub(bits);
        Some((number as i64) << unused >> unused)
    }
}

/// Where to find the value that a register had in the caller.
#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Unchanged,
    At(i64),
    Nowhere,
    Elsewhere,
}

#[derive(Clone, Copy, Default)]
struct Row {
    /// The register that the frame's size is counted from.
    base: Option<u64>,
    size: u64,
    /// Where the caller's value of each of the [`REGISTERS`] is.
    places: [Place; 3],
}

/// Runs a function's call frame instructions until it reaches one address. The instructions
/// describe a table, in which each row says how to unwind from one range of addresses.
#[derive(Default)]
pub(super) struct Interpreter {
    /// The bytes of code from the current row's address to the address whose rule is wanted.
    distance: u64,
    /// DWARF's code alignment factor, by which advances in the code are multiplied. `stack_unit` is
    /// the data alignment factor, which does the same for offsets in the stack.
    code_unit: u64,
    stack_unit: i64,
    row: Row,
    initial: Row,
    remembered: Option<Row>,
}

impl Interpreter {
    pub(super) fn new(distance: u64, code_unit: u64, stack_unit: i64) -> Interpreter {
        Interpreter {
            distance,
            code_unit,
            stack_unit,
            ..Interpreter::default()
        }
    }

    /// Runs a CIE's initial instructions, which apply to every function that uses that CIE.
    pub(super) fn run_common(&mut self, instructions: Bytes) -> Option<()> {
        self.run(instructions)?;
        self.initial = self.row;
        Some(())
    }

    pub(super) fn run(&mut self, mut instructions: Bytes) -> Option<()> {
        while let Some(code) = instructions.byte() {
            let units = match code {
                ADVANCE_LOC..OFFSET => (code - ADVANCE_LOC).into(),
                ADVANCE_LOC1 => instructions.little_endian(1)?,
                ADVANCE_LOC2 => instructions.little_endian(2)?,
                ADVANCE_LOC4 => instructions.little_endian(4)?,
                _ => {
                    self.apply(code, &mut instructions)?;
                    continue;
                }
            };
            let Some(distance) = self.distance.checked_sub(units * self.code_unit) else {
                break;
            };
            self.distance = distance;
        }
        Some(())
    }

    fn apply(&mut self, code: u8, operands: &mut Bytes) -> Option<()> {
        match code {
            OFFSET..RESTORE => self.save((code - OFFSET).into(), operands.unsigned()? as i64),
            OFFSET_EXTENDED => self.save(operands.unsigned()?, operands.unsigned()? as i64),
            OFFSET_EXTENDED_SF => self.save(operands.unsigned()?, operands.signed()?),
            RESTORE.. => self.restore((code - RESTORE).into()),
            RESTORE_EXTENDED => self.restore(operands.unsigned()?),
            UNDEFINED => self.set(operands.unsigned()?, Place::Nowhere),
            SAME_VALUE => self.set(operands.unsigned()?, Place::Unchanged),
            REGISTER => {
                self.set(operands.unsigned()?, Place::Elsewhere);
                operands.unsigned()?;
            }
            EXPRESSION | VAL_EXPRESSION => {
                self.set(operands.unsigned()?, Place::Elsewhere);
                operands.block()?;
            }
            DEF_CFA => {
                self.row.base = Some(operands.unsigned()?);
                self.row.size = operands.unsigned()?;
            }
            DEF_CFA_REGISTER => self.row.base = Some(operands.unsigned()?),
            DEF_CFA_OFFSET => self.row.size = operands.unsigned()?,
            DEF_CFA_EXPRESSION => {
                self.row.base = None;
                operands.block()?;
            }
            REMEMBER_STATE if self.remembered.is_none() => self.remembered = Some(self.row),
            RESTORE_STATE => self.row = self.remembered.take()?,
            ARGS_SIZE => _ = operands.unsigned()?,
            // Arm's signing of return addresses is ignored, since `peek` strips every signature.
            NEGATE_RA_STATE | NOP => {}
            _ => return None,
        }
        Some(())
    }

    fn set(&mut self, register: u64, place: Place) {
        if let Some(column) = column(register) {
            self.row.places[column] = place;
        }
    }

    fn save(&mut self, register: u64, units: i64) {
        self.set(register, Place::At(units.saturating_mul(self.stack_unit)));
    }

    fn restore(&mut self, register: u64) {
        if let Some(column) = column(register) {
            self.row.places[column] = self.initial.places[column];
        }
    }

    /// The unwind rule for the current row. `None` if a `Rule` cannot express the row.
    pub(super) fn rule(&self) -> Option<Rule> {
        let [bp, sp, return_address] = self.row.places;
        if return_address == Place::Nowhere {
            return Some(Rule::of_shape(Shape::Outermost));
        }
        let offset = match return_address {
            Place::At(-8) => Offset::default(),
            #[cfg(target_arch = "aarch64")]
            Place::At(distance) => Offset((-8 - distance).try_into().ok()?),
            _ => return None,
        };
        let shape = match (self.row.base?, sp) {
            (SP, Place::Unchanged) => Shape::Fixed,
            (BP, Place::Unchanged) => Shape::Variable,
            _ => return None,
        };
        let saved_bp = match bp {
            Place::Unchanged => 0,
            Place::At(distance @ ..0) => distance.try_into().ok()?,
            _ => return None,
        };
        Some(Rule {
            size: self.row.size.try_into().ok()?,
            saved_bp,
            offset,
            shape,
            is_unloadable: false,
        })
    }
}

fn column(register: u64) -> Option<usize> {
    REGISTERS.iter().position(|&known| known == register)
}
