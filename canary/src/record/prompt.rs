//! Hashes the system prompt and the tools of a request.

use serde_json::value::RawValue;
use xxhash_rust::xxh3::Xxh3Default;

use super::digest::Digest;
use super::item::Item;

/// These digests are never written, so they use a fast hash with no key.
#[derive(Clone, Copy, Debug, Default)]
pub struct PromptDigests {
    pub system: Digest,
    /// The system prompt without its digits, since a time in it may change between a turn's calls.
    pub wording: Digest,
    pub tools: Digest,
    pub tool_names: Digest,
}

impl PromptDigests {
    /// `system` is the JSON of each of the system prompt's texts.
    pub fn of(system: &[&str], tools: &[&RawValue]) -> Self {
        Self {
            system: fast_digest(system.iter().copied()),
            wording: without_digits(system),
            tools: fast_digest(tools.iter().map(|tool| tool.get())),
            tool_names: fast_digest(tools.iter().map(|tool| Item::read(tool).tool_name())),
        }
    }
}

/// This avoids branching on each byte, since it reads every system prompt while a user waits.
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
