//! Splits one scenario's change into rows, one for each cause. The rows add up to the change.

use std::collections::BTreeSet;

use boxscore_format::group::Totals;
use boxscore_format::results::{Metric, ScenarioResult};
use boxscore_format::{Origin, Place, Site};

use super::blame::{Blame, Share};
use super::deltas;
use super::diff::Diff;
use super::reasons::{self, Reason};
use super::source::function_name;
use super::suspects::ChangedLine;
use crate::gate::{Change, Status, percentage, signed_count};

/// How one source line changed a scenario's allocations of one type.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    /// How far the figures moved.
    pub(crate) change: Totals,
    /// The line to blame, followed by any that are equally likely. These are changed lines if the
    /// allocation was traced to any, and otherwise the lines that allocate.
    pub(super) places: Vec<Place>,
    pub(super) changed: Option<ChangedLine>,
    /// What is allocated, and where. The file and line are `None` if the site no longer exists.
    pub(super) origin: Origin,
    has_gone: bool,
    /// The text of the [`Reason`], if the cause is a type's size or a dependency's version.
    reason: Option<String>,
    /// Whether `changed` is a guess: the line is on no allocation's stack, and is blamed only
    /// because its function is one of the few that were edited.
    is_by_elimination: bool,
    /// If the allocation grows a buffer, the line that made the buffer.
    made_at: Option<Place>,
}

/// Splits `change` into rows by cause, most harmful first. Empty if no figure moved, or if either
/// run lacks sites.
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
    let terms = deltas::Terms {
        has_peaks: is_about_peak(change, before),
        ignores_shrinks: before.shrinks.is_some() && after.shrinks.is_some(),
    };
    let deltas = deltas::between(earlier, later, diffs, terms);
    let mut blame = Blame::new(after, diffs, &deltas);
    let mut rows = Vec::new();
    for delta in &deltas {
        for share in blame.share_out(delta) {
            let mut row = Row::of(share, delta.origin, later);
            let is_explained = row.changed.as_ref().is_some_and(|line| line.is_new_call)
                && row.change.allocs != 0.0;
            if !is_explained {
                let reason = reasons::resized(delta, diffs).filter(|_| row.change.allocs == 0.0);
                row.give(reason.or_else(|| reasons::dependency(delta, [before, after], diffs)));
            }
            rows.push(row);
        }
    }
    let is_harmful = |row: &Row| harm(row.change, change) > 0.0;
    let has_cause = rows.iter().any(|row| is_harmful(row) && row.is_of_change());
    if !has_cause && change.has_risen() && after.repeats().is_none() {
        let lines = reasons::bystanders(after, diffs);
        for row in rows.iter_mut().filter(|row| is_harmful(row)) {
            row.lay_on(&lines);
        }
    }
    rows.sort_by(|a, b| {
        let by_harm = harm(b.change, change).total_cmp(&harm(a.change, change));
        by_harm.then(b.change.allocs.total_cmp(&a.change.allocs))
    });
    rows
}

/// Whether to compare how many bytes each line held at the peak. Any change can shift the moment of
/// the peak, and so every line's bytes at that moment. They are therefore compared only if the peak
/// is the figure that moved worst. A result from a baseline, recognised by having no frames, does
/// not record these bytes.
fn is_about_peak(change: &Change, before: &ScenarioResult) -> bool {
    let worst = change.movements.first();
    !before.frames.is_empty() && worst.is_some_and(|moved| moved.metric == Metric::Peak)
}

/// Whether a line that the change wrote makes a scenario allocate more. An edit that only adds an
/// argument to a call or a signature does not count.
pub fn has_risen_at_changed_line(change: &Change, after: &ScenarioResult, diff: &Diff) -> bool {
    let is_written = |row: &&Row| {
        let is_cause = |line: &ChangedLine| {
            let is_signature = line.text.as_deref().and_then(function_name).is_some();
            line.is_new_call
                || (!is_signature && row.origin.function.as_ref() == Some(&line.function))
        };
        row.reason.is_some()
            || (!row.is_by_elimination && row.changed.as_ref().is_some_and(is_cause))
    };
    let rows = rows_of(change, after, std::slice::from_ref(diff));
    rows.iter()
        .filter(is_written)
        .any(|row| harm(row.change, change) > 0.0)
}

/// Scores how much of the rise in `change` is due to `part`. Each figure that got worse adds the
/// fraction of its rise that `part` accounts for, so the score can exceed 1.
pub(super) fn harm(part: Totals, change: &Change) -> f64 {
    if !change.has_risen() {
        return 0.0;
    }
    let mut harm = 0.0;
    for moved in &change.movements {
        let rise = moved.rise();
        let is_explained = moved.metric.steady_twin().is_some() == change.is_of_first_call();
        if moved.status == Status::Worse && is_explained && rise > 0.0 {
            harm += moved.metric.of_sites(part).max(0.0) / rise;
        }
    }
    harm
}

/// Describes `part`, as in `+1 allocation (+33%), +3 bytes (+60%)`. The percentages are of the
/// whole scenario's earlier figures.
pub(super) fn amounts(part: Totals, change: &Change) -> String {
    let amount = |metric: Metric, noun: &str| {
        let figure = metric.of_sites(part);
        let text = signed_count(figure, noun);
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
    let allocs = amount(Metric::Allocs, "allocation");
    let mut text = format!("{allocs}, {}", amount(Metric::Bytes, "byte"));
    if part.leaked_bytes != 0.0 {
        text += &format!(", {}", amount(Metric::Leak, "leaked byte"));
    }
    text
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
        Row {
            change: share.change,
            places,
            changed: share.lines.into_iter().next(),
            has_gone: sites.is_empty(),
            reason: None,
            is_by_elimination: false,
            origin,
            made_at,
        }
    }

    fn give(&mut self, reason: Option<Reason>) {
        if let Some(reason) = reason {
            self.places = Vec::from_iter(reason.place.or(self.origin.own_line()));
            self.changed = None;
            self.reason = Some(reason.text);
        }
    }

    fn lay_on(&mut self, lines: &[ChangedLine]) {
        if let Some(first) = lines.first() {
            self.places = lines.iter().map(|line| line.place.clone()).collect();
            self.changed = Some(first.clone());
            self.is_by_elimination = true;
        }
    }

    /// Whether the row's cause was traced to an edit: a changed line, a resized type or an upgraded
    /// dependency. If not, the row can only name the line that allocates.
    pub(super) fn is_of_change(&self) -> bool {
        self.changed.is_some() || self.reason.is_some()
    }

    /// The line to blame, and what allocates.
    pub(crate) fn cause(&self) -> String {
        format!("{}: {}", self.location(), self.what())
    }

    /// Such as `src/a.rs:7 in Parser::key (changed)`.
    pub(super) fn location(&self) -> String {
        const MOST_OTHERS: usize = 3;

        if let Some(reason) = &self.reason {
            return reason.clone();
        }
        let function = match &self.changed {
            Some(changed) => Some(&changed.function),
            None => self.origin.function.as_ref(),
        };
        let function = function.map(|name| format!(" in {name}"));
        let function = function.unwrap_or_default();
        let Some((place, others)) = self.places.split_first() else {
            return match (self.has_gone, function.is_empty()) {
                (true, _) => format!("No longer{function}"),
                (false, true) => "An unknown line".into(),
                (false, false) => format!("Somewhere{function}"),
            };
        };
        let mut text = place.to_string();
        for other in others.iter().take(MOST_OTHERS) {
            if other.file == place.file {
                text += &format!(" or :{}", other.line);
            } else {
                text += &format!(" or {other}");
            }
        }
        if others.len() > MOST_OTHERS {
            text += " or another";
        }
        let mark = match &self.changed {
            Some(changed) if changed.text.is_none() => " (a line was removed)",
            Some(changed) if changed.is_added && others.is_empty() => " (added)",
            Some(_) => " (changed)",
            None => "",
        };
        format!("{text}{function}{mark}")
    }

    /// Such as `String, through copy at src/util.rs:4`.
    pub(super) fn what(&self) -> String {
        let mut text = self.origin.action();
        if let Some(allocates) = self.origin.own_line() {
            let elsewhere = self.changed.as_ref().filter(|line| line.place != allocates);
            if let Some((changed, function)) = elsewhere.zip(self.origin.function.as_ref())
                && *function != changed.function
            {
                text += &format!(", through {function}");
            }
            if elsewhere.is_some() || self.reason.is_some() {
                text += &format!(" at {allocates}");
            }
        }
        if let Some(made_at) = &self.made_at
            && Some(made_at) != self.places.first()
        {
            text += &format!(", made at {made_at}");
        }
        text
    }
}

/// The sites that could cause `change`, sorted by line. For a leak, those that leak are preferred.
fn likeliest(mut sites: Vec<&Site<f64>>, change: Totals) -> Vec<&Site<f64>> {
    if change.leaked_bytes > 0.0 && sites.iter().any(|site| site.leaked_bytes > 0.0) {
        sites.retain(|site| site.leaked_bytes > 0.0);
    }
    sites.sort_by_key(|site| (&site.origin.file, site.origin.line, site.origin.grows));
    sites
}

/// For a site that no longer exists, finds the line that creates the buffer which the site grew.
/// `None` if `growth` did not grow a buffer. Also `None` unless exactly one line of the same
/// function creates a buffer of that type.
fn maker_of(growth: &Origin, sites: &[Site<f64>]) -> Option<Place> {
    let is_growth = |origin: &Origin| origin.action() != origin.label();
    let origins = sites.iter().map(|site| &site.origin);
    let makers = origins.filter(|origin| {
        origin.function == growth.function
            && origin.best_type() == growth.best_type()
            && !is_growth(origin)
    });
    let mut lines = BTreeSet::from_iter(makers.filter_map(Origin::own_line));
    let is_plain = is_growth(growth) && lines.len() == 1;
    lines.pop_first().filter(|_| is_plain)
}
