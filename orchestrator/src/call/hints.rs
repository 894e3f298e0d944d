//! When to stream, and when a provider's prompt cache is worth its fee. Neither changes an answer.

use std::{collections::HashSet, sync::Mutex};

use reenact_variants::{message_chars, tool_chars};
use reenact_wire::{Api, Hints, PromptCache, Request, Role, output_cap};
use xxhash_rust::xxh3::Xxh3;

use super::locked;
use crate::plan::Model;

/// A longer reply can take over ten minutes, and idle connections get dropped.
const LONGEST_UNSTREAMED_TOKENS: u64 = 21_333;
/// About the 1,024 tokens under which providers cache nothing.
const SHORTEST_CACHED_CHARS: u64 = 4096;
const MOST_PREFIXES: usize = 100_000;

/// What a tool loop knows about its neighbouring calls.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outlook {
    /// The log suggests that this conversation will be sent again, with more on the end.
    pub expects_more: bool,
    /// How much of it an earlier step put in the prompt cache.
    pub cached_chars: u64,
}

#[derive(Default)]
pub struct Hinter {
    prefixes: Mutex<HashSet<u64>>,
}

impl Hinter {
    pub fn hints(&self, model: &Model, request: &Request, outlook: Outlook) -> Hints {
        let is_long = || {
            output_cap(&request.params, &model.dialect)
                .is_some_and(|cap| cap > LONGEST_UNSTREAMED_TOKENS)
        };
        Hints {
            stream: model.provider.settings.stream.unwrap_or_else(is_long),
            prompt_cache: self.prompt_cache(model, request, outlook),
        }
    }

    /// A write costs a quarter more and a read saves nine tenths, so only text that will come again is marked.
    fn prompt_cache(&self, model: &Model, request: &Request, outlook: Outlook) -> PromptCache {
        let has_discount = || {
            model
                .price
                .as_ref()
                .is_some_and(|price| price.cache_read.is_some())
        };
        if model.provider.api != Api::Anthropic
            || !model
                .provider
                .settings
                .prompt_cache
                .unwrap_or_else(has_discount)
        {
            return PromptCache::Off;
        }
        let tools = tool_chars(&request.tools);
        let whole = tools + message_chars(&request.messages);
        let reading_pays =
            outlook.cached_chars * 90 > whole.saturating_sub(outlook.cached_chars) * 25;
        if whole >= SHORTEST_CACHED_CHARS && (outlook.expects_more || reading_pays) {
            return PromptCache::Conversation;
        }
        let system = request
            .messages
            .iter()
            .take_while(|message| matches!(message.role, Role::System | Role::Developer))
            .count();
        let system = &request.messages[..system];
        if tools + message_chars(system) < SHORTEST_CACHED_CHARS {
            return PromptCache::Off;
        }
        let mut prefix = Xxh3::new();
        let names = request.tools.iter().map(|tool| tool.name.as_str());
        let texts = system
            .iter()
            .flat_map(|message| message.texts())
            .map(|text| &**text);
        [model.id.as_str()]
            .into_iter()
            .chain(names)
            .chain(texts)
            .for_each(|text| prefix.update(text.as_bytes()));
        let mut prefixes = locked(&self.prefixes);
        if prefixes.len() >= MOST_PREFIXES {
            prefixes.clear();
        }
        if prefixes.insert(prefix.digest()) {
            PromptCache::Off
        } else {
            PromptCache::Prefix
        }
    }
}
