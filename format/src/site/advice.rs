//! What a site's owner could change, and how many allocations that saves.

use super::origin::Place;

/// A change that avoids some of a site's allocations. The recording and the source agree on it.
///
/// ```
/// # fn print(advice: &boxscore_format::Advice) {
/// println!("{}: {} saves {}", advice.kind.name(), advice.text, advice.saves);
/// # }
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Advice {
    /// The sort of change.
    pub kind: AdviceKind,
    /// This site's share of the allocations saved, in the unit of its `allocs`.
    pub saves: f64,
    /// What to do, and what that does to bytes and to the peak.
    pub text: String,
    /// The line to change, if that is not the site's own. One buffer may grow on several.
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "Option::is_none")
    )]
    pub at: Option<Place>,
}

/// The sorts of [`Advice`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
#[non_exhaustive]
pub enum AdviceKind {
    /// A buffer grows in steps. Ask for its capacity first.
    #[default]
    Reserve,
    /// A box is only borrowed. Keep the value on the stack.
    Unbox,
    /// Only the results of earlier releases have this: store the values, and not boxes of them.
    Flatten,
    /// A buffer is made and freed again and again. Hoist it and clear it.
    Reuse,
    /// A copy is only read. Use the original.
    Borrow,
    /// A string is known to be tiny. Keep it on the stack.
    Inline,
    /// Text is formatted only to be appended. Write it where it goes.
    Write,
    /// A default or an error is made, and then not needed. Make it only when it is.
    Defer,
    /// Items are collected only to be gone through. Use the iterator.
    Iterate,
}

impl AdviceKind {
    /// As `results.json` has it.
    pub fn name(self) -> &'static str {
        match self {
            AdviceKind::Reserve => "reserve",
            AdviceKind::Unbox => "unbox",
            AdviceKind::Flatten => "flatten",
            AdviceKind::Reuse => "reuse",
            AdviceKind::Borrow => "borrow",
            AdviceKind::Inline => "inline",
            AdviceKind::Write => "write",
            AdviceKind::Defer => "defer",
            AdviceKind::Iterate => "iterate",
        }
    }
}
