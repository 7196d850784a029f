//! Runs each step of the analysis on a snapshot, and collects the results in a `Heap`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use boxscore_format::results::heap::{Heap, HeapField, HeapType, Unknown, Variant};
use boxscore_symbols::is_of_std;
use rustc_hash::FxHashMap;

use crate::census::{self, Census, Count};
use crate::claims::{self, Claims, Grip};
use crate::contents::Memory;
use crate::debug_info::DebugInfo;
use crate::holders::Holders;
use crate::shape::Shape;
use crate::sites::{Run, Sites};
use crate::snapshot::Snapshot;
use crate::types::Types;
use crate::{findings, ownership};

const MOST_TYPES: usize = 1000;
const MOST_UNKNOWN: usize = 20;

/// Works out what a snapshot holds, and what could be saved. The caller must set the result's `at`.
pub fn read(snapshot: &Snapshot<'_>, info: &DebugInfo, run: &Run<'_>) -> Heap {
    let types = Types::new(info, run.workspace);
    let memory = Memory {
        snapshot,
        types: &types,
        bias: run.bias,
    };
    let sites = Sites::new(memory, run);
    let mut claims = claims::find(memory, &sites);
    let census = census::take(memory, &claims);
    let totals = totals(memory, &sites, &claims);

    let cycles = ownership::make_tree(memory, &mut claims, &census.shares);
    let holders = Holders::of(memory, &claims, &census.shares, &cycles);
    Heap {
        spare_bytes: census.room.values().map(|room| room.spare_bytes).sum(),
        types: list_types(&census),
        holders: holders.list(memory),
        tree: holders.tree(memory),
        findings: findings::all(memory, &census, &holders),
        ..totals
    }
}

/// The heap's size, how many of its bytes have a known type and holder, and the lines that
/// allocated the most bytes of unknown type.
fn totals(memory: Memory<'_>, sites: &Sites<'_>, claims: &Claims) -> Heap {
    let mut heap = Heap {
        blocks: claims.all.len() as u64,
        ..Heap::default()
    };
    let mut by_call = FxHashMap::<u32, u64>::default();
    let blocks = &memory.snapshot.blocks;
    for ((block, claim), grip) in blocks.iter().zip(&claims.all).zip(&claims.grips) {
        let size = block.size as u64;
        heap.bytes += size;
        if claim.contents.is_known() {
            heap.typed_bytes += size;
            heap.known_bytes += if *grip == Grip::None { 0 } else { size };
        } else {
            *by_call.entry(block.call).or_default() += size;
        }
    }
    let mut by_line = BTreeMap::<String, u64>::new();
    for (call, bytes) in by_call {
        let line = memory.types.labels.name(sites.label(call));
        *by_line.entry(line).or_default() += bytes;
    }
    let mut lines = Vec::from_iter(by_line);
    lines.sort_by_key(|&(_, bytes)| Reverse(bytes));
    for (origin, bytes) in lines.into_iter().take(MOST_UNKNOWN) {
        heap.unknown.push(Unknown { origin, bytes });
    }
    heap
}

fn list_types(census: &Census<'_>) -> Vec<HeapType> {
    let mut items = FxHashMap::<_, u64>::default();
    for (&(key, _), (_, count)) in &census.items {
        *items.entry(key).or_default() += count;
    }
    // std's wrappers, such as `UnsafeCell`, would only repeat the type inside them. So a wrapper is
    // listed only if some block stores it directly.
    let is_worth_listing = |count: &&Count| {
        let ty = &count.ty;
        let is_wrapper = matches!(ty.shape, Shape::Struct(_))
            && is_of_std(&ty.path)
            && !ty.path.contains("::collections::");
        count.values > 0
            && !ty.path.is_empty()
            && !ty.path.starts_with("hashbrown::raw")
            && (!is_wrapper || items.contains_key(&ty.key))
    };
    let listed = census.counts.iter().flatten().filter(is_worth_listing);
    let mut types = Vec::from_iter(
        listed.map(|count| describe(count, items.get(&count.ty.key).copied().unwrap_or(0))),
    );
    types.sort_by(|a, b| (b.bytes(), b.items, &a.name).cmp(&(a.bytes(), a.items, &b.name)));
    types.truncate(MOST_TYPES);
    types
}

fn describe(count: &Count, items: u64) -> HeapType {
    let ty = &count.ty;
    let behind = count.behind.values().map(|(ty, values)| Variant {
        name: ty.name(),
        size: ty.size() as u64,
        values: *values,
    });
    let mut described = HeapType {
        name: ty.name(),
        size: ty.size() as u64,
        values: count.values,
        items,
        definition: ty.definition.clone(),
        behind: behind.collect(),
        ..HeapType::default()
    };
    described
        .behind
        .sort_by_key(|variant| (Reverse(variant.values), variant.name.clone()));
    let used = match &ty.shape {
        Shape::Struct(fields) => {
            let sized = fields.iter().filter(|field| field.ty.size() > 0);
            described.fields = sized
                .map(|field| HeapField {
                    name: field.name.clone(),
                    offset: field.offset as u64,
                    size: field.ty.size() as u64,
                })
                .collect();
            described.fields.sort_by_key(|field| field.offset);
            fields.iter().map(|field| field.ty.size()).sum()
        }
        Shape::Enum(tag, variants) => {
            let counted = variants.iter().zip(&count.variants);
            described.variants = counted
                .map(|(variant, &values)| Variant {
                    name: variant.name.clone(),
                    size: variant.size() as u64,
                    values,
                })
                .collect();
            let tag_size = tag.map_or(0, |tag| tag.size);
            let with_tags = variants
                .iter()
                .map(|variant| variant.size() + variant.tag.map_or(0, |_| tag_size));
            with_tags.max().unwrap_or(0)
        }
        _ => ty.size(),
    };
    described.padding = ty.size().saturating_sub(used) as u64;
    described
}
