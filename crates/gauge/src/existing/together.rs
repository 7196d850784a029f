//! Runs several cases in one process, and splits its journal (its log of allocations) among them.
//!
//! A process for each case costs little under libtest. But libtest-mimic builds its whole list of
//! cases at each start, so a binary with thousands of cases would build that list thousands of
//! times.

use std::collections::{BTreeSet, HashMap};
use std::process::Command;

use anyhow::Result;
use boxscore_format::recording::Recording;
use boxscore_format::recording::journal::{self, Event};
use boxscore_watcher::Way;

use super::cases::{Cases, Ran, failed};
use super::figures;
use super::harness::Kind;
use super::plan::Plan;
use super::process::Keep;
use super::transcript::{self, Ending};

/// The harness's names for some cases that are to run in one process.
pub(super) type Group<'a> = BTreeSet<&'a str>;

struct Announcement {
    /// The index in the journal at which the harness announced a case, by printing
    /// `test NAME ... `.
    word: usize,
    /// How many bytes of output the process had written by then.
    length: usize,
    time: u64,
}

impl Cases<'_> {
    /// Runs `group` in one process, and removes the finished cases from it. If the allocations
    /// cannot be assigned to single cases, this returns an empty list and leaves `group` unchanged.
    /// The caller then runs each case alone.
    pub fn run_together(
        &self,
        group: &mut Group<'_>,
        seed: &str,
        plan: &Plan<'_>,
    ) -> Result<Vec<Ran>> {
        let command = self.command_for(group);
        let (finished, Ok(mut children)) =
            self.record(command, seed, Way::Linked, Keep::All, plan)?
        else {
            return Ok(Vec::new());
        };
        let (own, output) = (children.remove(0), &finished.output);
        let announcements = announcements(&own);
        let lengths = Vec::from_iter(announcements.iter().map(|one| one.length));
        let starts: Option<Vec<_>> = children.iter().map(start_of).collect();
        let Some((turns, starts)) = transcript::turns(output, &lengths).zip(starts) else {
            return Ok(Vec::new());
        };
        if plan.args.nocapture {
            finished.show();
        }
        self.reading.check_lines(&own)?;
        let own = self.reading.sift(own, true, plan)?;
        let (is_counted, own) = (own.counted_calls(), own.recording);
        let lives = own
            .stacks
            .iter()
            .map(|stack| (stack.call, stack.tally.life));
        let lives = HashMap::<_, _>::from_iter(lives);
        let mut children = Vec::from_iter(starts.into_iter().zip(children));

        let mut all = Vec::new();
        let mut seen = HashMap::<&str, usize>::new();
        for (index, turn) in turns.iter().enumerate() {
            group.remove(&*turn.name);
            let count = seen.entry(&turn.name).or_default();
            *count += 1;
            if turn.ending == Ending::Ignored || !plan.takes(&self.name_of(&turn.name)) {
                continue;
            }
            let next = turns.get(index + 1);
            let mut ran = if turn.ending == Ending::Failed {
                let has_ended_process = next.is_none() && turn.output.end == output.len();
                let why = finished.failure.as_deref().filter(|_| has_ended_process);
                let why = format!("it {}", why.unwrap_or("failed"));
                let has_hung = has_ended_process && finished.is_timed_out;
                self.ran(
                    &turn.name,
                    failed(why, &output[turn.output.clone()]),
                    !has_hung,
                )
            } else {
                let start = &announcements[turn.announcement];
                let end = next.map(|next| &announcements[next.announcement]);
                let words = &own.journal[start.word..end.map_or(own.journal.len(), |end| end.word)];
                let mut stacks = journal::replay(words, |call| is_counted[call as usize]);
                for stack in &mut stacks {
                    // The recorded lifetimes are for the whole process, and not for this case.
                    // Setting `crossed_threads` marks them as unknown. Only `grown_from`, which
                    // says where a resized buffer came from, is still valid for one case.
                    stack.tally.life.grown_from = lives[&stack.call].grown_from;
                    stack.tally.life.crossed_threads = true;
                }
                let mut parts = vec![self.reading.part(&own, stacks, plan.detail)];
                let times = start.time..end.map_or(u64::MAX, |end| end.time);
                for (_, child) in children.extract_if(.., |(start, _)| times.contains(start)) {
                    let has_harness = child.program() == own.program();
                    let child = self.reading.sift(child, has_harness, plan)?;
                    parts.push(self.reading.whole(child, plan.detail, Way::Linked));
                }
                self.ran(&turn.name, figures::sum(parts), false)
            };
            // libtest-mimic lets two cases have one name, so the later ones get ` #2`, ` #3` and so
            // on.
            if *count > 1 {
                ran.scenario.name += &format!(" #{count}");
            }
            all.push(ran);
        }
        // If the harness went on to print its summary, it has run every case that it ever will.
        if turns
            .last()
            .is_none_or(|last| last.output.end < output.len())
        {
            group.clear();
        }
        Ok(all)
    }

    /// The command that makes libtest or libtest-mimic run the cases of `group`, one after another.
    fn command_for(&self, group: &Group<'_>) -> Command {
        let mut command = self.binary.command();
        self.harness.choose(&mut command, None);
        command.args(["--color=never", "--format=pretty", "--exact"]);
        let others = self
            .names
            .iter()
            .filter(|name| !group.contains(name.as_str()));
        match self.harness.kind {
            Kind::Mimic => command.args(others.map(|name| format!("--skip={name}"))),
            _ => command.args(group),
        };
        command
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

/// When a process began. `None` if its recording has no journal that starts with a time.
fn start_of(recording: &Recording) -> Option<u64> {
    match Event::from_word(*recording.journal.first()?) {
        Event::Time(time) => Some(time),
        _ => None,
    }
}
