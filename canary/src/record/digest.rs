//! Keyed hashes, which stand in for users' text and ids.

use std::fmt;

use reenact_events::canonical_json;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub u128);

impl Digest {
    pub fn bytes(self) -> [u8; 16] {
        self.0.to_le_bytes()
    }

    /// Its first half, which is enough to name a conversation.
    pub fn short(self) -> u64 {
        self.0 as u64
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.short())
    }
}

/// Makes the same digests after every restart of one canary, and others for any other.
#[derive(Clone, Copy)]
pub struct Digester([u8; 32]);

impl Digester {
    pub fn new(name: &str, seed: u64) -> Self {
        let material = [&seed.to_le_bytes(), name.as_bytes()].concat();
        Self(blake3::derive_key("reenact canary digests 1", &material))
    }

    pub fn of<Part: AsRef<[u8]>>(&self, parts: impl IntoIterator<Item = Part>) -> Digest {
        let mut hasher = blake3::Hasher::new_keyed(&self.0);
        for part in parts {
            hasher.update(&(part.as_ref().len() as u64).to_le_bytes());
            hasher.update(part.as_ref());
        }
        let mut bytes = [0; 16];
        hasher.finalize_xof().fill(&mut bytes);
        Digest(u128::from_le_bytes(bytes))
    }

    pub fn joined(&self, parts: impl IntoIterator<Item = Option<Digest>>) -> Digest {
        self.of(parts
            .into_iter()
            .map(|part| part.unwrap_or_default().bytes()))
    }

    /// Hashes a tool call, ignoring how a client has reformatted its arguments.
    pub fn call(&self, name: &str, arguments: &str) -> Digest {
        let read = serde_json::from_str(arguments).ok();
        let plain = read.as_ref().and_then(canonical_json);
        self.of([name, plain.as_deref().unwrap_or(arguments)])
    }
}
