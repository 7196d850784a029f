//! `unbox` and `flatten`.

use boxscore_format::{AdviceKind, Kind};

use super::family::{Family, Member, Proposal};
use crate::names;

/// A larger value may be boxed on purpose, to keep it off the stack or cheap to move.
const LARGEST_VALUE: u64 = 256;
const LARGEST_CLOSURE: u64 = 4096;
/// How many boxes must be live at once to be a collection's.
const MANY: i64 = 8;

/// The families whose type is a collection of boxes.
pub(super) struct Holders<'a, 'b>(Vec<&'b Family<'a>>);

impl<'a, 'b> Holders<'a, 'b> {
    pub(super) fn among(families: &'b [Family<'a>]) -> Holders<'a, 'b> {
        let holds_boxes = |family: &&Family<'_>| {
            let origin = family.origin();
            let is_collection = matches!(origin.kind, Kind::Vec | Kind::HashTable | Kind::BTree);
            is_collection && origin.best_type().is_some_and(|name| name.contains("Box<"))
        };
        Holders(families.iter().filter(holds_boxes).collect())
    }
}

pub(super) fn propose<'a>(family: &Family<'a>, holders: &Holders<'a, '_>) -> Option<Proposal<'a>> {
    let size = family.largest();
    let is_one_size = |member: &Member<'_>| member.site.size_range == (size, size);
    let payload = family.origin().best_type()?;
    let is_slice = payload.starts_with('[') && !payload.contains(';');
    let is_unsized = is_slice || matches!(payload, "str" | "Path" | "OsStr" | "CStr");
    if family.dependency_call().is_some() || is_unsized || !family.members.iter().all(is_one_size) {
        return None;
    }
    unbox(family, size).or_else(|| flatten(family, size, holders))
}

fn unbox<'a>(family: &Family<'a>, size: u64) -> Option<Proposal<'a>> {
    let (largest, text) = match family.origin().kind {
        Kind::BoxedClosure => (
            LARGEST_CLOSURE,
            "Pass impl Fn or &dyn Fn in place of the box",
        ),
        Kind::BoxedFuture => (
            LARGEST_CLOSURE,
            "Use async fn, impl Future or pin! in place of the box",
        ),
        _ => (
            LARGEST_VALUE,
            "Use a generic, an enum, impl Trait or &dyn Trait in place of the box",
        ),
    };
    // One box that lasts for the whole run is freed before the next too.
    let is_repeated = family.chains() > family.members.len() as f64;
    let is_brief = is_repeated || family.share_freed_at_once() == 1.0;
    let applies = size <= largest && is_brief && family.is_one_at_a_time() && !recurs(family);
    let freed_alone = |member: Member<'_>| member.evidence.life.alone as f64;
    applies.then(|| family.proposal(AdviceKind::Unbox, text.into(), freed_alone))
}

/// A recursive type or future needs its box.
fn recurs(family: &Family<'_>) -> bool {
    let Some(function) = &family.origin().function else {
        return false;
    };
    family.members.iter().any(|member| {
        let mut own = member.site.stack.clone();
        own.retain(|&index| is_function(family, index, function));
        own.sort_unstable();
        own.windows(2).any(|pair| pair[0] == pair[1])
    })
}

fn is_function(family: &Family<'_>, frame: u32, function: &str) -> bool {
    let frame = &family.frames[frame as usize];
    frame.file == family.origin().file && frame.short_function() == function
}

fn flatten<'a>(family: &Family<'a>, size: u64, holders: &Holders<'a, '_>) -> Option<Proposal<'a>> {
    let most_at_once = family
        .members
        .iter()
        .map(|member| member.evidence.life.most.blocks);
    if size > LARGEST_VALUE || most_at_once.max()? < MANY {
        return None;
    }
    let lifetime = family.lifetime()?;
    let boxed = family.origin().label().replace("likely ", "");
    let is_holder = |holder: &&&Family<'_>| {
        let elements = names::trailing_generics(holder.origin().best_type().unwrap_or_default());
        let is_erased = elements
            .iter()
            .any(|element| element.starts_with("Box<dyn "));
        let holds = elements.contains(&boxed) || (is_erased && is_filled_by(holder, family));
        // Of boxes that are added one by one, the mean lives half as long as the first.
        holds && holder.lifetime().is_some_and(|own| lifetime * 4.0 >= own)
    };
    let holder = holders.0.iter().find(is_holder)?.origin();
    let collection = holder.best_type()?;
    let how = if collection.contains("Box<dyn ") {
        ", as one type or an enum"
    } else {
        ""
    };
    let text = format!("Store the values in the {collection} itself{how}");
    Some(family.proposal(AdviceKind::Flatten, text, Member::allocs))
}

/// `Box<dyn Trait>` does not say what it holds. The boxes must then be made in or
/// under the function that fills the collection, or in one that calls it.
fn is_filled_by(holder: &Family<'_>, boxes: &Family<'_>) -> bool {
    let passes_through = |family: &Family<'_>, other: &Family<'_>| {
        let function = other.origin().function.as_deref().unwrap_or_default();
        let mut stack = family.head.site.stack.iter();
        stack.any(|&index| is_function(other, index, function))
    };
    passes_through(boxes, holder) || passes_through(holder, boxes)
}
