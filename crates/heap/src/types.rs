//! Reads types from the debug information, each when it is first needed.

use std::cell::RefCell;
use std::rc::Rc;

use boxscore_format::results::heap::Definition;
use boxscore_symbols::Workspace;
use gimli::{DW_AT_byte_size, DW_AT_type};
use rustc_hash::FxHashMap;

use crate::debug_info::{DebugInfo, Entry};
use crate::labels::{Label, Labels, Role};
use crate::layout;
use crate::owners::Owners;
use crate::shape::{
    Field, Key, Layout, Niche, Owner, Pointer, Shape, Tag, Tail, Type, Variant, WORD, is_of_std,
    stem,
};

/// These have raw pointers, but hold nothing alive.
const BORROWERS: [&str; 5] = [
    "alloc::rc::Weak<",
    "alloc::sync::Weak<",
    "core::slice::iter::",
    "&",
    "fn(",
];

pub(crate) struct Types<'a> {
    pub info: &'a DebugInfo,
    pub labels: RefCell<Labels>,
    workspace: &'a Workspace,
    by_entry: RefCell<FxHashMap<Entry, Rc<Type>>>,
    by_id: RefCell<Vec<Rc<Type>>>,
    /// By path, size, place, and number of fields or variants.
    keys: RefCell<FxHashMap<(String, usize, Definition, usize), Key>>,
    /// By the id of a `MaybeUninit`, what it holds.
    arguments: RefCell<FxHashMap<u32, Option<Entry>>>,
    vtables: RefCell<FxHashMap<u64, Option<Rc<Type>>>>,
    own_files: RefCell<FxHashMap<String, Option<String>>>,
}

impl<'a> Types<'a> {
    pub fn new(info: &'a DebugInfo, workspace: &'a Workspace) -> Types<'a> {
        Types {
            info,
            workspace,
            labels: RefCell::default(),
            by_entry: RefCell::default(),
            by_id: RefCell::default(),
            keys: RefCell::default(),
            arguments: RefCell::default(),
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
        Some(self.load(self.info.follow(entry, DW_AT_type)?))
    }

    /// The type whose vtable is at this address of the program's file, if only one type's is.
    pub fn behind_vtable(&self, address: u64) -> Option<Rc<Type>> {
        let of_vtable = |&variable| {
            let table = self.info.follow(variable, DW_AT_type)?;
            Some(self.load(self.info.follow(table, gimli::DW_AT_containing_type)?))
        };
        let only_type = || {
            let mut all = self.info.vtables.get(&address)?.iter().map(of_vtable);
            let first = all.next()??;
            all.all(|other| other.is_some_and(|other| other.key == first.key))
                .then_some(first)
        };
        self.vtables
            .borrow_mut()
            .entry(address)
            .or_insert_with(only_type)
            .clone()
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

    /// rustc gives the fields of a variant no line, so they take that of what is around them.
    fn definition_within(&self, member: Entry, around: &Definition) -> Definition {
        let own = around.file.is_some().then(|| self.definition(member));
        own.filter(|own| own.file.is_some())
            .unwrap_or_else(|| around.clone())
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
        let mut align = info
            .number(entry, gimli::DW_AT_alignment)
            .map(|align| align as usize);
        let shape = match info.tag(entry).unwrap_or(gimli::DW_TAG_null) {
            gimli::DW_TAG_base_type if path == "usize" => Shape::Words,
            gimli::DW_TAG_pointer_type => {
                size = WORD;
                self.pointer_shape(entry, &path)
            }
            gimli::DW_TAG_array_type => match self.array(entry) {
                Some((item, count)) => {
                    (path, size, align) = (
                        format!("[{}; {count}]", item.path),
                        item.size() * count,
                        Some(item.layout.align),
                    );
                    Shape::Array(item, count)
                }
                None => Shape::Plain,
            },
            gimli::DW_TAG_enumeration_type => self.plain_enum(entry, size),
            gimli::DW_TAG_union_type => Shape::Words,
            gimli::DW_TAG_structure_type => self.structure(entry, &path, &definition),
            _ => Shape::Plain,
        };
        let layout = Layout {
            size,
            align: align.unwrap_or(size).max(1),
            niche: niche(&path, size, &shape),
        };
        let (parts, inner): (usize, Vec<&Type>) = match &shape {
            Shape::Array(item, _) => (0, vec![item]),
            Shape::Struct(fields) => (
                fields.len(),
                fields.iter().map(|field| &*field.ty).collect(),
            ),
            Shape::Enum(_, variants) => {
                let fields = variants.iter().flat_map(|variant| &variant.fields);
                (variants.len(), fields.map(|field| &*field.ty).collect())
            }
            _ => (0, Vec::new()),
        };
        let is_link = matches!(shape, Shape::Words | Shape::Reference(_) | Shape::Owner(_));
        let has_links = size >= WORD && (is_link || inner.iter().any(|ty| ty.has_links));
        let varies = size > 0
            && (matches!(shape, Shape::Enum(..) | Shape::Owner(_))
                || inner.iter().any(|ty| ty.varies));
        let mut keys = self.keys.borrow_mut();
        let next = keys.len() as Key;
        let key = *keys
            .entry((path.clone(), size, definition.clone(), parts))
            .or_insert(next);
        Type {
            id: self.by_id.borrow().len() as u32,
            entry,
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
        match self.info.follow(entry, DW_AT_type) {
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
        Some((
            self.of(entry)?,
            self.info.number(range, gimli::DW_AT_count)? as usize,
        ))
    }

    /// An enum whose variants have no fields.
    fn plain_enum(&self, entry: Entry, size: usize) -> Shape {
        let children = self.info.children(entry).into_iter();
        let variants = children
            .filter(|&(tag, _)| tag == gimli::DW_TAG_enumerator)
            .map(|(_, variant)| Variant {
                name: self.info.name(variant).unwrap_or_default().into(),
                tag: self
                    .info
                    .number(variant, gimli::DW_AT_const_value)
                    .map(|tag| truncated(tag, size)),
                fields: Vec::new(),
            });
        Shape::Enum(
            (size > 0).then_some(Tag { offset: 0, size }),
            variants.collect(),
        )
    }

    fn structure(&self, entry: Entry, path: &str, definition: &Definition) -> Shape {
        let is_own = definition.file.is_some();
        if BORROWERS.iter().any(|start| path.starts_with(start)) {
            return Shape::Plain;
        }
        if let Some(owner) = (Owners { info: self.info }).owner(entry, path) {
            return Shape::Owner(owner);
        }
        let is_named = is_own || !(is_of_std(path) || path.contains(['<', '(', '*']));
        // The name of a closure or of a future is written with the function that it is in.
        let name = is_named.then(|| boxscore_symbols::short_type(stem(path)));
        let naming = name.as_deref().map(|name| Naming {
            path: stem(path),
            name,
            definition,
        });
        match self.info.child(entry, gimli::DW_TAG_variant_part) {
            Some(part) => self.variants(part, naming),
            None => Shape::Struct(self.fields(entry, naming)),
        }
    }

    fn variants(&self, part: Entry, naming: Option<Naming<'_>>) -> Shape {
        let info = self.info;
        let tag = info.follow(part, gimli::DW_AT_discr).and_then(|member| {
            Some(Tag {
                offset: self.info.offset(member),
                size: self.of(member)?.size(),
            })
        });
        let variant = |(_, variant)| {
            let member = self.info.child(variant, gimli::DW_TAG_member)?;
            let body = info.follow(member, DW_AT_type)?;
            let name = info.name(body)?;
            let whole_name = naming.map(|naming| format!("{}::{name}", naming.name));
            let definition = naming
                .map(|naming| self.definition_within(member, naming.definition))
                .unwrap_or_default();
            let naming = naming
                .zip(whole_name.as_deref())
                .map(|(naming, name)| Naming {
                    name,
                    definition: &definition,
                    ..naming
                });
            let number = info.number(variant, gimli::DW_AT_discr_value);
            Some(Variant {
                name: name.into(),
                tag: number
                    .zip(tag)
                    .map(|(number, tag)| truncated(number, tag.size)),
                fields: self.fields(body, naming),
            })
        };
        let children = info.children(part).into_iter();
        Shape::Enum(
            tag,
            children
                .filter(|&(tag, _)| tag == gimli::DW_TAG_variant)
                .filter_map(variant)
                .collect(),
        )
    }

    fn fields(&self, entry: Entry, naming: Option<Naming<'_>>) -> Vec<Field> {
        let field = |member| {
            let name = self.info.name(member)?;
            // rustc calls the fields of a tuple `__0` and so on.
            let name = name
                .strip_prefix("__")
                .filter(|rest| rest.parse::<u32>().is_ok())
                .unwrap_or(name);
            let ty = self.of(member)?;
            let label = naming.map(|naming| {
                let label = Label {
                    name: format!("{}.{name}", naming.name),
                    role: Role::Field(naming.path.into()),
                    definition: self.definition_within(member, naming.definition),
                };
                self.labels.borrow_mut().add(label)
            });
            let is_own = naming.is_some_and(|naming| naming.definition.file.is_some());
            Some(Field {
                name: name.into(),
                offset: self.info.offset(member),
                ty,
                label,
                is_own,
            })
        };
        self.info.members(entry).filter_map(field).collect()
    }

    /// The `u8` at the end of an unsized type such as `Path`.
    pub fn byte_in(&self, ty: Rc<Type>) -> Option<Rc<Type>> {
        match &ty.shape {
            Shape::Struct(fields) => self.byte_in(Rc::clone(&fields.last()?.ty)),
            _ => Some(ty).filter(|ty| ty.size() == 1),
        }
    }

    /// For a field that is an array of `MaybeUninit`s: its offset, the type of its items, and its length.
    pub fn slots(&self, ty: &Type, name: &str) -> Option<(usize, Rc<Type>, usize)> {
        let field = ty.field(name)?;
        let Shape::Array(slot, count) = &field.ty.shape else {
            return None;
        };
        let mut arguments = self.arguments.borrow_mut();
        let item = *arguments
            .entry(slot.id)
            .or_insert_with(|| Owners { info: self.info }.argument(slot.entry));
        Some((field.offset, self.load(item?), *count))
    }
}

/// How the fields of a type are named as holders.
#[derive(Clone, Copy)]
struct Naming<'a> {
    path: &'a str,
    name: &'a str,
    /// That of the type, or of the variant.
    definition: &'a Definition,
}

/// The low `size` bytes of a number.
fn truncated(number: u64, size: usize) -> u64 {
    number & (u64::MAX >> (64 - 8 * size.clamp(1, 8)))
}

/// The debug information does not describe niches, so they are modelled from what a type is.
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
        (_, Shape::Owner(Owner::List { .. })) => Niche {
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
