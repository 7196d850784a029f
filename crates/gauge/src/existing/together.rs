//! Runs several cases in one process, and shares its journal out among them.
//!
//! Starting a process costs little under libtest. But libtest-mimic makes its whole list of cases
//! at each start, which for thousands of cases would take thousands of times as long.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use boxscore_format::recording::Recording;
use boxscore_format::recording::journal::{self, Event};
use boxscore_watcher::Way;

use super::cases::{Cases, Outcome, Run};
use super::figures;
use super::harness::Group;
use super::plan::Counting;
use super::process;
use super::transcript::{self, Ending};

/// What one process did with a group of cases.
pub(super) struct Sitting {
    /// Each case that the process started, by the harness's name for the case. A case that was
    /// ignored or is not wanted has no outcome.
    pub cases: Vec<(String, Option<Outcome>)>,
    /// The process ended during the last of `cases`, so the group may have cases that never
    /// started.
    pub is_cut_short: bool,
}

struct Announcement {
    /// The index of the announcement's word in the journal.
    word: usize,
    /// How many bytes of output the process had written by then.
    length: usize,
    time: u64,
}

impl Cases<'_> {
    /// Runs `group` in one process. Returns `None` if the cases' allocations cannot be told apart,
    /// and each case must then run alone.
    pub(super) fn run_together(
        &self,
        group: &Group<'_>,
        seed: &str,
        is_wanted: &dyn Fn(&str) -> bool,
        counting: Counting<'_>,
    ) -> Result<Option<Sitting>> {
        let mut command = self.binary.command();
        self.harness.choose_group(&mut command, group);
        let Run {
            finished,
            recordings,
        } = self.record(command, seed, Way::Linked, counting)?;
        let Ok(mut children) = recordings else {
            return Ok(None);
        };
        let own = children.remove(0);
        let announcements = announcements(&own);
        let output = finished.output()?;
        let lengths = Vec::from_iter(announcements.iter().map(|one| one.length));
        let (Some(turns), Some(starts)) = (
            transcript::turns(&output, &lengths),
            children.iter().map(start_of).collect::<Option<Vec<_>>>(),
        ) else {
            return Ok(None);
        };
        if self.args.nocapture {
            finished.show()?;
        }
        self.reading.check_lines(&own)?;
        let program = own.program().to_owned();
        let own = self.reading.sift(own, true, counting)?;
        let is_counted = own.counted_calls();
        let own = own.recording;
        let lives = HashMap::<_, _>::from_iter(
            own.stacks
                .iter()
                .map(|stack| (stack.call, stack.tally.life)),
        );
        let mut children = Vec::from_iter(starts.into_iter().zip(children));

        let mut cases = Vec::new();
        for (index, turn) in turns.iter().enumerate() {
            let start = &announcements[turn.announcement];
            let end = turns
                .get(index + 1)
                .map(|next| &announcements[next.announcement]);
            let words: Range<usize> = start.word..end.map_or(own.journal.len(), |end| end.word);
            let times = start.time..end.map_or(u64::MAX, |end| end.time);
            let outcome = match turn.ending {
                _ if !is_wanted(&turn.name) => None,
                Ending::Ignored => None,
                Ending::Failed => {
                    let is_last = index + 1 == turns.len() && turn.output.end == output.len();
                    let why = finished.failure.as_deref().filter(|_| is_last);
                    Some(Outcome::Failed {
                        why: format!("it {}", why.unwrap_or("failed")),
                        last_lines: process::last_lines_of(&output[turn.output.clone()]),
                        may_pass_alone: !(is_last && finished.is_timed_out),
                    })
                }
                Ending::Passed => {
                    let mut stacks =
                        journal::replay(&own.journal[words], |call| is_counted[call as usize]);
                    for stack in &mut stacks {
                        // The recorded lifetimes cover the whole process. Only `grown_from`, which
                        // says where a stack's buffers came from, is also true of each single case.
                        stack.tally.life.grown_from = lives[&stack.call].grown_from;
                        stack.tally.life.crossed_threads = true;
                    }
                    let mut parts = vec![self.reading.part(&own, stacks, counting.detail)];
                    for (_, child) in children.extract_if(.., |(start, _)| times.contains(start)) {
                        let has_harness = child.program() == program;
                        let child = self.reading.sift(child, has_harness, counting)?;
                        parts.push(self.reading.whole(child, counting.detail, Way::Linked));
                    }
                    Some(Outcome::Counted(Box::new(figures::sum(parts))))
                }
            };
            cases.push((turn.name.clone(), outcome));
        }
        let is_cut_short = turns
            .last()
            .is_some_and(|last| last.output.end == output.len());
        Ok(Some(Sitting {
            cases,
            is_cut_short,
        }))
    }
}

fn announcements(recording: &Recording) -> Vec<Announcement> {
    let mut all = Vec::<Announcement>::new();
    for (word, &event) in recording.journal.iter().enumerate() {
        match (Event::from_word(event), all.last_mut()) {
            (Event::Announced(length), _) => all.push(Announcement {
                word,
                length: length as usize,
                time: 0,
            }),
            (Event::Time(time), Some(last)) => last.time = time,
            _ => {}
        }
    }
    all
}

/// When a process began. `None` if it has no journal.
fn start_of(recording: &Recording) -> Option<u64> {
    match Event::from_word(*recording.journal.first()?) {
        Event::Time(time) => Some(time),
        _ => None,
    }
}
