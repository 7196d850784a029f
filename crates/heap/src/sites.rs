//! Infers a block's type from the source line that allocated it.

use std::collections::HashMap;
use std::rc::Rc;

use boxscore_format::results::heap::Definition;
use boxscore_format::{Kind, Origin};
use boxscore_symbols::Workspace;
use rustc_hash::FxHashMap;

use crate::contents::{Contents, Memory};
use crate::labels::{Label, LabelId, Role};
use crate::shape::{List, Owner, Shape, Tail, Type};
use crate::snapshot::BlockId;

/// What is known about the run that a snapshot is of.
pub struct Run<'a> {
    /// What the loader added to the addresses in the program's file.
    pub bias: u64,
    /// The type and the source line of each stack's allocations. A stack is given as the id of its
    /// innermost call in `Recording::calls`.
    pub origins: HashMap<u32, Origin>,
    /// The workspace, which is used to decide whether a source file is the user's own.
    pub workspace: &'a Workspace,
}

/// How a block relates to the type that `to_look_up` chose for the line that allocated it.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// A block is a box of this many values of the type.
    Boxed(usize),
    /// The type is the owner of the blocks, such as a `Vec<T>`.
    Owned,
    /// A block is a node of a B-tree, and the type is that tree's leaf node.
    Node,
}

pub(crate) struct Sites<'a> {
    memory: Memory<'a>,
    origins: &'a HashMap<u32, Origin>,
    types: FxHashMap<u32, (Way, Rc<Type>)>,
}

impl<'a> Sites<'a> {
    pub fn new(memory: Memory<'a>, run: &'a Run<'_>) -> Sites<'a> {
        let to_find = |(&call, origin)| Some((call, to_look_up(origin)?));
        let wanted = Vec::from_iter(run.origins.iter().filter_map(to_find));
        let info = memory.types.info;
        let mut found =
            info.find_types(&wanted.iter().map(|(_, (_, path))| path.clone()).collect());
        // Two versions of a crate may each have a type with one path. If their sizes or lines
        // differ, the path does not say which type a site means.
        let marks = [gimli::DW_AT_byte_size, gimli::DW_AT_decl_line];
        let marks_of = |entry| marks.map(|mark| info.number(entry, mark));
        found.retain(|_, all| all.iter().all(|&it| marks_of(it) == marks_of(all[0])));
        let typed = wanted.into_iter().filter_map(|(call, (way, path))| {
            Some((call, (way, memory.types.load(found.get(&path)?[0]))))
        });
        Sites {
            memory,
            origins: &run.origins,
            types: typed.collect(),
        }
    }

    fn type_of(&self, id: BlockId) -> Option<&(Way, Rc<Type>)> {
        self.types.get(&{ self.memory.snapshot.block(id).call })
    }

    /// The contents of a block, from the line that allocated it. `None` if that line's type is
    /// unknown or does not fit the block, or is a list, whose length only its owner has.
    pub fn contents(&self, id: BlockId) -> Option<Contents> {
        let memory = self.memory;
        let (way, ty) = self.type_of(id)?;
        match (*way, &ty.shape) {
            (Way::Boxed(count), _) => memory.boxed(id, ty, count),
            (Way::Node, _) => memory.node(id, ty),
            (_, Shape::Owner(Owner::Counted(pointer))) if pointer.tail == Tail::None => {
                memory.counted(id, &memory.pointee(*pointer, true, &[])?.0, 1)
            }
            (_, Shape::Owner(Owner::Table(table))) => {
                memory.table(id, &memory.types.load(table.item))
            }
            _ => None,
        }
    }

    /// The layout of the `Vec`, `String` or `VecDeque` that a block was allocated for, if any.
    pub fn list(&self, id: BlockId) -> Option<List> {
        let (way, ty) = self.type_of(id)?;
        match (way, &ty.shape) {
            (Way::Owned, Shape::Owner(Owner::List(list))) => Some(*list),
            _ => None,
        }
    }

    /// A label for blocks whose owning field or variable is unknown. It names the type and the line
    /// that allocated them. `call` is the id of the innermost call of the allocating stack.
    pub fn label(&self, call: u32) -> LabelId {
        let origin = self.origins.get(&call).cloned().unwrap_or_default();
        self.memory.types.labels.add(Label {
            name: format!("{} from {}", origin.label(), origin.place()),
            role: Role::Line,
            definition: Definition {
                file: origin.file,
                line: origin.line,
            },
        })
    }
}

/// The path of the type to look up for `origin`'s blocks, and how those blocks relate to it. `None`
/// unless `origin`'s type is certain.
fn to_look_up(origin: &Origin) -> Option<(Way, String)> {
    const BOXES: [Kind; 3] = [Kind::Box, Kind::BoxedClosure, Kind::BoxedFuture];
    const DEQUE: &str = "alloc::collections::vec_deque::VecDeque";
    const LEAF: &str = "alloc::collections::btree::node::LeafNode";
    const NO_VALUE: &str = "alloc::collections::btree::set_val::SetValZST";
    const TABLE: &str = "hashbrown::raw::RawTable";

    // `type_name` is set only if the type is certain.
    origin.type_name.as_ref()?;
    let path = origin.type_path.as_deref()?;
    if BOXES.contains(&origin.kind) {
        let array = path
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']')?.rsplit_once("; "));
        return Some(match array {
            Some((item, count)) => (Way::Boxed(count.parse().ok()?), item.into()),
            None => (Way::Boxed(1), path.into()),
        });
    }
    let (container, arguments) = path
        .strip_suffix('>')
        .and_then(|path| path.split_once('<'))
        .unwrap_or((path, ""));
    Some(match container.rsplit("::").next()? {
        "HashMap" => (Way::Owned, format!("{TABLE}<({arguments})>")),
        "HashSet" => (Way::Owned, format!("{TABLE}<({arguments}, ())>")),
        "HashTable" => (Way::Owned, format!("{TABLE}<{arguments}>")),
        "BTreeMap" => (Way::Node, format!("{LEAF}<{arguments}>")),
        "BTreeSet" => (Way::Node, format!("{LEAF}<{arguments}, {NO_VALUE}>")),
        "VecDeque" => (Way::Owned, format!("{DEQUE}<{arguments}>")),
        "BinaryHeap" => (Way::Owned, format!("alloc::vec::Vec<{arguments}>")),
        "PathBuf" | "OsString" => (Way::Owned, "alloc::vec::Vec<u8>".into()),
        _ => (Way::Owned, path.into()),
    })
}
