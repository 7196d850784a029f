//! Turns the current call stack into a small number, the same for equal stacks.
#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
pub(crate) mod image;
#[cfg(remembers_stacks)]
mod remembered;
#[cfg(remembers_stacks)]
mod rules;
mod table;
#[cfg(all(test, remembers_stacks))]
mod tests;
#[cfg(remembers_stacks)]
mod tree;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub(crate) use table::{StackId, addresses};

/// The most return addresses kept. A stack with one more than this was cut.
pub(crate) const MAX_DEPTH: usize = 512;

/// `BOXSCORE_PORTABLE=1` makes Linux take the path that other platforms take.
pub(crate) static PORTABLE: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os("BOXSCORE_PORTABLE").is_some_and(|on| on == "1"));

/// Does the one-time work that needs the loader's or the environment's lock, which the hook must
/// never wait for.
pub(crate) fn prepare() {
    LazyLock::force(&PORTABLE);
    #[cfg(remembers_stacks)]
    rules::prepare();
}

/// One thread's means of capturing stacks.
pub(crate) struct Capturer {
    #[cfg(remembers_stacks)]
    remembered: Option<remembered::Remembered>,
    addresses: Vec<usize>,
    seen: FxHashMap<Vec<usize>, StackId>,
}

impl Default for Capturer {
    fn default() -> Capturer {
        Capturer {
            #[cfg(remembers_stacks)]
            remembered: (!*PORTABLE).then(Default::default),
            addresses: Vec::new(),
            seen: FxHashMap::default(),
        }
    }
}

impl Capturer {
    #[inline(always)]
    pub(crate) fn capture(&mut self) -> StackId {
        #[cfg(remembers_stacks)]
        if let Some(stack) = self.remembered.as_mut().and_then(remembered::Remembered::capture) {
            return stack;
        }
        self.capture_portably()
    }

    #[inline(never)]
    fn capture_portably(&mut self) -> StackId {
        let addresses = &mut self.addresses;
        addresses.clear();
        let visit = |frame: &backtrace::Frame| {
            addresses.extend(Some(frame.ip().addr()).filter(|&address| address != 0));
            addresses.len() <= MAX_DEPTH
        };
        if cfg!(all(windows, target_pointer_width = "32")) {
            backtrace::trace(visit);
        } else {
            // SAFETY: libunwind and `RtlVirtualUnwind` are thread-safe. Only dbghelp, above, needs
            // backtrace's lock, which measured code could be holding.
            unsafe { backtrace::trace_unsynchronized(visit) }
        }
        if let Some(&stack) = self.seen.get(&addresses[..]) {
            return stack;
        }
        let stack = table::intern(addresses);
        self.seen.insert(addresses.clone(), stack);
        stack
    }
}
