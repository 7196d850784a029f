//! A type's layout, and what its values own.

use std::rc::Rc;

use boxscore_format::results::heap::Definition;
use boxscore_symbols::is_of_std;

use crate::debug_info::Entry;
use crate::labels::LabelId;
use crate::snapshot::{number_at, word_at};

pub(crate) const WORD: usize = 8;

/// Identifies a type. Each compilation unit has its own description of a type, and all those
/// descriptions have the same key.
pub(crate) type Key = u32;

pub(crate) struct Type {
    /// The index of this `Type` in `Types`. Each compilation unit has its own copy of a type, and
    /// the copies have different ids but the same `key`.
    pub id: u32,
    /// For a union, its first generic argument, such as the `T` of a `MaybeUninit<T>`.
    pub argument: Option<Entry>,
    pub key: Key,
    pub path: String,
    pub layout: Layout,
    pub definition: Definition,
    pub shape: Shape,
    /// Whether a value of this type may hold an address.
    pub has_links: bool,
    /// Whether the type is or contains an enum, a smart pointer or a collection. If so, each value
    /// must be read to count what is inside it.
    pub varies: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Layout {
    pub size: usize,
    pub align: usize,
    pub niche: Niche,
}

/// The bit patterns that no value of a type has. An enum around the type can use them as tags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Niche {
    pub count: u64,
    /// The size in bytes of the field that has those patterns.
    pub size: usize,
}

pub(crate) enum Shape {
    /// A value that keeps no block alive, such as a `u32` or a `Weak`.
    Plain,
    /// Any word of a value may be an address, as in a raw pointer, a `usize` or a union.
    Words,
    Reference(Entry),
    Array(Rc<Type>, usize),
    Struct(Vec<Field>),
    /// An enum's tag and variants. The tag is `None` if there is at most one variant.
    Enum(Option<Tag>, Vec<Variant>),
    Owner(Owner),
}

#[derive(Clone)]
pub(crate) struct Field {
    pub name: String,
    pub offset: usize,
    pub ty: Rc<Type>,
    /// The name under which the field's blocks are reported. `None` in a tuple, a type of std's or
    /// a library's generic type, where the blocks count for the enclosing field.
    pub label: Option<LabelId>,
    pub is_own: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Tag {
    pub offset: usize,
    pub size: usize,
}

pub(crate) struct Variant {
    pub name: String,
    /// The value of the tag. `None` if the enum has no tag, or if this variant's niche holds the
    /// tags of the other variants.
    pub tag: Option<u64>,
    pub fields: Vec<Field>,
}

/// A smart pointer or a collection: a type whose values own a block, and show exactly what that
/// block holds. Each `usize` in the variants' structs is the byte offset of a field in the value.
/// For example, `List::length` is where the length is stored, and not the length itself.
#[derive(Clone, Copy)]
pub(crate) enum Owner {
    Box(Pointer),
    /// `Rc` or `Arc`. It points to a block that starts with the counts.
    Counted(Pointer),
    List(List),
    Remainder(Remainder),
    Table(Table),
    /// The root of a B-tree. It points to a leaf, or to an inner node, whose first field is a leaf.
    Tree(Pointer),
}

/// A `Vec`, a `String` or a `VecDeque`.
#[derive(Clone, Copy)]
pub(crate) struct List {
    pub item: Entry,
    pub pointer: usize,
    pub capacity: usize,
    pub length: usize,
    pub head: Option<usize>,
    pub is_text: bool,
}

/// What is left of a `Vec` that is being iterated by value.
#[derive(Clone, Copy)]
pub(crate) struct Remainder {
    pub item: Entry,
    pub pointer: usize,
    pub capacity: usize,
    pub next: usize,
    pub end: usize,
}

/// hashbrown's table, which is inside every `HashMap` and `HashSet`.
#[derive(Clone, Copy)]
pub(crate) struct Table {
    pub item: Entry,
    pub control: usize,
    pub mask: usize,
    pub length: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Pointer {
    pub offset: usize,
    pub target: Entry,
    pub tail: Tail,
}

/// The metadata of a wide pointer (a length or a vtable), with the byte offset at which it is
/// stored. A thin pointer has `None`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tail {
    None,
    Slice(usize),
    Text(usize),
    Vtable(usize),
}

impl Type {
    pub fn size(&self) -> usize {
        self.layout.size
    }

    pub fn is_own(&self) -> bool {
        self.definition.file.is_some()
    }

    pub fn name(&self) -> String {
        boxscore_symbols::short_type(&boxscore_symbols::type_path(&self.path))
    }

    /// The field with this name. `None` if there is none, or if the type is not a struct.
    pub fn field(&self, name: &str) -> Option<&Field> {
        match &self.shape {
            Shape::Struct(fields) => fields.iter().find(|field| field.name == name),
            _ => None,
        }
    }

    /// The index of the variant in `bytes`. `None` if the type is no enum, or no variant matches.
    pub fn variant_of(&self, bytes: &[u8]) -> Option<usize> {
        let Shape::Enum(tag, variants) = &self.shape else {
            return None;
        };
        let Some(tag) = tag else {
            return (variants.len() == 1).then_some(0);
        };
        let number = number_at(bytes, tag.offset, tag.size)?;
        // In most enums, a variant's tag is its index.
        let indexed = variants.get(number as usize);
        if indexed.is_some_and(|variant| variant.tag == Some(number)) {
            return Some(number as usize);
        }
        let with = |tag| variants.iter().position(|variant| variant.tag == tag);
        with(Some(number)).or_else(|| with(None))
    }

    /// Whether the value in `bytes` is an empty `Option` or collection. Returns `None` if the type
    /// is neither of those, or if the value cannot be read.
    pub fn is_vacant(&self, bytes: &[u8]) -> Option<bool> {
        match &self.shape {
            Shape::Enum(_, variants) if self.path.starts_with("core::option::Option<") => {
                Some(variants[self.variant_of(bytes)?].fields.is_empty())
            }
            Shape::Owner(Owner::List(List { length, .. }) | Owner::Table(Table { length, .. })) => {
                Some(word_at(bytes, *length)? == 0)
            }
            // Looks inside std's wrappers, such as a `HashMap` or a `Cell<Option<_>>`.
            Shape::Struct(fields) if is_of_std(&self.path) => fields
                .iter()
                .find_map(|field| field.ty.is_vacant(bytes.get(field.offset..)?)),
            _ => None,
        }
    }
}

impl Shape {
    /// The fields of a struct, or of all the variants of an enum.
    pub fn fields(&self) -> Vec<&Field> {
        match self {
            Shape::Struct(fields) => fields.iter().collect(),
            Shape::Enum(_, variants) => variants.iter().flat_map(|it| &it.fields).collect(),
            _ => Vec::new(),
        }
    }

    /// The types of the values that lie directly inside a value.
    pub fn parts(&self) -> Vec<&Type> {
        match self {
            Shape::Array(item, _) => vec![item],
            _ => self.fields().iter().map(|field| &*field.ty).collect(),
        }
    }
}

impl Variant {
    /// The total size of the variant's fields, without padding.
    pub fn size(&self) -> usize {
        self.fields.iter().map(|field| field.ty.size()).sum()
    }
}

/// A path without its generic arguments: `a::Vec<u8>` gives `a::Vec`.
pub(crate) fn stem(path: &str) -> &str {
    path.split('<').next().unwrap_or(path)
}
