//! What a snapshot of the heap showed. It has sizes and counts, and none of the heap's content.

use serde::{Deserialize, Serialize};

/// One snapshot of the heap, by type and by holder (the field or variable that holds a block).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Heap {
    /// When it was taken.
    pub at: Moment,
    /// The bytes of all live blocks.
    pub bytes: u64,
    /// The number of live blocks.
    pub blocks: u64,
    /// The bytes of the blocks whose type and length are known.
    pub typed_bytes: u64,
    /// The part of `typed_bytes` whose holder, a field or a variable, is known too.
    pub known_bytes: u64,
    /// The part of `typed_bytes` that is unused capacity, which shrinking every collection would
    /// give back.
    pub spare_bytes: u64,
    /// The types in the heap, sorted by the total bytes of their values, largest first.
    pub types: Vec<HeapType>,
    /// The fields and variables that hold blocks, sorted by `retained_bytes`, largest first.
    pub holders: Vec<Holder>,
    /// The holders as a tree. A branch comes after its parent.
    pub tree: Vec<Branch>,
    /// The suggested edits, sorted by the bytes that they save, largest first.
    pub findings: Vec<Finding>,
    /// The lines that allocated the bytes whose type or length is unknown, largest first.
    pub unknown: Vec<Unknown>,
}

/// When a snapshot is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Moment {
    /// When the live bytes are within 1% of their peak.
    #[default]
    Peak,
    /// As the program ends.
    End,
}

/// The line of your own code that defines a type, a field or a variable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Definition {
    /// The file's path, relative to the workspace. `None` if it is not in your own code.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<u32>,
}

impl Definition {
    /// The file and line. `None` if they are unknown, or not in your own code.
    pub fn place(&self) -> Option<crate::Place> {
        Some(crate::Place::new(self.file.as_ref()?, self.line?))
    }
}

/// A type's layout, and how many of its values are in the heap. A value that is stored inside
/// another is counted under its own type, and its bytes are also part of the outer type's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HeapType {
    /// Its short name, such as `Option<Order>`.
    #[serde(rename = "type")]
    pub name: String,
    /// The bytes of one value.
    pub size: u64,
    /// The bytes of a value that no field, tag or variant uses.
    pub padding: u64,
    /// The number of values of this type, including those stored inline in other values.
    pub values: u64,
    /// How many of `values` are stored directly in a block, as the items of a `Vec` are, and not
    /// inside another value.
    pub items: u64,
    /// Where it is defined.
    #[serde(flatten)]
    pub definition: Definition,
    /// For a struct, its fields in the order of their offsets.
    pub fields: Vec<HeapField>,
    /// For an enum, its variants.
    pub variants: Vec<Variant>,
    /// For a `Box<dyn Trait>`, the concrete types that the boxes point to.
    pub behind: Vec<Variant>,
}

impl HeapType {
    /// The bytes of all its values.
    pub fn bytes(&self) -> u64 {
        self.size.saturating_mul(self.values)
    }
}

/// A field of a struct.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HeapField {
    /// Its name.
    pub name: String,
    /// Where it starts in a value.
    pub offset: u64,
    /// Its size in bytes.
    pub size: u64,
}

/// A variant of an enum, or one of the concrete types that a `Box<dyn Trait>` points to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Variant {
    /// Its name.
    pub name: String,
    /// The bytes of its fields.
    pub size: u64,
    /// The number of values that are this variant, or have this concrete type.
    pub values: u64,
}

/// A field or a variable that holds blocks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Holder {
    /// The holder's name, such as `Order.items`. `Order.items[]` stands for the items of that
    /// collection.
    pub field: String,
    /// The chain of fields that leads to most of its bytes, such as `Cache.entries > Entry.body`.
    pub path: String,
    /// The number of blocks that it points to.
    pub blocks: u64,
    /// The bytes of the blocks that it points to.
    pub bytes: u64,
    /// The bytes that would be freed if this holder were dropped.
    pub retained_bytes: u64,
    /// Where it is defined.
    #[serde(flatten)]
    pub definition: Definition,
}

/// A node in the tree of holders: one field or variable, reached by one chain of fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Branch {
    /// The name of the [`Holder`], such as `Order.items`.
    pub field: String,
    /// The index in `Heap::tree` of the branch that holds this one. `None` for a root.
    pub parent: Option<usize>,
    /// Its bytes, with those of the branches under it.
    pub bytes: u64,
}

/// A suggested edit to the code, with the memory that it would save in this snapshot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// What to do.
    pub kind: FindingKind,
    /// The type or the field to edit.
    pub subject: String,
    /// How many fewer bytes the values would use. For `Spare`, the unused capacity given back.
    pub saves_bytes: u64,
    /// How many more blocks would be live after the edit. Negative if there would be fewer.
    pub adds_allocs: i64,
    /// The edit and its reason, in words.
    pub text: String,
    /// Where the subject is defined.
    #[serde(flatten)]
    pub definition: Definition,
}

/// The kinds of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FindingKind {
    /// Box these variants, or this rarely used field.
    Box,
    /// These boxes hold small values, or always one type.
    Unbox,
    /// This field's capacity is unused.
    Spare,
    /// This field's strings have few distinct values.
    Duplicate,
    /// These `Rc`s or `Arc`s keep each other alive, and nothing else reaches them.
    Cycle,
}

impl FindingKind {
    /// The name that `results.json` uses.
    pub fn name(self) -> &'static str {
        match self {
            FindingKind::Box => "box",
            FindingKind::Unbox => "unbox",
            FindingKind::Spare => "spare",
            FindingKind::Duplicate => "duplicate",
            FindingKind::Cycle => "cycle",
        }
    }
}

/// Blocks from one line, whose type or length is unknown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Unknown {
    /// What the line allocated, and where it is.
    pub origin: String,
    /// The bytes of those blocks.
    pub bytes: u64,
}
