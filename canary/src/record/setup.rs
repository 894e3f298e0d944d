//! What an application puts round its user's words: the system prompt and the tools.

use serde_json::value::RawValue;
use xxhash_rust::xxh3::Xxh3Default;

use super::digest::Digest;
use super::item::Item;

/// Its digests stay in memory, so they take a quick hash with no key.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Setup {
    pub system: Digest,
    /// The system prompt without its digits, since a clock in it moves between a loop's calls.
    pub wording: Digest,
    pub tools: Digest,
    pub tool_names: Digest,
}

impl Setup {
    /// `system` is the JSON of each of the system prompt's texts.
    pub fn of(system: &[&str], tools: &[&RawValue]) -> Self {
        let mut wording = Xxh3Default::new();
        for text in system {
            let runs = text.as_bytes().split(u8::is_ascii_digit);
            runs.for_each(|run| wording.update(run));
        }
        Self {
            system: quick(system.iter().copied()),
            wording: Digest(wording.digest128()),
            tools: quick(tools.iter().map(|it| it.get())),
            tool_names: quick(tools.iter().map(|it| Item::read(it).tool_name())),
        }
    }
}

pub(super) fn quick<'a>(parts: impl IntoIterator<Item = &'a str>) -> Digest {
    let mut hasher = Xxh3Default::new();
    for part in parts {
        hasher.update(&part.len().to_le_bytes());
        hasher.update(part.as_bytes());
    }
    Digest(hasher.digest128())
}
