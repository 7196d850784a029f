//! Counts the values in every block whose contents are known.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::claims::Claims;
use crate::contents::{Contents, Form, Memory, full_buckets, table_size};
use crate::labels::LabelId;
use crate::shape::{Field, Key, Owner, Pointer, Shape, Tail, Type, Variant, WORD};
use crate::snapshot::BlockId;
use crate::walk::{Via, Visitor, each_run, walk};

/// How many values of one type the heap has.
pub(crate) struct Count {
    pub ty: Rc<Type>,
    pub values: u64,
    /// For an enum, how many values each variant has.
    pub variants: Vec<u64>,
    /// For a `Box<dyn Trait>`, each concrete type in the boxes, and how many boxes hold it.
    pub behind: FxHashMap<Key, (Rc<Type>, u64)>,
}

impl Count {
    /// This is marked cold, so that the code that counts each value stays small.
    #[cold]
    fn new(ty: &Rc<Type>) -> Count {
        Count {
            ty: Rc::clone(ty),
            values: 0,
            variants: match &ty.shape {
                Shape::Enum(_, variants) => vec![0; variants.len()],
                _ => Vec::new(),
            },
            behind: FxHashMap::default(),
        }
    }
}

/// For a field that can be `None` or empty: how many instances of the field the heap has, and how
/// many of them are in use (not `None` or empty).
#[derive(Default)]
pub(crate) struct Occupancy {
    pub values: u64,
    pub occupied: u64,
    /// The bytes that the values in use would take if each were put in a box.
    pub boxed_bytes: u64,
}

/// The boxes of one type that one field or variable holds.
pub(crate) struct Boxes {
    pub count: u64,
    pub is_dyn: bool,
    /// The type in the boxes. `None` if it is unknown or varies, or if any box is pinned.
    pub item: Option<Rc<Type>>,
}

/// The size and spare capacity of the lists and hash tables that one field or variable holds.
#[derive(Default)]
pub(crate) struct Room {
    pub blocks: u64,
    pub bytes: u64,
    pub spare_bytes: u64,
    /// How many of the blocks hold no items.
    pub empty: u64,
}

/// The strings that one field or variable holds.
#[derive(Default)]
pub(crate) struct Texts<'a> {
    pub count: u64,
    pub bytes: u64,
    pub distinct: FxHashSet<&'a [u8]>,
}

/// One of several `Rc`s or `Arc`s that point to a block.
pub(crate) struct Share {
    pub from: BlockId,
    pub to: BlockId,
    pub label: LabelId,
}

#[derive(Default)]
pub(crate) struct Census<'a> {
    /// How many values each type has, indexed by the type's key. `None` if it has none.
    pub counts: Vec<Option<Count>>,
    /// The number of values that are stored directly in a block (as a `Vec`'s elements are) and not
    /// inside another value. The key is their type and the label of their holder.
    pub items: FxHashMap<(Key, LabelId), (Rc<Type>, u64)>,
    pub occupancy: FxHashMap<LabelId, Occupancy>,
    pub boxes: FxHashMap<(LabelId, Key), Boxes>,
    pub room: FxHashMap<LabelId, Room>,
    pub texts: FxHashMap<LabelId, Texts<'a>>,
    pub shares: Vec<Share>,
}

pub(crate) fn take<'a>(memory: Memory<'a>, claims: &Claims) -> Census<'a> {
    let mut taker = Taker {
        memory,
        census: Census::default(),
        block: 0,
    };
    for (id, claim) in (0..).zip(&claims.all) {
        taker.block = id;
        taker.note_room(claim.contents, claim.label);
        if claim.contents.is_text {
            taker.note_text(claim.contents, claim.label);
            continue;
        }
        let label = claim.label.items();
        each_run(memory, id, claim.contents, |ty, bytes, count| {
            let items = taker.census.items.entry((ty.key, label));
            items.or_insert_with(|| (Rc::clone(ty), 0)).1 += count as u64;
            walk(ty, bytes, count, Via::new(label), &mut taker);
        });
    }
    taker.census
}

struct Taker<'a> {
    memory: Memory<'a>,
    census: Census<'a>,
    /// The block that is being read.
    block: BlockId,
}

impl Taker<'_> {
    #[inline]
    fn count_of(&mut self, ty: &Rc<Type>) -> &mut Count {
        let counts = &mut self.census.counts;
        if counts.len() <= ty.key as usize {
            counts.resize_with(ty.key as usize + 1, || None);
        }
        counts[ty.key as usize].get_or_insert_with(|| Count::new(ty))
    }

    fn note_room(&mut self, contents: Contents, label: LabelId) {
        let size = self.memory.snapshot.block(self.block).size;
        // Capacity that the program goes on to fill is not spare.
        let changed = self.memory.snapshot.changed_up_to(self.block);
        let item = self.memory.types.get(contents.item);
        let needed = match contents.form {
            Form::List if changed == 0 => contents.length * item.size(),
            Form::List => {
                // A `VecDeque`'s items need not start at the start of its block.
                let end = contents.start as usize + contents.length;
                (end.max(changed.div_ceil(item.size().max(1))) * item.size()).min(size)
            }
            // A table scatters its items, so their number cannot be told from what has changed.
            Form::Table if changed > 0 => size,
            Form::Table => {
                let block = self.memory.snapshot.bytes_of(self.block);
                let group = contents.start as usize;
                match block.map_or(0, |block| full_buckets(block, contents).count()) {
                    0 => 0,
                    items => table_size(&item, least_buckets(items), group).min(size),
                }
            }
            _ => return,
        };
        let room = self.census.room.entry(label).or_default();
        room.blocks += 1;
        room.bytes += size as u64;
        room.spare_bytes += (size - needed) as u64;
        room.empty += u64::from(needed == 0);
    }

    fn note_box(&mut self, ty: &Rc<Type>, pointer: Pointer, bytes: &[u8], via: Via) {
        let is_dyn = pointer.tail != Tail::None;
        let item = self.memory.pointee(pointer, false, bytes).map(|it| it.0);
        if is_dyn && let Some(item) = &item {
            let behind = self.count_of(ty).behind.entry(item.key);
            behind.or_insert_with(|| (Rc::clone(item), 0)).1 += 1;
        }
        let key = item.as_ref().map(|item| item.key);
        let boxes = self.census.boxes.entry((via.label, ty.key));
        let boxes = boxes.or_insert(Boxes {
            count: 0,
            is_dyn,
            item,
        });
        boxes.count += 1;
        boxes
            .item
            .take_if(|it| via.is_pinned || Some(it.key) != key);
    }

    fn note_text(&mut self, contents: Contents, label: LabelId) {
        let block = self.memory.snapshot.bytes_of(self.block);
        let text = block.and_then(|it| it.get(contents.start as usize..)?.get(..contents.length));
        if let Some(text) = text.filter(|_| self.memory.types.labels.is_own(label)) {
            let texts = self.census.texts.entry(label).or_default();
            texts.count += 1;
            texts.bytes += text.len() as u64;
            texts.distinct.insert(text);
        }
    }
}

/// The fewest buckets that can hold `items`. hashbrown fills at most seven eighths of a table.
fn least_buckets(items: usize) -> usize {
    match items {
        ..4 => 4,
        4..8 => 8,
        _ => (items * 8 / 7).next_power_of_two(),
    }
}

impl Visitor for Taker<'_> {
    fn enter(&mut self, ty: &Rc<Type>, count: usize) -> bool {
        if ty.size() == 0 {
            return false;
        }
        self.count_of(ty).values += count as u64;
        match &ty.shape {
            _ if ty.varies => return true,
            Shape::Struct(fields) => fields
                .iter()
                .for_each(|field| _ = self.enter(&field.ty, count)),
            Shape::Array(item, length) => _ = self.enter(item, count * length),
            _ => {}
        }
        false
    }

    fn variant(&mut self, ty: &Type, index: usize) {
        if let Some(count) = &mut self.census.counts[ty.key as usize] {
            count.variants[index] += 1;
        }
    }

    fn field(&mut self, field: &Field, bytes: &[u8]) {
        if field.is_own
            && field.ty.size() > WORD
            && let Some(label) = field.label
            && let Some(is_vacant) = field.ty.is_vacant(bytes)
        {
            let payload = match &field.ty.shape {
                Shape::Enum(_, variants) => variants.iter().map(Variant::size).max().unwrap_or(0),
                _ => field.ty.size(),
            };
            let occupancy = self.census.occupancy.entry(label).or_default();
            occupancy.values += 1;
            occupancy.occupied += u64::from(!is_vacant);
            occupancy.boxed_bytes += if is_vacant { 0 } else { payload as u64 };
        }
    }

    fn leaf(&mut self, ty: &Rc<Type>, bytes: &[u8], via: Via) {
        match &ty.shape {
            Shape::Owner(owner @ Owner::Counted(_)) => {
                if let Some((to, _)) = self.memory.follow(owner, bytes)
                    && self.memory.strong_count(to) > Some(1)
                {
                    self.census.shares.push(Share {
                        from: self.block,
                        to,
                        label: via.label,
                    });
                }
            }
            &Shape::Owner(Owner::Box(pointer))
                if matches!(pointer.tail, Tail::None | Tail::Vtable(_)) =>
            {
                self.note_box(ty, pointer, bytes, via)
            }
            _ => {}
        }
    }
}
