//! Every distinct stack that the process has captured.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::num::NonZeroU32;
use std::sync::Mutex;

use rustc_hash::{FxBuildHasher, FxHashMap};

pub(crate) type StackId = NonZeroU32;

/// Each stack is its inner frames and a link to the stack of its outer ones, so that deep stacks
/// share most of their memory.
struct Table {
    ids: FxHashMap<u64, StackId>,
    links: Vec<Link>,
}

const FRAMES_PER_LINK: usize = 7;

#[derive(PartialEq, Hash)]
struct Link {
    /// Padded with zeros.
    frames: [usize; FRAMES_PER_LINK],
    outer: Option<StackId>,
}

/// Locked only when a thread meets a stack for the first time.
static TABLE: Mutex<Table> = Mutex::new(Table { ids: HashMap::with_hasher(FxBuildHasher), links: Vec::new() });

impl Table {
    fn link(&self, id: StackId) -> &Link {
        &self.links[id.get() as usize - 1]
    }

    fn intern(&mut self, inner: &[usize], outer: Option<StackId>) -> StackId {
        let link = Link { frames: std::array::from_fn(|index| inner.get(index).copied().unwrap_or(0)), outer };
        let mut key = FxBuildHasher.hash_one(&link);
        while let Some(&id) = self.ids.get(&key) {
            if *self.link(id) == link {
                return id;
            }
            key = key.wrapping_add(1);
        }
        let id = StackId::MIN.saturating_add(self.links.len() as u32);
        self.links.push(link);
        self.ids.insert(key, id);
        id
    }
}

pub(super) fn intern(addresses: &[usize]) -> StackId {
    let mut table = crate::lock(&TABLE);
    let stack = addresses.rchunks(FRAMES_PER_LINK).fold(None, |outer, inner| Some(table.intern(inner, outer)));
    stack.unwrap_or_else(|| table.intern(&[], None))
}

/// A stack's return addresses, innermost first.
pub(crate) fn addresses(stack: StackId) -> Vec<usize> {
    let table = crate::lock(&TABLE);
    let links = std::iter::successors(Some(table.link(stack)), |link| Some(table.link(link.outer?)));
    links.flat_map(|link| link.frames).filter(|&address| address != 0).collect()
}
