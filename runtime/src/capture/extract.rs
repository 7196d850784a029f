//! Copies the calls of some stacks out of the process's table.

use std::collections::HashMap;

use boxscore_format::recording::{Call, Recording, Stack};

use super::calls::CALLS;

/// The recording of `stacks`, whose calls are numbered as in the table.
pub(crate) fn recording(stacks: &[Stack]) -> Recording {
    let table = CALLS.lock();
    let mut recording = Recording {
        objects: table.objects.clone(),
        ..Recording::default()
    };
    let mut copies = HashMap::from([(0, 0)]);
    let mut missing = Vec::new();
    for stack in stacks {
        let mut number = stack.call;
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
        recording.stacks.push(Stack {
            call: outer,
            tally: stack.tally.clone(),
        });
    }
    drop(table);
    for stack in &mut recording.stacks {
        let from = &mut stack.tally.life.grown_from;
        *from = copies.get(from).copied().unwrap_or(0);
    }
    recording
}
