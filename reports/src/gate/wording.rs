//! A comparison in words. The terminal, Markdown, annotations and the page all use these.

use std::fmt;

use boxscore_format::results::{Metric, ScenarioResult};
use boxscore_format::text::{number, range};

use super::change::{Change, Comparison, GrowthChange, Movement, Status};

/// Such as `+1` or `-2,048`.
pub(crate) fn signed(change: f64) -> String {
    format!("{}{}", if change > 0.0 { "+" } else { "" }, number(change))
}

/// Such as `+33%`. Nothing is a share of zero.
pub(crate) fn percentage(change: f64, of: f64) -> Option<String> {
    let percent = 100.0 * change / of;
    if percent == 0.0 || !percent.is_finite() {
        return None;
    }
    // A small change keeps one digit, so that it never reads as none.
    let scale = 10_f64.powf(-percent.abs().log10().floor()).clamp(1.0, 1e6);
    Some(format!("{}%", signed((percent * scale).round() / scale)))
}

/// Such as `1 scenario`, or `2 scenarios`.
pub(crate) fn counted(count: f64, noun: &str) -> String {
    let ending = if count.abs() == 1.0 { "" } else { "s" };
    format!("{} {noun}{ending}", number(count))
}

/// Such as `2 allocations of 16 bytes`.
pub(crate) fn sizes(allocs: f64, bytes: f64) -> String {
    format!(
        "{} of {}",
        counted(allocs, "allocation"),
        counted(bytes, "byte")
    )
}

impl Status {
    /// As it reads in a sentence.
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
        let change = self.after.high - self.before.high;
        match percentage(change, self.before.high) {
            Some(percent) => format!("{}, {percent}", signed(change)),
            None => signed(change),
        }
    }

    fn in_full(&self, unit: &str) -> String {
        let [before, after] = [self.before, self.after].map(range);
        format!("{before} -> {after} {unit} ({})", self.difference())
    }

    /// Such as `peak +60%`.
    fn in_brief(&self) -> String {
        let change = self.after.high - self.before.high;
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
    /// What became of it, on one line.
    pub fn headline(&self) -> String {
        let mut phrases = self.movement_phrases();
        phrases.extend(self.growth.iter().map(GrowthChange::to_string));
        let figures = phrases.join(", ");
        match self.status {
            Status::New => "is new".into(),
            Status::Gone => "has gone".into(),
            Status::Failed => "failed".into(),
            Status::OverBudget => self.notes.join("; "),
            Status::Worse => figures,
            Status::NotJudged if figures.is_empty() => {
                format!("not judged: {}", self.notes.join("; "))
            }
            Status::NotJudged => format!(
                "not judged: {}. As it stands: {figures}",
                self.notes.join("; ")
            ),
            Status::Edited if figures.is_empty() => "was edited".into(),
            Status::Varies if figures.is_empty() => "differs from run to run".into(),
            status => format!("{}: {figures}", status.name()),
        }
    }

    /// The same, with the figures of a scenario that is new, edited or gone.
    pub fn headline_with(&self, after: Option<&ScenarioResult>) -> String {
        match (self.status, after.or(self.before.as_ref())) {
            (
                Status::New | Status::Gone | Status::Edited,
                Some(ScenarioResult { per_call, .. }),
            ) => {
                let sizes = sizes(per_call.allocs, per_call.bytes);
                format!("{}: {sizes} per call", self.headline())
            }
            _ => self.headline(),
        }
    }

    /// Counts and bytes stand together. A figure that only follows them is given in brief.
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
            // The bytes may still have moved, by too little to count.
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
            phrases.push(
                if moved.metric == worst.metric || moved.metric == Metric::Leak {
                    moved.in_full(moved.metric.unit())
                } else {
                    moved.in_brief()
                },
            );
        }
        phrases
    }
}

impl fmt::Display for GrowthChange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "growth of {}: {} -> {}",
            self.of,
            self.before.name(),
            self.after.name()
        )
    }
}

impl Comparison {
    /// Such as `Failed: 1 worse, 9 unchanged, against the baseline`.
    pub fn verdict(&self) -> String {
        let has_unjudged = self
            .changes
            .iter()
            .any(|change| change.status == Status::NotJudged);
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
        match self.unseen.iter().map(|unseen| unseen.count).sum() {
            0_usize => counts,
            lines => format!(
                "{counts}, {} not seen to run",
                counted(lines as f64, "changed line")
            ),
        }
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
                counted(self.left_out as f64, "scenario")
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
                counted(self.ungated as f64, "scenario")
            ));
        }
        caveats
    }
}
