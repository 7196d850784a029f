//! Compares two heap snapshots.

use std::collections::BTreeMap;

use boxscore_format::results::heap::Heap;
use boxscore_format::text::{one_line, size};

const MOST_ROWS: usize = 10;

/// The bytes of each type, or of each field that holds memory, before and after.
type Sizes = BTreeMap<String, [u64; 2]>;

/// Lists the types whose bytes changed most between two snapshots of the program `name`, and then
/// does the same for the fields that hold memory.
pub fn growth(name: &str, before: &Heap, after: &Heap) -> String {
    let (from, to) = (size(before.bytes), size(after.bytes));
    let mut lines = vec![format!("The heap of {name} went from {from} to {to}")];
    let (mut types, mut holders) = (Sizes::new(), Sizes::new());
    for (side, heap) in [before, after].into_iter().enumerate() {
        let add = |sizes: &mut Sizes, name: &String, bytes| {
            let sum = &mut sizes.entry(name.clone()).or_default()[side];
            *sum = sum.saturating_add(bytes);
        };
        for ty in &heap.types {
            add(&mut types, &ty.name, ty.bytes());
        }
        for holder in &heap.holders {
            add(&mut holders, &holder.field, holder.retained_bytes);
        }
    }
    lines.extend(table("type", types));
    lines.extend(table("holder, by the bytes that it retains", holders));
    Vec::from_iter(lines.iter().map(|line| one_line(line))).join("\n")
}

fn table(heading: &str, sizes: Sizes) -> Vec<String> {
    let mut rows = Vec::from_iter(sizes);
    rows.retain(|(_, [before, after])| before != after);
    if rows.is_empty() {
        return Vec::new();
    }
    rows.sort_by_key(|(_, [before, after])| std::cmp::Reverse(before.abs_diff(*after)));
    let heading = format!("{:>10} {:>9} {:>9}  {heading}", "change", "before", "after");
    let mut lines = vec![String::new(), heading];
    for (name, [before, after]) in rows.into_iter().take(MOST_ROWS) {
        let sign = if after > before { '+' } else { '-' };
        let change = format!("{sign}{}", size(before.abs_diff(after)));
        let (before, after) = (size(before), size(after));
        lines.push(format!("{change:>10} {before:>9} {after:>9}  {name}"));
    }
    lines
}
