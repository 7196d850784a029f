//! The kinds of allocation.

/// What an allocation is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum Kind {
    /// `Box::new` and its relatives.
    Box,
    /// A box that holds a closure.
    BoxedClosure,
    /// A box that holds an `async` block or function.
    BoxedFuture,
    /// `Rc` or `Arc`.
    Rc,
    /// The first buffer of a `Vec` or `VecDeque`.
    Vec,
    /// The buffer of a `Vec` or `VecDeque`, resized.
    VecGrowth,
    /// `String`, `PathBuf`, `OsString` or `CString`.
    String,
    /// The `String` that `format!` makes.
    Format,
    /// `HashMap` or `HashSet`.
    HashTable,
    /// A node of a `BTreeMap` or `BTreeSet`.
    #[cfg_attr(feature = "serde", serde(rename = "btree"))]
    BTree,
    /// A direct call to the allocator, or one that could not be identified.
    #[default]
    Other,
}

impl Kind {
    /// The kind as it reads in a table.
    pub fn name(self) -> &'static str {
        match self {
            Kind::Box => "box",
            Kind::BoxedClosure => "boxed closure",
            Kind::BoxedFuture => "boxed future",
            Kind::Rc => "Rc or Arc",
            Kind::Vec => "new Vec",
            Kind::VecGrowth => "Vec growth",
            Kind::String => "string",
            Kind::Format => "format!",
            Kind::HashTable => "hash table",
            Kind::BTree => "B-tree",
            Kind::Other => "other",
        }
    }
}
