//! The first screen of a snapshot.

use boxscore_format::results::heap::{Finding, Heap, HeapType, Moment, Variant};
use boxscore_format::text::{count, number, one_line, percent, size};

/// What every list of findings must say.
pub const FOR_THIS_WORKLOAD: &str = "Each is worked out from this snapshot, and holds for this workload. Two that touch one type do not add up.";

const MOST_FINDINGS: usize = 5;
const MOST_ROWS: usize = 8;
const MOST_VARIANTS: usize = 4;
const MOST_UNKNOWN: usize = 3;

/// The totals, findings, types and holders of the snapshot of `name`.
pub fn summary(name: &str, heap: &Heap) -> String {
    let mut lines = vec![headline(name, heap), knowledge(heap), String::new()];
    let findings = notable(heap);
    lines.push(match findings {
        [] => "No edit of your own types would save 0.1% of it.".into(),
        _ => format!("Findings. {FOR_THIS_WORKLOAD}"),
    });
    for (rank, finding) in (1..).zip(findings.iter().take(MOST_FINDINGS)) {
        let place = finding
            .definition
            .place()
            .map(|place| format!(" at {place}"))
            .unwrap_or_default();
        lines.push(format!(
            "{rank}. {} {}{place}: {}",
            finding.kind.name(),
            finding.subject,
            effect(finding, heap)
        ));
        lines.push(format!("   {}", finding.text));
    }
    if let more @ 1.. = findings.len().saturating_sub(MOST_FINDINGS) {
        lines.push(format!("{more} more are in the HTML report."));
    }

    lines.extend([
        String::new(),
        format!(
            "{:>9} {:>11} {:>6} {:>7}  type",
            "bytes", "values", "size", "padding"
        ),
    ]);
    for ty in leading_types(heap).take(MOST_ROWS) {
        lines.push(format!(
            "{:>9} {:>11} {:>6} {:>7}  {}",
            size(ty.bytes()),
            number(ty.values as f64),
            ty.size,
            ty.padding,
            ty.name
        ));
        for variant in telling_variants(ty) {
            lines.push(format!(
                "{:>9} {:>11} {:>6} {:>7}    {}",
                "",
                number(variant.values as f64),
                variant.size,
                "",
                variant.name
            ));
        }
    }
    lines.extend([
        String::new(),
        format!("{:>9} {:>11}  holder", "retained", "its own"),
    ]);
    for holder in heap.holders.iter().take(MOST_ROWS) {
        lines.push(format!(
            "{:>9} {:>11}  {}",
            size(holder.retained_bytes),
            size(holder.bytes),
            holder.path
        ));
    }
    let unknown = heap
        .unknown
        .iter()
        .take(MOST_UNKNOWN)
        .filter(|unknown| unknown.bytes >= heap.bytes / 100);
    for (index, unknown) in unknown.enumerate() {
        if index == 0 {
            lines.extend([
                String::new(),
                "Bytes whose type or length is unknown:".into(),
            ]);
        }
        lines.push(format!("{:>9}  {}", size(unknown.bytes), unknown.origin));
    }
    Vec::from_iter(lines.iter().map(|line| one_line(line))).join("\n")
}

pub(crate) fn headline(name: &str, heap: &Heap) -> String {
    let when = match heap.at {
        Moment::Peak => "at its peak",
        Moment::End => "at its end",
    };
    format!(
        "{name} holds {} {when}, in {}",
        size(heap.bytes),
        count(heap.blocks as f64, "block")
    )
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
    let saving = format!(
        "saves {} ({})",
        size(finding.saves_bytes),
        percent(finding.saves_bytes, heap.bytes)
    );
    let allocations = count(finding.adds_allocs.unsigned_abs() as f64, "allocation");
    match finding.adds_allocs {
        0 => saving,
        1.. => format!("{saving}, adds {allocations}"),
        _ => format!("{saving} and {allocations}"),
    }
}

/// The findings that save at least 0.1% of the heap.
pub(crate) fn notable(heap: &Heap) -> &[Finding] {
    &heap.findings[..heap
        .findings
        .partition_point(|finding| finding.saves_bytes >= heap.bytes / 1000)]
}

/// The user's own types, and those that are mostly the items of blocks. The rest are only parts of those.
pub(crate) fn leading_types(heap: &Heap) -> impl Iterator<Item = &HeapType> {
    heap.types
        .iter()
        .filter(|ty| ty.items > ty.values / 2 || ty.definition.file.is_some())
}

/// The commonest variants, and the largest, which sets the type's size.
fn telling_variants(ty: &HeapType) -> Vec<&Variant> {
    let mut variants = Vec::from_iter(
        ty.variants
            .iter()
            .chain(&ty.behind)
            .filter(|variant| variant.values > 0),
    );
    variants.sort_by_key(|variant| std::cmp::Reverse(variant.values));
    variants.truncate(MOST_VARIANTS - 1);
    let largest = ty.variants.iter().max_by_key(|variant| variant.size);
    variants.extend(
        largest.filter(|largest| variants.iter().all(|variant| variant.size < largest.size)),
    );
    variants
}
