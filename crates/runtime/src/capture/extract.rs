//! Copies the calls that some stacks use out of the process's table, into a recording.

use std::collections::HashMap;

use boxscore_format::recording::{Call, Recording, Sample, Stack};

use super::calls::CALLS;

/// A recording of `stacks` and `samples`. Their calls' numbers in `CALLS` are replaced by new ones.
pub(crate) fn recording(stacks: &[Stack], samples: &[Sample]) -> Recording {
    let table = CALLS.lock();
    let mut recording = Recording {
        objects: table.objects.clone(),
        ..Recording::default()
    };
    let mut copies = HashMap::from([(0, 0)]);
    let mut missing = Vec::new();
    let mut copy = |mut number: u32| {
        while !copies.contains_key(&number) {
            missing.push(number);
            number = table.calls[number as usize - 1].outer;
        }
        let mut outer = copies[&number];
        while let Some(number) = missing.pop() {
            recording.calls.push(Call {
                outer,
                ..table.calls[number as usize - 1]
            });
            outer = recording.calls.len() as u32;
            copies.insert(number, outer);
        }
        outer
    };
    for stack in stacks {
        recording.stacks.push(Stack {
            call: copy(stack.call),
            tally: stack.tally.clone(),
        });
    }
    for &sample in samples {
        recording.samples.push(Sample {
            call: copy(sample.call),
            freed_by: copy(sample.freed_by),
            ..sample
        });
    }
    drop(table);
    for stack in &mut recording.stacks {
        let from = &mut stack.tally.life.grown_from;
        *from = copies.get(from).copied().unwrap_or(0);
    }
    recording
}
