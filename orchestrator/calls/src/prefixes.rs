//! Finds the points in a request up to which another request may be the same.

use reenact_plan::Model;
use reenact_wire::{Block, Message, PromptCache, Request, Role};
use xxhash_rust::xxh3::Xxh3;

use crate::hints::{Caching, SHORTEST_CACHED_CHARS};

/// A provider does not reuse cached messages when a setting with one of these words changes.
const SETTINGS_IN_PROMPT: [&str; 4] = ["thinking", "reasoning", "output_config", "tool_choice"];

/// The start of a request.
#[derive(Clone, Copy)]
pub struct Prefix {
    pub hash: u64,
    /// What to ask for so that the provider writes it to its cache, or reads it from there.
    pub mark: PromptCache,
}

/// A request's prefixes, shortest first. Each adds enough to the one before to be worth a wait, so
/// a short request has none. `shared_bytes` is that of the call's `CacheOutlook`.
pub fn prefixes(
    model: &Model,
    request: &Request,
    shared_bytes: Option<usize>,
    caching: Caching,
) -> Vec<Prefix> {
    let mut reader = Reader::default();
    reader.note(model.provider.endpoint.as_bytes());
    reader.note(model.id.as_bytes());
    for tool in &request.tools {
        reader.text(&tool.name);
        reader.text(tool.description.as_deref().unwrap_or_default());
        if let Some(schema) = &tool.parameters {
            reader.text(&schema.to_string());
        }
    }
    let is_system = |message: &&Message| matches!(message.role, Role::System | Role::Developer);
    let system = request.messages.iter().take_while(is_system).count();
    let (system, conversation) = request.messages.split_at(system);
    system.iter().for_each(|message| reader.message(message));
    reader.end_prefix(PromptCache::Prefix);

    for (name, value) in &request.params {
        if SETTINGS_IN_PROMPT.iter().any(|word| name.contains(word)) {
            reader.note(format!("{name}={value}").as_bytes());
        }
    }
    let Some((last, earlier)) = conversation.split_last() else {
        return reader.prefixes;
    };
    for message in earlier {
        reader.message(message);
        if caching == Caching::Automatic {
            reader.end_prefix(PromptCache::Off);
        }
    }
    match shared_bytes.and_then(|bytes| last.texts().next()?.get(..bytes)) {
        Some(shared) => {
            reader.text(shared);
            reader.end_prefix(PromptCache::Opening(shared.len()));
        }
        None => {
            reader.message(last);
            reader.end_prefix(PromptCache::Conversation);
        }
    }
    reader.prefixes
}

#[derive(Default)]
struct Reader {
    hasher: Xxh3,
    /// The bytes of text since the last prefix ended.
    new_bytes: u64,
    prefixes: Vec<Prefix>,
}

impl Reader {
    /// Takes in something that tells requests apart, but does not count towards their length.
    fn note(&mut self, bytes: &[u8]) {
        self.hasher.update(&bytes.len().to_le_bytes());
        self.hasher.update(bytes);
    }

    fn text(&mut self, text: &str) {
        self.note(text.as_bytes());
        self.new_bytes += text.len() as u64;
    }

    fn message(&mut self, message: &Message) {
        self.note(message.role.name().as_bytes());
        for block in &message.content {
            match block {
                Block::Text(text) => self.text(text),
                Block::Media(media) => self.note(media.url.as_bytes()),
                Block::ToolCall(call) => {
                    self.note(call.id.as_bytes());
                    self.text(&call.name);
                    self.text(&call.arguments);
                }
                Block::ToolResult(result) => self.text(&result.text),
                Block::Reasoning(_) => {}
            }
        }
    }

    fn end_prefix(&mut self, mark: PromptCache) {
        if self.new_bytes >= SHORTEST_CACHED_CHARS {
            self.new_bytes = 0;
            let hash = self.hasher.digest();
            self.prefixes.push(Prefix { hash, mark });
        }
    }
}
