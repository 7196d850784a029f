//! Every distinct stack that the process has captured.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex};

use rustc_hash::{FxBuildHasher, FxHashMap};

pub(crate) type StackId = NonZeroU32;

struct Table {
    ids: FxHashMap<Arc<[usize]>, StackId>,
    stacks: Vec<Arc<[usize]>>,
}

/// Locked only when a thread meets a stack for the first time.
static TABLE: Mutex<Table> = Mutex::new(Table { ids: HashMap::with_hasher(FxBuildHasher), stacks: Vec::new() });

pub(super) fn intern(addresses: &[usize]) -> StackId {
    let stack: Arc<[usize]> = addresses.into();
    let Table { ids, stacks } = &mut *crate::lock(&TABLE);
    *ids.entry(stack).or_insert_with_key(|stack| {
        let id = StackId::MIN.saturating_add(stacks.len() as u32);
        stacks.push(Arc::clone(stack));
        id
    })
}

/// A stack's return addresses, innermost first.
pub(crate) fn addresses(stack: StackId) -> Arc<[usize]> {
    Arc::clone(&crate::lock(&TABLE).stacks[stack.get() as usize - 1])
}
