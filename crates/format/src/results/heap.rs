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
    /// Of the typed bytes, those for which the field or variable that holds them is known too.
    pub known_bytes: u64,
    /// Of the typed bytes, the capacity that shrinking every collection would give back.
    pub spare_bytes: u64,
    /// The types, with those whose values take most bytes first.
    pub types: Vec<HeapType>,
    /// The holders, with those that retain most first.
    pub holders: Vec<Holder>,
    /// The holders as a tree. A branch comes after its parent.
    pub tree: Vec<Branch>,
    /// The suggested edits, with those that save most first.
    pub findings: Vec<Finding>,
    /// The lines that allocated the bytes whose type or length is unknown, largest first.
    pub unknown: Vec<Unknown>,
}

/// When a snapshot is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Moment {
    /// Within 1% of the peak.
    #[default]
    Peak,
    /// As the program ends.
    End,
}

/// The line of your own code that defines a type, a field or a variable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Definition {
    /// Relative to the workspace. `None` in other people's code.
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

/// A type, with its values in the heap. A value inside another counts for both types.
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
    /// The number of its values, wherever they are stored inline.
    pub values: u64,
    /// The number of its values that are the items of a block, and not inside another value.
    pub items: u64,
    /// Where it is defined.
    #[serde(flatten)]
    pub definition: Definition,
    /// For a struct, its fields in the order of their offsets.
    pub fields: Vec<HeapField>,
    /// For an enum, its variants.
    pub variants: Vec<Variant>,
    /// For a `Box<dyn Trait>`, the types behind it.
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

/// One of the forms that a type's values take.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Variant {
    /// Its name.
    pub name: String,
    /// The bytes of its fields.
    pub size: u64,
    /// The number of values that take this form.
    pub values: u64,
}

/// A field or a variable that holds blocks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Holder {
    /// Such as `Order.items`. `Order.items[]` stands for the items of that collection.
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

/// An edit, with what it would save on this snapshot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// What to do.
    pub kind: FindingKind,
    /// The type or the field to edit.
    pub subject: String,
    /// How many fewer bytes the values would use. For `Spare`, the unused capacity given back.
    pub saves_bytes: u64,
    /// The rise in live blocks. It is negative if the edit saves some.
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
