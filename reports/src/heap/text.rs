//! A summary of a heap snapshot, for a terminal.

use std::fmt::Display;

use boxscore_format::results::heap::{Finding, Heap, HeapType, Moment, Variant};
use boxscore_format::text::{count, number, one_line, percent, size};

/// The caveat that goes with every list of findings, which are edits that would save memory.
pub const FOR_THIS_WORKLOAD: &str = "Each is worked out from this snapshot, and holds for this workload. Two that touch one type do not add up.";

const MOST_FINDINGS: usize = 5;
const MOST_ROWS: usize = 8;
const MOST_VARIANTS: usize = 4;
const MOST_UNKNOWN: usize = 3;

/// A heap snapshot of `name` as text: its totals, suggested edits, and largest types and fields.
pub fn summary(name: &str, heap: &Heap) -> String {
    let opening = vec![headline(name, heap), knowledge(heap)];
    let paragraphs = [
        opening,
        findings(heap),
        types(heap),
        holders(heap),
        unknown(heap),
    ];
    let text = |lines: &Vec<String>| Vec::from_iter(lines.iter().map(|it| one_line(it))).join("\n");
    let shown = paragraphs.iter().filter(|lines| !lines.is_empty());
    Vec::from_iter(shown.map(text)).join("\n\n")
}

fn findings(heap: &Heap) -> Vec<String> {
    let findings = notable(heap);
    let mut lines = vec![match findings {
        [] => "No edit of your own types would save 0.1% of it.".into(),
        _ => format!("Findings. {FOR_THIS_WORKLOAD}"),
    }];
    for (rank, finding) in (1..).zip(findings.iter().take(MOST_FINDINGS)) {
        let mut edit = format!("{} {}", finding.kind.name(), finding.subject);
        if let Some(place) = finding.definition.place() {
            edit += &format!(" at {place}");
        }
        lines.push(format!("{rank}. {edit}: {}", effect(finding, heap)));
        lines.push(format!("   {}", finding.text));
    }
    if let more @ 1.. = findings.len().saturating_sub(MOST_FINDINGS) {
        lines.push(format!("{more} more are in the HTML report."));
    }
    lines
}

fn types(heap: &Heap) -> Vec<String> {
    let row = |[bytes, values, size, padding, name]: [&dyn Display; 5]| {
        format!("{bytes:>9} {values:>11} {size:>6} {padding:>7}  {name}")
    };
    let mut lines = vec![row([&"bytes", &"values", &"size", &"padding", &"type"])];
    for ty in leading_types(heap).take(MOST_ROWS) {
        let (bytes, values) = (size(ty.bytes()), number(ty.values as f64));
        lines.push(row([&bytes, &values, &ty.size, &ty.padding, &ty.name]));
        for variant in telling_variants(ty) {
            let (values, name) = (number(variant.values as f64), format!("  {}", variant.name));
            lines.push(row([&"", &values, &variant.size, &"", &name]));
        }
    }
    lines
}

fn holders(heap: &Heap) -> Vec<String> {
    let mut lines = vec![format!("{:>9} {:>11}  holder", "retained", "its own")];
    for holder in heap.holders.iter().take(MOST_ROWS) {
        let (retained, own) = (size(holder.retained_bytes), size(holder.bytes));
        lines.push(format!("{retained:>9} {own:>11}  {}", holder.path));
    }
    lines
}

/// Lists the source lines that allocated blocks of unknown type or length. A line is listed only if
/// those blocks make up at least 1% of the heap.
fn unknown(heap: &Heap) -> Vec<String> {
    let first = heap.unknown.iter().take(MOST_UNKNOWN);
    let large = first.filter(|unknown| unknown.bytes >= heap.bytes / 100);
    let mut lines = Vec::from_iter(large.map(|it| format!("{:>9}  {}", size(it.bytes), it.origin)));
    if !lines.is_empty() {
        lines.insert(0, "Bytes whose type or length is unknown:".into());
    }
    lines
}

pub(crate) fn headline(name: &str, heap: &Heap) -> String {
    let when = match heap.at {
        Moment::Peak => "at its peak",
        Moment::End => "at its end",
    };
    let blocks = count(heap.blocks as f64, "block");
    format!("{name} holds {} {when}, in {blocks}", size(heap.bytes))
}

pub(crate) fn knowledge(heap: &Heap) -> String {
    let [typed, known, spare] = [heap.typed_bytes, heap.known_bytes, heap.spare_bytes]
        .map(|bytes| percent(bytes, heap.bytes));
    format!(
        "{typed} of those bytes have a known type, and {known} a known holder too. Spare capacity takes {spare}."
    )
}

/// Such as `saves 51.2 MB (98%), adds 100 allocations`.
pub fn effect(finding: &Finding, heap: &Heap) -> String {
    let part = percent(finding.saves_bytes, heap.bytes);
    let saving = format!("saves {} ({part})", size(finding.saves_bytes));
    let allocations = count(finding.adds_allocs.unsigned_abs() as f64, "allocation");
    match finding.adds_allocs {
        0 => saving,
        1.. => format!("{saving}, adds {allocations}"),
        _ => format!("{saving} and {allocations}"),
    }
}

/// The findings that save at least 0.1% of the heap.
pub(crate) fn notable(heap: &Heap) -> &[Finding] {
    let is_notable = |finding: &Finding| finding.saves_bytes >= heap.bytes / 1000;
    &heap.findings[..heap.findings.partition_point(is_notable)]
}

/// The types that are worth a row: the user's own, and those mostly stored directly in heap blocks.
/// Values of other types are mostly fields, so they already count in the type around them.
pub(crate) fn leading_types(heap: &Heap) -> impl Iterator<Item = &HeapType> {
    let types = heap.types.iter();
    types.filter(|ty| ty.items > ty.values / 2 || ty.definition.file.is_some())
}

/// The variants of an enum that are worth showing: the most common ones, and the largest one, since
/// it sets the enum's size.
fn telling_variants(ty: &HeapType) -> Vec<&Variant> {
    let mut variants = Vec::from_iter(ty.variants.iter().chain(&ty.behind));
    variants.retain(|variant| variant.values > 0);
    variants.sort_by_key(|variant| std::cmp::Reverse(variant.values));
    variants.truncate(MOST_VARIANTS - 1);
    let largest = ty.variants.iter().max_by_key(|variant| variant.size);
    variants.extend(largest.filter(|largest| variants.iter().all(|it| it.size < largest.size)));
    variants
}
