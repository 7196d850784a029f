//! Tells the stacks that have the product's code on them from those that have only a test's.

use boxscore_format::Frame;
use boxscore_format::recording::{Call, Recording};

use crate::reader::Reader;

/// What a frame's code is a part of. A stack as a whole gets the last of these that any frame has.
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

impl Reader {
    /// The part of each of the recording's stacks. `part_of` gives the part of one frame, and
    /// `has_asides` says whether that could ever be [`Part::Aside`].
    pub fn parts(
        &mut self,
        recording: &Recording,
        part_of: &dyn Fn(&Frame) -> Part,
        has_asides: bool,
    ) -> Vec<Part> {
        let table = self.table_for(recording);
        // The part so far at each call, and whether that part is final. Frames are not looked up
        // once it is, since that takes most of a reader's time. A call is listed after its caller.
        let mut progress_at = vec![(Part::Foreign, false)];
        for &call in &recording.calls {
            let (mut part, mut is_final) = progress_at[call.outer as usize];
            if call.address == Call::CUT {
                // The missing frames may be the product's, and a gate must not miss them.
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
