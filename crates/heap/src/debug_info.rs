//! A program's DWARF, with an index of its types, functions, statics and vtables.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use boxscore_symbols::{Bytes, load_dwarf, source_path, type_path, unit_headers};
use gimli::{AttributeValue, DwAt, DwTag, Operation, UnitOffset, UnitRef};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// One entry of the debug information.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    unit: u32,
    offset: u32,
}

/// The debug information of a program.
pub struct DebugInfo {
    dwarf: gimli::Dwarf<Bytes>,
    units: Vec<Unit>,
    /// The addresses of each function's code, with its entry, sorted by address.
    functions: Vec<(Range<u64>, Entry)>,
    /// The statics and the vtables, in the order of their addresses.
    pub(crate) globals: Vec<(u64, Entry)>,
}

struct Unit {
    inner: gimli::Unit<Bytes>,
    /// Each module's path, with `::` after it.
    modules: Vec<String>,
    /// Each type's offset, the index of its module, and its name.
    types: Vec<(u32, u32, &'static [u8])>,
    functions: Vec<(Range<u64>, u32)>,
    /// The address of each static or vtable, and the offset of its entry.
    globals: Vec<(u64, u32)>,
}

impl DebugInfo {
    /// Indexes the bytes of a program's file, on all cores.
    pub fn read(program: &'static [u8]) -> Result<DebugInfo> {
        let dwarf = load_dwarf(program).context("cannot read the program's file")?;
        let index = |header| Unit::index(&dwarf, header).ok();
        let units: Vec<_> = unit_headers(&dwarf)
            .into_par_iter()
            .with_max_len(1)
            .filter_map(index)
            .collect();
        ensure!(
            units.iter().any(|unit| !unit.types.is_empty()),
            "the program has no debug information about types. If the linker strips or compresses it, turn that off"
        );

        let (mut functions, mut globals) = (Vec::new(), Vec::new());
        for (unit, own) in (0..).zip(&units) {
            for (range, offset) in own.functions.iter().cloned() {
                functions.push((range, Entry { unit, offset }));
            }
            for &(address, offset) in &own.globals {
                globals.push((address, Entry { unit, offset }));
            }
        }
        functions.sort_unstable_by_key(|(range, _)| range.start);
        globals.sort_by_key(|&(address, _)| address);
        Ok(DebugInfo {
            dwarf,
            units,
            functions,
            globals,
        })
    }

    pub(crate) fn unit(&self, entry: Entry) -> UnitRef<'_, Bytes> {
        self.units[entry.unit as usize].inner.unit_ref(&self.dwarf)
    }

    fn parsed(&self, entry: Entry) -> Option<gimli::DebuggingInformationEntry<'_, '_, Bytes>> {
        let offset = UnitOffset(entry.offset as usize);
        self.unit(entry).unit.entry(offset).ok()
    }

    pub(crate) fn tag(&self, entry: Entry) -> Option<DwTag> {
        Some(self.parsed(entry)?.tag())
    }

    pub(crate) fn attribute(&self, entry: Entry, name: DwAt) -> Option<AttributeValue<Bytes>> {
        self.parsed(entry)?.attr_value(name).ok()?
    }

    pub(crate) fn name(&self, entry: Entry) -> Option<&'static str> {
        let value = self.attribute(entry, gimli::DW_AT_name)?;
        self.unit(entry).attr_string(value).ok()?.to_string().ok()
    }

    /// An attribute as a number. A negative number is given in two's complement. Of a 128-bit
    /// number, only the low 64 bits are given.
    pub(crate) fn number(&self, entry: Entry, name: DwAt) -> Option<u64> {
        match self.attribute(entry, name)? {
            AttributeValue::Sdata(number) => Some(number as u64),
            AttributeValue::Block(bytes) => Some(u64::from_le_bytes(*bytes.slice().first_chunk()?)),
            other => other.udata_value(),
        }
    }

    /// The entry that an attribute refers to.
    pub(crate) fn follow(&self, entry: Entry, name: DwAt) -> Option<Entry> {
        let (unit, offset) = match self.attribute(entry, name)? {
            AttributeValue::UnitRef(offset) => (entry.unit as usize, offset),
            AttributeValue::DebugInfoRef(offset) => {
                let is_before =
                    |unit: &Unit| unit.inner.header.offset().as_debug_info_offset() <= Some(offset);
                let unit = self.units.partition_point(is_before).checked_sub(1)?;
                (unit, offset.to_unit_offset(&self.units[unit].inner.header)?)
            }
            _ => return None,
        };
        Some(Entry {
            unit: unit as u32,
            offset: offset.0 as u32,
        })
    }

    /// The type of a variable or a field, or the type that a pointer points to.
    pub(crate) fn type_of(&self, entry: Entry) -> Option<Entry> {
        self.follow(entry, gimli::DW_AT_type)
    }

    /// The first generic argument of a type.
    pub(crate) fn argument(&self, ty: Entry) -> Option<Entry> {
        let mut parameters = self.children_with(ty, gimli::DW_TAG_template_type_parameter);
        self.type_of(parameters.next()?)
    }

    pub(crate) fn children(&self, entry: Entry) -> Vec<(DwTag, Entry)> {
        let mut all = Vec::new();
        let mut read = || {
            let mut raw = self
                .unit(entry)
                .unit
                .entries_raw(Some(UnitOffset(entry.offset as usize)))?;
            loop {
                let (depth, offset) = (raw.next_depth(), raw.next_offset().0 as u32);
                if let Some(abbreviation) = raw.read_abbreviation()? {
                    if depth == 1 {
                        all.push((abbreviation.tag(), Entry { offset, ..entry }));
                    }
                    raw.skip_attributes(abbreviation.attributes())?;
                }
                if raw.next_depth() <= 0 {
                    return gimli::Result::Ok(());
                }
            }
        };
        _ = read();
        all
    }

    pub(crate) fn children_with(&self, entry: Entry, tag: DwTag) -> impl Iterator<Item = Entry> {
        let children = self.children(entry).into_iter();
        children.filter_map(move |(own, child)| (own == tag).then_some(child))
    }

    pub(crate) fn offset(&self, member: Entry) -> usize {
        self.number(member, gimli::DW_AT_data_member_location)
            .unwrap_or(0) as usize
    }

    /// Whether `address` is in the code of a lexical block or an inlined call.
    pub(crate) fn covers(&self, entry: Entry, address: u64) -> bool {
        let parsed = self.parsed(entry);
        let ranges = parsed.and_then(|parsed| self.unit(entry).die_ranges(&parsed).ok());
        ranges.is_some_and(|mut ranges| {
            std::iter::from_fn(|| ranges.next().ok()?)
                .any(|range| (range.begin..range.end).contains(&address))
        })
    }

    /// The full path of the file that declares an entry, and the line in that file.
    pub(crate) fn declaration(&self, entry: Entry) -> Option<(String, u32)> {
        let line = self.number(entry, gimli::DW_AT_decl_line)? as u32;
        match self.attribute(entry, gimli::DW_AT_decl_file)? {
            AttributeValue::FileIndex(file) => Some((source_path(self.unit(entry), file)?, line)),
            _ => None,
        }
    }

    /// A type's name with its module's path.
    pub(crate) fn path(&self, entry: Entry) -> Option<String> {
        let unit = &self.units[entry.unit as usize];
        let index = unit
            .types
            .binary_search_by_key(&entry.offset, |&(offset, ..)| offset)
            .ok()?;
        let (_, module, name) = unit.types[index];
        Some(unit.modules[module as usize].clone() + str::from_utf8(name).ok()?)
    }

    pub(crate) fn function_at(&self, address: u64) -> Option<Entry> {
        let after = self
            .functions
            .partition_point(|(range, _)| range.start <= address);
        let (range, entry) = &self.functions[after.checked_sub(1)?];
        range.contains(&address).then_some(*entry)
    }

    /// The entries that describe each type in `paths`, by its path as [`type_path`] writes it.
    pub(crate) fn find_types(&self, paths: &FxHashSet<String>) -> FxHashMap<String, Vec<Entry>> {
        fn stem(name: &[u8]) -> &[u8] {
            let plain = name.split(|&byte| byte == b'<').next().unwrap_or(name);
            plain.rsplit(|&byte| byte == b':').next().unwrap_or(plain)
        }
        let stems = FxHashSet::from_iter(paths.iter().map(|path| stem(path.as_bytes())));
        let in_unit = |unit: u32| {
            let types = self.units[unit as usize].types.iter();
            let likely = types.filter(|(.., name)| stems.contains(stem(name)));
            let entries = likely.map(move |&(offset, ..)| Entry { unit, offset });
            let named = entries.filter_map(|entry| Some((type_path(&self.path(entry)?), entry)));
            named.filter(|(path, _)| paths.contains(path))
        };
        let units = (0..self.units.len() as u32).into_par_iter();
        let all: Vec<_> = units.flat_map_iter(in_unit).collect();
        let mut found = FxHashMap::<_, Vec<_>>::default();
        for (path, entry) in all {
            found.entry(path).or_default().push(entry);
        }
        found
    }
}

impl Unit {
    /// Indexes the types, functions and statics that are declared directly in a module. The entries
    /// nested inside them, such as fields and local variables, are skipped.
    fn index(dwarf: &gimli::Dwarf<Bytes>, header: gimli::UnitHeader<Bytes>) -> gimli::Result<Unit> {
        let inner = dwarf.unit(header)?;
        let unit = inner.unit_ref(dwarf);
        let mut modules = vec![String::new()];
        let (mut types, mut functions, mut globals) = (Vec::new(), Vec::new(), Vec::new());
        // The stack of modules that enclose the next entry, as indexes into `modules`. The first is
        // the unit itself, whose path is empty.
        let mut open = vec![0];
        let mut raw = inner.entries_raw(None)?;
        while !raw.is_empty() {
            let (depth, offset) = (raw.next_depth().max(0) as usize, raw.next_offset().0 as u32);
            let Some(abbreviation) = raw.read_abbreviation()? else {
                continue;
            };
            if depth == 0 || depth > open.len() {
                raw.skip_attributes(abbreviation.attributes())?;
                continue;
            }
            open.truncate(depth);
            let module = open[depth - 1];
            let tag = abbreviation.tag();
            let (mut name, mut address, mut length) = (&[][..], 0, 0);
            for specification in abbreviation.attributes() {
                let attribute = raw.read_attribute(*specification)?;
                match attribute.name() {
                    gimli::DW_AT_name if tag != gimli::DW_TAG_subprogram => {
                        name = unit.attr_string(attribute.value())?.slice();
                    }
                    gimli::DW_AT_low_pc => {
                        address = unit.attr_address(attribute.value())?.unwrap_or(0)
                    }
                    gimli::DW_AT_high_pc => length = attribute.udata_value().unwrap_or(0),
                    gimli::DW_AT_location => address = fixed_address(unit, &attribute).unwrap_or(0),
                    _ => {}
                }
            }
            match tag {
                gimli::DW_TAG_namespace => {
                    open.push(modules.len());
                    let name = String::from_utf8_lossy(name);
                    modules.push(format!("{}{name}::", modules[module]));
                }
                // Code that the linker has dropped has the address 0.
                gimli::DW_TAG_subprogram if address != 0 => {
                    functions.push((address..address.saturating_add(length), offset))
                }
                gimli::DW_TAG_variable if address != 0 => globals.push((address, offset)),
                gimli::DW_TAG_subprogram | gimli::DW_TAG_variable => {}
                _ if name.is_empty() => {}
                _ => types.push((offset, module as u32, name)),
            }
        }
        Ok(Unit {
            inner,
            modules,
            types,
            functions,
            globals,
        })
    }
}

/// The address of a static. `None` for a thread-local, or for a static that the optimiser has split
/// up.
fn fixed_address(unit: UnitRef<'_, Bytes>, location: &gimli::Attribute<Bytes>) -> Option<u64> {
    let mut operations = location.exprloc_value()?.operations(unit.encoding());
    let address = match operations.next().ok()?? {
        Operation::Address { address } => address,
        Operation::AddressIndex { index } => unit.address(index).ok()?,
        _ => return None,
    };
    operations.next().ok()?.is_none().then_some(address)
}
