//! Finds the machine code of some source files, in DWARF's line tables.

use gimli::Dwarf;

use super::sections::{Bytes, source_path};

/// One row of a line table: the index of a file, a line in that file, and an address of that line's
/// code. The address is `None` if the linker has dropped the code, since nothing calls it.
pub type Row = (usize, u32, Option<u64>);

/// The line-table rows of each source file for which `pick` returns an index. A line table that
/// lists no such file, as most do not, is skipped without reading its rows.
pub(super) fn rows(
    dwarf: &Dwarf<Bytes>,
    pick: &dyn Fn(&str) -> Option<usize>,
) -> gimli::Result<Vec<Row>> {
    let mut found = Vec::new();
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        let unit = unit.unit_ref(dwarf);
        let Some(program) = unit.line_program.clone() else {
            continue;
        };
        // Files are counted from 0 or from 1, by the version of DWARF.
        let numbers = 0..=program.header().file_names().len() as u64;
        let files = Vec::from_iter(numbers.map(|number| pick(&source_path(unit, number)?)));
        if files.iter().all(Option::is_none) {
            continue;
        }
        let mut table = program.rows();
        let mut start = None;
        while let Some((_, row)) = table.next_row()? {
            let is_dropped = *start.get_or_insert(row.address()) == 0;
            let file = files.get(row.file_index() as usize).copied().flatten();
            if row.end_sequence() {
                start = None;
            } else if let (Some(file), Some(line)) = (file, row.line()) {
                let address = (!is_dropped).then(|| row.address());
                found.push((file, line.get() as u32, address));
            }
        }
    }
    Ok(found)
}
