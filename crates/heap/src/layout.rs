//! A model of how rustc lays types out, which gives each type's size after an edit.
//!
//! A type that the edit does not touch keeps its real layout. For any other type, the model is run
//! before and after the edit, and only the difference is applied to the real size.

use rustc_hash::FxHashMap;

use crate::labels::LabelId;
use crate::shape::{Field, Key, Layout, Niche, Owner, Shape, Type, Variant, WORD};

const POINTER: Layout = Layout {
    size: WORD,
    align: WORD,
    niche: Niche {
        count: 1,
        size: WORD,
    },
};

pub(crate) enum Edit {
    /// In the enum with this key, each variant at these indexes gets a box in place of its fields.
    BoxVariants(Key, Vec<usize>),
    /// A field becomes an `Option<Box<_>>`.
    BoxField(LabelId),
    /// In one field or variable, each box of the type with this key is replaced by its value, which
    /// has this layout.
    Unbox(LabelId, Key, Layout),
}

pub(crate) struct Model<'a> {
    edit: &'a Edit,
    known: FxHashMap<(Key, bool), Layout>,
}

impl Model<'_> {
    pub fn of(edit: &Edit) -> Model<'_> {
        Model {
            edit,
            known: FxHashMap::default(),
        }
    }

    /// The layout of `ty` after the edit. `label` is the field or variable that holds the value,
    /// which matters because `Edit::Unbox` applies to only one holder.
    pub fn after(&mut self, ty: &Type, label: LabelId) -> Layout {
        let is_in_holder = matches!(self.edit, Edit::Unbox(holder, ..) if *holder == label);
        if let Some(&layout) = self.known.get(&(ty.key, is_in_holder)) {
            return layout;
        }
        let layout = self.work_out(ty, label, is_in_holder);
        self.known.insert((ty.key, is_in_holder), layout);
        layout
    }

    fn work_out(&mut self, ty: &Type, label: LabelId, is_in_holder: bool) -> Layout {
        let (before, after) = match (&ty.shape, self.edit) {
            (Shape::Owner(Owner::Box(_)), Edit::Unbox(_, key, item))
                if is_in_holder && *key == ty.key =>
            {
                return *item;
            }
            (Shape::Array(item, count), _) => {
                let item = self.after(item, label);
                return Layout {
                    size: item.size * count,
                    ..item
                };
            }
            (Shape::Struct(fields), _) => (
                of_struct(&layouts(fields)),
                of_struct(&self.fields(fields, label)),
            ),
            (Shape::Enum(_, variants), edit) => {
                let edited = |(index, variant): (usize, &Variant)| match edit {
                    Edit::BoxVariants(key, boxed) if *key == ty.key && boxed.contains(&index) => {
                        vec![POINTER]
                    }
                    _ => self.fields(&variant.fields, label),
                };
                let after = Vec::from_iter(variants.iter().enumerate().map(edited));
                (of_variants(variants), of_enum(&after))
            }
            _ => return ty.layout,
        };
        if before == after {
            return ty.layout;
        }
        let size = (ty.size() + after.size).saturating_sub(before.size);
        Layout {
            size: size.next_multiple_of(after.align),
            ..after
        }
    }

    fn fields(&mut self, fields: &[Field], around: LabelId) -> Vec<Layout> {
        let edited = |field: &Field| match self.edit {
            Edit::BoxField(label) if field.label == Some(*label) => Layout {
                niche: Niche::default(),
                ..POINTER
            },
            _ => self.after(
                &field.ty,
                field.label.filter(|_| field.is_own).unwrap_or(around),
            ),
        };
        fields.iter().map(edited).collect()
    }
}

pub(crate) fn layouts(fields: &[Field]) -> Vec<Layout> {
    fields.iter().map(|field| field.ty.layout).collect()
}

/// The layout of a struct. rustc orders the fields so that none needs padding before it.
pub(crate) fn of_struct(fields: &[Layout]) -> Layout {
    let mut whole = Layout {
        align: 1,
        ..Layout::default()
    };
    for field in fields {
        whole.size += field.size;
        whole.align = whole.align.max(field.align);
        whole.niche = whole.niche.max(field.niche);
    }
    whole.size = whole.size.next_multiple_of(whole.align);
    whole
}

pub(crate) fn of_variants(variants: &[Variant]) -> Layout {
    let fields = variants.iter().map(|variant| layouts(&variant.fields));
    of_enum(&Vec::from_iter(fields))
}

/// The layout of an enum, from the fields of each variant. rustc either puts a tag before each
/// variant, or keeps the tags in a niche of the largest variant, whichever is smaller.
fn of_enum(variants: &[Vec<Layout>]) -> Layout {
    if let [only] = variants {
        return of_struct(only);
    }
    let wholes = Vec::from_iter(variants.iter().map(|fields| of_struct(fields)));
    let align = wholes.iter().map(|whole| whole.align).max().unwrap_or(1);
    let tag_size = if variants.len() <= 256 { 1 } else { 2 };
    let after_tag = |fields: &Vec<Layout>| {
        let mut fields = fields.clone();
        fields.sort_by_key(|field| field.align);
        fields.iter().fold(tag_size, |end: usize, field| {
            end.next_multiple_of(field.align.max(1)) + field.size
        })
    };
    let end = variants.iter().map(after_tag).max().unwrap_or(0);
    let tagged = Layout {
        size: end.next_multiple_of(align),
        align,
        niche: Niche {
            count: (1_u64 << (8 * tag_size)).saturating_sub(variants.len() as u64),
            size: tag_size,
        },
    };

    let Some((index, largest)) = wholes.iter().enumerate().max_by_key(|(_, it)| it.size) else {
        return tagged;
    };
    let size = largest.size.next_multiple_of(align);
    // Each smaller variant must fit without overlapping the field that has the niche.
    let fits = |(other, whole): (usize, &Layout)| {
        other == index
            || whole.size == 0
            || largest.niche.size.next_multiple_of(whole.align) + whole.size <= size
    };
    let mut niche = largest.niche;
    if let Some(count) = niche.count.checked_sub(variants.len() as u64 - 1)
        && wholes.iter().enumerate().all(fits)
        && (size, tagged.niche.count) < (tagged.size, count)
    {
        niche.count = count;
        return Layout { size, align, niche };
    }
    tagged
}
