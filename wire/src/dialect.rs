//! How one server wants its requests written.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Api;

/// An API, and the points on which its servers and models differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dialect {
    pub api: Api,
    /// Chat's spelling of the cap on output tokens.
    pub token_cap: TokenCap,
    /// The cap when none is set. It is sent only to Claude, which requires one.
    pub default_max_tokens: u64,
    /// Whether the model accepts a `tool_choice` that forces a call.
    pub can_force_tools: bool,
    /// Whether every tool call must carry a thought signature, as on Gemini's Chat endpoint.
    pub needs_signed_calls: bool,
    /// Whether every assistant message must carry `reasoning_content`, as DeepSeek and Kimi demand.
    pub needs_reasoning: bool,
    /// Whether a call's id must be nine letters or digits, as Mistral demands.
    pub needs_short_ids: bool,
    /// The smallest budget for thinking that a Gemini model takes, apart from 0.
    pub least_thinking: u64,
    /// Whether it refuses a budget of 0.
    pub must_think: bool,
    pub family: Family,
}

/// The models that an API of several makers or generations treats in a way of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// On Converse it needs a cap, and takes cache points and a result's status.
    Claude,
    /// Gemini before 3 thinks by budget and not by level, and needs no signatures or call ids.
    EarlyGemini,
    /// Its id does not tell who made it, as with some ARNs, so the server decides what it takes.
    Unknown,
    Other,
}

impl Dialect {
    /// The dialect that most servers of `api` accept.
    pub fn new(api: Api) -> Self {
        Self {
            api,
            token_cap: TokenCap::MaxTokens,
            default_max_tokens: 8192,
            can_force_tools: true,
            needs_signed_calls: false,
            needs_reasoning: false,
            needs_short_ids: false,
            least_thinking: 1,
            must_think: false,
            family: Family::Other,
        }
    }
}

/// Chat's two spellings of the cap on output tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TokenCap {
    /// `max_tokens`, which compatible servers take and OpenAI's reasoning models refuse.
    MaxTokens,
    /// `max_completion_tokens`.
    MaxCompletionTokens,
}

/// How a call is delivered and billed. Hints never change what the model is asked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hints {
    /// Whether the reply comes as server-sent events.
    pub stream: bool,
    /// What the provider is asked to keep for later calls.
    pub prompt_cache: PromptCache,
    /// The cap on output tokens, if the request's settings have none. A reply that reaches it is
    /// never taken for the model's answer.
    pub cap: Option<u64>,
}

/// Where Claude's cache breakpoints go. OpenAI and Gemini cache without being asked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PromptCache {
    #[default]
    Off,
    /// After the tools and the system prompt.
    Prefix,
    /// After those, and on the last message.
    Conversation,
    /// After those, and after this many bytes of the last message, which is then sent in two parts.
    /// That message must be the request's only turn, and begin with text.
    Opening(usize),
}
