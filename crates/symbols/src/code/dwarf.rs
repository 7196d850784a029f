//! Reads DWARF, where `DW_AT_name` has the generic arguments that legacy symbol names drop.

use std::cell::OnceCell;
use std::sync::Arc;

use gimli::{AttributeValue, DwAt, Dwarf, Unit, UnitHeader, UnitOffset, UnitRef};

use super::sections::{self, Bytes, Image};
use super::split::Split;
use crate::names;
use crate::symbol::Symbol;

/// The most references to follow in search of a function's name. No real chain is longer.
const MOST_HOPS: u8 = 8;

/// An entry of the debug information.
type Entry<'a> = (UnitRef<'a, Bytes>, UnitOffset);

/// A unit that is parsed when it is first needed. It holds `None` if parsing failed.
type LazyUnit = OnceCell<Option<Unit<Bytes>>>;

pub(super) struct DebugInfo {
    pub(super) dwarf: Arc<Dwarf<Bytes>>,
    context: addr2line::Context<Bytes>,
    pub(super) split: Split,
    /// All units, in order. Link-time optimisation leaves references from one unit into another.
    units: Vec<(UnitHeader<Bytes>, LazyUnit)>,
}

impl DebugInfo {
    /// Returns `None` if the file has no DWARF that can be read.
    pub(super) fn load(image: &Image, split: Split) -> Option<DebugInfo> {
        let dwarf = Arc::new(Dwarf::load(|id| sections::section(image, Some(id.name()))).ok()?);
        let headers = sections::unit_headers(&dwarf).into_iter();
        let units = Vec::from_iter(headers.map(|header| (header, OnceCell::new())));
        if units.is_empty() {
            return None;
        }
        let context = addr2line::Context::from_arc_dwarf(Arc::clone(&dwarf)).ok()?;
        Some(DebugInfo {
            dwarf,
            context,
            split,
            units,
        })
    }

    /// The folder in which the binary's own crate was compiled, as the compiler wrote it.
    pub(super) fn compiled_in(&self) -> Option<&'static str> {
        // The linker puts that crate's units before those of its dependencies.
        for (header, _) in &self.units {
            let unit = self.dwarf.unit(*header).ok()?;
            let root = (unit.unit_ref(&self.dwarf), UnitOffset(header.header_size()));
            // A split unit has its language attribute in the `.dwo` or `.dwp` file, so a unit with
            // no language is taken to be Rust.
            let language = attribute(root, gimli::DW_AT_language);
            if language.is_none_or(|it| it == AttributeValue::Language(gimli::DW_LANG_Rust)) {
                let folder = unit.comp_dir;
                return folder.map_or(Some(""), |folder| folder.to_string().ok());
            }
        }
        None
    }

    /// The functions at an address in the file, innermost first.
    pub(super) fn find(&self, address: u64) -> Option<Vec<Symbol>> {
        let lookup = self.context.find_dwarf_and_unit(address);
        let unit = self.split.finish(lookup)?;
        let mut frames = self.split.finish(self.context.find_frames(address)).ok()?;
        let mut found = Vec::new();
        while let Some(frame) = frames.next().ok()? {
            let named = frame.dw_die_offset.and_then(|at| self.named((unit, at)));
            let (path, line, column) = match frame.location {
                Some(location) => (location.file, location.line, location.column),
                None => (None, None, None),
            };
            let function = names::demangle(&frame.function?.raw_name().ok()?);
            let mut symbol = Symbol::new(&function, path.map(String::from), line);
            symbol.column = column;
            if let Some((name, entry)) = named {
                symbol.generics = names::trailing_generics(name);
                // Finding the size takes a search of the entry, and only containers need it.
                let is_container =
                    |it: &str| it.contains("/alloc/src/") || it.contains("/hashbrown");
                if !symbol.generics.is_empty() && path.is_some_and(is_container) {
                    symbol.subject_size = self.size_of_first_argument(entry);
                }
            }
            found.push(symbol);
        }
        (!found.is_empty()).then_some(found)
    }

    /// A function's name and the entry that has it. An inlined copy only refers to that entry.
    fn named<'a>(&'a self, mut entry: Entry<'a>) -> Option<(&'static str, Entry<'a>)> {
        for _ in 0..MOST_HOPS {
            if let Some(name) = attribute(entry, gimli::DW_AT_name) {
                return Some((entry.0.attr_string(name).ok()?.to_string().ok()?, entry));
            }
            let origin = self.follow(entry, gimli::DW_AT_abstract_origin);
            entry = origin.or_else(|| self.follow(entry, gimli::DW_AT_specification))?;
        }
        None
    }

    /// The entry that an attribute refers to.
    fn follow<'a>(&'a self, entry: Entry<'a>, name: DwAt) -> Option<Entry<'a>> {
        match attribute(entry, name)? {
            AttributeValue::UnitRef(offset) => Some((entry.0, offset)),
            AttributeValue::DebugInfoRef(offset) => {
                let units = &self.units;
                let after = units.partition_point(|(header, _)| header.offset() <= offset.into());
                let (header, unit) = &units[after.checked_sub(1)?];
                let unit = unit.get_or_init(|| self.dwarf.unit(*header).ok());
                let unit = unit.as_ref()?.unit_ref(&self.dwarf);
                Some((unit, offset.to_unit_offset(header)?))
            }
            _ => None,
        }
    }

    /// The size of a function's first generic argument. Only full debug information has it.
    fn size_of_first_argument(&self, (unit, function): Entry<'_>) -> Option<u64> {
        let mut tree = unit.entries_tree(Some(function)).ok()?;
        let mut children = tree.root().ok()?.children();
        while let Some(child) = children.next().ok()? {
            if child.entry().tag() == gimli::DW_TAG_template_type_parameter {
                let argument = self.follow((unit, child.entry().offset()), gimli::DW_AT_type)?;
                return attribute(argument, gimli::DW_AT_byte_size)?.udata_value();
            }
        }
        None
    }
}

fn attribute((unit, offset): Entry<'_>, name: DwAt) -> Option<AttributeValue<Bytes>> {
    unit.entry(offset).ok()?.attr_value(name).ok()?
}
