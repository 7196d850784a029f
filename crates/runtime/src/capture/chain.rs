//! The call stack that a thread unwound last, kept so that the next unwind can stop early.
//!
//! An unwind steps from each frame to its caller until it reaches a frame of the previous stack.
//! From there on, it knows where each return address is stored, so it only checks that they are
//! unchanged. It reads no word that a full unwind would not read, and none outside the thread's
//! stack.

use std::ops::Range;

use boxscore_format::recording::Call;

use super::calls::MAX_DEPTH;
use super::map::{EMPTY_HASH, extend_hash};
use super::rules::{Offset, Position, Rule, Rules, Shape};

const WORD: usize = size_of::<usize>();

/// One word of stack memory that the last unwind read: a return address or a saved frame pointer.
#[derive(Clone, Copy, Default)]
struct Level {
    at: Position,
    offset: Offset,
    /// The hash of the stack from here outwards.
    hash: u64,
    /// The id of this frame's call in `CALLS`, or 0 if that is not known yet.
    call: u32,
    /// The number of frames from here outwards.
    frames: u16,
    /// Whether unwinding from here depends on the frame pointer, `at.bp`.
    needs_bp: bool,
    /// Whether any frame from here outwards is in code that could be unloaded.
    is_unloadable: bool,
}

/// Why an unwind stopped stepping.
enum End {
    /// The unwind has joined the previous stack at this index in `Chain::levels`. That level and
    /// those outside it are the rest of the stack. The index is 0 if no frames remain.
    Joined(usize),
    /// The stack is too deep, or its outer frames cannot be read, so those frames are left out.
    Cut,
    Unsupported,
}

impl End {
    /// The reason that the unwind ends at a frame of this shape. If this function were inlined, it
    /// would add a jump table to the loop in `step_outwards`.
    #[cold]
    #[inline(never)]
    fn at_shape(shape: Shape) -> End {
        match shape {
            Shape::Outermost => End::Joined(0),
            Shape::Unknown => End::Cut,
            _ => End::Unsupported,
        }
    }
}

pub(super) struct Chain {
    /// The words that the last unwind read, outermost first. Level 0 is a sentinel that lies above
    /// every real frame. A level whose `frames` equals that of the level before it holds a saved
    /// frame pointer, not a return address.
    levels: Vec<Level>,
    /// The frames that the current unwind has stepped through, innermost first.
    steps: Vec<(Position, Rule)>,
    is_cut: bool,
}

impl Chain {
    pub(super) fn new() -> Chain {
        let mut chain = Chain {
            levels: Vec::with_capacity(128),
            steps: Vec::with_capacity(64),
            is_cut: false,
        };
        chain.clear();
        chain
    }

    pub(super) fn clear(&mut self) {
        let at = Position {
            slot: usize::MAX,
            ..Position::default()
        };
        self.levels.clear();
        self.levels.push(Level {
            at,
            hash: EMPTY_HASH,
            ..Level::default()
        });
        self.is_cut = false;
    }

    /// Unwinds from `start`, and keeps the result as the last stack. Returns false if only the
    /// system's unwinder can walk this stack.
    #[inline(always)]
    pub(super) fn update(
        &mut self,
        start: Position,
        stack: &Range<usize>,
        rules: &mut impl Rules,
        read: impl Fn(usize) -> usize + Copy,
    ) -> bool {
        // Which frames a truncated stack loses depends on where its unwind started, so the next
        // unwind cannot reuse it.
        if self.is_cut {
            self.clear();
        }
        loop {
            match self.step_outwards(start, stack, rules, read) {
                End::Joined(level)
                    if usize::from(self.levels[level].frames) + self.steps.len() <= MAX_DEPTH =>
                {
                    self.levels.truncate(level + 1);
                }
                End::Joined(_) => {
                    // The joined stack is too deep. Walk it afresh, to keep its innermost frames.
                    self.clear();
                    continue;
                }
                End::Cut => self.start_cut(),
                End::Unsupported => return false,
            }
            self.add_steps();
            return true;
        }
    }

    #[cold]
    fn start_cut(&mut self) {
        self.clear();
        let at = Position {
            slot: usize::MAX,
            address: Call::CUT as usize,
            bp: 0,
        };
        // With a different frame pointer, the same unwind might reach the outermost frame. So this
        // truncated result is valid only for the same `bp`.
        let needs_bp = true;
        let last = self.steps.len() - 1;
        self.steps[last].1.saved_bp = 0;
        self.levels.push(Level {
            at,
            hash: extend_hash(EMPTY_HASH, at.address),
            frames: 1,
            needs_bp,
            ..Level::default()
        });
        self.is_cut = true;
    }

    #[inline(always)]
    fn step_outwards<R: Rules>(
        &mut self,
        mut at: Position,
        stack: &Range<usize>,
        rules: &mut R,
        read: impl Fn(usize) -> usize + Copy,
    ) -> End {
        let dead_end = if R::ENDS_UNMARKED {
            End::Joined(0)
        } else {
            End::Cut
        };
        self.steps.clear();
        let mut cursor = self.levels.len() - 1;
        loop {
            while self.levels[cursor].at.slot < at.slot {
                cursor -= 1;
            }
            if self.levels[cursor].is_at(at) {
                match first_change(&self.levels[1..cursor], read) {
                    None => return End::Joined(cursor),
                    Some(index) => cursor = index,
                }
            }

            let rule = rules.at(at);
            self.steps.push((at, rule));
            match rule.shape {
                Shape::Fixed | Shape::Variable => {}
                other => return End::at_shape(other),
            }
            let base = if rule.shape == Shape::Fixed {
                at.slot + WORD
            } else {
                at.bp
            };
            let caller_sp = base.wrapping_add_signed(rule.size as isize);
            let slot = caller_sp.wrapping_sub(WORD);
            let bp_slot = caller_sp.wrapping_add_signed(rule.saved_bp.into());
            let place = slot.wrapping_sub(rule.offset.bytes());
            let is_inside = at.slot < place
                && place <= slot
                && slot < stack.end - WORD
                && at.slot < bp_slot
                && bp_slot < stack.end;
            if !is_inside {
                return dead_end;
            }
            if self.steps.len() == MAX_DEPTH {
                return End::Cut;
            }
            let bp = if rule.saved_bp == 0 {
                at.bp
            } else {
                read(bp_slot)
            };
            at = Position {
                slot,
                address: read(place),
                bp,
            };
            if at.address == 0 {
                return dead_end;
            }
        }
    }

    #[inline(always)]
    fn add_steps(&mut self) {
        let mut outer = self.levels[self.levels.len() - 1];
        for &(at, rule) in self.steps.iter().rev() {
            if cfg!(target_arch = "aarch64") {
                // On Arm, each frame chooses where it saves the address that it will return to.
                let caller = self.levels.len() - 1;
                self.levels[caller].offset = rule.offset;
            }
            let saves_bp = rule.saved_bp != 0;
            if saves_bp && outer.needs_bp {
                let slot = (outer.at.slot + WORD).wrapping_add_signed(rule.saved_bp.into());
                self.levels.push(Level {
                    at: Position {
                        slot,
                        address: outer.at.bp,
                        bp: 0,
                    },
                    offset: Offset::default(),
                    ..outer
                });
            }
            outer = Level {
                at,
                offset: Offset::default(),
                hash: extend_hash(outer.hash, at.address),
                call: 0,
                frames: outer.frames + 1,
                needs_bp: (rule.shape == Shape::Variable) | (outer.needs_bp & !saves_bp),
                is_unloadable: outer.is_unloadable | rule.is_unloadable,
            };
            self.levels.push(outer);
        }
    }

    #[inline(always)]
    fn innermost(&self) -> &Level {
        &self.levels[self.levels.len() - 1]
    }

    /// The hash of the stack, which is never 0.
    #[inline(always)]
    pub(super) fn hash(&self) -> u64 {
        self.innermost().hash | 1
    }

    #[inline(always)]
    pub(super) fn is_unloadable(&self) -> bool {
        self.innermost().is_unloadable
    }

    /// The position of the stack's innermost frame. Its `bp` is 0 unless the unwind depended on it.
    pub(super) fn start(&self) -> Position {
        let Level { at, needs_bp, .. } = *self.innermost();
        Position {
            bp: if needs_bp { at.bp } else { 0 },
            ..at
        }
    }

    /// The address and value of each word that a full unwind would read, innermost first.
    pub(super) fn reads(&self) -> impl ExactSizeIterator<Item = (usize, usize)> {
        let outermost = if self.is_cut { 2 } else { 1 };
        let levels = &self.levels[outermost..self.levels.len() - 1];
        levels
            .iter()
            .rev()
            .map(|level| (level.place(), level.at.address))
    }

    /// Gives an id to each call that has none yet, outermost first, and returns the innermost
    /// call's id. `add` makes an id from the outer call's id and a return address.
    pub(super) fn number_calls(&mut self, mut add: impl FnMut(u32, usize) -> u32) -> u32 {
        let known = self
            .levels
            .iter()
            .rposition(|level| level.call != 0)
            .unwrap_or(0);
        let mut outer = self.levels[known];
        for level in &mut self.levels[known + 1..] {
            let is_frame = level.frames > outer.frames;
            level.call = if is_frame {
                add(outer.call, level.at.address)
            } else {
                outer.call
            };
            outer = *level;
        }
        outer.call
    }
}

impl Level {
    /// The address on the stack from which this level's word was read.
    #[inline(always)]
    fn place(&self) -> usize {
        self.at.slot - self.offset.bytes()
    }

    #[inline(always)]
    fn is_at(&self, at: Position) -> bool {
        let is_same_call = (self.at.slot == at.slot) & (self.at.address == at.address);
        is_same_call && (!self.needs_bp || self.at.bp == at.bp)
    }
}

/// The index of the innermost level whose word in stack memory has changed since it was read.
#[inline(always)]
fn first_change(levels: &[Level], read: impl Fn(usize) -> usize) -> Option<usize> {
    let has_changed = |level: &Level| read(level.place()) != level.at.address;
    // The levels are checked four at a time, since the loop's own jump costs as much as a read.
    let (rest, quads) = levels.split_at(levels.len() % 4);
    for (index, quad) in quads.chunks_exact(4).enumerate().rev() {
        if let Some(within) = quad.iter().rposition(has_changed) {
            return Some(rest.len() + index * 4 + within);
        }
    }
    rest.iter().rposition(has_changed)
}
