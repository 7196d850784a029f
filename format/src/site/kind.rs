//! The kinds of allocation, and what to do about each.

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
    /// That buffer, resized.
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

    /// One line on how to avoid it.
    pub fn advice(self) -> &'static str {
        match self {
            Kind::Box => "Pass it by value or as &dyn Trait, or use a generic or an enum.",
            Kind::BoxedClosure => "Take impl Fn or &dyn Fn, which leave the captures on the stack.",
            Kind::BoxedFuture => "Use async fn or impl Future, and pin! in place of Box::pin.",
            Kind::Rc => "Borrow it, or make it once and clone the pointer.",
            Kind::Vec => "Reuse a cleared buffer, return an iterator, or use an array.",
            Kind::VecGrowth => "Reserve the final length first, with with_capacity or reserve.",
            Kind::String => "Borrow a &str or a Cow, or reuse a cleared String.",
            Kind::Format => "Use write! into a reused String, or pass format_args! along.",
            Kind::HashTable => "Size it with with_capacity, or reuse a cleared table.",
            Kind::BTree => "For few or fixed keys, a sorted Vec takes one allocation.",
            Kind::Other => "Read the stack to see which library asked for the memory.",
        }
    }
}
