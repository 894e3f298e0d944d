//! Seeded choices that are the same on every machine.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A random value, from which independent ones are derived by name.
#[derive(Clone, Copy)]
pub struct Dice(u64);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn on(self, name: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64_with_seed(name.as_ref(), self.0))
    }

    pub fn nth(self, index: u64) -> Self {
        self.on(index.to_le_bytes())
    }

    pub fn chance(self, probability: f64) -> bool {
        ((self.0 >> 11) as f64) < probability * (1u64 << 53) as f64
    }

    /// A number from `low` to `high`, both included.
    pub fn between(self, low: u64, high: u64) -> u64 {
        low + self.0 % (high - low + 1)
    }

    pub fn pick<T, const N: usize>(self, items: &[T; N]) -> &T {
        &items[(self.0 % N as u64) as usize]
    }

    pub fn hex(self) -> String {
        format!("{:016x}", self.0)
    }
}
