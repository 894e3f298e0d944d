//! Hashes the system prompt and the tools of a request.

use std::num::NonZeroUsize;

use lru::LruCache;
use parking_lot::Mutex;
use serde_json::value::RawValue;
use xxhash_rust::xxh3::Xxh3Default;

use super::digest::Digest;
use super::item::Item;

const REMEMBERED: NonZeroUsize = NonZeroUsize::MIN.saturating_add(255);

/// These digests are never written, so they use a fast hash with no key.
#[derive(Clone, Copy, Debug, Default)]
pub struct PromptDigests {
    pub system: Digest,
    /// The system prompt without its digits, since a time in it may change between a turn's calls.
    pub wording: Digest,
    pub tools: Digest,
    pub tool_names: Digest,
}

/// Remembers the digests that are slow to make, since an application repeats its prompt and tools.
pub struct PromptDigester {
    /// By the digest of the system prompt.
    wordings: Remembered,
    /// By the digest of the tools.
    tool_names: Remembered,
}

struct Remembered(Mutex<LruCache<Digest, Digest>>);

impl PromptDigester {
    pub fn new() -> Self {
        let empty = || Remembered(Mutex::new(LruCache::new(REMEMBERED)));
        Self {
            wordings: empty(),
            tool_names: empty(),
        }
    }

    /// `texts` is the JSON of each of the system prompt's texts.
    pub fn of(&self, texts: &[&str], schemas: &[&RawValue]) -> PromptDigests {
        let system = fast_digest(texts.iter().copied());
        let tools = fast_digest(schemas.iter().map(|tool| tool.get()));
        let names = || fast_digest(schemas.iter().map(|tool| Item::read(tool).tool_name()));
        PromptDigests {
            system,
            wording: self.wordings.get_or(system, || without_digits(texts)),
            tools,
            tool_names: self.tool_names.get_or(tools, names),
        }
    }
}

impl Remembered {
    /// The lock is not held during `make`.
    fn get_or(&self, key: Digest, make: impl FnOnce() -> Digest) -> Digest {
        let known = self.0.lock().get(&key).copied();
        known.unwrap_or_else(|| {
            let made = make();
            self.0.lock().put(key, made);
            made
        })
    }
}

/// This avoids branching on each byte, since a user may be waiting.
fn without_digits(texts: &[&str]) -> Digest {
    let (mut hasher, mut kept) = (Xxh3Default::new(), [0; 4096]);
    for block in (texts.iter()).flat_map(|text| text.as_bytes().chunks(4096)) {
        let mut length = 0;
        for &byte in block {
            kept[length] = byte;
            length += usize::from(!byte.is_ascii_digit());
        }
        hasher.update(&kept[..length]);
    }
    Digest(hasher.digest128())
}

pub fn fast_digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> Digest {
    let mut hasher = Xxh3Default::new();
    for part in parts {
        hasher.update(&part.len().to_le_bytes());
        hasher.update(part.as_bytes());
    }
    Digest(hasher.digest128())
}
