//! Reads the program's own DWARF, where `DW_AT_name` has the generic arguments that legacy
//! symbol names drop.

use std::ops::Range;

use gimli::{
    AttributeValue, DW_AT_abstract_origin, DW_AT_name, DW_AT_specification, Dwarf, NativeEndian, Unit, UnitHeader,
    UnitOffset,
};
use object::{Object, ObjectSection};

use super::names;
use super::symbol::Found;
use crate::capture::image;

type Reader = gimli::EndianSlice<'static, NativeEndian>;
type LazyUnit = std::cell::OnceCell<Option<Unit<Reader>>>;

pub(super) struct Program {
    context: addr2line::Context<Reader>,
    bias: usize,
    span: Range<usize>,
    /// Link-time optimisation leaves references from one unit into another.
    units: Vec<(UnitHeader<Reader>, LazyUnit)>,
}

impl Program {
    /// Returns `None` if the debug information is unreadable or compressed.
    pub(super) fn load() -> Option<Program> {
        let image::Object { bias, span } = image::loaded().into_iter().next()?;
        let file = object::File::parse(image::program_bytes()?).ok()?;
        let dwarf = Dwarf::load(|id| {
            let Some(section) = file.section_by_name(id.name()) else { return Ok(Reader::new(&[], NativeEndian)) };
            let data = section.compressed_data().ok().filter(|data| data.format == object::CompressionFormat::None);
            data.map(|data| Reader::new(data.data, NativeEndian)).ok_or(())
        })
        .ok()?;
        let mut headers = dwarf.units();
        let units = std::iter::from_fn(|| Some((headers.next().ok()??, Default::default()))).collect();
        Some(Program { context: addr2line::Context::from_dwarf(dwarf).ok()?, bias, span, units })
    }

    /// Returns `None` where the program's DWARF has no function.
    pub(super) fn find(&self, return_address: usize) -> Option<Vec<Found>> {
        if !self.span.contains(&return_address) {
            return None;
        }
        let call = (return_address - self.bias - 1) as u64;
        let unit = self.context.find_dwarf_and_unit(call).skip_all_loads()?;
        let mut frames = self.context.find_frames(call).skip_all_loads().ok()?;
        let mut found = Vec::new();
        while let Some(frame) = frames.next().ok()? {
            let name = frame.dw_die_offset.and_then(|entry| self.name(unit.dwarf, unit.unit, entry, 0));
            let location = frame.location.as_ref();
            found.push(Found {
                function: format!("{:#}", rustc_demangle::demangle(&frame.function?.raw_name().ok()?)),
                generics: name.map(names::trailing_generics).unwrap_or_default(),
                path: location.and_then(|location| location.file).map(String::from),
                line: location.and_then(|location| location.line),
                column: location.and_then(|location| location.column),
            });
        }
        Some(found).filter(|found| !found.is_empty())
    }

    /// Follows an inlined or out-of-line instance back to the entry that has the name.
    fn name(&self, dwarf: &Dwarf<Reader>, unit: &Unit<Reader>, offset: UnitOffset, hops: u8) -> Option<&'static str> {
        let entry = unit.entry(offset).ok().filter(|_| hops < 8)?;
        if let Some(name) = entry.attr_value(DW_AT_name) {
            return dwarf.attr_string(unit, name).ok()?.to_string().ok();
        }
        match entry.attr_value(DW_AT_abstract_origin).or_else(|| entry.attr_value(DW_AT_specification))? {
            AttributeValue::UnitRef(offset) => self.name(dwarf, unit, offset, hops + 1),
            AttributeValue::DebugInfoRef(offset) => {
                let after = self.units.partition_point(|(header, _)| header.offset().0 <= offset.0);
                let (header, unit) = self.units.get(after.checked_sub(1)?)?;
                let unit = unit.get_or_init(|| dwarf.unit(*header).ok()).as_ref()?;
                self.name(dwarf, unit, offset.to_unit_offset(header)?, hops + 1)
            }
            _ => None,
        }
    }
}
