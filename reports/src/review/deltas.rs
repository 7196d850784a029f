//! Finds the allocation sites whose figures changed. Line numbers are ignored and renames are
//! followed, so code that only moved or was renamed is not reported.

use std::collections::{BTreeMap, HashMap, HashSet};

use boxscore_format::group::Totals;
use boxscore_format::{Kind, Origin, Site};

use super::diff::{Diff, EditKind};

/// How the allocations of one kind and type, in one function, changed.
pub(super) struct Delta<'a> {
    pub(super) change: Totals,
    /// The later run's sites that contributed to `change`. Sites are grouped by the library
    /// function that they call, and a group is kept only if it moved in the same direction as
    /// `change`. Empty if the sites no longer exist.
    pub(super) sites: Vec<&'a Site<f64>>,
    /// The earlier run's sites with the same function, kind and type.
    pub(super) before: Vec<&'a Site<f64>>,
    /// The origin of the first of `sites`, or else of a site that has gone.
    pub(super) origin: &'a Origin,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key<'a> {
    function: Option<&'a str>,
    kind: Kind,
    type_name: Option<&'a str>,
}

/// A group of sites in the earlier run and in the later run.
#[derive(Default)]
struct Sides<'a> {
    before: Vec<&'a Site<f64>>,
    after: Vec<&'a Site<f64>>,
}

/// What a comparison of sites takes into account.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    /// Whether to also compare how many bytes each site held at the moment of the peak.
    pub(super) has_peaks: bool,
    /// Whether to leave out each `realloc` that only made a block smaller.
    pub(super) ignores_shrinks: bool,
}

impl<'a> Sides<'a> {
    /// Groups the sites of both runs by `key`.
    fn split<K: Ord>(&self, key: impl Fn(&'a Site<f64>) -> K) -> BTreeMap<K, Sides<'a>> {
        let mut parts = BTreeMap::<K, Sides<'a>>::new();
        for &site in &self.before {
            parts.entry(key(site)).or_default().before.push(site);
        }
        for &site in &self.after {
            parts.entry(key(site)).or_default().after.push(site);
        }
        parts
    }

    fn change(&self, terms: Terms) -> Totals {
        let [before, after] = [&self.before, &self.after].map(|sites| {
            let mut totals = Totals::of(sites.iter().copied());
            for site in sites.iter().filter(|_| terms.ignores_shrinks) {
                totals.allocs -= site.shrinks[0] as f64;
                totals.bytes -= site.shrinks[1] as f64;
            }
            totals.without_samples().tidy()
        });
        let mut change = (after - before).tidy();
        if !terms.has_peaks {
            change.peak_bytes = 0.0;
        }
        change
    }
}

/// Picks the figure that best describes `change`, and returns a function that reads it. That is the
/// first that is not zero among allocations, bytes, leaked bytes and peak. `None` if all four are
/// zero.
pub(super) fn leading_figure(change: Totals) -> Option<fn(Totals) -> f64> {
    let figures: [fn(Totals) -> f64; 4] = [
        |totals| totals.allocs,
        |totals| totals.bytes,
        |totals| totals.leaked_bytes,
        |totals| totals.peak_bytes,
    ];
    figures.into_iter().find(|figure| figure(change) != 0.0)
}

/// What changed between two lists of sites. The deltas add up to the change in the whole.
pub(super) fn between<'a>(
    before: &'a [Site<f64>],
    after: &'a [Site<f64>],
    diffs: &[Diff],
    terms: Terms,
) -> Vec<Delta<'a>> {
    let key_of = |site: &'a Site<f64>| Key {
        function: site.origin.function.as_deref(),
        kind: site.origin.kind,
        type_name: site.origin.best_type(),
    };
    let own = |sites: &'a [Site<f64>]| sites.iter().filter(|site| !site.foreign).collect();
    let all = Sides {
        before: own(before),
        after: own(after),
    };
    let mut changed = Vec::new();
    for (key, sides) in all.split(key_of) {
        let change = sides.change(terms);
        if change != Totals::default() {
            changed.push(Changed { key, sides, change });
        }
    }

    let functions = |sites: &'a [Site<f64>]| sites.iter().map(key_of).map(|key| key.function);
    let moves = Moves {
        functions_before: functions(before).collect(),
        functions_after: functions(after).collect(),
        diffs,
        terms,
    };
    moves.follow(&mut changed);
    changed.iter().filter_map(|one| one.delta(terms)).collect()
}

struct Changed<'a> {
    key: Key<'a>,
    sides: Sides<'a>,
    change: Totals,
}

impl<'a> Changed<'a> {
    fn delta(&self, terms: Terms) -> Option<Delta<'a>> {
        let figure = leading_figure(self.change)?;
        let by_call = self.sides.split(|it| (&it.origin.call, it.origin.grows));
        let mut same_way = Vec::from_iter(by_call.into_values());
        same_way.retain(|sides| figure(sides.change(terms)) * figure(self.change) > 0.0);

        let sites = Vec::from_iter(same_way.iter().flat_map(|sides| &sides.after).copied());
        let gone = same_way.iter().flat_map(|sides| &sides.before);
        // Because of rounding, `same_way` can be empty. Any site then supplies the origin.
        let any = self.sides.after.iter().chain(&self.sides.before);
        let origin = &sites.iter().chain(gone).chain(any).next()?.origin;
        Some(Delta {
            change: self.change,
            sites,
            before: self.sides.before.clone(),
            origin,
        })
    }
}

/// Recognises code that was moved or renamed, which would otherwise show as a fall in one place and
/// an unrelated rise in another.
struct Moves<'a, 'b> {
    functions_before: HashSet<Option<&'a str>>,
    functions_after: HashSet<Option<&'a str>>,
    diffs: &'b [Diff],
    terms: Terms,
}

impl<'a> Moves<'a, '_> {
    /// Merges each entry that fell into the entry that rose because the same code is now there,
    /// under another function or type name.
    fn follow(&self, changed: &mut [Changed<'a>]) {
        /// At most this many pairs of a fall and a rise are compared, to limit the time.
        const MOST_PAIRS: usize = 1_000_000;

        // The first pass joins a fall and a rise of equal size, which a hash table finds quickly.
        let size = |one: &Changed<'a>| {
            let Totals { allocs, bytes, .. } = one.change;
            let amounts = [allocs, bytes].map(|amount| amount.abs().to_bits());
            (one.key.kind, one.key.type_name, amounts)
        };
        let (falls, rises) = falls_and_rises(changed);
        let mut by_size = HashMap::<_, Vec<_>>::new();
        for to in rises {
            by_size.entry(size(&changed[to])).or_default().push(to);
        }
        for from in falls {
            let equal = by_size.get_mut(&size(&changed[from]));
            let is_same = |to: &mut usize| self.is_same_code(&changed[from], &changed[*to]);
            if let Some(to) = equal.and_then(|rises| rises.pop_if(is_same)) {
                self.join(changed, from, to);
            }
        }

        // The second pass joins each remaining fall with the rise that is nearest to it in size.
        let (falls, rises) = falls_and_rises(changed);
        for &from in falls.iter().take(MOST_PAIRS / rises.len().max(1)) {
            let fall = &changed[from];
            let left_over = |&&to: &&usize| {
                let sum = changed[to].change.zip(fall.change, |a, b| (a + b).abs());
                (sum.allocs.to_bits(), sum.bytes.to_bits())
            };
            let fitting = rises
                .iter()
                .filter(|&&to| self.is_same_code(fall, &changed[to]));
            if let Some(&to) = fitting.min_by_key(left_over) {
                self.join(changed, from, to);
            }
        }
    }

    /// Moves the sites of `from` to `to`, so that only their net change is left.
    fn join(&self, changed: &mut [Changed<'_>], from: usize, to: usize) {
        let moved = std::mem::take(&mut changed[from].sides);
        changed[from].change = Totals::default();
        let joined = &mut changed[to];
        joined.sides.before.extend(moved.before);
        joined.sides.after.extend(moved.after);
        joined.change = joined.sides.change(self.terms);
    }

    fn is_same_code(&self, fall: &Changed<'_>, rise: &Changed<'_>) -> bool {
        if fall.key.kind != rise.key.kind || rise.change.allocs <= 0.0 {
            return false;
        }
        let cancels = (fall.change + rise.change).tidy() == Totals::default();
        if fall.key.type_name != rise.key.type_name {
            // The type may have been renamed. Renaming a function also renames its closures' types.
            return cancels && fall.sides.after.is_empty() && rise.sides.before.is_empty();
        }
        let is_new = !self.functions_before.contains(&rise.key.function);
        let has_gone = !self.functions_after.contains(&fall.key.function);
        let calls = HashSet::<_>::from_iter(fall.sides.before.iter().map(|site| &site.origin.call));
        let mut later = rise.sides.after.iter();
        let has_same_call = later.any(|site| calls.contains(&site.origin.call));
        cancels || (is_new && has_same_call && (has_gone || self.has_moved_line(rise)))
    }

    fn has_moved_line(&self, rise: &Changed<'_>) -> bool {
        let sites = rise.sides.after.iter();
        let mut places = sites.filter_map(|site| site.origin.own_line());
        places.any(|place| {
            let mut edits = self.diffs.iter().filter_map(|diff| diff.edit_at(&place));
            edits.any(|edit| edit.kind == EditKind::Moved)
        })
    }
}

/// The indexes of the entries whose allocations fell, and of those whose allocations rose.
fn falls_and_rises(changed: &[Changed<'_>]) -> (Vec<usize>, Vec<usize>) {
    let moved = (0..changed.len()).filter(|&index| changed[index].change.allocs != 0.0);
    moved.partition(|&index| changed[index].change.allocs < 0.0)
}
