//! What a site's owner could change, and how many allocations that saves.

use super::origin::Place;

/// A change that avoids some of a site's allocations. It is worked out from what was recorded.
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
    /// It is exact for [`AdviceKind::Reserve`], and otherwise the most that can be saved.
    pub saves: f64,
    /// What to do, such as `Vec::with_capacity(128)`.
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
    /// A small box is freed before the next is made. Keep the value on the stack.
    Unbox,
    /// Many equal boxes live as long as their collection. Store the values.
    Flatten,
    /// A buffer is made and freed again and again. Hoist it and clear it.
    Reuse,
    /// A copy dies at once. Borrow the original.
    Borrow,
    /// Buffers stay small. Keep them inline.
    Inline,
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
        }
    }
}
