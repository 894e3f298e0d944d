//! When to stream, which cap to send with a request that has none, and when a provider's prompt
//! cache is worth its fee. None of these changes an answer.

use std::collections::HashSet;

use parking_lot::Mutex;
use reenact_plan::Model;
use reenact_wire::{
    Api, Family, Hints, PromptCache, Request, Role, message_chars, output_cap, stated_cap,
    thinking_budget, tool_chars,
};
use xxhash_rust::xxh3::Xxh3;

use crate::bound::worst_case;
use crate::budget::Budget;

/// A longer reply can take over ten minutes, and idle connections get dropped.
const LONGEST_UNSTREAMED_TOKENS: u64 = 21_333;
/// About the 1,024 tokens under which providers cache nothing.
pub const SHORTEST_CACHED_CHARS: u64 = 4096;
/// A call gets the model's whole output limit only if the budget has room for this many such calls.
const CALLS_AT_THE_LIMIT: u32 = 20;
pub const MOST_PREFIXES: usize = 100_000;

/// What a caller knows about the calls before and after this one.
#[derive(Clone, Copy, Debug, Default)]
pub struct CacheOutlook {
    /// The log suggests that this conversation will be sent again, with more on the end.
    pub expects_more: bool,
    /// How much of the conversation an earlier step put in the prompt cache.
    pub cached_chars: u64,
    /// How many bytes of the last message's text other calls may begin with too.
    pub shared_bytes: Option<usize>,
}

/// How a provider chooses what to put in its prompt cache.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caching {
    /// It caches every long prompt.
    Automatic,
    /// It caches up to the marks in a request, for a fee.
    Marked,
}

impl Caching {
    /// It is `None` if the model's prompt cache saves nothing, or the user has turned it off.
    pub fn of(model: &Model) -> Option<Self> {
        let has_discount = (model.price.as_ref()).is_some_and(|price| price.cache_read.is_some());
        let setting = model.provider.settings.prompt_cache;
        let caching = match model.provider.api.format() {
            Api::Anthropic => Some(Self::Marked),
            // On Bedrock most models refuse the marks, so any but Claude gets them only on request.
            Api::Bedrock => (model.dialect.family == Family::Claude || setting == Some(true))
                .then_some(Self::Marked),
            _ => Some(Self::Automatic),
        };
        caching.filter(|_| setting.unwrap_or(has_discount))
    }
}

#[derive(Default)]
pub struct Hinter {
    prefixes: Mutex<HashSet<u64>>,
}

impl Hinter {
    pub fn hints(
        &self,
        model: &Model,
        request: &Request,
        outlook: CacheOutlook,
        budget: &Budget,
    ) -> Hints {
        let stream = model.provider.settings.stream;
        let whole_limit = whole_limit(model, request, budget).filter(|_| stream != Some(false));
        let cap = whole_limit.or(budget_cap(model, request, budget));
        let sent_cap = cap.or(output_cap(&request.params, &model.dialect));
        Hints {
            stream: model.provider.api.can_stream()
                && stream.unwrap_or(sent_cap > Some(LONGEST_UNSTREAMED_TOKENS)),
            prompt_cache: self.prompt_cache(model, request, outlook),
            cap,
        }
    }

    /// A write costs a quarter more and a read saves nine tenths, so only text that will come again is marked.
    fn prompt_cache(&self, model: &Model, request: &Request, outlook: CacheOutlook) -> PromptCache {
        if Caching::of(model) != Some(Caching::Marked) {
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
        prefix.update(model.id.as_bytes());
        for tool in &request.tools {
            prefix.update(tool.name.as_bytes());
        }
        for text in system.iter().flat_map(|message| message.texts()) {
            prefix.update(text.as_bytes());
        }
        let mut prefixes = self.prefixes.lock();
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

/// Anthropic demands a cap. It is the model's own limit if the context and the budget have room
/// for that, and otherwise a reply that is cut off is asked for again.
fn whole_limit(model: &Model, request: &Request, budget: &Budget) -> Option<u64> {
    let needs_cap =
        model.provider.api.format() == Api::Anthropic && stated_cap(&request.params).is_none();
    let limit =
        (model.output_limit()).filter(|&limit| needs_cap && limit > LONGEST_UNSTREAMED_TOKENS)?;
    let chars = message_chars(&request.messages) + tool_chars(&request.tools);
    let worst = worst_case(model, request, chars as usize, Some(limit));
    (Some(chars / 2 + limit) <= model.context_tokens && budget.has_left(worst * CALLS_AT_THE_LIMIT))
        .then_some(limit)
}

/// The cap to send so that a call cannot exceed the budget. Only OpenAI's models are sure to stop
/// at their known limit without one.
pub fn budget_cap(model: &Model, request: &Request, budget: &Budget) -> Option<u64> {
    let is_bounded = output_cap(&request.params, &model.dialect).is_some()
        || model.is_openai && model.known.is_some();
    let cap =
        (budget.is_capped() && model.is_paid() && !is_bounded).then(|| model.budget_cap())??;
    // Thinking that was asked for must not use up a cap that nobody chose.
    let is_tight = thinking_budget(&request.params, &model.dialect) > cap / 2;
    model.output_limit().filter(|_| is_tight).or(Some(cap))
}
