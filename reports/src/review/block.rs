//! One paragraph of a review.

use std::fmt;

use boxscore_format::Place;
use boxscore_format::group::Totals;
use boxscore_format::text::one_line;

/// A cause with the scenarios that it changed, or a scenario that no cause explains.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// Its first line.
    pub heading: Line,
    /// What stands under the heading, most important first.
    pub lines: Vec<Line>,
    /// Whether it says why the gate failed, or why the baseline was raised.
    pub is_bad: bool,
    /// Whether its heading is a line of code, and not a scenario.
    pub is_cause: bool,
    /// Whether the change touched that line.
    pub is_changed: bool,
    /// Whether it is about the baseline's own change, which fails nothing.
    pub is_of_baseline: bool,
    /// Whether it says that the tolerances were loosened, which fails nothing either.
    pub is_of_tolerances: bool,
    /// The line to blame, and then the one that allocates.
    pub places: Vec<Place>,
    /// The code of the changed line, unless that was taken away.
    pub code: Option<String>,
    /// What it did in all, if it is a row of the table of causes.
    pub size: Option<Size>,
}

/// What one cause did, over all the scenarios that it reaches.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    /// The sum of its changes.
    pub change: Totals,
    /// How many scenarios it reaches.
    pub reach: usize,
}

/// One line of a [`Block`].
#[derive(Clone, Debug, Default)]
pub struct Line {
    /// The scenario that it is about, which comes first.
    pub scenario: Option<String>,
    /// What the line says about it.
    pub text: String,
}

impl Line {
    pub(super) fn plain(text: impl Into<String>) -> Line {
        Line {
            scenario: None,
            text: text.into(),
        }
    }

    pub(super) fn about(scenario: &str, text: String) -> Line {
        Line {
            scenario: Some(scenario.into()),
            text,
        }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.scenario {
            write!(out, "{}   ", one_line(name))?;
        }
        write!(out, "{}", one_line(&self.text))
    }
}

impl Block {
    /// What stands before its heading.
    pub fn prefix(&self) -> &'static str {
        if self.is_of_baseline {
            "In the baseline: "
        } else {
            ""
        }
    }

    /// At most `most` of its lines. If there are more, the last says how many.
    pub fn first_lines(&self, most: usize) -> Vec<Line> {
        if self.lines.len() <= most {
            return self.lines.clone();
        }
        let mut lines = self.lines[..most.saturating_sub(1)].to_vec();
        let rest = self.lines.len() - lines.len();
        lines.push(Line::plain(format!("and {rest} more")));
        lines
    }
}

/// The terminal's form.
impl fmt::Display for Block {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_LINES: usize = 12;

        write!(out, "{}{}", self.prefix(), self.heading)?;
        for line in self.first_lines(MOST_LINES) {
            write!(out, "\n  {line}")?;
        }
        Ok(())
    }
}
