//! Unwind rules, which say how to step from a frame to its caller. Depending on the system, they
//! come from `.eh_frame`, from Windows' unwinder, or from the layout of frame pointers.

#[cfg(all(target_os = "linux", not(frame_records)))]
mod eh_frame;
#[cfg(all(target_os = "linux", not(frame_records)))]
mod unwind_table;
#[cfg(all(windows, not(frame_records)))]
mod windows;

use std::ops::Range;

#[cfg(all(target_os = "linux", not(frame_records)))]
use eh_frame::read_rule;
#[cfg(all(windows, not(frame_records)))]
use windows::read_rule;

use super::calls::CALLS;
use super::map::Map;

/// A return address, and the frame that it leads back into.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Position {
    /// The address of the word below the frame's stack pointer. On x86-64, it holds `address`.
    pub(super) slot: usize,
    pub(super) address: usize,
    /// The frame's `rbp` or `x29`.
    pub(super) bp: usize,
}

/// Which register a frame's size is counted from, or why the frame cannot be stepped through.
#[cfg_attr(frame_records, allow(dead_code))]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Shape {
    /// The size is counted from the stack pointer.
    Fixed,
    /// The size is counted from the frame pointer, as in a frame of variable size.
    Variable,
    /// The frame has no caller.
    Outermost,
    /// The frame has no unwind information.
    Unknown,
    /// A signal frame or a DWARF expression, which the system's unwinder handles.
    #[default]
    Unsupported,
}

/// How to find a frame's caller, whose stack pointer is `size` above the register that `shape`
/// names.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rule {
    pub(super) size: i32,
    /// Where the caller's frame pointer is saved, relative to the caller's stack pointer. It is 0
    /// if this frame leaves the frame pointer unchanged.
    pub(super) saved_bp: i16,
    pub(super) offset: Offset,
    pub(super) shape: Shape,
    /// Whether the frame's code could be unloaded, so that other code could take its address.
    pub(super) is_unloadable: bool,
}

/// How far below its [`slot`](Position::slot) a return address was saved. It is 0 except on Arm.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Offset(#[cfg(target_arch = "aarch64")] pub(super) u16);

impl Offset {
    #[inline(always)]
    pub(super) fn bytes(self) -> usize {
        #[cfg(target_arch = "aarch64")]
        return self.0.into();
        #[cfg(not(target_arch = "aarch64"))]
        0
    }
}

impl Rule {
    /// For a frame that cannot be stepped through.
    #[cfg(not(frame_records))]
    fn of_shape(shape: Shape) -> Rule {
        Rule {
            shape,
            ..Rule::default()
        }
    }
}

/// Where an unwind gets its rules from.
pub(super) trait Rules {
    /// Whether these rules never mark a frame as the outermost. If true, an unwind that reaches a
    /// return address of 0, or a caller's frame that is not further up the thread's stack, has
    /// found the whole stack. If false, such a stack counts as cut short.
    const ENDS_UNMARKED: bool = false;

    /// The unwind rule of the frame at `position`. The rule depends only on `position.address`.
    fn at(&mut self, position: Position) -> Rule;
}

/// Reads and caches the unwind rules of the code that is loaded in this process.
pub(super) struct LoadedRules {
    known: Map<Rule>,
    permanent: Vec<Range<usize>>,
    /// Whether to save memory, by emptying the cache when it is full instead of growing it.
    is_frugal: bool,
}

impl LoadedRules {
    pub(super) fn new(is_frugal: bool) -> LoadedRules {
        LoadedRules {
            known: Map::new(),
            permanent: CALLS.lock().permanent(),
            is_frugal,
        }
    }

    #[cold]
    #[inline(never)]
    fn learn(&mut self, slot: usize, address: usize, bp: usize) -> Rule {
        let mut rule = read_rule(Position { slot, address, bp });
        // `address` is a return address, so the call instruction is just before it.
        let call = address - 1;
        rule.is_unloadable = !self.permanent.iter().any(|span| span.contains(&call));
        if self.is_frugal {
            self.known.keep_within(0);
        }
        self.known.insert(address as u64, rule);
        rule
    }
}

impl Rules for LoadedRules {
    const ENDS_UNMARKED: bool = cfg!(frame_records);

    #[inline(always)]
    fn at(&mut self, position: Position) -> Rule {
        match self.known.get_mut(position.address as u64) {
            Some(rule) => *rule,
            None => self.learn(position.slot, position.address, position.bp),
        }
    }
}

/// On Apple's systems and on Windows on Arm, one rule serves all frames: the frame pointer points
/// to the caller's frame pointer, and the return address lies beside that.
#[cfg(frame_records)]
fn read_rule(_: Position) -> Rule {
    Rule {
        size: 16,
        saved_bp: -16,
        shape: Shape::Variable,
        ..Rule::default()
    }
}
