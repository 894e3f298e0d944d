//! A request and its reply, in a form that belongs to no one API.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Message, Tool};

/// Generation settings as logged or declared, in any API's spelling.
pub type Params = Map<String, Value>;

/// What a model is asked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// The model name that is sent.
    pub model: String,
    /// The conversation, system prompt included.
    pub messages: Vec<Message>,
    pub tools: Vec<Tool>,
    pub params: Params,
    /// The shape the reply must have.
    pub output: Option<OutputSchema>,
    /// Whether the model must answer now, though it can still see its tools.
    pub forbid_tool_calls: bool,
}

/// A demand for JSON of a given shape.
#[derive(Clone, Debug, PartialEq)]
pub struct OutputSchema {
    /// A short name, which is also the tool's name under [`Structured::Tool`].
    pub name: String,
    pub schema: Arc<Value>,
    pub via: Structured,
}

/// How structured output is asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Structured {
    /// The API's own structured output.
    #[default]
    Native,
    /// A call to a tool whose arguments are the output.
    Tool,
    /// The schema in the prompt, for a server that takes neither.
    Prompt,
}

/// What a model answered.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    /// The model that the server says it used.
    pub model: Option<String>,
    /// The assistant's message. A refusal's words are its text.
    pub message: Message,
    pub stop: Stop,
    /// What it consumed, if the server said.
    pub usage: Option<Usage>,
}

/// Why a model stopped writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It finished its answer.
    End,
    /// It wants its tool calls answered.
    ToolCalls,
    /// It ran into a token limit.
    CutOff,
    /// It declined, or a content filter stopped it.
    Refusal,
    /// The server paused a long turn, and wants it sent back to go on.
    Paused,
}

/// Tokens in buckets that do not overlap, whichever way the API counts them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// Input that was neither read from nor written to the provider's prompt cache.
    pub input: u64,
    /// Input read from the prompt cache.
    pub cache_read: u64,
    /// Input written to the prompt cache.
    pub cache_write: u64,
    /// Output, reasoning included.
    pub output: u64,
    /// The surcharges that the server says apply.
    #[serde(default, skip_serializing_if = "Surcharges::are_none")]
    pub surcharges: Surcharges,
}

/// Kinds of service that cost more than the list price.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Surcharges {
    /// Anthropic's `speed = "fast"`.
    pub fast: bool,
    /// Anthropic's `inference_geo = "us"`.
    pub regional: bool,
    /// OpenAI's `service_tier = "priority"`.
    pub priority: bool,
}

impl Surcharges {
    /// Those that these settings ask for.
    pub fn asked_in(params: &Params) -> Self {
        let has = |key: &str, value: &str| {
            let extra = params.get("extra_body").and_then(|extra| extra.get(key));
            extra
                .or(params.get(key))
                .is_some_and(|asked| asked == value)
        };
        Self {
            fast: has("speed", "fast"),
            regional: has("inference_geo", "us"),
            priority: false,
        }
    }

    fn are_none(&self) -> bool {
        *self == Self::default()
    }
}

impl Usage {
    /// All input, cached or not.
    pub fn total_input(&self) -> u64 {
        self.input
            .saturating_add(self.cache_read)
            .saturating_add(self.cache_write)
    }
}
