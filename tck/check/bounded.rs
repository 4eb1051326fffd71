//! Collections that forget their oldest entries, so that the checks can run for ever.

use std::{collections::VecDeque, hash::Hash, num::NonZeroUsize, ops::Deref};

use lru::LruCache;

/// A map of at most `most` entries. It forgets the one that was used longest ago.
pub(super) fn map<K: Hash + Eq, V>(most: usize) -> LruCache<K, V> {
    LruCache::sparse(NonZeroUsize::new(most).expect("every limit is above zero"))
}

/// The latest `MOST` items, oldest first.
pub(super) struct Latest<T, const MOST: usize>(VecDeque<T>);

impl<T, const MOST: usize> Latest<T, MOST> {
    pub(super) fn push(&mut self, item: T) {
        if self.0.len() == MOST {
            self.0.pop_front();
        }
        self.0.push_back(item);
    }

    pub(super) fn retain(&mut self, keep: impl FnMut(&T) -> bool) {
        self.0.retain(keep);
    }
}

impl<T, const MOST: usize> Default for Latest<T, MOST> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T, const MOST: usize> Deref for Latest<T, MOST> {
    type Target = VecDeque<T>;

    fn deref(&self) -> &VecDeque<T> {
        &self.0
    }
}
