//! Turns a recording's tree of addresses into a tree of the frames that a user sees.
//!
//! The visible frames lie between the allocator and the start of the thread or scenario. Stacks
//! that differ only in boxscore's own frames, or in copies of a loop's body, become one.

use boxscore_format::recording::{Call, Recording};
use rustc_hash::FxHashMap;

use crate::symbol::Route;
use crate::table::SymbolTable;
use crate::workspace::Home;

/// A visible stack, as the index of its innermost node.
pub(crate) type StackId = u32;

/// The empty stack that is the root of all complete stacks.
const WHOLE: StackId = 0;
/// The empty stack that is the root of all stacks whose outer frames are missing.
const CUT: StackId = 1;

#[derive(Clone, Copy, Default)]
struct Node {
    outer: StackId,
    symbol: u32,
    /// The first child (a frame that this frame called) that was added to this node, or `WHOLE` if
    /// there is none. Most nodes have only one child, which is then found without a hash lookup.
    first_inner: StackId,
}

/// The part of a stack that is shown to the user, from the outermost frame down to a given call.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Visible {
    pub(crate) stack: StackId,
    /// How the stack entered the allocator. `None` if no frame so far has entered it.
    pub(crate) route: Option<Route>,
}

pub(crate) struct Stacks {
    nodes: Vec<Node>,
    /// Maps a parent node and a symbol to the child node. A parent's `first_inner` is not listed.
    ids: FxHashMap<(StackId, u32), StackId>,
}

impl Stacks {
    /// Builds the tree. Also returns the visible stack of each of the recording's stacks.
    pub(crate) fn of(recording: &Recording, table: &mut SymbolTable) -> (Stacks, Vec<Visible>) {
        let mut stacks = Stacks {
            nodes: vec![Node::default(); 2],
            ids: FxHashMap::default(),
        };
        // The visible stack at each call, indexed by the call's id. Ids start at 1, and 0 means no
        // call.
        let mut known = vec![None; recording.calls.len() + 1];
        known[0] = Some(Visible::default());
        let mut pending = Vec::new();
        let mut visible = Vec::with_capacity(recording.stacks.len());
        for stack in &recording.stacks {
            // Walk outwards to a call that is already known, or to the start of the thread or
            // scenario. The frames beyond the start are never looked up.
            let mut number = stack.call as usize;
            let mut progress = loop {
                if let Some(progress) = known[number] {
                    break progress;
                }
                let call = recording.calls[number - 1];
                if call.address == Call::CUT {
                    break Visible {
                        stack: CUT,
                        route: None,
                    };
                }
                let symbols = table.at(call, recording);
                let is_start = symbols.iter().any(|&id| table.get(id).is_start);
                pending.push((number, symbols));
                number = if is_start { 0 } else { call.outer as usize };
            };
            while let Some((number, symbols)) = pending.pop() {
                for &id in symbols.iter().rev() {
                    progress = stacks.step_inwards(progress, id, table);
                }
                known[number] = Some(progress);
            }
            visible.push(progress);
        }
        // `ids` is large and is only needed to add stacks, so it is freed here.
        stacks.ids = FxHashMap::default();
        (stacks, visible)
    }

    fn step_inwards(&mut self, mut progress: Visible, id: u32, table: &SymbolTable) -> Visible {
        let symbol = table.get(id);
        if symbol.is_start {
            return Visible::default();
        }
        progress.route = match symbol.is_bookkeeping {
            true => Some(Route::Boxscore),
            false => progress.route.or(symbol.route),
        };
        // Consecutive unknown frames are collapsed into one, since the repeats add no information.
        let is_repeat = symbol.is_unknown() && self.symbols(progress.stack).next() == Some(id);
        if progress.route.is_none() && symbol.home != Home::Boxscore && !is_repeat {
            progress.stack = self.inside(progress.stack, id);
        }
        progress
    }

    /// Returns the stack in which `outer` calls the frame `symbol`, and adds it to the tree if it
    /// is new.
    fn inside(&mut self, outer: StackId, symbol: u32) -> StackId {
        let next = self.nodes.len() as StackId;
        let stack = match self.nodes[outer as usize].first_inner {
            WHOLE => {
                self.nodes[outer as usize].first_inner = next;
                next
            }
            first if self.nodes[first as usize].symbol == symbol => first,
            _ => *self.ids.entry((outer, symbol)).or_insert(next),
        };
        if stack == next {
            self.nodes.push(Node {
                outer,
                symbol,
                first_inner: WHOLE,
            });
        }
        stack
    }

    /// The ids of a stack's symbols, innermost first.
    pub(crate) fn symbols(&self, mut stack: StackId) -> impl Iterator<Item = u32> {
        std::iter::from_fn(move || {
            if stack <= CUT {
                return None;
            }
            let node = self.nodes[stack as usize];
            stack = node.outer;
            Some(node.symbol)
        })
    }

    pub(crate) fn is_cut(&self, mut stack: StackId) -> bool {
        while stack > CUT {
            stack = self.nodes[stack as usize].outer;
        }
        stack == CUT
    }
}
