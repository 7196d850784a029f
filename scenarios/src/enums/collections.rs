//! .NET's `List<T>` and `Dictionary<K, V>`, each generic over how it compares values.

use super::Comparer;

/// A growable array.
pub struct List<E, C: Comparer<E>> {
    comparer: C,
    items: Vec<C::Item>,
}

impl<E, C: Comparer<E>> List<E, C> {
    /// A list of `values`.
    pub fn new(comparer: C, values: impl IntoIterator<Item = E>) -> Self {
        List {
            items: values
                .into_iter()
                .map(|value| comparer.item(value))
                .collect(),
            comparer,
        }
    }

    /// `List<T>.Contains`.
    pub fn contains(&self, value: E) -> bool {
        self.index_of(value).is_some()
    }

    /// `List<T>.IndexOf`.
    pub fn index_of(&self, value: E) -> Option<usize> {
        let wanted = self.comparer.item(value);
        self.items
            .iter()
            .position(|item| self.comparer.equals(item, &wanted))
    }

    /// `List<T>.Remove`. The scenario puts the item back, so that each call finds the same list.
    pub fn remove(&mut self, value: E) -> Option<(usize, C::Item)> {
        self.index_of(value)
            .map(|index| (index, self.items.remove(index)))
    }

    /// Undoes `remove`.
    pub fn put_back(&mut self, (index, item): (usize, C::Item)) {
        self.items.insert(index, item);
    }
}

struct Entry<K, V> {
    hash: u32,
    key: K,
    value: V,
    next: Option<usize>,
}

/// A hash table with chained entries.
pub struct Dictionary<E, V, C: Comparer<E>> {
    comparer: C,
    buckets: Vec<Option<usize>>,
    entries: Vec<Entry<C::Item, V>>,
}

impl<E, V, C: Comparer<E>> Dictionary<E, V, C> {
    /// A table of `pairs`. A later value replaces an earlier one with the same key.
    pub fn new(
        comparer: C,
        pairs: impl IntoIterator<Item = (E, V), IntoIter: ExactSizeIterator>,
    ) -> Self {
        let pairs = pairs.into_iter();
        let mut table = Dictionary {
            comparer,
            buckets: vec![None; pairs.len() | 1],
            entries: Vec::new(),
        };
        for (key, value) in pairs {
            let key = table.comparer.item(key);
            match table.find(&key) {
                (_, Some(index)) => table.entries[index].value = value,
                (hash, None) => {
                    let bucket = hash as usize % table.buckets.len();
                    let next = table.buckets[bucket].replace(table.entries.len());
                    table.entries.push(Entry {
                        hash,
                        key,
                        value,
                        next,
                    });
                }
            }
        }
        table
    }

    /// `Dictionary<K, V>.ContainsKey`.
    pub fn contains_key(&self, key: E) -> bool {
        self.get(key).is_some()
    }

    /// The value for `key`.
    pub fn get(&self, key: E) -> Option<&V> {
        self.find(&self.comparer.item(key))
            .1
            .map(|index| &self.entries[index].value)
    }

    /// As .NET does, this compares full hashes before it asks the comparer.
    fn find(&self, key: &C::Item) -> (u32, Option<usize>) {
        let hash = self.comparer.hash(key);
        let first = self.buckets[hash as usize % self.buckets.len()];
        let mut chain = std::iter::successors(first, |&index| self.entries[index].next);
        (
            hash,
            chain.find(|&index| {
                self.entries[index].hash == hash
                    && self.comparer.equals(&self.entries[index].key, key)
            }),
        )
    }
}
