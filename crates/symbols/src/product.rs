//! Tells the stacks that have the product's code on them from those that have only a test's.

use boxscore_format::Frame;
use boxscore_format::recording::{Call, Recording};

use crate::table::SymbolTable;

/// What a frame's code is a part of. On one stack, a later kind outweighs an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// A dependency, or std.
    Foreign,
    /// A test, or a helper of one.
    Test,
    /// The code that ships.
    Product,
    /// A statement that only tests have, inside a function of the product's.
    Aside,
}

/// The weightiest part on each of the recording's stacks. No frame is looked up beyond one that
/// is `enough`, since looking frames up takes most of a reader's time.
pub(crate) fn parts(
    recording: &Recording,
    table: &mut SymbolTable,
    part_of: &dyn Fn(&Frame) -> Part,
    enough: Part,
) -> Vec<Part> {
    // By call number, with whether the part is final. A call comes after the one that led to it.
    let mut progress_at = vec![(Part::Foreign, false)];
    for &call in &recording.calls {
        let (mut part, mut is_final) = progress_at[call.outer as usize];
        if call.address == Call::CUT {
            // The missing frames may be the product's, and a gate must not miss them.
            part = Part::Product;
        } else if !is_final {
            for &id in table.at(call, recording).iter().rev() {
                let symbol = table.get(id);
                // A global allocator may be the product's, and is on every stack.
                is_final |= symbol.route.is_some();
                if !is_final {
                    part = part.max(part_of(&symbol.frame));
                }
            }
        }
        progress_at.push((part, is_final || part >= enough));
    }
    let stacks = recording.stacks.iter();
    stacks
        .map(|stack| progress_at[stack.call as usize].0)
        .collect()
}
