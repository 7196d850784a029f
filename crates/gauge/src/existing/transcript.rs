//! Reads what libtest or libtest-mimic printed while it ran several cases, one after another.
//!
//! A case may print anything, even text that looks like the harness's. Two checks guard against
//! that. A `test NAME ... ` line starts a case only if the process flushed its output right after
//! the ` ... `. And the number of passed cases must agree with the harness's summary.

use std::ops::Range;

use boxscore_format::recording::journal::ANNOUNCEMENT_END;
use memchr::memmem;

const LINE_START: &[u8] = b"\ntest ";
const SUMMARY: &[u8] = b"\n\ntest result: ";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ending {
    Passed,
    Ignored,
    /// The case failed, or the process ended while the case ran.
    Failed,
}

#[derive(Debug, PartialEq)]
pub(super) struct Turn {
    pub name: String,
    /// The index of the announcement, the flushed `test NAME ... `, with which the case began.
    pub announcement: usize,
    pub ending: Ending,
    /// Where the case's own output lies in the process's output.
    pub output: Range<usize>,
}

/// Splits `output` into each case's part. `lengths` has the output's length at each flush of a text
/// that ends in ` ... `. Returns `None` if the lengths do not fit the output, if there is neither a
/// case nor a summary, or if the count of passed cases disagrees with the harness's.
pub(super) fn turns(output: &[u8], lengths: &[usize]) -> Option<Vec<Turn>> {
    let mut turns = Vec::<Turn>::new();
    for (announcement, &length) in lengths.iter().enumerate() {
        let start = turns.last().map_or(0, |turn| turn.output.start);
        let text = output
            .get(start..length)?
            .strip_suffix(ANNOUNCEMENT_END.as_bytes())?;
        let Some(line) = memmem::rfind(text, LINE_START) else {
            continue;
        };
        if let Some(last) = turns.last_mut() {
            last.end(&text[..line]);
        }
        let name = String::from_utf8_lossy(&text[line + LINE_START.len()..]);
        turns.push(Turn {
            name: name
                .trim_end_matches(' ')
                .trim_end_matches(" - should panic")
                .into(),
            announcement,
            ending: Ending::Failed,
            output: length..output.len(),
        });
    }
    let rest = &output[turns.last().map_or(0, |turn| turn.output.start)..];
    let Some(summary) = memmem::rfind(rest, SUMMARY) else {
        return Some(turns).filter(|turns| !turns.is_empty());
    };
    if let Some(last) = turns.last_mut() {
        last.end(&rest[..memmem::find(&rest[..summary], b"\n\nfailures:\n").unwrap_or(summary)]);
    }
    let passed = turns
        .iter()
        .filter(|turn| turn.ending == Ending::Passed)
        .count();
    memmem::find(&rest[summary..], format!(". {passed} passed;").as_bytes()).map(|_| turns)
}

impl Turn {
    /// Reads how the case ended from `text`, which is all that was printed after its announcement.
    fn end(&mut self, text: &[u8]) {
        self.output.end = self.output.start + text.len();
        let last_line = text
            .rsplit(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        self.ending = if last_line.starts_with(b"ignored") {
            Ending::Ignored
        } else if last_line.ends_with(b"ok") {
            Ending::Passed
        } else {
            Ending::Failed
        };
    }
}

#[cfg(test)]
mod tests {
    use super::Ending::{Failed, Ignored, Passed};
    use super::*;

    /// Each `|` in `text` stands for an announcement.
    fn read(text: &str) -> Option<Vec<(String, Ending)>> {
        let lengths = text
            .match_indices('|')
            .enumerate()
            .map(|(earlier, (at, _))| at - earlier);
        let turns = turns(text.replace('|', "").as_bytes(), &Vec::from_iter(lengths))?;
        Some(
            turns
                .into_iter()
                .map(|turn| (turn.name, turn.ending))
                .collect(),
        )
    }

    #[test]
    fn what_a_case_prints_starts_no_other() {
        let text = "\nrunning 4 tests\ntest a   ... |Loading ... |\ntest inner ... ok\nok\n\
            test two\nlines - should panic ... |ok\ntest c ... |ignored, slow\ntest d ... |FAILED\n\n\
            failures:\n\nfailures:\n    d\n\ntest result: FAILED. 2 passed; 1 failed";
        let expected = [
            ("a", Passed),
            ("two\nlines", Passed),
            ("c", Ignored),
            ("d", Failed),
        ];
        assert_eq!(
            read(text),
            Some(expected.map(|(name, ending)| (name.into(), ending)).into())
        );
        assert_eq!(read(&text.replace("2 passed", "3 passed")), None);
    }

    #[test]
    fn the_case_in_which_the_process_ended_has_failed() {
        let turns = read("\ntest a ... |ok\ntest b ... |ok").unwrap();
        assert_eq!(turns, [("a".into(), Passed), ("b".into(), Failed)]);
        assert_eq!(read("\ntest a ... ok\n\ntest result: ok. 1 passed;"), None);
    }
}
