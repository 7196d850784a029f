//! Causes that are not a line on a stack: a type's size, a dependency's version, or a changed line
//! that only decides what other lines do.

use std::collections::BTreeSet;
use std::fmt;

use boxscore_format::results::{ScenarioResult, is_box};
use boxscore_format::text::number;
use boxscore_format::{Place, Site};

use super::deltas::Delta;
use super::diff::Diff;
use super::source::{is_name, tokens};
use super::suspects::ChangedLine;

/// With more candidates than this, naming them would be a guess.
const MOST_CANDIDATES: usize = 3;

/// What happened, where that is not an edit on the way to the allocation.
#[derive(Clone, Debug)]
pub(super) struct Reason {
    /// Such as `Node grew from 24 to 272 bytes`.
    text: String,
    /// The line that the change wrote, if that is known.
    pub(super) place: Option<Place>,
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(place) => write!(out, "{} ({place})", self.text),
            None => out.write_str(&self.text),
        }
    }
}

/// The reason to give if the type that `delta`'s blocks hold has changed its size.
pub(super) fn resized(delta: &Delta<'_>, diffs: &[Diff]) -> Option<Reason> {
    let ((name, before), (_, after)) = (value_of(&delta.before)?, value_of(&delta.sites)?);
    let verb = if after > before { "grew" } else { "shrank" };
    let declared = |word| diffs.iter().find_map(|diff| diff.edit_in_declaration(word));
    (before != after).then(|| Reason {
        text: format!(
            "{name} {verb} from {} to {} bytes",
            number(before as f64),
            number(after as f64)
        ),
        place: tokens(name).filter(is_name).find_map(declared),
    })
}

/// The type of the values that `sites` allocate, and the size of one, if they all agree.
fn value_of<'a>(sites: &[&'a Site<f64>]) -> Option<(&'a str, u64)> {
    let of_site = |site: &&'a Site<f64>| {
        let name = site.origin.type_name.as_deref()?;
        // A boxed slice or string is as large as its data.
        let is_sized = is_box(site)
            && !name.starts_with('[')
            && !["str", "CStr", "OsStr", "Path"].contains(&name);
        match (&site.value, site.size_range) {
            (_, (smallest, largest)) if is_sized && smallest == largest && largest > 0 => {
                Some((name, largest))
            }
            (Some(value), _) => Some((&*value.0, value.1)),
            _ => None,
        }
    };
    let values = BTreeSet::from_iter(sites.iter().filter_map(of_site));
    values.first().copied().filter(|_| values.len() == 1)
}

/// `delta`'s stacks pass through a dependency whose version has changed. `sides` have their frames.
pub(super) fn dependency(
    delta: &Delta<'_>,
    [before, after]: [&ScenarioResult; 2],
    diffs: &[Diff],
) -> Option<Reason> {
    let upgrades = &diffs.first()?.upgrades;
    let later = delta.sites.iter().flat_map(|site| after.stack(site));
    let earlier = delta.before.iter().flat_map(|site| before.stack(site));
    let mut frames = later
        .chain(earlier)
        .filter(|frame| !frame.own && !frame.is_std());
    let upgrade = frames.find_map(|frame| {
        let (name, _) = frame.function.split_once("::")?;
        let folder = frame
            .file
            .as_deref()
            .and_then(|file| file.split('/').next());
        upgrades.iter().find(|upgrade| upgrade.is_of(name, folder))
    })?;
    Some(Reason {
        text: upgrade.to_string(),
        place: Some(upgrade.place.clone()),
    })
}

/// The changed lines that can be behind a rise which none of them leads to, if they are few. Those
/// in a function that the scenario allocates under are likelier than any others.
pub(super) fn bystanders(scenario: &ScenarioResult, diffs: &[Diff]) -> Vec<ChangedLine> {
    let Some(diff) = diffs.first() else {
        return Vec::new();
    };
    let mut all = diff.edited_functions();
    let is_on_a_stack = |(place, name): &(Place, &str)| {
        let mut frames = scenario
            .frames
            .iter()
            .filter(|frame| frame.file.as_ref() == Some(&place.file));
        frames.any(|frame| frame.function.rsplit("::").next() == Some(name))
    };
    if all.iter().any(is_on_a_stack) {
        all.retain(is_on_a_stack);
    }
    let is_few = all.len() <= MOST_CANDIDATES;
    let lines = all.into_iter().filter(|_| is_few);
    lines
        .map(|(place, function)| ChangedLine::at(place, function, diff))
        .collect()
}
