//! A comparison in words. The terminal, Markdown, annotations and the page all use these.

use std::fmt;

use boxscore_format::text::{number, one_line, range};

use super::compare::{Change, Comparison, GrowthChange, Movement, Status};
use super::explain::SiteChange;

fn signed(change: f64) -> String {
    format!("{}{}", if change > 0.0 { "+" } else { "" }, number(change))
}

impl Status {
    /// As it reads in a sentence.
    pub fn name(self) -> &'static str {
        match self {
            Status::Failed => "failed",
            Status::Worse => "worse",
            Status::OverBudget => "over budget",
            Status::New => "new",
            Status::Gone => "gone",
            Status::Better => "better",
            Status::Tolerated => "within tolerance",
        }
    }
}

impl Movement {
    /// Such as `+801`.
    pub fn difference(&self) -> String {
        signed(self.after.high - self.before.high)
    }
}

impl fmt::Display for Movement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{} -> {} {} ({})",
            range(self.before),
            range(self.after),
            self.metric.unit(),
            self.difference()
        )?;
        if self.status == Status::Tolerated {
            write!(out, ", within tolerance")
        } else {
            Ok(())
        }
    }
}

impl SiteChange {
    /// Such as `+1`, or `+64 B` where only the size changed.
    pub fn amount(&self) -> String {
        match (self.allocs != 0.0, self.bytes != 0.0) {
            (true, _) => signed(self.allocs),
            (false, true) => format!("{} B", signed(self.bytes)),
            (false, false) => format!("{} B leaked", signed(self.leak)),
        }
    }
}

impl fmt::Display for SiteChange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}  {}", self.amount(), self.origin.action())?;
        if self.origin.file.is_some() {
            write!(out, "  {}", self.origin.place())?;
        }
        for line in &self.other_lines {
            write!(out, " or :{line}")?;
        }
        if let Some(function) = &self.origin.function {
            write!(out, "  in {function}")?;
        }
        Ok(())
    }
}

impl Change {
    /// The most important thing to say about it.
    pub fn headline(&self) -> String {
        match (self.status, self.movements.first(), self.growth.first()) {
            (Status::New, ..) => "is new".into(),
            (Status::Gone, ..) => "has gone".into(),
            (_, Some(movement), _) => movement.to_string(),
            (_, None, Some(growth)) => growth.to_string(),
            (status, None, None) => status.name().into(),
        }
    }

    /// The rest, a line at a time: sites first.
    pub fn details(&self) -> Vec<String> {
        const SHOWN: usize = 10;

        let mut lines: Vec<_> = self
            .sites
            .iter()
            .take(SHOWN)
            .map(SiteChange::to_string)
            .collect();
        if self.sites.len() > SHOWN {
            lines.push(format!("and {} more sites", self.sites.len() - SHOWN));
        }
        lines.extend(self.movements.iter().skip(1).map(Movement::to_string));
        let in_headline = usize::from(self.movements.is_empty());
        lines.extend(
            self.growth
                .iter()
                .skip(in_headline)
                .map(GrowthChange::to_string),
        );
        lines.extend(self.notes.iter().cloned());
        lines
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

/// The terminal's form.
impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}   {}", one_line(&self.name), self.headline())?;
        for line in self.details() {
            write!(out, "\n  {}", one_line(&line))?;
        }
        Ok(())
    }
}

impl Comparison {
    /// Such as `Failed: 1 worse, 9 unchanged, against the baseline`.
    pub fn verdict(&self) -> String {
        let mut counts = String::new();
        for group in self.changes.chunk_by(|a, b| a.status == b.status) {
            counts += &format!(
                "{} {}, ",
                number(group.len() as f64),
                group[0].status.name()
            );
        }
        let word = match (self.passed(), self.left_out) {
            (false, _) => "Failed",
            (true, 0) => "Passed",
            (true, _) => "Passed in part",
        };
        format!(
            "{word}: {counts}{} unchanged, against {}",
            number(self.unchanged as f64),
            self.against
        )
    }

    /// A sentence for each thing that the verdict does not cover.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = Vec::new();
        if self.left_out > 0 {
            caveats.push(format!(
                "Only a part was judged: a filter, a shard, or the choice of packages or features left out {}.",
                scenarios(self.left_out)
            ));
        }
        if self.ungated > 0 {
            caveats.push(format!(
                "Not yet gated in {}: the first call, and the growth of bytes. \
                One side is from an earlier release; `cargo boxscore check --update` adds them.",
                scenarios(self.ungated)
            ));
        }
        caveats
    }
}

fn scenarios(count: usize) -> String {
    if count == 1 {
        "1 scenario".into()
    } else {
        format!("{} scenarios", number(count as f64))
    }
}
