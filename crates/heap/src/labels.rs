//! The names of the things that hold blocks.

use std::cell::RefCell;
use std::rc::Rc;

use boxscore_format::results::heap::Definition;
use rustc_hash::FxHashMap;

/// The id of a label. An even id stands for a holder (a field or variable that owns blocks), such
/// as `Order.items`. The next odd id stands for that holder's items, `Order.items[]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LabelId(u32);

impl LabelId {
    /// The placeholder for a block that no field or variable has labelled yet. The block is later
    /// named after its parent: if the parent is `Order.items`, it becomes `Order.items[]`.
    pub const INHERITED: LabelId = LabelId(u32::MAX);

    /// The label of this holder's items, such as `Order.items[]` for `Order.items`.
    pub fn items(self) -> LabelId {
        LabelId(self.0 | 1)
    }

    pub fn is_of_items(self) -> bool {
        self.0 & 1 == 1
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// A field. The string is the path of the type that declares it, without generic arguments.
    Field(String),
    Variable,
    /// Several fields share the blocks.
    Shared,
    /// The holder is unknown, so the blocks are named after the line that allocated them.
    Line,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Label {
    pub name: String,
    pub role: Role,
    pub definition: Definition,
}

impl Label {
    /// Whether the holder is defined in the user's own code.
    pub fn is_own(&self) -> bool {
        self.definition.file.is_some()
    }
}

#[derive(Default)]
pub(crate) struct Labels {
    all: RefCell<Vec<Rc<Label>>>,
    ids: RefCell<FxHashMap<Label, LabelId>>,
}

impl Labels {
    pub fn add(&self, label: Label) -> LabelId {
        let (mut all, mut ids) = (self.all.borrow_mut(), self.ids.borrow_mut());
        *ids.entry(label).or_insert_with_key(|label| {
            all.push(Rc::new(label.clone()));
            LabelId(2 * (all.len() as u32 - 1))
        })
    }

    /// The label of the field or variable that `id` refers to. The ids of `Order.items` and of
    /// `Order.items[]` both give the label `Order.items`.
    pub fn get(&self, id: LabelId) -> Rc<Label> {
        Rc::clone(&self.all.borrow()[id.0 as usize / 2])
    }

    pub fn name(&self, id: LabelId) -> String {
        self.get(id).name.clone() + if id.is_of_items() { "[]" } else { "" }
    }

    pub fn is_field(&self, id: LabelId) -> bool {
        id != LabelId::INHERITED && matches!(self.get(id).role, Role::Field(_))
    }

    pub fn is_own(&self, id: LabelId) -> bool {
        self.get(id).is_own()
    }
}
