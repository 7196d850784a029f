//! Works out what each edit of the user's own types would save on this snapshot.

use std::collections::BTreeMap;
use std::rc::Rc;

use boxscore_format::results::heap::{Finding, FindingKind};
use boxscore_format::text::{count, number, percent, size};
use rustc_hash::FxHashSet;

use crate::census::{Boxes, Census, Count, Occupancy, Room, Texts};
use crate::contents::Memory;
use crate::holders::Amount;
use crate::labels::{LabelId, Role};
use crate::layout::{self, Edit, Model};
use crate::shape::{Key, Owner, Shape, Tail, Type, WORD, stem};

const MOST_FINDINGS: usize = 100;
/// About what an allocator keeps beside each block. An edit must save more than its boxes cost in that.
const BLOCK_OVERHEAD: i64 = 16;
/// A box is called needless only if its value is no larger than this.
const SMALL_VALUE: usize = 4 * WORD;
/// An edit of fewer variants is preferred if it gains this share of what the best edit gains.
const NEARLY_BEST_PERCENT: i64 = 90;

pub(crate) fn all(
    memory: Memory<'_>,
    census: &Census<'_>,
    cycles: &[(LabelId, Amount)],
) -> Vec<Finding> {
    let finder = Finder { memory, census };
    let is_own = |label: LabelId| memory.types.labels.is_own(label);
    let mut all = Vec::from_iter(
        census
            .counts
            .iter()
            .flatten()
            .filter_map(|count| finder.box_variants(count)),
    );
    all.extend(
        census
            .occupancy
            .iter()
            .filter_map(|(&label, occupancy)| finder.box_field(label, occupancy)),
    );
    let boxes = census.boxes.iter().filter(|((label, _), _)| is_own(*label));
    all.extend(boxes.filter_map(|(&(label, key), boxes)| finder.unbox(label, key, boxes)));
    let rooms = census.room.iter().filter(|(label, _)| is_own(**label));
    all.extend(rooms.map(|(&label, room)| finder.spare(label, room)));
    all.extend(
        census
            .texts
            .iter()
            .filter_map(|(&label, texts)| finder.duplicate(label, texts)),
    );
    let mut by_field = BTreeMap::<_, Vec<_>>::new();
    for &(label, amount) in cycles {
        by_field.entry(label).or_default().push(amount);
    }
    all.extend(
        by_field
            .iter()
            .map(|(&label, amounts)| finder.cycle(label, amounts)),
    );

    all.retain(|finding| finding.saves_bytes > 0);
    all.sort_by(|a, b| (b.saves_bytes, &a.text).cmp(&(a.saves_bytes, &b.text)));
    all.truncate(MOST_FINDINGS);
    all
}

/// What boxing some of an enum's variants would do.
struct Trial<'a> {
    /// The indexes of those variants.
    boxed: &'a [usize],
    saving: i64,
    boxes: i64,
}

impl Trial<'_> {
    /// The saving, less what the allocator keeps beside the new boxes.
    fn gain(&self) -> i64 {
        self.saving - self.boxes * BLOCK_OVERHEAD
    }
}

struct Finder<'a> {
    memory: Memory<'a>,
    census: &'a Census<'a>,
}

impl Finder<'_> {
    /// By how much the items of all blocks would shrink. That takes in every type around the edited one.
    fn shrinkage(&self, edit: &Edit) -> i64 {
        let mut model = Model::of(edit);
        let of_items = |(&(_, label), (ty, count)): (&(Key, LabelId), &(Rc<Type>, u64))| {
            (ty.size() as i64 - model.after(ty, label).size as i64) * *count as i64
        };
        self.census.items.iter().map(of_items).sum()
    }

    /// Tries boxing the largest variant, then the largest two, and so on.
    ///
    /// The best of those edits often boxes dozens of common variants for its last few bytes. So the
    /// finding is the shortest edit that is nearly as good. It also names a still shorter edit, if
    /// one gives half of the saving.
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
        // Padding is left out here, since the tag may fit in it. So of two variants that each need
        // a box of 16 bytes, `(u64, bool)` can stay in a 16-byte enum, though `(u64, u64)` cannot.
        let bytes = |index: usize| variants[index].size();
        let mut largest = Vec::from_iter((0..variants.len()).filter(|&index| bytes(index) > WORD));
        largest.sort_by_key(|&index| std::cmp::Reverse(bytes(index)));
        let ends = (1..=largest.len()).filter(|&end| {
            largest
                .get(end)
                .is_none_or(|&next| bytes(next) < bytes(largest[end - 1]))
        });
        let trials = ends.map(|end| {
            let boxed = &largest[..end];
            let values = |&index: &usize| counted.variants[index] as i64;
            let in_boxes: i64 = boxed
                .iter()
                .map(|index| values(index) * payload(*index) as i64)
                .sum();
            let saving = self.shrinkage(&Edit::BoxVariants(ty.key, boxed.into())) - in_boxes;
            Trial {
                boxed,
                saving,
                boxes: boxed.iter().map(values).sum(),
            }
        });
        let trials = Vec::from_iter(trials.filter(|trial| trial.gain() > 0));
        let best = trials.iter().map(Trial::gain).max()?;
        let chosen = trials
            .iter()
            .find(|trial| 100 * trial.gain() >= NEARLY_BEST_PERCENT * best)?;
        let first_step = trials
            .iter()
            .find(|trial| 2 * trial.saving >= chosen.saving)
            .filter(|trial| trial.boxed.len() < chosen.boxed.len());

        let new_size = Model::of(&Edit::BoxVariants(ty.key, chosen.boxed.into()))
            .after(ty, LabelId::INHERITED)
            .size;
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

    /// Only for a field that at least half of the values leave empty.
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
        let item = boxes
            .item
            .as_ref()
            .filter(|item| boxes.is_dyn || item.size() <= SMALL_VALUE)?;
        let role = self.memory.types.labels.get(label).role.clone();
        if let Role::Field(owner) = role
            && !label.is_of_items()
            && self.contains(item, &owner, &mut FxHashSet::default())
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
        let blocks = if item.size() == 0 {
            0
        } else {
            boxes.count as i64
        };
        Some(self.at_field(
            FindingKind::Unbox,
            label,
            saving.try_into().ok()?,
            -blocks,
            text,
        ))
    }

    /// Whether `ty` has the type with the path `owner` inside it, inline or in boxes. A box of it in
    /// that type is then one that the recursion needs.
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

    fn spare(&self, label: LabelId, room: &Room) -> Finding {
        let text = format!(
            "Give it an exact capacity, or shrink it when it is complete. {} of the room in its {} is unused.",
            percent(room.spare_bytes, room.bytes),
            count(room.blocks as f64, "block")
        );
        self.at_field(
            FindingKind::Spare,
            label,
            room.spare_bytes,
            -(room.empty as i64),
            text,
        )
    }

    fn duplicate(&self, label: LabelId, texts: &Texts<'_>) -> Option<Finding> {
        let distinct = texts.distinct.len() as u64;
        let needed: usize = texts.distinct.iter().map(|text| text.len()).sum();
        let text = format!(
            "Share or intern these strings. The {} of them have only {}.",
            number(texts.count as f64),
            count(distinct as f64, "distinct value")
        );
        let fewer_blocks = (texts.count - distinct) as i64;
        (2 * distinct <= texts.count).then(|| {
            self.at_field(
                FindingKind::Duplicate,
                label,
                texts.bytes - needed as u64,
                -fewer_blocks,
                text,
            )
        })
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
        text: String,
    ) -> Finding {
        let labels = &self.memory.types.labels;
        // The edit is made at the field, whether the blocks are its own or its items'.
        let holder = labels.get(label);
        let text = if label.is_of_items() {
            format!("For its items: {text}")
        } else {
            text
        };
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
