//! Works out each block's contents and its holder (the field or variable that owns it), by
//! following pointers from variables and from the blocks whose types are known.
//!
//! A value that has been moved leaves a stale copy on the stack. So if both a variable and a value
//! in the heap appear to own a block, the value in the heap wins, unless it is being freed.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::contents::{Contents, Form, Memory};
use crate::labels::LabelId;
use crate::shape::{Owner, Shape, Type, WORD};
use crate::sites::Sites;
use crate::snapshot::{BlockId, word_at};
use crate::variables;
use crate::walk::{Via, Visitor, each_run, walk};

/// The parent of a block that no other block holds.
pub(crate) const NO_BLOCK: BlockId = BlockId::MAX;

/// How well a block's holder is known. A stronger claim replaces a weaker one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Grip {
    None,
    /// Only a raw pointer leads to the block.
    Pointer,
    /// The block's owner lies in a block that is being freed, and may already have been moved out.
    Fading,
    /// A static or a local variable owns the block. A local may be a stale copy.
    Variable,
    /// A value in another block owns the block.
    Owner,
}

#[derive(Clone, Copy)]
pub(crate) struct Claim {
    pub contents: Contents,
    pub parent: BlockId,
    pub label: LabelId,
}

/// What is known about each block, and how surely its holder is known. Both are indexed by block.
pub(crate) struct Claims {
    pub all: Vec<Claim>,
    pub grips: Vec<Grip>,
}

pub(crate) fn find(memory: Memory<'_>, sites: &Sites<'_>) -> Claims {
    let count = memory.snapshot.blocks.len();
    let unknown = Claim {
        contents: Contents::default(),
        parent: NO_BLOCK,
        label: LabelId::INHERITED,
    };
    let mut search = Search {
        memory,
        sites,
        claims: Claims {
            all: vec![unknown; count],
            grips: vec![Grip::None; count],
        },
        unread: Vec::new(),
        source: (NO_BLOCK, Grip::Variable),
        referents: Vec::new(),
    };
    search.read_variables();
    search.ask_sites();
    search.find_lists();
    search.name_the_rest();
    search.claims
}

struct Search<'a> {
    memory: Memory<'a>,
    sites: &'a Sites<'a>,
    claims: Claims,
    /// Blocks whose contents are known, and whose own pointers are yet to be followed.
    unread: Vec<BlockId>,
    /// The block that is being read (`NO_BLOCK` for a variable), and how strong its claims are.
    source: (BlockId, Grip),
    /// The values on a stack or in a static that the current variable refers to, yet to be read.
    referents: Vec<(u64, Rc<Type>, Via)>,
}

impl Search<'_> {
    fn read_variables(&mut self) {
        let mut seen = FxHashSet::default();
        for variable in variables::all(self.memory) {
            self.source = (NO_BLOCK, Grip::Variable);
            let via = Via::new(variable.label);
            walk(&variable.ty, &variable.bytes, 1, via, self);
            while let Some((address, ty, via)) = self.referents.pop() {
                let bytes = self.memory.snapshot.memory(address, ty.size());
                if let Some(bytes) = bytes.filter(|_| seen.insert((address, ty.key))) {
                    walk(&ty, bytes, 1, via, self);
                }
            }
            self.read_blocks();
        }
    }

    /// Gives each block whose type is still unknown the type inferred from the line that allocated
    /// it.
    fn ask_sites(&mut self) {
        for id in self.memory.snapshot.ids() {
            if !self.is_typed(id)
                && let Some(contents) = self.sites.contents(id)
                && !self.is_outgrown(id, &contents)
            {
                self.set_contents(id, contents);
                self.read_blocks();
            }
        }
    }

    /// Whether a block is the old block of a hash table that is growing. Such a table copies its
    /// items into a new block and then frees the old block, so the items would count twice.
    fn is_outgrown(&self, id: BlockId, contents: &Contents) -> bool {
        let snapshot = self.memory.snapshot;
        let new = || {
            self.sites
                .contents(snapshot.block_at(snapshot.last_allocated)?)
        };
        contents.form == Form::Table
            && snapshot.block(id).address == snapshot.released
            && snapshot.last_allocated != snapshot.released
            && new().is_some_and(|new| new.form == Form::Table && { new.item } == { contents.item })
    }

    /// Finds the length of each list (a `Vec`, `String` or `VecDeque`) whose owner has not been
    /// found. It searches the stacks, the statics and the untyped blocks for the list's pointer,
    /// capacity and length. A length is trusted only if all the copies that are found agree.
    fn find_lists(&mut self) {
        let (memory, snapshot) = (self.memory, self.memory.snapshot);
        let untyped = Vec::from_iter(snapshot.ids().filter(|&id| !self.is_typed(id)));
        let lists = untyped
            .iter()
            .filter_map(|&id| Some((snapshot.block(id).address, self.sites.list(id)?)));
        let lists = FxHashMap::from_iter(lists);
        let roots = snapshot
            .roots
            .iter()
            .map(|range| snapshot.memory(range.start, (range.end - range.start) as usize));
        // The lists' own blocks are not searched, since their spare capacity may hold stale data.
        let others = untyped
            .iter()
            .filter(|&&id| self.sites.list(id).is_none())
            .map(|&id| snapshot.bytes_of(id));

        let mut found = BTreeMap::<BlockId, Option<Contents>>::new();
        for bytes in roots.chain(others).flatten().filter(|_| !lists.is_empty()) {
            for offset in (0..bytes.len()).step_by(WORD) {
                if let Some(&list) = word_at(bytes, offset).and_then(|word| lists.get(&word))
                    && let Some(start) = offset.checked_sub(list.pointer)
                    && let Some((id, contents)) = memory.follow(&Owner::List(list), &bytes[start..])
                {
                    let agreed = found.entry(id).or_insert(Some(contents));
                    agreed.take_if(|earlier| *earlier != contents);
                }
            }
        }
        for (id, contents) in found {
            // Every list starts empty, so a copy with a length of 0 may be stale, and proves nothing.
            if let Some(contents) = contents.filter(|it| it.length > 0 && !self.is_typed(id)) {
                self.set_contents(id, contents);
                self.read_blocks();
            }
        }
    }

    fn is_typed(&self, id: BlockId) -> bool {
        self.claims.all[id as usize].contents.is_known()
    }

    /// Labels each block that no field or variable has named. If its parent is labelled `a`, it
    /// becomes `a[]`. If it has no parent, it is named after the line that allocated it.
    fn name_the_rest(&mut self) {
        let mut of_lines = FxHashMap::default();
        let mut chain = Vec::new();
        for mut id in self.memory.snapshot.ids() {
            while self.claims.all[id as usize].label == LabelId::INHERITED {
                // The line's label stays if the block has no parent. Setting it here also stops
                // this loop from going round a cycle for ever.
                let call = self.memory.snapshot.block(id).call;
                let claim = &mut self.claims.all[id as usize];
                claim.label = *of_lines
                    .entry(call)
                    .or_insert_with(|| self.sites.label(call));
                if claim.parent != NO_BLOCK {
                    chain.push(id);
                    id = claim.parent;
                }
            }
            while let Some(id) = chain.pop() {
                let Claim {
                    parent, contents, ..
                } = self.claims.all[id as usize];
                let parent = self.claims.all[parent as usize];
                // All the nodes of one B-tree belong to the same holder, so a child node gets its
                // parent's label without `[]`.
                let is_same_tree = contents.form == Form::Node
                    && parent.contents.form == Form::Node
                    && { contents.item } == { parent.contents.item };
                self.claims.all[id as usize].label = if is_same_tree {
                    parent.label
                } else {
                    parent.label.items()
                };
            }
        }
    }

    fn read_blocks(&mut self) {
        let memory = self.memory;
        while let Some(id) = self.unread.pop() {
            let is_released = memory.snapshot.block(id).address == memory.snapshot.released;
            self.source = match is_released {
                true => (id, Grip::Fading),
                false => (id, Grip::Owner),
            };
            let contents = self.claims.all[id as usize].contents;
            each_run(memory, id, contents, |ty, bytes, count| {
                walk(ty, bytes, count, Via::new(LabelId::INHERITED), self)
            });
            if contents.form == Form::Node {
                for (child, contents) in memory.child_nodes(id, contents) {
                    self.offer(child, contents, LabelId::INHERITED);
                }
            }
        }
    }

    fn set_contents(&mut self, id: BlockId, contents: Contents) {
        if contents.is_known() && !self.is_same(&self.claims.all[id as usize].contents, &contents) {
            self.claims.all[id as usize].contents = contents;
            self.unread.push(id);
        }
    }

    /// Whether two contents are equal. Their items' types are compared by key, since each
    /// compilation unit has its own description of a type.
    fn is_same(&self, one: &Contents, other: &Contents) -> bool {
        let key = |contents: &Contents| self.memory.types.get(contents.item).key;
        let item = other.item;
        Contents { item, ..*one } == *other && key(one) == key(other)
    }

    /// Lets the block or the variable that is being read claim the block `id`, unless that block
    /// already has a better claim.
    fn offer(&mut self, id: BlockId, contents: Contents, label: LabelId) {
        let (_, grip) = self.source;
        let (old, old_grip) = (self.claims.all[id as usize], self.claims.grips[id as usize]);
        let is_stronger = match grip {
            // Two variables may hold copies of the same value. A label that names a field is then
            // preferred. Otherwise the new variable wins, since it is in an outer frame, unless
            // only the old one is in the user's code.
            Grip::Variable if old_grip == grip => {
                let labels = &self.memory.types.labels;
                let is_better = !labels.is_field(old.label)
                    && (labels.is_field(label)
                        || labels.is_own(label)
                        || !labels.is_own(old.label));
                // A `String` may have been lent out as its `Vec<u8>`, and is still the same value.
                let as_old = Contents {
                    is_text: old.contents.is_text,
                    ..contents
                };
                is_better && contents.is_known() && self.is_same(&old.contents, &as_old)
            }
            _ => grip > old_grip,
        };
        // A stale variable may point to a block that has since been allocated for another type.
        let is_stale = || {
            let is_checkable =
                !matches!(contents.form, Form::Unknown | Form::List | Form::Remainder);
            let own = self.sites.contents(id).filter(|_| is_checkable);
            own.is_some_and(|own| !self.is_same(&own, &contents))
        };
        if is_stronger && (grip == Grip::Owner || !is_stale()) {
            self.hold(id, label, grip);
            self.set_contents(id, contents);
        }
    }

    fn offer_pointer(&mut self, address: u64, label: LabelId) {
        let (parent, _) = self.source;
        if let Some(id) = self.memory.snapshot.block_around(address)
            && id != parent
            && self.claims.grips[id as usize] == Grip::None
            // In a variable, a raw pointer counts as the block's holder only if it is in a named
            // field.
            && (parent != NO_BLOCK || self.memory.types.labels.is_field(label))
        {
            self.hold(id, label, Grip::Pointer);
        }
    }

    /// Makes the block or the variable that is being read the holder of the block `id`.
    fn hold(&mut self, id: BlockId, label: LabelId, grip: Grip) {
        let claim = &mut self.claims.all[id as usize];
        (claim.parent, claim.label) = (self.source.0, label);
        self.claims.grips[id as usize] = grip;
    }
}

impl Visitor for Search<'_> {
    fn enter(&mut self, ty: &Rc<Type>, _: usize) -> bool {
        ty.has_links
    }

    fn leaf(&mut self, ty: &Rc<Type>, bytes: &[u8], via: Via) {
        match &ty.shape {
            Shape::Owner(owner) => {
                if let Some((id, contents)) = self.memory.follow(owner, bytes) {
                    self.offer(id, contents, via.label);
                }
            }
            Shape::Words => {
                for word in bytes.as_chunks::<WORD>().0 {
                    self.offer_pointer(u64::from_le_bytes(*word), via.label);
                }
            }
            // The optimiser may have removed a variable from the debug information but kept a
            // reference to it, so references into the stacks and the statics are followed.
            Shape::Reference(target) if self.source.0 == NO_BLOCK => {
                let roots = &self.memory.snapshot.roots;
                if let Some(address) = word_at(bytes, 0)
                    && roots.iter().any(|range| range.contains(&address))
                {
                    let ty = self.memory.types.load(*target);
                    self.referents.push((address, ty, via));
                }
            }
            _ => {}
        }
    }
}
