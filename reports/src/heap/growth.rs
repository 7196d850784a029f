//! Compares two heap snapshots.

use std::collections::BTreeMap;

use boxscore_format::results::heap::Heap;
use boxscore_format::text::{one_line, size};

const MOST_ROWS: usize = 10;
/// Without this row, values whose type is known in only one snapshot would seem to come or go.
const UNKNOWN: &str = "(unknown: these bytes may be of any type here, and have any holder)";

/// The bytes of each type, or of each field that holds memory, before and after.
type Sizes = BTreeMap<String, [u64; 2]>;

/// Lists the types whose bytes changed most between two snapshots of the program `name`, and then
/// does the same for the fields that hold memory.
pub fn growth(name: &str, before: &Heap, after: &Heap) -> String {
    let (from, to) = (size(before.bytes), size(after.bytes));
    let mut lines = vec![format!("The heap of {name} went from {from} to {to}")];
    let (mut types, mut holders) = (Sizes::new(), Sizes::new());
    for (side, heap) in [before, after].into_iter().enumerate() {
        let add = |sizes: &mut Sizes, name: &str, bytes| {
            let sum = &mut sizes.entry(name.into()).or_default()[side];
            *sum = sum.saturating_add(bytes);
        };
        let unknown = heap.bytes.saturating_sub(heap.typed_bytes);
        add(&mut types, UNKNOWN, unknown);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_whose_type_was_lost_are_not_shown_only_as_gone() {
        let heap = |typed_bytes| Heap {
            bytes: 900,
            typed_bytes,
            ..Heap::default()
        };
        let text = growth("app", &heap(900), &heap(200));
        assert!(
            text.contains("+700 B       0 B     700 B  (unknown"),
            "{text}"
        );
    }
}
