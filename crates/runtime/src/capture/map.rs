//! A hash table for the look-ups on an unwind's hot path, such as that of a frame's unwind rule.
//!
//! A hit costs one load, where std's table needs two in a row.

use crate::os::memory;

/// A hash table with linear probing. No key may be 0, since 0 marks a free entry.
pub(super) struct Map<V> {
    /// The length is a power of two, and over a third of the entries are free.
    entries: Box<[(u64, V)]>,
    used: usize,
}

impl<V: Copy + Default> Map<V> {
    pub(super) fn new() -> Map<V> {
        Map::with_entries(1024)
    }

    fn with_entries(length: usize) -> Map<V> {
        Map {
            entries: memory::filled((0, V::default()), length),
            used: 0,
        }
    }

    /// The index of the entry that has `key`, or else of the free entry where `key` would go.
    #[inline(always)]
    fn position(&self, key: u64) -> usize {
        let mask = self.entries.len() - 1;
        let mut index = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & mask;
        loop {
            // SAFETY: the mask keeps the index below the length.
            let found = unsafe { self.entries.get_unchecked(index) }.0;
            if found == key || found == 0 {
                return index;
            }
            index = (index + 1) & mask;
        }
    }

    #[inline(always)]
    pub(super) fn get_mut(&mut self, key: u64) -> Option<&mut V> {
        let position = self.position(key);
        // SAFETY: `position` returns an index that is less than the length of `entries`.
        let (found, value) = unsafe { self.entries.get_unchecked_mut(position) };
        (*found == key).then_some(value)
    }

    #[cfg(tuned)]
    pub(super) fn for_each(&mut self, change: impl Fn(&mut V)) {
        for (_, value) in &mut self.entries {
            change(value);
        }
    }

    /// `key` must not be in the table already.
    pub(super) fn insert(&mut self, key: u64, value: V) {
        if self.is_full() {
            self.grow();
        }
        self.entries[self.position(key)] = (key, value);
        self.used += 1;
    }

    /// Empties the table if it holds at least `most` keys, and one more key would make it grow.
    pub(super) fn keep_within(&mut self, most: usize) {
        if self.is_full() && self.used >= most {
            self.entries.fill((0, V::default()));
            self.used = 0;
        }
    }

    fn is_full(&self) -> bool {
        self.used * 8 >= self.entries.len() * 5
    }

    #[cold]
    fn grow(&mut self) {
        let mut larger = Map::with_entries(self.entries.len() * 2);
        for &(key, value) in &self.entries {
            if key != 0 {
                larger.insert(key, value);
            }
        }
        *self = larger;
    }
}

/// The hash of a stack, from that of its outer frames and one more address.
#[inline(always)]
pub(super) fn extend_hash(outer: u64, address: usize) -> u64 {
    let product = u128::from(outer ^ address as u64) * 0xa076_1d64_78bd_642f;
    (product as u64) ^ (product >> 64) as u64
}

/// The hash of a stack with no frames.
pub(super) const EMPTY_HASH: u64 = 0x243f_6a88_85a3_08d3;
