//! What differs between two snapshots.

use std::collections::BTreeMap;

use boxscore_format::results::heap::Heap;
use boxscore_format::text::{one_line, size};

const MOST_ROWS: usize = 10;

/// The types and the holders whose bytes changed most.
pub fn growth(name: &str, before: &Heap, after: &Heap) -> String {
    let mut lines = vec![format!(
        "The heap of {name} went from {} to {}",
        size(before.bytes),
        size(after.bytes)
    )];
    let types =
        |heap: &Heap| Vec::from_iter(heap.types.iter().map(|ty| (ty.name.clone(), ty.bytes())));
    let holders = |heap: &Heap| {
        Vec::from_iter(
            heap.holders
                .iter()
                .map(|holder| (holder.field.clone(), holder.retained_bytes)),
        )
    };
    lines.extend(table("type", [before, after].map(types)));
    lines.extend(table(
        "holder, by the bytes that it retains",
        [before, after].map(holders),
    ));
    Vec::from_iter(lines.iter().map(|line| one_line(line))).join("\n")
}

fn table(heading: &str, sides: [Vec<(String, u64)>; 2]) -> Vec<String> {
    let mut by_name = BTreeMap::<String, [u64; 2]>::new();
    for (side, rows) in sides.into_iter().enumerate() {
        for (name, bytes) in rows {
            let sum = &mut by_name.entry(name).or_default()[side];
            *sum = sum.saturating_add(bytes);
        }
    }
    let mut rows = Vec::from_iter(
        by_name
            .into_iter()
            .filter(|(_, [before, after])| before != after),
    );
    if rows.is_empty() {
        return Vec::new();
    }
    rows.sort_by_key(|(_, [before, after])| std::cmp::Reverse(before.abs_diff(*after)));
    let mut lines = vec![
        String::new(),
        format!("{:>10} {:>9} {:>9}  {heading}", "change", "before", "after"),
    ];
    for (name, [before, after]) in rows.into_iter().take(MOST_ROWS) {
        let change = format!(
            "{}{}",
            if after > before { '+' } else { '-' },
            size(before.abs_diff(after))
        );
        lines.push(format!(
            "{change:>10} {:>9} {:>9}  {name}",
            size(before),
            size(after)
        ));
    }
    lines
}
