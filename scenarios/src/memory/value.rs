//! What programs compute with, and how they go wrong.

use std::fmt;
use std::rc::Rc;

use super::syntax::{Expr, Name};

/// A place in the store. `generation` distinguishes a freed location from a reuse of its slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub(super) index: u32,
    pub(super) generation: u32,
    /// The variable or field that it was made for.
    pub(super) name: Name,
}

/// Maps variables to locations. The nearest binding comes first.
#[derive(Clone, Debug, Default)]
pub struct Environment(Option<Rc<(Location, Environment)>>);

impl Environment {
    pub(super) fn with(&self, location: Location) -> Environment {
        Environment(Some(Rc::new((location, self.clone()))))
    }

    pub(super) fn locations(&self) -> impl Iterator<Item = Location> {
        std::iter::successors(self.0.as_deref(), |(_, outer)| outer.0.as_deref())
            .map(|(location, _)| *location)
    }
}

/// What a location holds, or an expression gives.
#[derive(Clone, Debug)]
pub enum Value<'p> {
    /// An integer.
    Int(i64),
    /// A boolean.
    Bool(bool),
    /// `{}`
    Unit,
    /// A location.
    Pointer(Location),
    /// The location of each field.
    Record(Rc<[Location]>),
    /// A procedure: its parameter, its body, and the environment that it was made in.
    Proc(Name, &'p Expr, Environment),
}

impl Value<'_> {
    /// Adds the locations that this value refers to directly to `found`.
    pub(super) fn trace(&self, found: &mut Vec<Location>) {
        match self {
            Value::Int(_) | Value::Bool(_) | Value::Unit => {}
            Value::Pointer(location) => found.push(*location),
            Value::Record(fields) => found.extend(fields.iter()),
            Value::Proc(_, _, environment) => found.extend(environment.locations()),
        }
    }
}

/// Why a program stopped. A location is named by the variable or field that it was made for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// No variable has this name.
    Unbound(Name),
    /// The record has no such field.
    MissingField(Name),
    /// A value of this type was needed.
    Type(&'static str),
    /// A freed location was freed again.
    DoubleFree(Name),
    /// A freed location was read or written.
    UseAfterFree(Name),
    /// The program ended, and these locations were never freed and could no longer be reached.
    Leak(Vec<Name>),
    /// Calls went too deep, or went on too long.
    RunawayRecursion,
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fault::Unbound(name) => write!(out, "unbound variable {name}"),
            Fault::MissingField(name) => write!(out, "missing field {name}"),
            Fault::Type(wanted) => write!(out, "type error: {wanted} was needed"),
            Fault::DoubleFree(name) => write!(out, "double free of {name}"),
            Fault::UseAfterFree(name) => write!(out, "use after free of {name}"),
            Fault::Leak(names) => write!(out, "leak of {}", names.join(", ")),
            Fault::RunawayRecursion => write!(out, "runaway recursion"),
        }
    }
}

impl std::error::Error for Fault {}
