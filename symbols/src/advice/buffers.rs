//! `borrow`, `reuse`, `reserve` and `inline`.

use boxscore_format::recording::Life;
use boxscore_format::{AdviceKind, Kind, SIZE_CLASSES};

use super::capacity::ElementSizes;
use super::family::{Family, Member, Proposal};

const COPIES: [&str; 7] = [
    "clone",
    "to_string",
    "to_owned",
    "to_vec",
    "into_owned",
    "from",
    "into",
];
/// The starts of the names of calls that grow a buffer which the user has, or could have, in hand.
const GROWERS: [&str; 14] = [
    "add",
    "append",
    "collect",
    "entry",
    "extend",
    "format",
    "from_iter",
    "insert",
    "or_",
    "push",
    "put",
    "read_",
    "resize",
    "write",
];
/// A larger inline buffer costs more to move than an allocation does.
const LARGEST_INLINE: u64 = 128;
/// An inline buffer is a new type, and often a new dependency. It takes this many in a call.
const FEWEST_TO_INLINE: f64 = 4.0;

pub(super) fn propose<'a>(family: &Family<'a>, sizes: &ElementSizes<'_>) -> Option<Proposal<'a>> {
    let origin = family.origin();
    origin.best_type()?;
    if let Some(call) = family.dependency_call() {
        let text = format!(
            "{call} makes it anew each time. Call that once outside the loop, or use a form that fills your own buffer"
        );
        return reuse(family, text).filter(|_| is_one_buffer(family) || is_same_work(family));
    }
    // A stable sort's scratch space is never in the user's hands.
    if origin.call.as_deref()?.starts_with("sort") {
        return None;
    }
    let text = match origin.kind {
        Kind::Format => "Hoist a String out of the loop, clear it, and write! into it",
        _ => "Hoist it out of the loop, and clear it each time",
    };
    let plain = borrow(family).or_else(|| reuse(family, text.into()));
    // `max_by` takes the last of equals.
    let all = [inline(family, sizes), reserve(family, sizes), plain];
    let best = |a: &Proposal<'_>, b: &Proposal<'_>| worth(a).total_cmp(&worth(b));
    all.into_iter().flatten().max_by(best)
}

/// Whether a dependency starts them all in one place, as it does the buffer that it returns.
fn is_one_buffer(family: &Family<'_>) -> bool {
    let head = &family.head.evidence.context;
    let mut makers = family.members.iter().filter(|member| member.chains() > 0.0);
    makers.all(|maker| std::rc::Rc::ptr_eq(&maker.evidence.context, head))
}

/// Whether it allocates alike in each call, as when it is given the same input.
fn is_same_work(family: &Family<'_>) -> bool {
    let makers = || family.members.iter().filter(|member| member.chains() > 0.0);
    let fewest = makers()
        .map(|maker| maker.chains())
        .fold(f64::MAX, f64::min);
    makers().all(|maker| {
        let (smallest, largest) = maker.site.size_range;
        smallest == largest && maker.chains() % fewest == 0.0
    })
}

/// An inline buffer is the hardest change to make, so it must save much more than another.
fn worth(proposal: &Proposal<'_>) -> f64 {
    match proposal.kind {
        AdviceKind::Inline => proposal.total() * 0.45,
        _ => proposal.total(),
    }
}

fn borrow<'a>(family: &Family<'a>) -> Option<Proposal<'a>> {
    let origin = family.origin();
    let call = origin.call.as_deref()?;
    // A copy that grows was made to be changed.
    let is_copy = COPIES.contains(&call) && family.sum(Member::growths) == 0.0;
    let text = match origin.kind {
        Kind::Format => "It is freed at once. Use write! or format_args! where the text goes",
        _ if !is_copy => return None,
        _ if call == "to_string" => "It is freed at once. Borrow the &str, or write! the value",
        _ => "It is freed at once. Borrow the original",
    };
    let share = family.share_freed_at_once();
    let saved = |member: Member<'_>| member.allocs() * share;
    (share >= 0.5).then(|| family.proposal(AdviceKind::Borrow, text.into(), saved))
}

fn reuse<'a>(family: &Family<'a>, text: String) -> Option<Proposal<'a>> {
    let chains = family.chains();
    // A helper that many callers each use once has no loop to be hoisted out of.
    let repeats = family.sum(|member| (member.chains() - family.calls).max(0.0));
    let applies = repeats * 2.0 >= chains && family.is_one_at_a_time();
    // One buffer is left in each call.
    let saved = |member: Member<'_>| member.allocs() * (chains - family.calls) / chains;
    applies.then(|| family.proposal(AdviceKind::Reuse, text, saved))
}

fn reserve<'a>(family: &Family<'a>, sizes: &ElementSizes<'_>) -> Option<Proposal<'a>> {
    /// One capacity for all is advised while it takes at most this many times today's bytes.
    const MOST_WASTE: f64 = 4.0;

    let most_growths = |a: &&Member<'_>, b: &&Member<'_>| a.growths().total_cmp(&b.growths());
    let grower = family.members.iter().rev().max_by(most_growths)?;
    let at = &grower.site.origin;
    let is_in_hand = |call: Option<&str>| {
        call.is_some_and(|call| GROWERS.iter().any(|start| call.starts_with(start)))
    };
    let first_call = family.origin().call.as_deref();
    let is_grown_by_user =
        is_in_hand(at.call.as_deref()) && grower.evidence.context.dependency_call.is_none();
    // A dependency may grow a buffer that the user has made.
    if grower.growths() == 0.0 || !(is_grown_by_user || first_call == Some("with_capacity")) {
        return None;
    }
    at.line?;

    let largest = family.largest();
    let bytes = family.sum(|member| member.site.bytes as f64);
    let is_wasteful = family.chains() * largest as f64 > bytes * MOST_WASTE;
    let mut text = sizes.with_capacity(family.origin(), largest);
    if is_wasteful {
        text = format!("Work out each one's length, and reserve that. The largest needs {text}");
    } else if matches!(first_call, Some("collect" | "from_iter")) {
        text += ", and then extend it";
    } else if family.origin().kind == Kind::Format {
        text += ", and then write! into it";
    }
    Some(Proposal {
        at,
        ..family.proposal(AdviceKind::Reserve, text, Member::growths)
    })
}

fn inline<'a>(family: &Family<'a>, sizes: &ElementSizes<'_>) -> Option<Proposal<'a>> {
    let origin = family.origin();
    let name = origin.best_type()?;
    let chains = family.chains();
    let is_plain = name == "String" || name.starts_with("Vec<");
    if !is_plain || chains < family.calls * FEWEST_TO_INLINE {
        return None;
    }
    let largest = family.largest();
    // A chain that ends above a size has an allocation above it.
    let covers_99_percent = |&size: &u64| {
        let above = family.sum(|member| member.allocs() - up_to(member, size));
        above * 100.0 <= chains
    };
    let bounds = [
        SIZE_CLASSES[0],
        Life::SMALL as u64,
        SIZE_CLASSES[1],
        LARGEST_INLINE,
    ];
    let size = bounds.into_iter().find(covers_99_percent)?.min(largest);

    let example = match sizes.of(origin) {
        _ if name == "String" => format!("SmallString<[u8; {size}]>"),
        Some(each) if each <= size => {
            format!("SmallVec<[{}; {}]>", &name[4..name.len() - 1], size / each)
        }
        _ => "a SmallVec".into(),
    };
    let text = format!("99% fit in {size} bytes. Use an inline buffer, such as {example}");
    Some(family.proposal(AdviceKind::Inline, text, |member| up_to(member, size)))
}

/// The allocations that are known to be of at most `size` bytes.
fn up_to(member: Member<'_>, size: u64) -> f64 {
    let site = member.site;
    if site.size_range.1 <= size {
        return member.allocs();
    }
    let classes = SIZE_CLASSES.iter().zip(site.by_size);
    let within = classes.take_while(|&(&most, _)| most <= size);
    let mut count: u64 = within.map(|(_, count)| count).sum();
    if size >= Life::SMALL as u64 {
        count = count.max(member.evidence.life.small as u64);
    }
    count as f64
}
