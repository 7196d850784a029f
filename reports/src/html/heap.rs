//! The page's section for a heap snapshot. It is plain HTML, and needs no script.

use boxscore_format::results::Results;
use boxscore_format::results::heap::{Branch, Heap, HeapType};
use boxscore_format::text::{count, number, percent, size};
use maud::{Markup, html};

use super::parts::{data_table, excerpt};
use crate::heap::{FOR_THIS_WORKLOAD, effect, headline, knowledge, leading_types, notable};

/// How many suggested edits are shown. The rest are folded.
const OPEN_FINDINGS: usize = 3;
const MOST_TYPES: usize = 30;
const MOST_HOLDERS: usize = 30;
const MOST_VARIANTS: usize = 12;
const DEEPEST_BRANCH: usize = 24;

/// The section for the first scenario's heap snapshot. `None` if it has no snapshot.
pub(super) fn section(results: &Results) -> Option<Markup> {
    let scenario = results.scenarios.first()?;
    let heap = scenario.heap.as_deref()?;
    Some(html! {
        h1 { (headline(&scenario.name, heap)) }
        p.muted { (knowledge(heap)) }
        h2 { "Findings" }
        (findings(results, heap))
        h2 { "What holds it" }
        p.muted { "Each field is as wide as the bytes that it keeps alive. The fields inside those bytes lie under it." }
        div.holders { (branches(&heap.tree, None, heap.bytes, 0)) }
        (holders(heap))
        h2 { "Types" }
        p.muted { "Each bar is one value, byte by byte. The striped part holds nothing." }
        @for ty in leading_types(heap).take(MOST_TYPES) { (layout(ty)) }
        @if !heap.unknown.is_empty() {
            h2 { "Bytes whose type or length is unknown" }
            (data_table(&["Allocated as", "Bytes"], 1, html! {
                @for unknown in &heap.unknown { tr { td { code { (unknown.origin) } } (size_cell(unknown.bytes)) } }
            }))
        }
    })
}

fn findings(results: &Results, heap: &Heap) -> Markup {
    let cards = Vec::from_iter(notable(heap).iter().map(|finding| {
        let place = finding.definition.place();
        html! {
            div.card {
                p { span.badge { (finding.kind.name()) } " " code { (finding.subject) } " " b { (effect(finding, heap)) } }
                p { (finding.text) @if let Some(place) = &place { " " span.muted { (place) } } }
                @if let Some(source) = place.and_then(|place| excerpt(results, &place)) { (source) }
            }
        }
    }));
    let (open, folded) = cards.split_at(cards.len().min(OPEN_FINDINGS));
    html! {
        p.muted { @if cards.is_empty() { "No edit of your own types would save 0.1% of it." } @else { (FOR_THIS_WORKLOAD) } }
        @for card in open { (card) }
        @if !folded.is_empty() { details { summary { (folded.len()) " more" } @for card in folded { (card) } } }
    }
}

/// Draws the branches under `parent`, recursively. Each is as wide as its share of `whole`, which
/// is the parent's bytes.
fn branches(tree: &[Branch], parent: Option<usize>, whole: u64, depth: usize) -> Markup {
    let is_child = |(index, branch): &(usize, &Branch)| {
        branch.parent == parent && parent < Some(*index) && depth < DEEPEST_BRANCH
    };
    let mut children = Vec::from_iter(tree.iter().enumerate().filter(is_child));
    children.sort_by_key(|(_, branch)| std::cmp::Reverse(branch.bytes));
    html! {
        @for (index, branch) in children {
            @let text = format!("{}: {}", branch.field, size(branch.bytes));
            div.branch style=(width(branch.bytes, whole)) {
                span title=(text) { (text) }
                div { (branches(tree, Some(index), branch.bytes, depth + 1)) }
            }
        }
    }
}

fn holders(heap: &Heap) -> Markup {
    let rows = html! {
        @for holder in heap.holders.iter().take(MOST_HOLDERS) {
            tr { td { code { (holder.path) } } (size_cell(holder.retained_bytes)) (size_cell(holder.bytes)) td.n { (number(holder.blocks as f64)) } }
        }
    };
    html! { details { summary { "As a table" } (data_table(&["Holder", "Would go with it", "Its own", "Blocks"], 1, rows)) } }
}

fn layout(ty: &HeapType) -> Markup {
    let mut variants = Vec::from_iter(ty.variants.iter().chain(&ty.behind));
    variants.sort_by_key(|variant| std::cmp::Reverse((variant.values, variant.size)));
    let largest = variants
        .iter()
        .map(|variant| variant.size)
        .max()
        .unwrap_or(0);
    let shown = variants.iter().enumerate().filter(|(index, variant)| {
        *index < MOST_VARIANTS || (variant.size == largest && largest > 0)
    });
    html! {
        h3 { code { (ty.name) } " " (size(ty.bytes())) }
        p.muted {
            (count(ty.values as f64, "value")) " of " (count(ty.size as f64, "byte"))
            @if ty.padding > 0 { ", with " (ty.padding) " of padding" }
            @if let Some(place) = ty.definition.place() { ", at " (place) }
        }
        @if !ty.fields.is_empty() {
            div.layout {
                @for field in &ty.fields {
                    @let text = format!("{}: {}", field.name, field.size);
                    span title=(text) style={ (width(field.size, ty.size)) ";left:" (share(field.offset, ty.size)) } { (text) }
                }
            }
        }
        @for (_, variant) in shown {
            div.variant {
                span { code { (variant.name) } " " (count(variant.size as f64, "byte")) ", " (percent(variant.values, ty.values)) " of values" }
                div.layout { span style=(width(variant.size, ty.size.max(largest))) {} }
            }
        }
    }
}

fn size_cell(bytes: u64) -> Markup {
    html! { td.n title=(count(bytes as f64, "byte")) { (size(bytes)) } }
}

fn width(part: u64, whole: u64) -> String {
    format!("width:{}", share(part, whole))
}

fn share(part: u64, whole: u64) -> String {
    format!(
        "{:.2}%",
        (100.0 * part as f64 / whole.max(1) as f64).min(100.0)
    )
}
