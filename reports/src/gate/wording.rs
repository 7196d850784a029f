//! Puts a comparison into words, for the terminal, Markdown, annotations and the HTML report.

use std::fmt;

use boxscore_format::results::{Metric, ScenarioResult};
use boxscore_format::text::{count, number, range, sizes};

use super::change::{Change, Comparison, GrowthChange, Movement, Status};

/// Such as `+1` or `-2,048`.
pub(crate) fn signed(change: f64) -> String {
    format!("{}{}", if change > 0.0 { "+" } else { "" }, number(change))
}

/// `change` as a percentage of `of`, such as `+33%`. `None` if either is zero.
pub(crate) fn percentage(change: f64, of: f64) -> Option<String> {
    let percent = 100.0 * change / of;
    if percent == 0.0 || !percent.is_finite() {
        return None;
    }
    // A change below 1% keeps one significant digit, so that it does not round to 0%.
    let scale = 10_f64.powf(-percent.abs().log10().floor()).clamp(1.0, 1e6);
    Some(format!("{}%", signed((percent * scale).round() / scale)))
}

/// Such as `+1 byte` or `-2,048 bytes`.
pub(crate) fn signed_count(change: f64, noun: &str) -> String {
    let sign = if change > 0.0 { "+" } else { "" };
    format!("{sign}{}", count(change, noun))
}

/// Such as `+1, +33%`.
pub(crate) fn difference(before: f64, after: f64) -> String {
    match percentage(after - before, before) {
        Some(percent) => format!("{}, {percent}", signed(after - before)),
        None => signed(after - before),
    }
}

impl Status {
    /// The word for this status in a verdict, such as `worse`.
    pub fn name(self) -> &'static str {
        match self {
            Status::Failed => "failed",
            Status::Worse => "worse",
            Status::Mixed => "mixed",
            Status::OverBudget => "over budget",
            Status::NotJudged => "not judged",
            Status::Edited => "edited",
            Status::Varies => "unstable",
            Status::New => "new",
            Status::Gone => "gone",
            Status::Traded => "traded",
            Status::Better => "better",
            Status::Tolerated => "within tolerance",
        }
    }
}

impl Movement {
    /// Such as `+1, +33%`.
    pub fn difference(&self) -> String {
        difference(self.before.high, self.after.high)
    }

    fn in_full(&self, unit: &str) -> String {
        let [before, after] = [self.before, self.after].map(range);
        format!("{before} -> {after} {unit} ({})", self.difference())
    }

    /// Such as `peak +60%`.
    fn in_brief(&self) -> String {
        let change = self.rise();
        let amount = percentage(change, self.before.high).unwrap_or_else(|| signed(change));
        let name = match self.metric {
            Metric::FirstAllocs => "first call's allocations",
            Metric::FirstBytes => "first call's bytes",
            metric => metric.key(),
        };
        format!("{name} {amount}")
    }
}

impl Change {
    /// Says on one line how the scenario changed.
    pub fn headline(&self) -> String {
        let mut phrases = self.movement_phrases();
        phrases.extend(self.growth.iter().map(GrowthChange::to_string));
        let figures = phrases.join(", ");
        let notes = self.notes.join("; ");
        match self.status {
            Status::New => "is new".into(),
            Status::Gone => "has gone".into(),
            Status::Failed => "failed".into(),
            Status::OverBudget => notes,
            Status::Worse => figures,
            Status::NotJudged if figures.is_empty() => format!("not judged: {notes}"),
            Status::NotJudged => format!("not judged: {notes}. As it stands: {figures}"),
            Status::Edited if figures.is_empty() => "was edited".into(),
            Status::Varies if figures.is_empty() => "differs from run to run".into(),
            status => format!("{}: {figures}", status.name()),
        }
    }

    /// The headline, followed by the scenario's own figures if it is new, edited or gone.
    pub(crate) fn headline_with(&self, after: Option<&ScenarioResult>) -> String {
        let headline = self.headline();
        let stands_alone = matches!(self.status, Status::New | Status::Gone | Status::Edited);
        match after.or(self.before.as_ref()).filter(|_| stands_alone) {
            Some(scenario) => format!("{headline}: {} per call", sizes(scenario.per_call.into())),
            None => headline,
        }
    }

    /// A phrase for each figure that moved. Allocations and bytes come first, with their old and
    /// new values. Other figures usually move along with those two, so only their change is given,
    /// as in `peak +60%`. A leak and the figure that moved worst always have both values.
    fn movement_phrases(&self) -> Vec<String> {
        let Some(worst) = self.movements.first() else {
            return Vec::new();
        };
        let (count, size) = if self.is_of_first_call() {
            (Metric::FirstAllocs, Metric::FirstBytes)
        } else {
            (Metric::Allocs, Metric::Bytes)
        };
        let find = |metric| self.movements.iter().find(|moved| moved.metric == metric);
        let mut phrases = Vec::new();
        match (find(count), find(size)) {
            (Some(allocs), Some(bytes)) => {
                phrases.push(allocs.in_full(count.unit()));
                phrases.push(bytes.in_full("bytes"));
            }
            // This does not say that the bytes are the same, since they may have moved by too
            // little to be reported.
            (Some(allocs), None) => phrases.push(allocs.in_full(count.unit())),
            (None, Some(bytes)) => {
                phrases.push(bytes.in_full(size.unit()));
                phrases.push("in as many allocations".into());
            }
            (None, None) => {}
        }
        for moved in &self.movements {
            if moved.metric == count || moved.metric == size {
                continue;
            }
            if moved.metric == worst.metric || moved.metric == Metric::Leak {
                phrases.push(moved.in_full(moved.metric.unit()));
            } else {
                phrases.push(moved.in_brief());
            }
        }
        phrases
    }
}

impl fmt::Display for GrowthChange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, after) = (self.before.name(), self.after.name());
        write!(out, "growth of {}: {before} -> {after}", self.of)
    }
}

impl Comparison {
    /// Such as `Failed: 1 worse, 9 unchanged, against the baseline`.
    pub fn verdict(&self) -> String {
        let has_unjudged = self.changes.iter().any(|it| it.status == Status::NotJudged);
        let is_whole = self.left_out == 0 && self.unseen.is_empty() && !has_unjudged;
        let word = match (self.passed(), is_whole) {
            (false, _) => "Failed",
            (true, true) => "Passed",
            (true, false) => "Passed in part",
        };
        let verdict = format!("{word}: {}, against {}", self.tally(), self.against);
        match &self.acceptance {
            Some(acceptance) => format!("{verdict}. {acceptance}"),
            None => verdict,
        }
    }

    /// Such as `1 worse, 9 unchanged`.
    pub fn tally(&self) -> String {
        let mut counts = String::new();
        for group in self.changes.chunk_by(|a, b| a.status == b.status) {
            let count = number(group.len() as f64);
            counts += &format!("{count} {}, ", group[0].status.name());
        }
        counts += &format!("{} unchanged", number(self.unchanged as f64));
        if let lines @ 1_usize.. = self.unseen.iter().map(|unseen| unseen.count).sum() {
            counts += &format!(", {} not seen to run", count(lines as f64, "changed line"));
        }
        counts
    }

    /// A sentence for each thing that the verdict does not cover.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = Vec::new();
        for (was, now) in &self.build_differences {
            caveats.push(format!("The build differs: was {was}; now {now}."));
        }
        if self.left_out > 0 {
            caveats.push(format!(
                "Only a part was judged: a filter, a shard, or the choice of packages or features left out {}.",
                count(self.left_out as f64, "scenario")
            ));
        }
        if !self.skipped_targets.is_empty() {
            caveats.push(format!(
                "Skipped, since boxscore cannot run their harness: {}.",
                self.skipped_targets.join(", ")
            ));
        }
        if self.ungated > 0 {
            caveats.push(format!(
                "Not yet gated in {}: the first call, and the growth of bytes. \
                One side is from an earlier release; `cargo boxscore check --update` adds them.",
                count(self.ungated as f64, "scenario")
            ));
        }
        caveats
    }
}
