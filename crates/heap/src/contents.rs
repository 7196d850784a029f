//! What a block holds, and how an owner's words prove that.

use std::rc::Rc;

use crate::shape::{Owner, Pointer, Tail, Type, WORD};
use crate::snapshot::{BlockId, Snapshot, number_at, word_at};
use crate::types::Types;

/// The widths of a group of control bytes that hashbrown may have been built with.
pub(crate) const GROUP_WIDTHS: [usize; 2] = [16, 8];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Form {
    #[default]
    Unknown,
    /// `length` items fill the block.
    Boxed,
    /// `length` items, from the one at the index `start` on and around the end.
    List,
    /// The same, for a list that is being used up. Its empty part is not spare capacity.
    Remainder,
    /// Two counts, and `length` items from the byte `start` on.
    Counted,
    /// `length` buckets, and then their control bytes with a group of `start` more.
    Table,
    /// A node of a B-tree. Its item is the type of a leaf.
    Node,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, packed(4))]
pub(crate) struct Contents {
    pub length: usize,
    /// The id of the items' type.
    pub item: u32,
    pub start: u32,
    pub form: Form,
    pub is_text: bool,
}

impl Contents {
    pub fn new(form: Form, item: &Type, start: usize, length: usize) -> Option<Contents> {
        Some(Contents {
            length,
            item: item.id,
            start: start.try_into().ok()?,
            form,
            is_text: false,
        })
    }

    pub fn is_known(&self) -> bool {
        self.form != Form::Unknown
    }
}

/// A snapshot, with the types of its program.
#[derive(Clone, Copy)]
pub(crate) struct Memory<'a> {
    pub snapshot: &'a Snapshot<'a>,
    pub types: &'a Types<'a>,
    /// What the loader added to the addresses in the program's file.
    pub bias: u64,
}

impl Memory<'_> {
    /// The block that a value owns. `None` if it owns none, or if its words do not fit the block.
    pub fn follow(&self, owner: &Owner, bytes: &[u8]) -> Option<(BlockId, Contents)> {
        let word = |offset| word_at(bytes, offset);
        let count = |offset| word(offset).map(|count| count as usize);
        let block_at = |offset| self.snapshot.block_at(word(offset)?);
        let fills = |id, item: &Type, count: usize| {
            item.size().checked_mul(count) == Some(self.snapshot.block(id).size)
        };
        match *owner {
            Owner::Box(pointer) | Owner::Counted(pointer) => {
                let id = block_at(pointer.offset)?;
                let is_counted = matches!(owner, Owner::Counted(_));
                let Some((item, length)) = self.pointee(pointer, is_counted, bytes) else {
                    return Some((id, Contents::default()));
                };
                let contents = match is_counted {
                    true => self.counted(id, &item, length)?,
                    false => Contents::new(Form::Boxed, &item, 0, length)
                        .filter(|_| fills(id, &item, length))?,
                };
                Some((
                    id,
                    Contents {
                        is_text: matches!(pointer.tail, Tail::Text(_)),
                        ..contents
                    },
                ))
            }
            Owner::List {
                item,
                pointer,
                capacity,
                length,
                head,
                is_text,
            } => {
                let (id, item) = (block_at(pointer)?, self.types.load(item));
                let (capacity, length, head) = (
                    count(capacity)?,
                    count(length)?,
                    head.map_or(Some(0), count)?,
                );
                let is_sound = fills(id, &item, capacity) && length <= capacity && head < capacity;
                let contents =
                    Contents::new(Form::List, &item, head, length).filter(|_| is_sound)?;
                Some((
                    id,
                    Contents {
                        is_text,
                        ..contents
                    },
                ))
            }
            Owner::Remainder {
                item,
                pointer,
                capacity,
                next,
                end,
            } => {
                let (id, item) = (block_at(pointer)?, self.types.load(item));
                let index = |offset| {
                    count(offset)?
                        .checked_sub(count(pointer)?)?
                        .checked_div(item.size())
                };
                let (next, end) = (index(next)?, index(end)?);
                let is_sound = fills(id, &item, count(capacity)?) && end <= count(capacity)?;
                Some((
                    id,
                    Contents::new(Form::Remainder, &item, next, end.checked_sub(next)?)
                        .filter(|_| is_sound)?,
                ))
            }
            Owner::Table {
                item,
                control,
                mask,
                length,
            } => {
                let (id, item) = (
                    self.snapshot.block_around(word(control)?)?,
                    self.types.load(item),
                );
                let contents = self.table(id, &item).filter(|it| {
                    Some(it.length) == count(mask).and_then(|mask| mask.checked_add(1))
                })?;
                let controls = controls(self.snapshot.bytes_of(id)?, &contents);
                let is_sound =
                    controls.iter().filter(|&&byte| is_full(byte)).count() == count(length)?;
                is_sound.then_some((id, contents))
            }
            Owner::Tree(pointer) => {
                let id = block_at(pointer.offset)?;
                Some((id, self.node(id, &self.types.load(pointer.target))?))
            }
        }
    }

    /// The type and the number of the values behind a `Box`, an `Rc` or an `Arc`.
    pub fn pointee(
        &self,
        pointer: Pointer,
        is_counted: bool,
        bytes: &[u8],
    ) -> Option<(Rc<Type>, usize)> {
        let item = || {
            let target = self.types.load(pointer.target);
            if !is_counted {
                return Some(target);
            }
            target.field("strong").filter(|count| count.offset == 0)?;
            let value = target.field("value").or_else(|| target.field("data"))?;
            Some(Rc::clone(&value.ty))
        };
        match pointer.tail {
            Tail::None => Some((item()?, 1)),
            Tail::Slice(length) => Some((item()?, word_at(bytes, length)? as usize)),
            Tail::Text(length) => Some((
                self.types.byte_in(item()?)?,
                word_at(bytes, length)? as usize,
            )),
            Tail::Vtable(table) => Some((
                self.types
                    .behind_vtable(word_at(bytes, table)?.wrapping_sub(self.bias))?,
                1,
            )),
        }
    }

    /// The block of an `Rc` or an `Arc`, if it has the size for that.
    pub fn counted(&self, id: BlockId, item: &Type, length: usize) -> Option<Contents> {
        let align = item.layout.align.max(WORD);
        let start = (2 * WORD).next_multiple_of(align);
        let size = item
            .size()
            .checked_mul(length)?
            .checked_add(start)?
            .checked_next_multiple_of(align)?;
        // Only weak pointers keep a block whose value has been dropped.
        let length = if self.strong_count(id)? == 0 {
            0
        } else {
            length
        };
        Contents::new(Form::Counted, item, start, length)
            .filter(|_| size == self.snapshot.block(id).size)
    }

    pub fn strong_count(&self, id: BlockId) -> Option<u64> {
        word_at(self.snapshot.bytes_of(id)?, 0)
    }

    /// The block of a hash table, if it has the size for some number of buckets.
    pub fn table(&self, id: BlockId, item: &Type) -> Option<Contents> {
        let size = self.snapshot.block(id).size;
        let buckets = 1 << (size / (item.size() + 1)).checked_ilog2()?;
        let candidates = GROUP_WIDTHS
            .into_iter()
            .flat_map(|group| [1, 2, 4, 8].map(|share| (buckets / share, group)));
        let mut fitting = candidates
            .filter(|&(buckets, group)| buckets >= 4 && table_size(item, buckets, group) == size);
        let (buckets, group) = fitting.next()?;
        Contents::new(Form::Table, item, group, buckets)
    }

    /// A node of a B-tree, if it has the size of a leaf, or of a leaf and its edges.
    pub fn node(&self, id: BlockId, leaf: &Type) -> Option<Contents> {
        let (_, _, capacity) = self.types.slots(leaf, "keys")?;
        let field = leaf.field("len")?;
        let length =
            number_at(self.snapshot.bytes_of(id)?, field.offset, field.ty.size())? as usize;
        let with_edges = (leaf.size() + (capacity + 1) * WORD).next_multiple_of(leaf.layout.align);
        let is_sound = length <= capacity
            && [leaf.size(), with_edges].contains(&{ self.snapshot.block(id).size });
        Contents::new(Form::Node, leaf, 0, length).filter(|_| is_sound)
    }
}

pub(crate) fn table_size(item: &Type, buckets: usize, group: usize) -> usize {
    (item.size() * buckets).next_multiple_of(item.layout.align.max(group)) + buckets + group
}

/// One byte for each bucket of a table. The buckets lie before these, the first of them last.
pub(crate) fn controls<'a>(block: &'a [u8], table: &Contents) -> &'a [u8] {
    &block[block.len() - table.start as usize - table.length..][..table.length]
}

pub(crate) fn is_full(control: u8) -> bool {
    control < 0x80
}
