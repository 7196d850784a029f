//! Visits every value in a block.

use std::rc::Rc;

use crate::contents::{Contents, Form, Memory, full_buckets};
use crate::labels::LabelId;
use crate::shape::{Field, Shape, Type};
use crate::snapshot::BlockId;

/// The state that is carried along the chain of fields from a variable, or from the start of a
/// block, to a value.
#[derive(Clone, Copy)]
pub(crate) struct Via {
    /// The label under which any block that the value owns is reported.
    pub label: LabelId,
    is_in_own_field: bool,
    is_in_library_field: bool,
    /// Whether the value is a `Pin`'s pointer, so that removing its box must not be advised.
    pub is_pinned: bool,
}

impl Via {
    pub fn new(label: LabelId) -> Via {
        Via {
            label,
            is_in_own_field: false,
            is_in_library_field: false,
            is_pinned: false,
        }
    }

    /// Steps into `field` of the type `owner`. The label becomes that of the innermost of the
    /// user's own fields so far, or else that of the outermost of a library's fields.
    fn through(self, owner: &Type, field: &Field) -> Via {
        // A field such as `out: &mut String` only borrows, so it holds nothing.
        let is_borrowed = matches!(field.ty.shape, Shape::Reference(_));
        match field.label.filter(|_| !is_borrowed) {
            Some(label) if field.is_own => Via {
                is_in_own_field: true,
                ..Via::new(label)
            },
            Some(label) if !self.is_in_own_field && !self.is_in_library_field => Via {
                label,
                is_in_library_field: true,
                ..self
            },
            _ => Via {
                is_pinned: owner.path.starts_with("core::pin::Pin<"),
                ..self
            },
        }
    }
}

pub(crate) trait Visitor {
    /// Called for `count` values that lie side by side. Returns whether to read each of them.
    fn enter(&mut self, ty: &Rc<Type>, count: usize) -> bool;

    /// Called for each value that is not a struct, an enum or an array.
    fn leaf(&mut self, ty: &Rc<Type>, bytes: &[u8], via: Via);

    fn variant(&mut self, _ty: &Type, _index: usize) {}

    fn field(&mut self, _field: &Field, _bytes: &[u8]) {}
}

/// Visits `count` values from the start of `bytes` on.
pub(crate) fn walk(
    ty: &Rc<Type>,
    bytes: &[u8],
    count: usize,
    via: Via,
    visitor: &mut impl Visitor,
) {
    if !visitor.enter(ty, count) {
        return;
    }
    let mut rest = bytes;
    for _ in 0..count {
        let Some(value) = rest.split_off(..ty.size()) else {
            return;
        };
        read(ty, value, via, visitor);
    }
}

/// Visits the parts of one value that the visitor has asked to read. `value` has the type's size.
fn read(ty: &Rc<Type>, value: &[u8], via: Via, visitor: &mut impl Visitor) {
    let fields = match &ty.shape {
        Shape::Struct(fields) => fields,
        Shape::Enum(_, variants) => {
            let Some(index) = ty.variant_of(value) else {
                return;
            };
            visitor.variant(ty, index);
            &variants[index].fields
        }
        Shape::Array(item, count) => return walk(item, value, *count, via, visitor),
        _ => return visitor.leaf(ty, value, via),
    };
    for field in fields {
        let bytes = value.get(field.offset..).unwrap_or_default();
        visitor.field(field, bytes);
        // Most fields are plain numbers, and this is the crate's hottest loop. So no call is made
        // for a field that is not to be read.
        if visitor.enter(&field.ty, 1)
            && let Some(bytes) = bytes.get(..field.ty.size())
        {
            read(&field.ty, bytes, via.through(ty, field), visitor);
        }
    }
}

/// Calls `visit` for each contiguous run of items in a block, with the items' type, their bytes and
/// their count.
pub(crate) fn each_run(
    memory: Memory<'_>,
    id: BlockId,
    contents: Contents,
    mut visit: impl FnMut(&Rc<Type>, &[u8], usize),
) {
    let Some(block) = memory.snapshot.bytes_of(id).filter(|_| contents.is_known()) else {
        return;
    };
    let item = memory.types.get(contents.item);
    let (start, length) = (contents.start as usize, contents.length);
    match contents.form {
        Form::Unknown => {}
        Form::Boxed | Form::Counted => visit(&item, &block[start..], length),
        Form::List | Form::Remainder => {
            let before_end = length.min(block.len() / item.size() - start);
            visit(&item, &block[start * item.size()..], before_end);
            if before_end < length {
                visit(&item, block, length - before_end);
            }
        }
        Form::Table => {
            let end = block.len() - start - length;
            // The buckets lie just before the control bytes, in reverse order.
            for index in full_buckets(block, contents) {
                visit(&item, &block[end - (index + 1) * item.size()..], 1);
            }
        }
        Form::Node => {
            let arrays = ["keys", "vals"].map(|name| memory.types.slots(&item, name));
            for (offset, ty, _) in arrays.into_iter().flatten() {
                visit(&ty, &block[offset..], length);
            }
        }
    }
}
