//! A comparison in words. The terminal, Markdown, annotations and the page all use these.

use std::fmt;

use boxscore::results::text::{number, one_line, range};

use super::{Change, Comparison, Movement, SiteChange, Status};

fn signed(change: f64) -> String {
    format!("{}{}", if change > 0.0 { "+" } else { "" }, number(change))
}

impl Status {
    /// As it reads in a sentence.
    pub fn name(self) -> &'static str {
        ["failed", "worse", "over budget", "new", "gone", "better", "within tolerance"][self as usize]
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
        write!(out, "{} -> {} {} ({})", range(self.before), range(self.after), self.metric.unit(), self.difference())?;
        if self.status == Status::Tolerated { write!(out, ", within tolerance") } else { Ok(()) }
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
        self.other_lines.iter().try_for_each(|line| write!(out, " or :{line}"))?;
        self.origin.function.iter().try_for_each(|function| write!(out, "  in {function}"))
    }
}

impl Change {
    /// The most important thing to say about it.
    pub fn headline(&self) -> String {
        match (self.status, self.movements.first(), self.growth) {
            (Status::New, ..) => "is new".into(),
            (Status::Gone, ..) => "has gone".into(),
            (_, Some(movement), _) => movement.to_string(),
            (_, None, Some(growth)) => growth_text(growth),
            (status, None, None) => status.name().into(),
        }
    }

    /// The rest, a line at a time: sites first.
    pub fn details(&self) -> Vec<String> {
        const SHOWN: usize = 10;

        let mut lines: Vec<_> = self.sites.iter().take(SHOWN).map(SiteChange::to_string).collect();
        lines.extend((self.sites.len() > SHOWN).then(|| format!("and {} more sites", self.sites.len() - SHOWN)));
        lines.extend(self.movements.iter().skip(1).map(Movement::to_string));
        lines.extend(self.growth.filter(|_| !self.movements.is_empty()).map(growth_text));
        lines.extend(self.notes.iter().cloned());
        lines
    }
}

fn growth_text((before, after): (boxscore::results::Growth, boxscore::results::Growth)) -> String {
    format!("growth: {} -> {}", before.name(), after.name())
}

/// The terminal's form.
impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}   {}", one_line(&self.name), self.headline())?;
        self.details().iter().try_for_each(|line| write!(out, "\n  {}", one_line(line)))
    }
}

impl Comparison {
    /// Such as `Failed: 1 worse, 9 unchanged, against the baseline`.
    pub fn verdict(&self) -> String {
        let groups = self.changes.chunk_by(|a, b| a.status == b.status);
        let counts: String =
            groups.map(|group| format!("{} {}, ", number(group.len() as f64), group[0].status.name())).collect();
        let word = if self.passed() { "Passed" } else { "Failed" };
        format!("{word}: {counts}{} unchanged, against {}", number(self.unchanged as f64), self.against)
    }
}
