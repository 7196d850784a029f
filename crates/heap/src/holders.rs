//! Adds up the tree of blocks by holder, which is the field or variable that owns a block.

use std::collections::BTreeMap;

use boxscore_format::results::heap::{Branch, Holder};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::census::Share;
use crate::claims::{Claims, NO_BLOCK};
use crate::contents::Memory;
use crate::labels::LabelId;
use crate::ownership::Cycles;
use crate::snapshot::BlockId;

const MOST_HOLDERS: usize = 500;
/// A branch of the tree is left out if it has less than `1 / NARROWEST_BRANCH` of the heap's bytes.
const NARROWEST_BRANCH: u64 = 500;

#[derive(Clone, Copy, Default)]
pub(crate) struct Amount {
    pub blocks: u64,
    pub bytes: u64,
}

#[derive(Default)]
struct Total {
    direct: Amount,
    retained_bytes: u64,
    /// While `Holders::walk` is visiting a block of this holder or its descendants, this is the
    /// index in `paths` of the chain that leads to the outermost such block. Otherwise it is
    /// `None`.
    open_at: Option<usize>,
}

/// A chain of holders, in which each holder owns the next. `label` is the last holder, and `parent`
/// is the index in `Holders::paths` of the chain without it. No holder appears twice, so a
/// recursive type does not lengthen a chain.
struct Path {
    label: LabelId,
    parent: usize,
    bytes: u64,
}

#[derive(Default)]
pub(crate) struct Holders {
    totals: FxHashMap<LabelId, Total>,
    /// Each chain of holders that leads to a block. Index 0 is the empty chain.
    paths: Vec<Path>,
    /// What each unreachable cycle keeps alive, by the field that closes the cycle.
    pub cycles: BTreeMap<LabelId, Vec<Amount>>,
}

/// A block whose children the walk is still visiting.
struct Open {
    id: BlockId,
    path: usize,
    is_outermost: bool,
    /// The sum of all the blocks that the walk had visited before this block.
    before: Amount,
}

impl Holders {
    pub fn of(memory: Memory<'_>, claims: &Claims, shares: &[Share], cycles: &Cycles) -> Holders {
        let mut holders = Holders::default();
        holders.paths.push(Path {
            label: LabelId::INHERITED,
            parent: 0,
            bytes: 0,
        });
        holders.walk(memory, claims, cycles);
        // A shared block lies under only one holder in the tree, but it counts among the direct
        // blocks of every field that points to it.
        let foreign = shares
            .iter()
            .filter(|share| claims.all[share.to as usize].label != share.label);
        for (label, id) in FxHashSet::from_iter(foreign.map(|share| (share.label, share.to))) {
            let direct = &mut holders.totals.entry(label).or_default().direct;
            direct.blocks += 1;
            direct.bytes += memory.snapshot.block(id).size as u64;
        }
        for index in (1..holders.paths.len()).rev() {
            let Path { parent, bytes, .. } = holders.paths[index];
            holders.paths[parent].bytes += bytes;
        }
        holders
    }

    /// Visits the tree depth first. It keeps its own stack, since a linked list may be millions deep.
    fn walk(&mut self, memory: Memory<'_>, claims: &Claims, cycles: &Cycles) {
        let count = claims.all.len();
        // The blocks with no parent are listed as the children of one extra entry, at the end.
        let mut first_child = vec![NO_BLOCK; count + 1];
        let mut next_sibling = vec![NO_BLOCK; count];
        for (id, claim) in claims.all.iter().enumerate().rev() {
            let first = &mut first_child[(claim.parent as usize).min(count)];
            next_sibling[id] = std::mem::replace(first, id as BlockId);
        }
        let mut steps = FxHashMap::<(usize, LabelId), usize>::default();
        let mut open = Vec::<Open>::new();
        let mut passed = Amount::default();
        let mut id = first_child[count];
        loop {
            if id == NO_BLOCK {
                let Some(closed) = open.pop() else {
                    return;
                };
                let under = Amount {
                    blocks: passed.blocks - closed.before.blocks,
                    bytes: passed.bytes - closed.before.bytes,
                };
                if let Some(&field) = cycles.get(&closed.id) {
                    self.cycles.entry(field).or_default().push(under);
                }
                if closed.is_outermost {
                    let label = claims.all[closed.id as usize].label;
                    let total = self.totals.entry(label).or_default();
                    total.retained_bytes += under.bytes;
                    total.open_at = None;
                }
                id = next_sibling[closed.id as usize];
                continue;
            }
            let label = claims.all[id as usize].label;
            let size = memory.snapshot.block(id).size as u64;
            let total = self.totals.entry(label).or_default();
            let is_outermost = total.open_at.is_none();
            let path = *total.open_at.get_or_insert_with(|| {
                let parent = open.last().map_or(0, |outer| outer.path);
                *steps.entry((parent, label)).or_insert_with(|| {
                    self.paths.push(Path {
                        label,
                        parent,
                        bytes: 0,
                    });
                    self.paths.len() - 1
                })
            });
            open.push(Open {
                id,
                path,
                is_outermost,
                before: passed,
            });
            self.paths[path].bytes += size;
            for amount in [&mut total.direct, &mut passed] {
                amount.blocks += 1;
                amount.bytes += size;
            }
            id = first_child[id as usize];
        }
    }

    pub fn list(&self, memory: Memory<'_>) -> Vec<Holder> {
        let labels = &memory.types.labels;
        let mut widest = FxHashMap::<LabelId, usize>::default();
        for (index, path) in self.paths.iter().enumerate().skip(1) {
            let best = widest.entry(path.label).or_insert(index);
            if path.bytes > self.paths[*best].bytes {
                *best = index;
            }
        }
        let holder = |(&label, total): (&LabelId, &Total)| {
            let mut path = labels.name(label);
            let mut outer = widest.get(&label).map_or(0, |&it| self.paths[it].parent);
            while outer != 0 {
                path = format!("{} > {path}", labels.name(self.paths[outer].label));
                outer = self.paths[outer].parent;
            }
            Holder {
                field: labels.name(label),
                path,
                blocks: total.direct.blocks,
                bytes: total.direct.bytes,
                retained_bytes: total.retained_bytes,
                definition: labels.get(label).definition.clone(),
            }
        };
        let mut all = Vec::from_iter(self.totals.iter().map(holder));
        all.sort_by(|a, b| {
            (b.retained_bytes, b.bytes, &a.field).cmp(&(a.retained_bytes, a.bytes, &b.field))
        });
        all.truncate(MOST_HOLDERS);
        all
    }

    pub fn tree(&self, memory: Memory<'_>) -> Vec<Branch> {
        let labels = &memory.types.labels;
        let mut branches = Vec::new();
        let mut indexes = FxHashMap::default();
        for (index, path) in self.paths.iter().enumerate().skip(1) {
            if path.bytes * NARROWEST_BRANCH >= self.paths[0].bytes {
                indexes.insert(index, branches.len());
                branches.push(Branch {
                    field: labels.name(path.label),
                    parent: indexes.get(&path.parent).copied(),
                    bytes: path.bytes,
                });
            }
        }
        branches
    }
}
