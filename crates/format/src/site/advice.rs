//! Advice that earlier releases put in their results. It is only read from saved results now.

use super::origin::Place;

/// A change that an earlier release proposed for a site. Some such changes break code.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Advice {
    /// The sort of change, such as `reserve`.
    pub kind: String,
    /// The site's share of the allocations that the change was to save.
    pub saves: f64,
    /// The change, in words.
    pub text: String,
    /// The line to change, if that is not the site's own.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub at: Option<Place>,
}
