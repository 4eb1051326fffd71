//! A map that forgets its oldest keys, so that memory stays flat.

use std::{
    collections::{HashMap, VecDeque},
    hash::Hash,
};

use crate::limits;

pub(crate) struct Recent<K, V> {
    values: HashMap<K, V>,
    /// Each key, with the bytes that its value holds.
    order: VecDeque<(K, usize)>,
    bytes: usize,
    capacity: usize,
    forgotten: u64,
}

impl<K: Copy + Eq + Hash, V> Recent<K, V> {
    pub(crate) fn new(capacity: usize) -> Self {
        Self {
            values: HashMap::new(),
            order: VecDeque::new(),
            bytes: 0,
            capacity: capacity.max(1),
            forgotten: 0,
        }
    }

    pub(crate) fn get(&self, key: &K) -> Option<&V> {
        self.values.get(key)
    }

    pub(crate) fn insert(&mut self, key: K, value: V) {
        self.insert_holding(key, value, 0);
    }

    /// For a value that holds this many bytes. One that replaces another counts as that one did.
    pub(crate) fn insert_holding(&mut self, key: K, value: V, bytes: usize) {
        if self.values.insert(key, value).is_none() {
            self.order.push_back((key, bytes));
            self.bytes += bytes;
        }
        // The newest stays, however large it is.
        while (self.order.len() > self.capacity || self.bytes > limits::RECENT_BYTES.max(bytes))
            && let Some((oldest, bytes)) = self.order.pop_front()
        {
            self.values.remove(&oldest);
            self.bytes -= bytes;
            self.forgotten += 1;
        }
    }

    /// How many keys have been forgotten.
    pub(crate) fn forgotten(&self) -> u64 {
        self.forgotten
    }
}

impl<K: Copy + Eq + Hash> Recent<K, u64> {
    /// Counts one more sighting of the key, and returns how many that makes.
    pub(crate) fn count(&mut self, key: K) -> u64 {
        let count = self.get(&key).map_or(1, |seen| seen + 1);
        self.insert(key, count);
        count
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_values_are_forgotten_sooner() {
        let mut recent = Recent::new(10);
        (0..3).for_each(|key| recent.insert_holding(key, (), limits::RECENT_BYTES / 2));
        assert_eq!(
            [0, 1, 2].map(|key| recent.get(&key).is_some()),
            [false, true, true]
        );
    }
}
