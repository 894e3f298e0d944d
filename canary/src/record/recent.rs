//! A map that forgets what was used longest ago.

use std::collections::BTreeMap;

use super::digest::Digest;

pub(super) struct Recent<Value> {
    entries: BTreeMap<Digest, Entry<Value>>,
    by_use: BTreeMap<u64, Digest>,
    uses: u64,
    weight: usize,
    capacity: usize,
}

struct Entry<Value> {
    value: Value,
    weight: usize,
    used: u64,
}

impl<Value> Recent<Value> {
    /// It holds entries whose weights add up to `capacity`.
    pub fn new(capacity: usize) -> Self {
        Self {
            entries: BTreeMap::new(),
            by_use: BTreeMap::new(),
            uses: 0,
            weight: 0,
            capacity,
        }
    }

    pub fn get(&mut self, key: Digest) -> Option<&Value> {
        let entry = self.entries.get_mut(&key)?;
        self.by_use.remove(&entry.used);
        self.uses += 1;
        entry.used = self.uses;
        self.by_use.insert(entry.used, key);
        Some(&entry.value)
    }

    pub fn insert(&mut self, key: Digest, value: Value, weight: usize) {
        self.remove(key);
        if weight > self.capacity {
            return;
        }
        while self.weight + weight > self.capacity
            && let Some((_, oldest)) = self.by_use.pop_first()
        {
            self.remove(oldest);
        }
        self.uses += 1;
        self.weight += weight;
        let used = self.uses;
        self.by_use.insert(used, key);
        let entry = Entry {
            value,
            weight,
            used,
        };
        self.entries.insert(key, entry);
    }

    pub fn remove(&mut self, key: Digest) {
        if let Some(entry) = self.entries.remove(&key) {
            self.by_use.remove(&entry.used);
            self.weight -= entry.weight;
        }
    }
}
