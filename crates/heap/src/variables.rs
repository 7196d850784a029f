//! The statics, and the local variables of the thread that took the snapshot.

use std::borrow::Cow;
use std::rc::Rc;

use gimli::{
    AttributeValue, DW_AT_abstract_origin, EvaluationResult, Expression, Location, Piece, Value,
};
use rustc_hash::FxHashMap;

use crate::contents::Memory;
use crate::debug_info::{Entry, Slice};
use crate::labels::{Label, LabelId, Role};
use crate::shape::{Type, stem};
use crate::snapshot::{Frame, number_at};

/// It fills the parts of a variable that the optimiser has dropped. No address or length is all ones.
const MISSING: u8 = 0xFF;

pub(crate) struct Variable<'a> {
    pub ty: Rc<Type>,
    pub bytes: Cow<'a, [u8]>,
    pub label: LabelId,
}

/// A variable that is in scope at some address.
struct InScope {
    ty: Rc<Type>,
    location: Expression<Slice>,
    label: LabelId,
}

/// The statics come first. Then each variable comes before those that it may have been moved from.
pub(crate) fn all<'a>(memory: Memory<'a>) -> Vec<Variable<'a>> {
    let info = memory.types.info;
    let of_static = |&(address, entry): &(u64, Entry)| {
        let address = address.wrapping_add(memory.bias);
        // Only writable memory was saved, and only that can hold a block.
        memory.snapshot.memory(address, 1)?;
        let ty = memory.types.of(entry).filter(|ty| ty.has_links)?;
        let bytes = memory.snapshot.memory(address, ty.size())?.into();
        Some(Variable {
            ty,
            bytes,
            label: label(memory, entry, format!("static {}", info.name(entry)?)),
        })
    };
    let mut variables = Vec::from_iter(info.statics.iter().filter_map(of_static));

    // A recursive function has many frames with one address.
    let mut scopes = FxHashMap::default();
    for frame in &memory.snapshot.frames {
        let address = frame
            .return_address
            .wrapping_sub(memory.bias)
            .wrapping_sub(1);
        let Some(function) = info.function_at(address) else {
            continue;
        };
        let in_scope = scopes.entry(address).or_insert_with(|| {
            let mut found = Vec::new();
            find_in_scope(memory, function, function, address, &mut found);
            found
        });
        let reader = FrameReader {
            memory,
            frame,
            function,
        };
        for InScope {
            ty,
            location,
            label,
        } in in_scope.iter().rev()
        {
            let bytes = reader.value(*location, ty.size());
            variables.extend(bytes.map(|bytes| Variable {
                ty: Rc::clone(ty),
                bytes: bytes.into(),
                label: *label,
            }));
        }
    }
    variables
}

fn label(memory: Memory<'_>, variable: Entry, name: String) -> LabelId {
    let definition = memory.types.definition(variable);
    memory.types.labels.borrow_mut().add(Label {
        name,
        role: Role::Variable,
        definition,
    })
}

/// `function` is the one that `scope` is a part of, and may have been inlined.
fn find_in_scope(
    memory: Memory<'_>,
    function: Entry,
    scope: Entry,
    address: u64,
    found: &mut Vec<InScope>,
) {
    let info = memory.types.info;
    let described = |entry| info.follow(entry, DW_AT_abstract_origin).unwrap_or(entry);
    let variable = |entry| {
        let location = location_at(memory, entry, address)?;
        let ty = memory
            .types
            .of(described(entry))
            .filter(|ty| ty.has_links)?;
        let function = described(function);
        let function = info.name(
            info.follow(function, gimli::DW_AT_specification)
                .unwrap_or(function),
        )?;
        let name = format!(
            "{} in {}",
            info.name(described(entry)).unwrap_or("an argument"),
            stem(function)
        );
        Some(InScope {
            ty,
            location,
            label: label(memory, described(entry), name),
        })
    };
    for (tag, child) in info.children(scope) {
        match tag {
            gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter => {
                found.extend(variable(child))
            }
            gimli::DW_TAG_lexical_block if info.covers(child, address) => {
                find_in_scope(memory, function, child, address, found)
            }
            gimli::DW_TAG_inlined_subroutine if info.covers(child, address) => {
                find_in_scope(memory, child, child, address, found)
            }
            _ => {}
        }
    }
}

fn location_at(memory: Memory<'_>, variable: Entry, address: u64) -> Option<Expression<Slice>> {
    let info = memory.types.info;
    match info.attribute(variable, gimli::DW_AT_location)? {
        AttributeValue::Exprloc(expression) => Some(expression),
        list => {
            let mut list = info
                .dwarf
                .attr_locations(info.unit(variable), list)
                .ok()??;
            let mut entries = std::iter::from_fn(|| list.next().ok()?);
            Some(
                entries
                    .find(|entry| (entry.range.begin..entry.range.end).contains(&address))?
                    .data,
            )
        }
    }
}

struct FrameReader<'a> {
    memory: Memory<'a>,
    frame: &'a Frame,
    function: Entry,
}

impl<'a> FrameReader<'a> {
    /// The bytes of a variable, which may lie in pieces.
    fn value(&self, location: Expression<Slice>, size: usize) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        for piece in self.evaluate(location)? {
            let length = piece
                .size_in_bits
                .map_or(size, |bits| bits as usize / 8)
                .min(size);
            let end = bytes.len() + length;
            let word = match piece.location {
                Location::Address { address } => {
                    bytes.extend(
                        self.memory
                            .snapshot
                            .memory(address, length)
                            .unwrap_or_default(),
                    );
                    None
                }
                Location::Register { register } => self.register(register),
                Location::Value { value } => value.to_u64(u64::MAX).ok(),
                _ => None,
            };
            bytes.extend(word.iter().flat_map(|word| word.to_le_bytes()));
            bytes.resize(end, MISSING);
        }
        bytes.resize(size, MISSING);
        Some(bytes)
    }

    fn evaluate(&self, expression: Expression<Slice>) -> Option<Vec<Piece<Slice>>> {
        let mut evaluation =
            expression.evaluation(self.memory.types.info.unit(self.function).encoding());
        let mut step = evaluation.evaluate();
        loop {
            step = match step.ok()? {
                EvaluationResult::Complete => return Some(evaluation.result()),
                EvaluationResult::RequiresFrameBase => {
                    evaluation.resume_with_frame_base(self.frame_base()?)
                }
                EvaluationResult::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(Value::Generic(self.register(register)?))
                }
                EvaluationResult::RequiresMemory { address, size, .. } => {
                    let bytes = self.memory.snapshot.memory(address, size.into())?;
                    evaluation.resume_with_memory(Value::Generic(number_at(bytes, 0, size.into())?))
                }
                _ => return None,
            };
        }
    }

    fn frame_base(&self) -> Option<u64> {
        let info = self.memory.types.info;
        let expression = info
            .attribute(self.function, gimli::DW_AT_frame_base)?
            .exprloc_value()?;
        match expression
            .operations(info.unit(self.function).encoding())
            .next()
            .ok()??
        {
            gimli::Operation::Register { register } => self.register(register),
            _ => None,
        }
    }

    fn register(&self, register: gimli::Register) -> Option<u64> {
        let mut registers = self.frame.registers.iter();
        registers
            .find(|&&(number, _)| number == u32::from(register.0))
            .map(|&(_, value)| value)
    }
}
