//! One paragraph of a review.

use std::fmt;

use boxscore_format::Place;
use boxscore_format::group::Totals;
use boxscore_format::text::one_line;

/// One paragraph of a review, such as a cause with the scenarios that it changed.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// Its first line.
    pub heading: Line,
    /// What stands under the heading, most important first.
    pub lines: Vec<Line>,
    /// Whether the block reports something harmful: why the gate failed, or why figures in the
    /// baseline were raised.
    pub is_bad: bool,
    /// Whether its heading names a cause, such as a line of code, and not a scenario or a status.
    pub is_cause: bool,
    /// Whether the cause was traced to an edit: a changed line, a resized type or an upgraded
    /// dependency. If not, the block can only name the line that allocates.
    pub is_changed: bool,
    /// Whether it is about an edit of the baseline file. Such a block never fails the gate.
    pub is_of_baseline: bool,
    /// Whether it says that the tolerances were loosened. Such a block never fails the gate.
    pub is_of_tolerances: bool,
    /// The source line to blame, followed by the line that allocates if the two differ.
    pub places: Vec<Place>,
    /// The text of the changed line. `None` if no changed line is blamed, or the line was removed.
    pub code: Option<String>,
    /// The cause's total effect. `None` if the block is not a row of the table of causes.
    pub size: Option<Size>,
}

/// The total effect of one cause, over all the scenarios that it affects.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    /// How far it moved the figures, added up over those scenarios.
    pub change: Totals,
    /// How many scenarios the cause affects.
    pub reach: usize,
}

/// One line of a [`Block`].
#[derive(Clone, Debug, Default)]
pub struct Line {
    /// The name of the scenario that the line is about, if any. It is printed before `text`.
    pub scenario: Option<String>,
    /// The line's text, without the scenario's name.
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
    /// The text to print before the heading. It is empty unless the block is about the baseline.
    pub fn prefix(&self) -> &'static str {
        if self.is_of_baseline {
            "In the baseline: "
        } else {
            ""
        }
    }

    /// The block's first lines, up to `most` of them. If there are more, the last line returned is
    /// `and N more`.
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

/// Formats the block for a terminal.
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
