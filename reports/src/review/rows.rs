//! One scenario's change, as rows that add up to it.

use std::collections::BTreeSet;

use boxscore_format::group::Totals;
use boxscore_format::results::{Metric, ScenarioResult};
use boxscore_format::{Origin, Place, Site};

use super::blame::{Blame, Share};
use super::deltas;
use super::diff::Diff;
use super::suspects::ChangedLine;
use crate::gate::{Change, Status, counted, percentage};

/// How one line changed what a scenario allocates of one type.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    /// Allocations, bytes and leaked bytes.
    pub(super) change: Totals,
    /// The line to look at. That is the changed one, if there is one.
    pub(super) place: Option<Place>,
    /// Others that could equally be the cause.
    other_places: Vec<Place>,
    pub(super) changed: Option<ChangedLine>,
    /// What allocates. A site that has gone has no file or line.
    pub(super) origin: Origin,
    has_gone: bool,
    /// For growth, the line that made the buffer.
    made_at: Option<Place>,
}

/// The rows that do most harm come first. There are none unless both sides have sites.
pub(crate) fn rows_of(change: &Change, after: &ScenarioResult, diffs: &[Diff]) -> Vec<Row> {
    let Some(before) = &change.before else {
        return Vec::new();
    };
    let has_moved = !change.movements.is_empty() || !change.growth.is_empty();
    if !(has_moved && before.has_sites() && after.has_sites()) {
        return Vec::new();
    }
    let (earlier, later) = if change.is_of_first_call() {
        (before.all_first_sites(), after.all_first_sites())
    } else {
        (&before.sites[..], &after.sites[..])
    };
    let deltas = deltas::between(earlier, later, diffs);
    let mut blame = Blame::new(after, diffs, &deltas);
    let mut rows = Vec::new();
    for delta in &deltas {
        for share in blame.share_out(delta) {
            rows.push(Row::of(share, delta.origin, later));
        }
    }
    rows.sort_by(|a, b| {
        let by_harm = harm(b.change, change).total_cmp(&harm(a.change, change));
        by_harm.then(b.change.allocs.total_cmp(&a.change.allocs))
    });
    rows
}

/// For each figure that made the scenario worse, the share of its rise that `part` is. Added up.
pub(super) fn harm(part: Totals, change: &Change) -> f64 {
    if !change.has_risen() {
        return 0.0;
    }
    let mut harm = 0.0;
    for moved in &change.movements {
        let rise = moved.after.high - moved.before.high;
        let is_explained = moved.metric.steady_twin().is_some() == change.is_of_first_call();
        if moved.status == Status::Worse && is_explained && rise > 0.0 {
            harm += moved.metric.of_sites(part).max(0.0) / rise;
        }
    }
    harm
}

/// Such as `+1 allocation (+33%), +3 bytes (+60%)`. The percentages are of the whole scenario.
pub(super) fn amounts(part: Totals, change: &Change) -> String {
    let amount = |metric: Metric, noun: &str| {
        let figure = metric.of_sites(part);
        let sign = if figure > 0.0 { "+" } else { "" };
        let text = format!("{sign}{}", counted(figure, noun));
        let whole = change.before.as_ref().map(|before| before.figure(metric));
        match whole.and_then(|whole| percentage(figure, whole)) {
            Some(percent) => format!("{text} ({percent})"),
            None => text,
        }
    };
    if change.is_of_first_call() {
        let allocs = amount(Metric::FirstAllocs, "allocation");
        let bytes = amount(Metric::FirstBytes, "byte");
        return format!("{allocs}, {bytes} in the first call");
    }
    let mut phrases = vec![
        amount(Metric::Allocs, "allocation"),
        amount(Metric::Bytes, "byte"),
    ];
    if part.leaked_bytes != 0.0 {
        phrases.push(amount(Metric::Leak, "leaked byte"));
    }
    phrases.join(", ")
}

impl Row {
    fn of(share: Share<'_>, any_origin: &Origin, all_sites: &[Site<f64>]) -> Row {
        let sites = likeliest(share.sites, share.change);
        let origin = sites.first().map_or(any_origin, |site| &site.origin);
        let mut origin = origin.clone();
        if sites.is_empty() {
            origin.file = None;
            origin.line = None;
        }
        let mut places = Vec::from_iter(share.lines.iter().map(|line| line.place.clone()));
        if places.is_empty() {
            let lines = sites.iter().filter_map(|site| site.origin.own_line());
            places.extend(BTreeSet::from_iter(lines));
        }
        let made_at = match sites.first() {
            Some(site) => site.made_at.as_deref().cloned(),
            None => maker_of(&origin, all_sites),
        };
        let mut places = places.into_iter();
        Row {
            change: share.change,
            place: places.next(),
            other_places: places.collect(),
            changed: share.lines.into_iter().next(),
            has_gone: sites.is_empty(),
            origin,
            made_at,
        }
    }

    /// What allocates and where, in words, and how much that changed.
    pub(crate) fn cause(&self) -> (String, Totals) {
        (format!("{}: {}", self.location(), self.what()), self.change)
    }

    /// All of it on one line.
    pub(crate) fn describe(&self, change: &Change) -> String {
        let (cause, part) = self.cause();
        format!("{cause}: {}", amounts(part, change))
    }

    /// Such as `src/a.rs:7 in Parser::key (changed)`.
    pub(super) fn location(&self) -> String {
        const MOST_OTHERS: usize = 3;

        let function = match &self.changed {
            Some(changed) => Some(&changed.function),
            None => self.origin.function.as_ref(),
        };
        let function = function.map(|name| format!(" in {name}"));
        let function = function.unwrap_or_default();
        let Some(place) = &self.place else {
            return match (self.has_gone, function.is_empty()) {
                (true, _) => format!("No longer{function}"),
                (false, true) => "An unknown line".into(),
                (false, false) => format!("Somewhere{function}"),
            };
        };
        let mut text = place.to_string();
        for other in self.other_places.iter().take(MOST_OTHERS) {
            if other.file == place.file {
                text += &format!(" or :{}", other.line);
            } else {
                text += &format!(" or {other}");
            }
        }
        if self.other_places.len() > MOST_OTHERS {
            text += " or another";
        }
        let mark = match &self.changed {
            Some(changed) if changed.text.is_none() => " (a line was removed)",
            Some(_) => " (changed)",
            None => "",
        };
        format!("{text}{function}{mark}")
    }

    /// Such as `String, through copy at src/util.rs:4`.
    pub(super) fn what(&self) -> String {
        let mut text = self.origin.action();
        if let (Some(changed), Some(allocates)) = (&self.changed, self.origin.own_line())
            && changed.place != allocates
        {
            match &self.origin.function {
                Some(function) if *function != changed.function => {
                    text += &format!(", through {function} at {allocates}");
                }
                _ => text += &format!(" at {allocates}"),
            }
        }
        if let Some(made_at) = &self.made_at
            && Some(made_at) != self.place.as_ref()
        {
            text += &format!(", made at {made_at}");
        }
        text
    }
}

/// The sites that could be the cause, by line. Only one that leaks can explain a leak.
fn likeliest(mut sites: Vec<&Site<f64>>, change: Totals) -> Vec<&Site<f64>> {
    if change.leaked_bytes > 0.0 && sites.iter().any(|site| site.leaked_bytes > 0.0) {
        sites.retain(|site| site.leaked_bytes > 0.0);
    }
    sites.sort_by_key(|site| (&site.origin.file, site.origin.line, site.origin.grows));
    sites
}

/// For growth that has gone: the one line of that function that still makes such a buffer.
fn maker_of(growth: &Origin, sites: &[Site<f64>]) -> Option<Place> {
    let is_growth = |origin: &Origin| origin.action() != origin.label();
    let origins = sites.iter().map(|site| &site.origin);
    let makers = origins.filter(|origin| {
        origin.function == growth.function
            && origin.best_type() == growth.best_type()
            && !is_growth(origin)
    });
    let mut lines = BTreeSet::from_iter(makers.filter_map(Origin::own_line));
    if is_growth(growth) && lines.len() == 1 {
        lines.pop_first()
    } else {
        None
    }
}
