//! The table that holds everything particular to one API.

use serde_json::Value;

use crate::assembly::Assembly;
use crate::params::{Choice, Format};
use crate::prepared::Prepared;
use crate::shape::ShapeResult;
use crate::{ApiError, Dialect, MediaKind, Message, Params, PromptCache, Reply, ReplyError};

/// A setting's key, written `outer.inner` if it is nested, and its value.
pub(crate) type Field = (&'static str, Value);
/// The key and value of the cap on output tokens, if one is sent.
pub(crate) type CapField = Option<(&'static str, u64)>;

pub(crate) struct Spec {
    pub name: &'static str,
    /// It holds `{model}` if the model is named there and not in the body.
    pub path: &'static str,
    /// The path and query of a streamed call, if they differ.
    pub stream_path: Option<&'static str>,
    pub headers: &'static [(&'static str, &'static str)],
    pub tools: ToolRules,
    pub settings: SettingRules,
    /// How to mend an image or file that the API refuses. A linked one has no media type.
    pub media_fix: fn(MediaKind, Option<&str>) -> Option<&'static str>,
    /// Writes the whole body, so an API can nest the settings. The model must come first.
    pub write_request: fn(&Prepared) -> Vec<u8>,
    pub read_reply: fn(&[u8]) -> Result<Reply, ReplyError>,
    /// Starts reading a stream. An API without this must not ask for one.
    pub new_assembly: Option<fn() -> Box<dyn Assembly>>,
    /// Only the simulator, the canary's proxy and importers need this.
    pub server: Option<ServerSide>,
}

pub(crate) struct ToolRules {
    pub max_count: usize,
    pub max_name_length: usize,
    pub is_valid_call_id: fn(&str) -> bool,
    /// Whether a tool without arguments must still have a schema.
    pub needs_schema: bool,
    /// Whether the API accepts a schema in strict mode.
    pub can_enforce: fn(&Value) -> bool,
    pub max_strict: usize,
    /// Whether the tool that takes structured output is strict even when its call is forced.
    pub is_forced_output_strict: bool,
    /// The `strict` to send, given the logged one and whether the schema is to be enforced.
    pub strict: fn(Option<bool>, bool) -> Option<bool>,
}

pub(crate) struct ThinkingBudget {
    pub tokens: u64,
    /// The setting that asked for more than the cap has room for, if one did.
    pub lowered: Option<&'static str>,
}

pub(crate) struct SettingRules {
    /// Keys that the API takes, and that are not sent to an API that does not list them.
    pub own_keys: &'static [&'static str],
    /// Fields of other APIs' bodies, which are not sent even from `extra_body`.
    pub foreign_fields: &'static [&'static [&'static str]],
    /// Keys that are not sent to a model of any other maker.
    pub only_for_claude: &'static [&'static str],
    /// Settles how much the model thinks, given the settings to send and those that were logged.
    /// It gives the budget, if that is not known to count towards the cap.
    pub settle_thinking: fn(&mut Params, &Params, &Dialect) -> Option<ThinkingBudget>,
    /// Whether the API has no place for the logged key and value, among these settings.
    pub refuses: fn(&str, &Value, &Params) -> bool,
    /// Whether a call can be forced while thinking has a budget.
    pub forces_with_budget: bool,
    pub max_temperature: f64,
    pub verbosity_key: Option<&'static str>,
    /// Gives the cap to send, from the cap that was asked for and the thinking budget.
    pub cap: fn(&Dialect, Option<u64>, Option<u64>) -> CapField,
    pub stop_key: &'static str,
    /// Removes the stop sequences that the API refuses, given the key they were logged under.
    pub keep_stops: fn(&str, &mut Vec<&str>),
    pub effort: fn(&Value) -> Field,
    /// Gives `None` if the API cannot ask for the format.
    pub format: fn(&Format) -> Option<Field>,
    /// Whether `format` sends a different schema in place of this one.
    pub rewrites_schema: fn(&Value) -> bool,
    /// What the API refuses in a reply's schema, even after rewriting.
    pub schema_fault: fn(&Value) -> Option<&'static str>,
    /// Adds the tool choice, and whether calls may be parallel.
    pub write_choice: fn(&mut Params, Option<Choice>, Option<bool>),
}

pub(crate) struct ServerSide {
    /// The request's field for the system prompt, if that is not among the messages.
    pub system_key: Option<&'static str>,
    /// Gives the tools and settings side by side in a usual spelling, if the API nests them.
    pub flatten: Option<fn(&Value) -> Value>,
    pub read_messages: fn(&Value) -> ShapeResult<Vec<Message>>,
    pub read_prompt_cache: fn(&Value) -> PromptCache,
    pub write_reply: fn(&Reply) -> Vec<u8>,
    pub write_stream: fn(&Reply) -> Vec<u8>,
    pub write_error: fn(&ApiError) -> Value,
}
