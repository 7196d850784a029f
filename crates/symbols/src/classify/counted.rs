//! Classifies the allocations of `Rc` and `Arc`. Their frames are recognised by the types' public
//! names, since std's source files move between releases.

use boxscore_format::Kind;

use super::pointers::{converted_to, is_counted, pointer, slice_of};
use super::verdict::Verdict;
use crate::names;
use crate::symbol::Symbol;

/// Classifies a box of `payload` as an `Rc` or an `Arc`, if `owner` is a method of either, and the
/// box is the block that holds its value and reference counts.
pub(super) fn of_box(payload: &str, owner: &Symbol) -> Option<Verdict> {
    let pointer = pointer(owner)?;
    // That block's type is one of std's wrappers around the value, such as `RcInner<T>`. This must
    // be checked, since the method may also box something else, as when `Default` makes the value.
    let value = owner.subject()?;
    let [held] = &names::trailing_generics(payload)[..] else {
        return None;
    };
    // `new_cyclic` makes the block before the value, so it holds a `MaybeUninit`.
    let holds_value = held == value || names::trailing_generics(held) == [value];
    (holds_value && payload.starts_with("alloc::"))
        .then(|| Verdict::typed(Kind::Rc, format!("{pointer}<{value}>")))
}

/// Classifies an `Rc` or an `Arc` that calls the allocator without a `Box`, as `Rc<str>` does. The
/// innermost of `frames` is one of its methods.
pub(super) fn classify(frames: &[&Symbol]) -> Verdict {
    let mut methods = frames.iter().take_while(|frame| is_counted(frame));
    let maker = methods.find(|frame| frame.name() == "allocate_for_layout");
    let path = maker.and_then(|frame| {
        let value = match frame.subject().or_else(|| converted_to(frames))? {
            "[u8]" => slice_of("u8", frames),
            value => value.into(),
        };
        Some(format!("{}<{value}>", pointer(frame)?))
    });
    Verdict::new(Kind::Rc, path)
}
