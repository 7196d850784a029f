//! Works out what a block holds from the pointer, length and capacity in its owner (such as a
//! `Vec`), and checks those against the block's address and size.

use std::rc::Rc;

use crate::shape::{Owner, Pointer, Tail, Type, WORD};
use crate::snapshot::{BlockId, Snapshot, number_at, word_at};
use crate::types::Types;

/// The widths of a group of control bytes that hashbrown may have been built with.
const GROUP_WIDTHS: [usize; 2] = [16, 8];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Form {
    #[default]
    Unknown,
    /// `length` items fill the block exactly.
    Boxed,
    /// There are `length` items from the index `start` on. They may wrap around, as in a
    /// `VecDeque`.
    List,
    /// The block is the buffer of a `Vec` that is being iterated by value. `length` items remain,
    /// from the index `start` on. The rest of the block does not count as spare capacity.
    Remainder,
    /// The block of an `Rc` or an `Arc` has the strong and weak counts, and then `length` items
    /// from the byte offset `start` on.
    Counted,
    /// A hash table has `length` buckets, a control byte for each, and `start` more control bytes.
    Table,
    /// A node of a B-tree has `length` keys. `item` is the type of the tree's leaf nodes.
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

/// A snapshot of a process's memory, with the types of its program.
#[derive(Clone, Copy)]
pub(crate) struct Memory<'a> {
    pub snapshot: &'a Snapshot<'a>,
    pub types: &'a Types<'a>,
    /// What the loader added to the addresses in the program's file.
    pub bias: u64,
}

impl Memory<'_> {
    /// The block that the value in `bytes` owns, and that block's contents. `None` if the value
    /// owns no block, or if its pointer, length or capacity does not fit the block.
    pub fn follow(&self, owner: &Owner, bytes: &[u8]) -> Option<(BlockId, Contents)> {
        let word = |offset| word_at(bytes, offset);
        let count = |offset| word(offset).map(|count| count as usize);
        let block_at = |offset| self.snapshot.block_at(word(offset)?);
        let (id, contents) = match *owner {
            Owner::Box(pointer) | Owner::Counted(pointer) => {
                let id = block_at(pointer.offset)?;
                let is_counted = matches!(owner, Owner::Counted(_));
                let mut contents = match self.pointee(pointer, is_counted, bytes) {
                    Some((item, length)) if is_counted => self.counted(id, &item, length)?,
                    Some((item, length)) => self.boxed(id, &item, length)?,
                    None => return Some((id, Contents::default())),
                };
                contents.is_text = matches!(pointer.tail, Tail::Text(_));
                (id, Some(contents))
            }
            Owner::List(list) => {
                let (id, item) = (block_at(list.pointer)?, self.types.load(list.item));
                let (capacity, length) = (count(list.capacity)?, count(list.length)?);
                let head = list.head.map_or(Some(0), count)?;
                let mut contents = Contents::new(Form::List, &item, head, length)?;
                contents.is_text = list.is_text;
                let fits = self.fills(id, &item, capacity) && length <= capacity && head < capacity;
                (id, fits.then_some(contents))
            }
            Owner::Remainder(rest) => {
                let (id, item) = (block_at(rest.pointer)?, self.types.load(rest.item));
                let (start, capacity) = (count(rest.pointer)?, count(rest.capacity)?);
                let index = |offset| count(offset)?.checked_sub(start)?.checked_div(item.size());
                let (next, end) = (index(rest.next)?, index(rest.end)?);
                let contents = Contents::new(Form::Remainder, &item, next, end.checked_sub(next)?)?;
                let fits = self.fills(id, &item, capacity) && end <= capacity;
                (id, fits.then_some(contents))
            }
            Owner::Table(table) => {
                let id = self.snapshot.block_around(word(table.control)?)?;
                let contents = self.table(id, &self.types.load(table.item))?;
                let full = full_buckets(self.snapshot.bytes_of(id)?, contents);
                let fits = contents.length - 1 == count(table.mask)?
                    && full.count() == count(table.length)?;
                (id, fits.then_some(contents))
            }
            Owner::Tree(pointer) => {
                let id = block_at(pointer.offset)?;
                (id, self.node(id, &self.types.load(pointer.target)))
            }
        };
        Some((id, contents?))
    }

    fn fills(&self, id: BlockId, item: &Type, count: usize) -> bool {
        item.size().checked_mul(count) == Some(self.snapshot.block(id).size)
    }

    /// Reads a block as a box of `length` items. `None` if the block's size does not fit that.
    pub fn boxed(&self, id: BlockId, item: &Type, length: usize) -> Option<Contents> {
        Contents::new(Form::Boxed, item, 0, length).filter(|_| self.fills(id, item, length))
    }

    /// The type and the number of the values behind a `Box`, an `Rc` or an `Arc`. `None` if the
    /// debug information and the pointer's `bytes` do not tell them.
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
        let count = |offset| word_at(bytes, offset).map(|count| count as usize);
        match pointer.tail {
            Tail::None => Some((item()?, 1)),
            Tail::Slice(length) => Some((item()?, count(length)?)),
            Tail::Text(length) => Some((self.types.byte_in(item()?)?, count(length)?)),
            Tail::Vtable(table) => {
                let address = word_at(bytes, table)?.wrapping_sub(self.bias);
                Some((self.types.behind_vtable(address)?, 1))
            }
        }
    }

    /// Reads a block as an `Rc` or an `Arc` of `length` items. `None` if the block's size does not
    /// fit that, or if its bytes were not saved.
    pub fn counted(&self, id: BlockId, item: &Type, length: usize) -> Option<Contents> {
        let align = item.layout.align.max(WORD);
        let start = (2 * WORD).next_multiple_of(align);
        let end = item.size().checked_mul(length)?.checked_add(start)?;
        let size = end.checked_next_multiple_of(align)?;
        // With no strong pointer left, the value has been dropped, and weak pointers keep the block.
        let is_dropped = self.strong_count(id)? == 0;
        let length = if is_dropped { 0 } else { length };
        Contents::new(Form::Counted, item, start, length)
            .filter(|_| size == self.snapshot.block(id).size)
    }

    pub fn strong_count(&self, id: BlockId) -> Option<u64> {
        word_at(self.snapshot.bytes_of(id)?, 0)
    }

    /// Reads a block as a hash table. `None` if no number of buckets gives the block's size.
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

    /// Reads a block as a node of a B-tree whose leaves have the type `leaf`. `None` if the block's
    /// size or its count of keys does not fit such a node.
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

    /// The nodes under a node of a B-tree. A leaf has no room for edges, and so has no children.
    pub fn child_nodes(&self, id: BlockId, node: Contents) -> Vec<(BlockId, Contents)> {
        let block = self.snapshot.bytes_of(id).unwrap_or_default();
        let leaf = self.types.get(node.item);
        let child = |index| {
            let edge = word_at(block, leaf.size() + index * WORD)?;
            let child = self.snapshot.block_at(edge)?;
            Some((child, self.node(child, &leaf)?))
        };
        (0..=node.length).filter_map(child).collect()
    }
}

pub(crate) fn table_size(item: &Type, buckets: usize, group: usize) -> usize {
    (item.size() * buckets).next_multiple_of(item.layout.align.max(group)) + buckets + group
}

/// The indexes of the buckets that hold an item. A table's block ends in one control byte for each
/// bucket and one more group of them. The control byte of a full bucket has its high bit clear.
pub(crate) fn full_buckets(block: &[u8], table: Contents) -> impl Iterator<Item = usize> {
    let controls = &block[block.len() - table.start as usize - table.length..][..table.length];
    (0..controls.len()).filter(move |&index| controls[index] < 0x80)
}
