//! Reads DWARF, where `DW_AT_name` has the generic arguments that legacy symbol names drop.

use std::cell::OnceCell;
use std::sync::Arc;

use gimli::{AttributeValue, Dwarf, Unit, UnitHeader, UnitOffset};

use super::sections::{self, Bytes, Image};
use super::split::Split;
use crate::names;
use crate::symbol::Found;

/// No real chain of references between entries is longer.
const MOST_HOPS: u8 = 8;

/// An entry of the debug information.
type Entry<'a> = (&'a Unit<Bytes>, UnitOffset);

/// It is parsed when it is first needed. `None` if that failed.
type LazyUnit = OnceCell<Option<Unit<Bytes>>>;

pub(super) struct DebugInfo {
    pub(super) dwarf: Arc<Dwarf<Bytes>>,
    context: addr2line::Context<Bytes>,
    pub(super) split: Split,
    /// Link-time optimisation leaves references from one unit into another.
    units: Vec<(UnitHeader<Bytes>, LazyUnit)>,
}

impl DebugInfo {
    /// Returns `None` if the file has none that can be read.
    pub(super) fn load(image: &Image, split: Split) -> Option<DebugInfo> {
        let dwarf = Arc::new(Dwarf::load(|id| sections::section(image, Some(id.name()))).ok()?);
        let mut units = Vec::new();
        let mut headers = dwarf.units();
        while let Ok(Some(header)) = headers.next() {
            units.push((header, OnceCell::new()));
        }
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
            let mut entries = unit.entries();
            let (_, root) = entries.next_dfs().ok()??;
            let language = root.attr_value(gimli::DW_AT_language).ok()?;
            // A split unit keeps its language in the other file.
            if matches!(
                language,
                None | Some(AttributeValue::Language(gimli::DW_LANG_Rust))
            ) {
                return unit
                    .comp_dir
                    .map_or(Some(""), |folder| folder.to_string().ok());
            }
        }
        None
    }

    /// The functions at an address in the file, innermost first.
    pub(super) fn find(&self, address: u64) -> Option<Vec<Found>> {
        let unit = self
            .split
            .finish(self.context.find_dwarf_and_unit(address))?;
        let mut frames = self.split.finish(self.context.find_frames(address)).ok()?;
        let mut found = Vec::new();
        while let Some(frame) = frames.next().ok()? {
            let named = frame
                .dw_die_offset
                .and_then(|entry| self.named(unit.dwarf, (unit.unit, entry), 0));
            let generics = named
                .map(|(name, _)| names::trailing_generics(name))
                .unwrap_or_default();
            let location = frame.location.as_ref();
            // Only a container's functions are asked, since it takes a search of the entry.
            let is_of_container = location
                .and_then(|location| location.file)
                .is_some_and(|file| {
                    !generics.is_empty()
                        && (file.contains("/alloc/src/") || file.contains("/hashbrown"))
                });
            let entry = named.map(|(_, entry)| entry).filter(|_| is_of_container);
            found.push(Found {
                function: names::demangle(&frame.function?.raw_name().ok()?),
                generics,
                subject_size: entry.and_then(|entry| self.size_of_first_argument(entry)),
                path: location
                    .and_then(|location| location.file)
                    .map(String::from),
                line: location.and_then(|location| location.line),
                column: location.and_then(|location| location.column),
                ..Found::default()
            });
        }
        (!found.is_empty()).then_some(found)
    }

    /// Follows an inlined or out-of-line instance back to the entry that has the name.
    fn named<'a>(
        &'a self,
        dwarf: &Dwarf<Bytes>,
        (unit, offset): Entry<'a>,
        hops: u8,
    ) -> Option<(&'static str, Entry<'a>)> {
        if hops == MOST_HOPS {
            return None;
        }
        let entry = unit.entry(offset).ok()?;
        if let Some(name) = entry.attr_value(gimli::DW_AT_name).ok()? {
            let name = dwarf.attr_string(unit, name).ok()?.to_string().ok()?;
            return Some((name, (unit, offset)));
        }
        let origin = entry.attr_value(gimli::DW_AT_abstract_origin).ok()?;
        let reference = origin.or(entry.attr_value(gimli::DW_AT_specification).ok()?)?;
        let is_in_other_unit = matches!(reference, AttributeValue::DebugInfoRef(_));
        let dwarf = if is_in_other_unit { &self.dwarf } else { dwarf };
        self.named(dwarf, self.follow(unit, reference)?, hops + 1)
    }

    fn follow<'a>(
        &'a self,
        unit: &'a Unit<Bytes>,
        reference: AttributeValue<Bytes>,
    ) -> Option<Entry<'a>> {
        match reference {
            AttributeValue::UnitRef(offset) => Some((unit, offset)),
            AttributeValue::DebugInfoRef(offset) => {
                let after = self
                    .units
                    .partition_point(|(header, _)| header.offset() <= offset.into());
                let (header, unit) = self.units.get(after.checked_sub(1)?)?;
                let unit = unit.get_or_init(|| self.dwarf.unit(*header).ok());
                Some((unit.as_ref()?, offset.to_unit_offset(header)?))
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
                let reference = child.entry().attr_value(gimli::DW_AT_type).ok()??;
                let (unit, argument) = self.follow(unit, reference)?;
                let size = unit
                    .entry(argument)
                    .ok()?
                    .attr_value(gimli::DW_AT_byte_size);
                return size.ok()??.udata_value();
            }
        }
        None
    }
}
