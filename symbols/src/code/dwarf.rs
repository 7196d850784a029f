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

/// It is parsed when it is first needed. `None` if that failed.
type LazyUnit = OnceCell<Option<Unit<Bytes>>>;

pub(super) struct DebugInfo {
    dwarf: Arc<Dwarf<Bytes>>,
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
            let name = frame
                .dw_die_offset
                .and_then(|entry| self.name(unit.dwarf, unit.unit, entry, 0));
            let location = frame.location.as_ref();
            found.push(Found {
                function: names::demangle(&frame.function?.raw_name().ok()?),
                generics: name.map(names::trailing_generics).unwrap_or_default(),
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
    fn name(
        &self,
        dwarf: &Dwarf<Bytes>,
        unit: &Unit<Bytes>,
        offset: UnitOffset,
        hops: u8,
    ) -> Option<&'static str> {
        if hops == MOST_HOPS {
            return None;
        }
        let entry = unit.entry(offset).ok()?;
        if let Some(name) = entry.attr_value(gimli::DW_AT_name).ok()? {
            return dwarf.attr_string(unit, name).ok()?.to_string().ok();
        }
        let origin = entry.attr_value(gimli::DW_AT_abstract_origin).ok()?;
        match origin.or(entry.attr_value(gimli::DW_AT_specification).ok()?)? {
            AttributeValue::UnitRef(offset) => self.name(dwarf, unit, offset, hops + 1),
            AttributeValue::DebugInfoRef(offset) => {
                let after = self
                    .units
                    .partition_point(|(header, _)| header.offset() <= offset.into());
                let (header, unit) = self.units.get(after.checked_sub(1)?)?;
                let unit = unit
                    .get_or_init(|| self.dwarf.unit(*header).ok())
                    .as_ref()?;
                self.name(&self.dwarf, unit, offset.to_unit_offset(header)?, hops + 1)
            }
            _ => None,
        }
    }
}
