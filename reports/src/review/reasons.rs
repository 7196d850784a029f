//! Finds causes that are on no allocation's call stack: a type whose size changed, an upgraded
//! dependency, or a changed line that only affects what other lines do.

use std::collections::BTreeSet;

use boxscore_format::results::{ScenarioResult, is_box};
use boxscore_format::text::number;
use boxscore_format::{Place, Site};

use super::deltas::Delta;
use super::diff::Diff;
use super::source::{is_name, tokens};
use super::suspects::ChangedLine;

/// If more functions than this were edited, blaming them for a rise would be a guess.
const MOST_CANDIDATES: usize = 3;

/// The cause of a change, where that is not an edited line on the allocation's stack.
#[derive(Clone, Debug)]
pub(super) struct Reason {
    /// Such as `Node grew from 24 to 272 bytes (src/a.rs:3)`.
    pub(super) text: String,
    /// The edited line in the type's declaration or in the lock file, if it is known.
    pub(super) place: Option<Place>,
}

/// Explains `delta` by a change in the size of the allocated type. `None` if the size is the same
/// in both runs, or is not known.
pub(super) fn resized(delta: &Delta<'_>, diffs: &[Diff]) -> Option<Reason> {
    let ((name, before), (_, after)) = (value_of(&delta.before)?, value_of(&delta.sites)?);
    if before == after {
        return None;
    }
    let verb = if after > before { "grew" } else { "shrank" };
    let declared = |word| diffs.iter().find_map(|diff| diff.edit_in_declaration(word));
    let [from, to] = [before, after].map(|size| number(size as f64));
    let mut text = format!("{name} {verb} from {from} to {to} bytes");
    let place = tokens(name).filter(is_name).find_map(declared);
    text.extend(place.iter().map(|place| format!(" ({place})")));
    Some(Reason { text, place })
}

/// The name and the size in bytes of the type that `sites` allocate. `None` if no site shows the
/// size, or if the sites disagree.
fn value_of<'a>(sites: &[&'a Site<f64>]) -> Option<(&'a str, u64)> {
    let of_site = |site: &&'a Site<f64>| {
        let name = site.origin.type_name.as_deref()?;
        // The size of a box is the size of its type, except for a slice or a string, where it
        // depends on the length.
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

/// The reason to give if `delta`'s stacks pass through a dependency whose version has changed.
/// `before` and `after` are the scenarios that have the frames of those stacks.
pub(super) fn dependency(
    delta: &Delta<'_>,
    [before, after]: [&ScenarioResult; 2],
    diffs: &[Diff],
) -> Option<Reason> {
    let upgrades = &diffs.first()?.upgrades;
    let later = delta.sites.iter().flat_map(|site| after.stack(site));
    let earlier = delta.before.iter().flat_map(|site| before.stack(site));
    let frames = later.chain(earlier);
    let mut foreign = frames.filter(|frame| !frame.own && !frame.is_std());
    let upgrade = foreign.find_map(|frame| upgrades.iter().find(|upgrade| upgrade.has(frame)))?;
    Some(Reason {
        text: format!("{} ({})", upgrade.text, upgrade.place),
        place: Some(upgrade.place.clone()),
    })
}

/// The lines to blame when a rise cannot be traced to any changed line: the first changed line of
/// each edited function. If some of those functions are on the scenario's stacks, only they count.
/// Empty if more than `MOST_CANDIDATES` functions remain.
pub(super) fn bystanders(scenario: &ScenarioResult, diffs: &[Diff]) -> Vec<ChangedLine> {
    let Some(diff) = diffs.first() else {
        return Vec::new();
    };
    let mut all = diff.edited_functions();
    let is_on_a_stack = |(place, name): &(Place, &str)| {
        scenario.frames.iter().any(|frame| {
            frame.file.as_ref() == Some(&place.file)
                && frame.function.rsplit("::").next() == Some(name)
        })
    };
    if all.iter().any(is_on_a_stack) {
        all.retain(is_on_a_stack);
    }
    if all.len() > MOST_CANDIDATES {
        return Vec::new();
    }
    let line = |(place, function)| ChangedLine::at(place, function, diff);
    all.into_iter().map(line).collect()
}
