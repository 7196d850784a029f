//! Reads types from the debug information, each when it is first needed.

use std::cell::RefCell;
use std::rc::Rc;

use boxscore_format::results::heap::Definition;
use boxscore_symbols::{Workspace, is_of_std};
use gimli::{DW_AT_byte_size, DW_TAG_member};
use rustc_hash::FxHashMap;

use crate::debug_info::{DebugInfo, Entry};
use crate::labels::{Label, Labels, Role};
use crate::shape::{
    Field, Key, Layout, Niche, Owner, Pointer, Shape, Tag, Tail, Type, Variant, WORD, stem,
};
use crate::{layout, owners};

/// The starts of the names of types that have pointers inside, but keep no value alive.
const BORROWERS: [&str; 5] = [
    "alloc::rc::Weak<",
    "alloc::sync::Weak<",
    "core::slice::iter::",
    "&",
    "fn(",
];

pub(crate) struct Types<'a> {
    pub info: &'a DebugInfo,
    pub labels: Labels,
    workspace: &'a Workspace,
    by_entry: RefCell<FxHashMap<Entry, Rc<Type>>>,
    by_id: RefCell<Vec<Rc<Type>>>,
    /// The key of each type, by its path, size, definition, and number of fields or variants.
    keys: RefCell<FxHashMap<(String, usize, Definition, usize), Key>>,
    vtables: RefCell<FxHashMap<u64, Option<Rc<Type>>>>,
    own_files: RefCell<FxHashMap<String, Option<String>>>,
}

impl<'a> Types<'a> {
    pub fn new(info: &'a DebugInfo, workspace: &'a Workspace) -> Types<'a> {
        Types {
            info,
            workspace,
            labels: Labels::default(),
            by_entry: RefCell::default(),
            by_id: RefCell::default(),
            keys: RefCell::default(),
            vtables: RefCell::default(),
            own_files: RefCell::default(),
        }
    }

    pub fn get(&self, id: u32) -> Rc<Type> {
        Rc::clone(&self.by_id.borrow()[id as usize])
    }

    pub fn load(&self, entry: Entry) -> Rc<Type> {
        if let Some(ty) = self.by_entry.borrow().get(&entry) {
            return Rc::clone(ty);
        }
        let ty = Rc::new(self.read(entry));
        self.by_id.borrow_mut().push(Rc::clone(&ty));
        self.by_entry.borrow_mut().insert(entry, Rc::clone(&ty));
        ty
    }

    /// The type of a variable or a field.
    pub fn of(&self, entry: Entry) -> Option<Rc<Type>> {
        Some(self.load(self.info.type_of(entry)?))
    }

    /// The type whose vtable is at this address in the program's file. `None` if no vtable is
    /// there, or if several types share it.
    pub fn behind_vtable(&self, address: u64) -> Option<Rc<Type>> {
        let implementor = |&(_, vtable): &(u64, Entry)| {
            let ty = self.info.type_of(vtable)?;
            Some(self.load(self.info.follow(ty, gimli::DW_AT_containing_type)?))
        };
        // The linker may have merged the equal vtables of several types.
        let only_type = || {
            let globals = &self.info.globals;
            let from_there = &globals[globals.partition_point(|(at, _)| *at < address)..];
            let vtables = from_there.iter().take_while(|(at, _)| *at == address);
            let mut all = vtables.filter_map(implementor);
            let first = all.next()?;
            all.all(|other| other.key == first.key).then_some(first)
        };
        let mut known = self.vtables.borrow_mut();
        known.entry(address).or_insert_with(only_type).clone()
    }

    pub fn definition(&self, entry: Entry) -> Definition {
        let Some((path, line)) = self.info.declaration(entry) else {
            return Definition::default();
        };
        let mut files = self.own_files.borrow_mut();
        let file = files
            .entry(path)
            .or_insert_with_key(|path| self.workspace.own_file(path));
        Definition {
            file: file.clone(),
            line: file.is_some().then_some(line),
        }
    }

    /// The label of the variant or field `member`. Its name is that of `around`, the label of the
    /// enclosing type or variant, followed by `suffix`.
    fn label_within(&self, around: &Label, member: Entry, suffix: &str) -> Label {
        let mut label = around.clone();
        label.name.push_str(suffix);
        // rustc gives the fields of a variant no line, so they keep the variant's line.
        let own = around.is_own().then(|| self.definition(member));
        if let Some(own) = own.filter(|own| own.file.is_some()) {
            label.definition = own;
        }
        label
    }

    fn read(&self, entry: Entry) -> Type {
        let info = self.info;
        let mut path = info.path(entry).unwrap_or_default();
        let definition = if is_of_std(&path) {
            Definition::default()
        } else {
            self.definition(entry)
        };
        let mut size = info.number(entry, DW_AT_byte_size).unwrap_or(0) as usize;
        let mut align = info.number(entry, gimli::DW_AT_alignment);
        let mut argument = None;
        let shape = match info.tag(entry).unwrap_or(gimli::DW_TAG_null) {
            gimli::DW_TAG_base_type if path == "usize" => Shape::Words,
            gimli::DW_TAG_pointer_type => {
                size = WORD;
                self.pointer_shape(entry, &path)
            }
            gimli::DW_TAG_array_type => match self.array(entry) {
                Some((item, count)) => {
                    path = format!("[{}; {count}]", item.path);
                    (size, align) = (item.size() * count, Some(item.layout.align as u64));
                    Shape::Array(item, count)
                }
                None => Shape::Plain,
            },
            gimli::DW_TAG_enumeration_type => self.plain_enum(entry, size),
            gimli::DW_TAG_union_type => {
                argument = info.argument(entry);
                Shape::Words
            }
            gimli::DW_TAG_structure_type => self.structure(entry, &path, &definition),
            _ => Shape::Plain,
        };
        let layout = Layout {
            size,
            align: align.map_or(size, |align| align as usize).max(1),
            niche: niche(&path, size, &shape),
        };
        let inner = shape.parts();
        let parts = match &shape {
            Shape::Enum(_, variants) => variants.len(),
            _ => inner.len(),
        };
        let is_link = matches!(shape, Shape::Words | Shape::Reference(_) | Shape::Owner(_));
        let has_links = size >= WORD && (is_link || inner.iter().any(|ty| ty.has_links));
        let is_variable = matches!(shape, Shape::Enum(..) | Shape::Owner(_));
        let varies = size > 0 && (is_variable || inner.iter().any(|ty| ty.varies));
        let mut keys = self.keys.borrow_mut();
        let next = keys.len() as Key;
        let key = *keys
            .entry((path.clone(), size, definition.clone(), parts))
            .or_insert(next);
        Type {
            id: self.by_id.borrow().len() as u32,
            argument,
            key,
            path,
            layout,
            definition,
            shape,
            has_links,
            varies,
        }
    }

    fn pointer_shape(&self, entry: Entry, path: &str) -> Shape {
        match self.info.type_of(entry) {
            Some(target) if path.starts_with("alloc::boxed::Box<") => {
                Shape::Owner(Owner::Box(Pointer {
                    offset: 0,
                    target,
                    tail: Tail::None,
                }))
            }
            Some(target) if path.starts_with('&') => Shape::Reference(target),
            _ if path.starts_with("fn(") => Shape::Plain,
            _ => Shape::Words,
        }
    }

    fn array(&self, entry: Entry) -> Option<(Rc<Type>, usize)> {
        let (_, range) = *self.info.children(entry).first()?;
        let count = self.info.number(range, gimli::DW_AT_count)?;
        Some((self.of(entry)?, count as usize))
    }

    /// An enum whose variants have no fields.
    fn plain_enum(&self, entry: Entry, size: usize) -> Shape {
        let variants = self.info.children_with(entry, gimli::DW_TAG_enumerator);
        let variants = variants.map(|variant| Variant {
            name: self.info.name(variant).unwrap_or_default().into(),
            tag: self.tag_value(variant, gimli::DW_AT_const_value, size),
            fields: Vec::new(),
        });
        let tag = (size > 0).then_some(Tag { offset: 0, size });
        Shape::Enum(tag, variants.collect())
    }

    /// The value that a tag of `size` bytes has for a variant.
    fn tag_value(&self, variant: Entry, name: gimli::DwAt, size: usize) -> Option<u64> {
        Some(self.info.number(variant, name)? & (u64::MAX >> (64 - 8 * size.clamp(1, 8))))
    }

    fn structure(&self, entry: Entry, path: &str, definition: &Definition) -> Shape {
        if BORROWERS.iter().any(|start| path.starts_with(start)) {
            return Shape::Plain;
        }
        if let Some(owner) = owners::recognise(self.info, entry, path) {
            return Shape::Owner(owner);
        }
        let is_container = is_of_std(path) || path.contains(['<', '(', '*']);
        let label = (definition.file.is_some() || !is_container).then(|| Label {
            // The name of a closure or of a future is written with the function that it is in.
            name: boxscore_symbols::short_type(stem(path)),
            role: Role::Field(stem(path).into()),
            definition: definition.clone(),
        });
        let mut parts = self.info.children_with(entry, gimli::DW_TAG_variant_part);
        match parts.next() {
            Some(part) => self.variants(part, label.as_ref()),
            None => Shape::Struct(self.fields(entry, label.as_ref())),
        }
    }

    /// Reads an enum that has fields. Each field's label starts with `of_enum`, the enum's own
    /// label. If that is `None`, the fields get no labels.
    fn variants(&self, part: Entry, of_enum: Option<&Label>) -> Shape {
        let info = self.info;
        let tag = info.follow(part, gimli::DW_AT_discr).and_then(|member| {
            let (offset, size) = (info.offset(member), self.of(member)?.size());
            Some(Tag { offset, size })
        });
        let variant = |variant| {
            let member = info.children_with(variant, DW_TAG_member).next()?;
            let body = info.type_of(member)?;
            let name = info.name(body)?;
            let label = of_enum.map(|it| self.label_within(it, member, &format!("::{name}")));
            Some(Variant {
                name: name.into(),
                tag: tag
                    .and_then(|tag| self.tag_value(variant, gimli::DW_AT_discr_value, tag.size)),
                fields: self.fields(body, label.as_ref()),
            })
        };
        let variants = info.children_with(part, gimli::DW_TAG_variant);
        Shape::Enum(tag, variants.filter_map(variant).collect())
    }

    /// Reads the fields of a struct or a variant. Each field's label starts with `around`, the
    /// label of that struct or variant. If that is `None`, the fields get no labels.
    fn fields(&self, entry: Entry, around: Option<&Label>) -> Vec<Field> {
        let field = |member| {
            let name = self.info.name(member)?;
            // rustc calls the fields of a tuple `__0` and so on.
            let index = name.strip_prefix("__");
            let name = index.filter(|it| it.parse::<u32>().is_ok()).unwrap_or(name);
            let label = around.map(|it| self.label_within(it, member, &format!(".{name}")));
            Some(Field {
                name: name.into(),
                offset: self.info.offset(member),
                ty: self.of(member)?,
                label: label.map(|label| self.labels.add(label)),
                is_own: around.is_some_and(Label::is_own),
            })
        };
        let members = self.info.children_with(entry, DW_TAG_member);
        members.filter_map(field).collect()
    }

    /// The `u8` at the end of an unsized type such as `Path`.
    pub fn byte_in(&self, ty: Rc<Type>) -> Option<Rc<Type>> {
        match &ty.shape {
            Shape::Struct(fields) => self.byte_in(Rc::clone(&fields.last()?.ty)),
            _ => Some(ty).filter(|ty| ty.size() == 1),
        }
    }

    /// For a field of the type `[MaybeUninit<T>; N]`: its offset, `T` and `N`.
    pub fn slots(&self, ty: &Type, name: &str) -> Option<(usize, Rc<Type>, usize)> {
        let field = ty.field(name)?;
        let Shape::Array(slot, count) = &field.ty.shape else {
            return None;
        };
        Some((field.offset, self.load(slot.argument?), *count))
    }
}

/// The niche of a type: its invalid bit patterns, which an enum can use as tags. The debug
/// information does not describe niches, so this works them out from the kind of type.
fn niche(path: &str, size: usize, shape: &Shape) -> Niche {
    let one = Niche {
        count: 1,
        size: size.min(WORD),
    };
    match (stem(path), shape) {
        ("bool", _) => Niche { count: 254, size },
        ("char", _) => Niche {
            count: u64::from(u32::MAX - u32::from(char::MAX)),
            size,
        },
        ("core::cell::UnsafeCell", _) => Niche::default(),
        ("core::ptr::non_null::NonNull" | "core::num::nonzero::NonZero", _) => one,
        // A capacity is at most `isize::MAX`.
        (_, Shape::Owner(Owner::List(_))) => Niche {
            count: 1 << 63,
            size: WORD,
        },
        (_, Shape::Owner(_)) => one,
        _ if BORROWERS.iter().any(|start| path.starts_with(start)) => one,
        (_, Shape::Array(item, 1..)) => item.layout.niche,
        (_, Shape::Struct(fields)) => layout::of_struct(&layout::layouts(fields)).niche,
        (_, Shape::Enum(_, variants)) => layout::of_variants(variants).niche,
        _ => Niche::default(),
    }
}
