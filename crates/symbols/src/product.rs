//! Classifies each call stack by whose code it runs: the product (the code that ships), the tests,
//! or only dependencies and std.

use boxscore_format::Frame;
use boxscore_format::recording::{Call, Recording};

use crate::reader::Reader;

/// Whose code a frame is. The variants are ordered, and a whole stack gets the greatest value among
/// its frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// A dependency, or std.
    Foreign,
    /// A test, or a helper of one.
    Test,
    /// The code that ships.
    Product,
    /// A statement that is only compiled for tests, inside a function that ships.
    Aside,
}

impl Reader {
    /// Classifies each of the recording's stacks by whose code it runs. `part_of` classifies one
    /// frame, and `has_asides` says whether `part_of` can ever return [`Part::Aside`].
    pub fn parts(
        &mut self,
        recording: &Recording,
        part_of: &dyn Fn(&Frame) -> Part,
        has_asides: bool,
    ) -> Vec<Part> {
        let table = self.table_for(recording);
        // For each call: the `Part` of the stack down to that call, and whether it is final. Once
        // it is final, the frames further in are not looked up, since lookups take most of the
        // time. A call is listed after its caller, so one pass is enough.
        let mut progress_at = vec![(Part::Foreign, false)];
        for &call in &recording.calls {
            let (mut part, mut is_final) = progress_at[call.outer as usize];
            if call.address == Call::CUT {
                // The missing frames may be in code that ships, so the stack counts as such.
                part = Part::Product;
            } else if !is_final {
                for &id in table.at(call, recording).iter().rev() {
                    let symbol = table.get(id);
                    // The frames from the global allocator inwards do not count. That allocator may
                    // be the product's code, and it is on every stack.
                    is_final |= symbol.route.is_some();
                    if !is_final {
                        part = part.max(part_of(&symbol.frame));
                    }
                }
            }
            is_final |= part == Part::Aside || (part == Part::Product && !has_asides);
            progress_at.push((part, is_final));
        }
        let calls = recording.stacks.iter().map(|stack| stack.call as usize);
        calls.map(|call| progress_at[call].0).collect()
    }
}
