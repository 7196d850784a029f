//! `Rc` and `Arc`. They are known by their public names, and not by where std keeps them.

use boxscore_format::Kind;

use super::boxes::slice_of;
use super::verdict::Verdict;
use crate::names;
use crate::symbol::Symbol;

const RC: &str = "alloc::rc::Rc";
const ARC: &str = "alloc::sync::Arc";

/// The public path of the pointer that a frame is a method of.
fn pointer(frame: &Symbol) -> Option<&'static str> {
    if !frame.is_in(&["alloc/"]) {
        return None;
    }
    let owner = frame.frame.function.rsplit("::").nth(1);
    match owner {
        // That takes in their helpers, such as `UniqueRcUninit`.
        Some(name) if name.contains("Arc") => Some(ARC),
        Some(name) if name.contains("Rc") => Some(RC),
        Some(_) => None,
        // Line tables alone give a function no path.
        None => match frame.file().rsplit('/').next()? {
            "arc.rs" | "sync.rs" => Some(ARC),
            "rc.rs" => Some(RC),
            _ => None,
        },
    }
}

/// Whether a frame is a method of either.
pub(super) fn is_method(frame: &Symbol) -> bool {
    pointer(frame).is_some()
}

/// If a box of `payload` is the block in which `owner` keeps its value beside the counts.
pub(super) fn of_box(payload: &str, owner: &Symbol) -> Option<Verdict> {
    let pointer = pointer(owner)?;
    // A box that is made for the value itself, as by `Default`, is no larger than the value's type.
    let value = owner.subject()?;
    let [held] = &names::trailing_generics(payload)[..] else {
        return None;
    };
    // `new_cyclic` makes the block before the value, so it holds a `MaybeUninit`.
    let holds_value = held == value || names::trailing_generics(held) == [value];
    (holds_value && payload.starts_with("alloc::"))
        .then(|| Verdict::typed(Kind::Rc, format!("{pointer}<{value}>")))
}

/// One that goes to the allocator by itself. `frames` start in one of its methods.
pub(super) fn classify(frames: &[&Symbol]) -> Verdict {
    let mut methods = frames.iter().take_while(|frame| is_method(frame));
    let maker = methods.find(|frame| frame.name() == "allocate_for_layout");
    match maker.and_then(|frame| pointer(frame).zip(frame.subject())) {
        Some((pointer, "[u8]")) => {
            Verdict::typed(Kind::Rc, format!("{pointer}<{}>", slice_of("u8", frames)))
        }
        Some((pointer, value)) => Verdict::typed(Kind::Rc, format!("{pointer}<{value}>")),
        None => Verdict::untyped(Kind::Rc),
    }
}
