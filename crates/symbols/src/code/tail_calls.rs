//! Recovers the functions that are missing from a stack because they ended in a tail call (a jump).
//!
//! Turning tail calls off would change the program: deep recursion would overflow its stack.
//! But a call instruction names its callee. If the next frame is in another function, the callee
//! jumped there, and that jump's address stands for the missing frame.

use std::cell::OnceCell;

use object::{Architecture, Object, ObjectSection, SymbolMapName};

use super::sections::Image;

/// The most jumps in a row that a search follows.
const MOST_JUMPS: usize = 6;

/// What is known about the frames that tail calls removed between a call and the next frame in.
pub(crate) enum Skipped {
    /// The functions that jumped, by the address of each jump, innermost first.
    Jumps(Vec<u64>),
    /// The start address of the called function. The frames after it are unknown, because there is
    /// either no chain of jumps from it to the next frame, or more than one.
    Function(u64),
    /// The callee is unknown, as in a call through a pointer. This is the start of the next frame's
    /// function, and any function that jumps there may be missing.
    CallersOf(u64),
}

/// The machine code of one file.
pub(crate) struct MachineCode {
    architecture: Architecture,
    start: u64,
    bytes: &'static [u8],
    /// The start and the end (exclusive) of each function, sorted.
    functions: Vec<(u64, u64)>,
    /// Every jump between functions, as its target and its own address, sorted by target.
    all_jumps: OnceCell<Vec<(u64, u64)>>,
}

impl MachineCode {
    /// Reads the `.text` section, or returns `None` if there is none. `base` is taken off every
    /// address, so that addresses compare with a recording's.
    pub(super) fn of(
        image: &Image,
        symbols: &[SymbolMapName<'_>],
        base: u64,
    ) -> Option<MachineCode> {
        let text = image.section_by_name(".text")?;
        let within = text.address()..text.address() + text.size();
        let mut functions = Vec::new();
        for symbol in symbols {
            if within.contains(&symbol.address()) && symbol.size() > 0 {
                let start = symbol.address() - base;
                functions.push((start, start + symbol.size()));
            }
        }
        functions.sort_unstable();
        functions.dedup();
        Some(MachineCode {
            architecture: image.architecture(),
            start: text.address() - base,
            bytes: text.data().ok()?,
            functions,
            all_jumps: OnceCell::new(),
        })
    }

    /// The frames missing between the call that returns to `return_address` and the function around
    /// the address `inner`. `None` if the call led straight there, or that function is unknown.
    pub(crate) fn skipped(&self, return_address: u64, inner: u64) -> Option<Skipped> {
        let (goal, _) = self.function_at(inner)?;
        let callee = self.callee(return_address);
        let Some(callee) = callee.filter(|&callee| self.is_function(callee)) else {
            return Some(Skipped::CallersOf(goal));
        };
        if callee == goal {
            return None;
        }
        let mut ways = self.ways(callee, goal, &mut Vec::new());
        Some(match ways.len() {
            1 => Skipped::Jumps(ways.remove(0)),
            _ => Skipped::Function(callee),
        })
    }

    /// The address of each jump to `function` from another function.
    pub(crate) fn jumps_to(&self, function: u64) -> Vec<u64> {
        let all = self.all_jumps.get_or_init(|| {
            let jumps = self.functions.iter().flat_map(|it| self.jumps_in(it.0));
            let mut all = Vec::from_iter(jumps.map(|(address, target)| (target, address)));
            all.sort_unstable();
            all
        });
        let first = all.partition_point(|&(target, _)| target < function);
        let matching = all[first..].iter().take_while(|jump| jump.0 == function);
        matching.map(|&(_, address)| address).collect()
    }

    /// The chains of jumps from the function `from` to the function `goal`, each with its last jump
    /// first. `entered` holds the functions that the search has passed through to reach `from`.
    fn ways(&self, from: u64, goal: u64, entered: &mut Vec<u64>) -> Vec<Vec<u64>> {
        if from == goal {
            return vec![Vec::new()];
        }
        let mut ways = Vec::new();
        if entered.len() == MOST_JUMPS || entered.contains(&from) {
            return ways;
        }
        entered.push(from);
        for (address, target) in self.jumps_in(from) {
            // Two chains already make the answer ambiguous, so no third is looked for.
            if ways.len() < 2 {
                let rests = self.ways(target, goal, entered).into_iter();
                ways.extend(rests.map(|rest| [rest, vec![address]].concat()));
            }
        }
        entered.pop();
        ways
    }

    fn function_at(&self, address: u64) -> Option<(u64, u64)> {
        let after = self.functions.partition_point(|it| it.0 <= address);
        let function = self.functions[after.checked_sub(1)?];
        (address < function.1).then_some(function)
    }

    fn is_function(&self, address: u64) -> bool {
        self.function_at(address)
            .is_some_and(|(start, _)| start == address)
    }

    /// The address and the target of each jump from a function to the start of another.
    ///
    /// This tries every offset, and does not disassemble. Other bytes almost never spell both a
    /// jump and the exact distance to the start of a function.
    fn jumps_in(&self, function: u64) -> Vec<(u64, u64)> {
        let (start, end) = self.function_at(function).unwrap_or_default();
        let is_arm = self.architecture == Architecture::Aarch64;
        let addresses = (start..end).step_by(if is_arm { 4 } else { 1 });
        let jumps = addresses.filter_map(|address| Some((address, self.jump_target(address)?)));
        Vec::from_iter(jumps.filter(|&(_, target)| target != start && self.is_function(target)))
    }

    fn jump_target(&self, address: u64) -> Option<u64> {
        match (self.architecture, self.bytes_at(address)?) {
            // `jmp`, and then its conditional forms.
            (Architecture::X86_64, [0xe9, ..]) => self.x86_target(address + 5),
            (Architecture::X86_64, [0x0f, 0x80..=0x8f, ..]) => self.x86_target(address + 6),
            // `b`
            (Architecture::Aarch64, [.., 0x14..=0x17]) => self.arm_target(address),
            _ => None,
        }
    }

    fn callee(&self, return_address: u64) -> Option<u64> {
        let before = |length| self.bytes_at(return_address.checked_sub(length)?);
        match self.architecture {
            // `call`
            Architecture::X86_64 if before(5)?[0] == 0xe8 => self.x86_target(return_address),
            // `bl`
            Architecture::Aarch64 if matches!(before(4)?, [.., 0x94..=0x97]) => {
                self.arm_target(return_address - 4)
            }
            _ => None,
        }
    }

    /// The target of the call or jump that ends at `end`. Its last four bytes are a distance from
    /// there.
    fn x86_target(&self, end: u64) -> Option<u64> {
        end.checked_add_signed(i32::from_le_bytes(self.bytes_at(end - 4)?).into())
    }

    /// The target of the branch at `address`. Its low 26 bits are a signed distance, in
    /// instructions.
    fn arm_target(&self, address: u64) -> Option<u64> {
        let words = i32::from_le_bytes(self.bytes_at(address)?) << 6 >> 6;
        address.checked_add_signed(i64::from(words) * 4)
    }

    fn bytes_at(&self, address: u64) -> Option<[u8; 4]> {
        let offset = address.checked_sub(self.start)? as usize;
        self.bytes.get(offset..)?.first_chunk().copied()
    }
}
