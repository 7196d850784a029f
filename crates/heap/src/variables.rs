//! The statics, and the local variables of the thread that took the snapshot.

use std::borrow::Cow;
use std::rc::Rc;

use boxscore_symbols::Bytes;
use gimli::{
    AttributeValue, DW_AT_abstract_origin, EvaluationResult, Expression, Location, Piece, Value,
};
use rustc_hash::FxHashMap;

use crate::contents::Memory;
use crate::debug_info::Entry;
use crate::labels::{Label, LabelId, Role};
use crate::shape::{Type, stem};
use crate::snapshot::{Frame, number_at};

/// This byte fills the parts of a variable that the optimiser has dropped. A word of such bytes is
/// never a real address or length.
const MISSING: u8 = 0xFF;

pub(crate) struct Variable<'a> {
    pub ty: Rc<Type>,
    pub bytes: Cow<'a, [u8]>,
    pub label: LabelId,
}

/// A variable that is in scope at some address.
struct InScope {
    ty: Rc<Type>,
    location: Expression<Bytes>,
    label: LabelId,
}

/// All the variables that may hold a block. The statics come first, and then the locals from the
/// innermost frame outwards. So if a value was moved into a callee, the callee's variable comes
/// before the caller's stale copy.
pub(crate) fn all<'a>(memory: Memory<'a>) -> Vec<Variable<'a>> {
    let info = memory.types.info;
    let of_static = |&(address, entry): &(u64, Entry)| {
        let address = address.wrapping_add(memory.bias);
        // Skips a static that is not in the snapshot. Only writable memory was saved, and a
        // read-only static cannot point to a block.
        memory.snapshot.memory(address, 1)?;
        let name = info.name(entry).filter(|it| !it.ends_with("{vtable}"))?;
        let ty = memory.types.of(entry).filter(|ty| ty.has_links)?;
        let bytes = memory.snapshot.memory(address, ty.size())?.into();
        Some(Variable {
            ty,
            bytes,
            label: label(memory, entry, format!("static {name}")),
        })
    };
    let mut variables = Vec::from_iter(info.globals.iter().filter_map(of_static));

    // Scopes are cached by address, since a recursive function has many frames with the same
    // address.
    let mut scopes = FxHashMap::default();
    let mut locals = Vec::new();
    let mut caller = None;
    for frame in memory.snapshot.frames.iter().rev() {
        // A return address is just past its call, so subtracting 1 gives an address inside the
        // call.
        let address = frame.return_address.wrapping_sub(memory.bias + 1);
        let Some(function) = info.function_at(address) else {
            continue;
        };
        let scope = scopes.entry((address, caller)).or_insert_with(|| {
            let mut scope = Scope {
                variables: Vec::new(),
                own_function: caller,
            };
            scope.enter(memory, function, address);
            scope
        });
        caller = scope.own_function;
        let reader = FrameReader {
            memory,
            frame,
            function,
        };
        for variable in &scope.variables {
            let bytes = reader.value(variable.location, variable.ty.size());
            locals.extend(bytes.map(|bytes| Variable {
                ty: Rc::clone(&variable.ty),
                bytes: bytes.into(),
                label: variable.label,
            }));
        }
    }
    variables.extend(locals.into_iter().rev());
    variables
}

fn label(memory: Memory<'_>, variable: Entry, name: String) -> LabelId {
    let definition = memory.types.definition(variable);
    memory.types.labels.add(Label {
        name,
        role: Role::Variable,
        definition,
    })
}

/// The variables that are in scope in one frame, including those of the calls inlined into it.
struct Scope {
    /// The variables, with those of the outermost function first.
    variables: Vec<InScope>,
    /// The name of the innermost of the user's own functions, in this frame or in its callers.
    own_function: Option<&'static str>,
}

impl Scope {
    /// Adds the variables of a function, or of an inlined call.
    fn enter(&mut self, memory: Memory<'_>, function: Entry, address: u64) {
        let info = memory.types.info;
        let described = origin(memory, function);
        let declared = info
            .follow(described, gimli::DW_AT_specification)
            .unwrap_or(described);
        let name = stem(info.name(declared).unwrap_or("a function"));
        let is_own = memory.types.definition(declared).file.is_some();
        // A name such as `vector in from_iter` does not lead the user to any of their code, so the
        // user's calling function is added to it.
        let place = match self.own_function {
            Some(caller) if !is_own => format!("{name}, under {caller}"),
            _ => name.into(),
        };
        // A closure's name says less than that of the function around it, so closures are skipped.
        if is_own && !name.starts_with('{') {
            self.own_function = Some(name);
        }
        self.add_block(memory, function, &place, address);
    }

    /// Adds the variables of `block` that are in scope at `address`. `place` names their function.
    fn add_block(&mut self, memory: Memory<'_>, block: Entry, place: &str, address: u64) {
        let info = memory.types.info;
        let variable = |entry| {
            let location = location_at(memory, entry, address)?;
            let described = origin(memory, entry);
            let ty = memory.types.of(described).filter(|ty| ty.has_links)?;
            let name = info.name(described).unwrap_or("an argument");
            Some(InScope {
                ty,
                location,
                label: label(memory, described, format!("{name} in {place}")),
            })
        };
        for (tag, child) in info.children(block) {
            match tag {
                gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter => {
                    self.variables.extend(variable(child))
                }
                gimli::DW_TAG_lexical_block if info.covers(child, address) => {
                    self.add_block(memory, child, place, address)
                }
                gimli::DW_TAG_inlined_subroutine if info.covers(child, address) => {
                    self.enter(memory, child, address)
                }
                _ => {}
            }
        }
    }
}

/// The entry that has the name and the type of a function or a variable. For an inlined copy, that
/// is the entry of the original.
fn origin(memory: Memory<'_>, entry: Entry) -> Entry {
    let info = memory.types.info;
    info.follow(entry, DW_AT_abstract_origin).unwrap_or(entry)
}

fn location_at(memory: Memory<'_>, variable: Entry, address: u64) -> Option<Expression<Bytes>> {
    let info = memory.types.info;
    match info.attribute(variable, gimli::DW_AT_location)? {
        AttributeValue::Exprloc(expression) => Some(expression),
        list => {
            let mut list = info.unit(variable).attr_locations(list).ok()??;
            let mut entries = std::iter::from_fn(|| list.next().ok()?);
            let found = entries.find(|it| (it.range.begin..it.range.end).contains(&address));
            Some(found?.data)
        }
    }
}

struct FrameReader<'a> {
    memory: Memory<'a>,
    frame: &'a Frame,
    function: Entry,
}

impl<'a> FrameReader<'a> {
    /// The bytes of a variable, put together from registers and memory. `None` if `location` cannot
    /// be evaluated.
    fn value(&self, location: Expression<Bytes>, size: usize) -> Option<Vec<u8>> {
        let snapshot = self.memory.snapshot;
        let mut bytes = Vec::new();
        for piece in self.evaluate(location)? {
            let length = piece.size_in_bits.map_or(size, |bits| bits as usize / 8);
            let length = length.min(size);
            let end = bytes.len() + length;
            let of_word = |word: u64| word.to_le_bytes().to_vec();
            let known = match piece.location {
                Location::Address { address } => snapshot.memory(address, length).map(Vec::from),
                Location::Register { register } => self.register(register).map(of_word),
                Location::Value { value } => value.to_u64(u64::MAX).ok().map(of_word),
                _ => None,
            };
            bytes.extend(known.unwrap_or_default());
            bytes.resize(end, MISSING);
        }
        bytes.resize(size, MISSING);
        Some(bytes)
    }

    fn evaluate(&self, expression: Expression<Bytes>) -> Option<Vec<Piece<Bytes>>> {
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
        let base = info.attribute(self.function, gimli::DW_AT_frame_base)?;
        let encoding = info.unit(self.function).encoding();
        match base.exprloc_value()?.operations(encoding).next().ok()?? {
            gimli::Operation::Register { register } => self.register(register),
            _ => None,
        }
    }

    fn register(&self, register: gimli::Register) -> Option<u64> {
        let mut registers = self.frame.registers.iter();
        let (_, value) = registers.find(|(number, _)| *number == u32::from(register.0))?;
        Some(*value)
    }
}
