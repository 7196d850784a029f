//! Suggests edits to the user's own types, and works out how much each would save in this snapshot.

use std::rc::Rc;

use boxscore_format::results::heap::{Finding, FindingKind};
use boxscore_format::text::{count, number, percent, size};
use rustc_hash::FxHashSet;

use crate::census::{Boxes, Census, Count, Occupancy, Room, Texts};
use crate::contents::Memory;
use crate::holders::{Amount, Holders};
use crate::labels::{LabelId, Role};
use crate::layout::{self, Edit, Model};
use crate::shape::{Key, Owner, Shape, Tail, Type, WORD, stem};

const MOST_FINDINGS: usize = 100;
/// A rough figure for the allocator's overhead per block, in bytes. An edit must save more than
/// this for each box that it adds.
const BLOCK_OVERHEAD: i64 = 16;
/// Removing a `Box<T>` is suggested only if `T` has at most this many bytes. The limit does not
/// apply to a `Box<dyn Trait>`.
const SMALL_VALUE: usize = 4 * WORD;
/// An edit that boxes fewer of an enum's variants is preferred if it gains at least this percentage
/// of what the best edit gains.
const NEARLY_BEST_PERCENT: i64 = 90;

pub(crate) fn all(memory: Memory<'_>, census: &Census<'_>, holders: &Holders) -> Vec<Finding> {
    let finder = Finder { memory, census };
    let mut all = Vec::new();
    for count in census.counts.iter().flatten() {
        all.extend(finder.box_variants(count));
    }
    for (&label, occupancy) in &census.occupancy {
        all.extend(finder.box_field(label, occupancy));
    }
    for (&(label, key), boxes) in &census.boxes {
        all.extend(finder.unbox(label, key, boxes));
    }
    for (&label, room) in &census.room {
        all.extend(finder.spare(label, room));
    }
    for (&label, texts) in &census.texts {
        all.extend(finder.duplicate(label, texts));
    }
    for (&label, amounts) in &holders.cycles {
        all.push(finder.cycle(label, amounts));
    }
    all.retain(|finding| finding.saves_bytes > 0);
    all.sort_by(|a, b| (b.saves_bytes, &a.text).cmp(&(a.saves_bytes, &b.text)));
    all.truncate(MOST_FINDINGS);
    all
}

/// What boxing some of an enum's variants would do.
struct Trial<'a> {
    /// The indexes of the variants to box.
    boxed: &'a [usize],
    saving: i64,
    boxes: i64,
}

impl Trial<'_> {
    /// The bytes saved, minus the allocator's overhead for the new boxes.
    fn gain(&self) -> i64 {
        self.saving - self.boxes * BLOCK_OVERHEAD
    }
}

struct Finder<'a> {
    memory: Memory<'a>,
    census: &'a Census<'a>,
}

impl Finder<'_> {
    /// The total number of bytes by which `edit` would shrink the values stored in all blocks. This
    /// includes values of other types that contain the edited type.
    fn shrinkage(&self, edit: &Edit) -> i64 {
        let mut model = Model::of(edit);
        let of_items = |(&(_, label), (ty, count)): (&(Key, LabelId), &(Rc<Type>, u64))| {
            (ty.size() as i64 - model.after(ty, label).size as i64) * *count as i64
        };
        self.census.items.iter().map(of_items).sum()
    }

    /// Tries boxing the largest variant, then the largest two, and so on.
    ///
    /// The best of those edits often boxes dozens of common variants to save its last few bytes. So
    /// the finding is the edit with the fewest variants that is nearly as good. Its text also names
    /// an edit with still fewer variants, if that gives at least half of the saving.
    fn box_variants(&self, counted: &Count) -> Option<Finding> {
        let ty = &counted.ty;
        let Shape::Enum(_, variants) = &ty.shape else {
            return None;
        };
        // The variants of a future are its states, which cannot be boxed one by one.
        if !ty.is_own() || stem(&ty.path).ends_with('}') {
            return None;
        }
        let payload =
            |index: usize| layout::of_struct(&layout::layouts(&variants[index].fields)).size;
        // Variants are ranked by their size without padding, since the tag may fit in the padding.
        // For example, `(u64, bool)` and `(u64, u64)` both need a box of 16 bytes, but only the
        // first fits in a 16-byte enum.
        let bytes = |index: usize| variants[index].size();
        let mut largest = Vec::from_iter((0..variants.len()).filter(|&index| bytes(index) > WORD));
        largest.sort_by_key(|&index| std::cmp::Reverse(bytes(index)));
        let mut trials = Vec::new();
        let (mut end, mut boxes, mut in_boxes) = (0, 0, 0);
        // Boxing one of two equally large variants would leave the enum as large as it is.
        for equals in largest.chunk_by(|&a, &b| bytes(a) == bytes(b)) {
            end += equals.len();
            for &index in equals {
                boxes += counted.variants[index] as i64;
                in_boxes += counted.variants[index] as i64 * payload(index) as i64;
            }
            let boxed = &largest[..end];
            let saving = self.shrinkage(&Edit::BoxVariants(ty.key, boxed.into())) - in_boxes;
            trials.push(Trial {
                boxed,
                saving,
                boxes,
            });
        }
        trials.retain(|trial| trial.gain() > 0);
        let best = trials.iter().map(Trial::gain).max()?;
        let chosen = trials
            .iter()
            .find(|trial| 100 * trial.gain() >= NEARLY_BEST_PERCENT * best)?;
        let first_step = trials
            .iter()
            .find(|trial| 2 * trial.saving >= chosen.saving)
            .filter(|trial| trial.boxed.len() < chosen.boxed.len());

        let edit = Edit::BoxVariants(ty.key, chosen.boxed.into());
        let new_size = Model::of(&edit).after(ty, LabelId::INHERITED).size;
        let names = |trial: &Trial<'_>| {
            Vec::from_iter(trial.boxed.iter().map(|&index| &*variants[index].name)).join(", ")
        };
        let (noun, pronoun) = if chosen.boxed.len() == 1 {
            ("variant", "it")
        } else {
            ("variants", "them")
        };
        let mut text = format!(
            "Box the {noun} {}. {} of {} use {pronoun}, and {} would go from {} to {new_size} bytes.",
            names(chosen),
            number(chosen.boxes as f64),
            count(counted.values as f64, "value"),
            ty.name(),
            ty.size()
        );
        text.extend(first_step.map(|step| {
            let cost = match step.boxes {
                0 => String::new(),
                boxes => format!(", and add {}", count(boxes as f64, "allocation")),
            };
            let saving = size(step.saving as u64);
            format!(" Boxing only {} would save {saving}{cost}.", names(step))
        }));
        Some(Finding {
            kind: FindingKind::Box,
            subject: ty.name(),
            saves_bytes: chosen.saving as u64,
            adds_allocs: chosen.boxes,
            text,
            definition: ty.definition.clone(),
        })
    }

    /// Tries boxing a field. `None` if more than half of its values are in use (not `None` or
    /// empty), or if the saving would not pay for the new boxes.
    fn box_field(&self, label: LabelId, occupancy: &Occupancy) -> Option<Finding> {
        if 2 * occupancy.occupied > occupancy.values {
            return None;
        }
        let boxes = occupancy.occupied as i64;
        let edit = Edit::BoxField(label);
        let saving = self.shrinkage(&edit) - occupancy.boxed_bytes as i64;
        let mut types = self.census.counts.iter().flatten().map(|count| &count.ty);
        let owner = types.find(|ty| ty.shape.fields().iter().any(|it| it.label == Some(label)))?;
        let text = format!(
            "Keep this field in an Option<Box<_>>. {} of {} use it, and {} would go from {} to {} bytes.",
            number(boxes as f64),
            count(occupancy.values as f64, "value"),
            owner.name(),
            owner.size(),
            Model::of(&edit).after(owner, LabelId::INHERITED).size
        );
        (saving > boxes * BLOCK_OVERHEAD)
            .then(|| self.at_field(FindingKind::Box, label, saving as u64, boxes, text))
    }

    fn unbox(&self, label: LabelId, key: Key, boxes: &Boxes) -> Option<Finding> {
        let item = boxes.item.as_ref()?;
        let holder = self.memory.types.labels.get(label);
        if !holder.is_own() || (!boxes.is_dyn && item.size() > SMALL_VALUE) {
            return None;
        }
        if let Role::Field(owner) = &holder.role
            && !label.is_of_items()
            && self.contains(item, owner, &mut FxHashSet::default())
        {
            return None;
        }
        let saving = self.shrinkage(&Edit::Unbox(label, key, item.layout))
            + (item.size() as u64 * boxes.count) as i64;
        let all = if boxes.is_dyn {
            "all hold the type"
        } else {
            "each hold one"
        };
        let text = format!(
            "Store the value in place of its box. These {} boxes {all} {}, of {}.",
            number(boxes.count as f64),
            item.name(),
            count(item.size() as f64, "byte")
        );
        // A box of a zero-sized value has no block.
        let blocks = boxes.count as i64 * i64::from(item.size() > 0);
        let saving = saving.try_into().ok()?;
        Some(self.at_field(FindingKind::Unbox, label, saving, -blocks, text))
    }

    /// Whether `ty` contains the type with the path `owner`, inline or in boxes. If it does,
    /// `owner` is recursive, and cannot do without its box of `ty`.
    fn contains(&self, ty: &Type, owner: &str, seen: &mut FxHashSet<Key>) -> bool {
        if stem(&ty.path) == owner {
            return true;
        }
        if !seen.insert(ty.key) {
            return false;
        }
        match &ty.shape {
            Shape::Owner(Owner::Box(pointer)) if pointer.tail == Tail::None => {
                self.contains(&self.memory.types.load(pointer.target), owner, seen)
            }
            shape => shape
                .parts()
                .iter()
                .any(|it| self.contains(it, owner, seen)),
        }
    }

    fn spare(&self, label: LabelId, room: &Room) -> Option<Finding> {
        let text = format!(
            "Give it an exact capacity, or shrink it when it is complete. {} of the room in its {} is unused.",
            percent(room.spare_bytes, room.bytes),
            count(room.blocks as f64, "block")
        );
        let (saving, blocks) = (room.spare_bytes, room.empty as i64);
        let is_own = self.memory.types.labels.is_own(label);
        is_own.then(|| self.at_field(FindingKind::Spare, label, saving, -blocks, text))
    }

    fn duplicate(&self, label: LabelId, texts: &Texts<'_>) -> Option<Finding> {
        let distinct = texts.distinct.len() as u64;
        let needed: usize = texts.distinct.iter().map(|text| text.len()).sum();
        let text = format!(
            "Share or intern these strings. The {} of them have only {}.",
            number(texts.count as f64),
            count(distinct as f64, "distinct value")
        );
        let (saving, blocks) = (texts.bytes - needed as u64, (texts.count - distinct) as i64);
        let is_worth_it = 2 * distinct <= texts.count;
        is_worth_it.then(|| self.at_field(FindingKind::Duplicate, label, saving, -blocks, text))
    }

    fn cycle(&self, label: LabelId, amounts: &[Amount]) -> Finding {
        let bytes = amounts.iter().map(|amount| amount.bytes).sum();
        let blocks: u64 = amounts.iter().map(|amount| amount.blocks).sum();
        let text = format!(
            "Make one link of the cycle a Weak. This field closes {} that nothing else reaches.",
            count(amounts.len() as f64, "cycle")
        );
        self.at_field(FindingKind::Cycle, label, bytes, -(blocks as i64), text)
    }

    fn at_field(
        &self,
        kind: FindingKind,
        label: LabelId,
        saves_bytes: u64,
        adds_allocs: i64,
        mut text: String,
    ) -> Finding {
        // The finding points to the field, even if the blocks belong to the field's items.
        let holder = self.memory.types.labels.get(label);
        if label.is_of_items() {
            text.insert_str(0, "This is about its items. ");
        }
        Finding {
            kind,
            subject: holder.name.clone(),
            saves_bytes,
            adds_allocs,
            text,
            definition: holder.definition.clone(),
        }
    }
}
