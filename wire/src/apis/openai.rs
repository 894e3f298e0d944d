//! What OpenAI's two APIs have in common.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::json::without_nulls;
use crate::params::{Choice, Format, set};
use crate::schema::{all_within, is_open};
use crate::{ApiError, Params, Surcharges, Usage};

/// Strict mode needs every object closed, and every property required.
pub(super) fn can_enforce(schema: &Value) -> bool {
    all_within(schema).all(|schema| {
        let required = schema["required"].as_array().map_or(0, Vec::len);
        !is_open(schema) && required >= schema["properties"].as_object().map_or(0, Map::len)
    })
}

/// Chat nests a schema's fields under `json_schema`. Responses has them flat.
pub(super) fn format(format: &Format, is_flat: bool) -> Value {
    match *format {
        Format::Text => json!({"type": "text"}),
        Format::AnyJson => json!({"type": "json_object"}),
        Format::Schema {
            name,
            schema,
            description,
            strict,
        } => {
            let fields = without_nulls(json!({
                "type": is_flat.then_some("json_schema"),
                "name": name,
                "description": description,
                "schema": schema,
                "strict": strict.map(|strict| strict && can_enforce(schema)),
            }));
            match is_flat {
                true => fields,
                false => json!({"type": "json_schema", "json_schema": fields}),
            }
        }
    }
}

/// `named` writes the choice of one tool, which is where the two APIs differ.
pub(super) fn write_choice(
    sent: &mut Params,
    choice: Option<Choice>,
    parallel: Option<bool>,
    named: fn(&str) -> Value,
) {
    if let Some(choice) = choice {
        let value = match choice {
            Choice::Auto => json!("auto"),
            Choice::None => json!("none"),
            Choice::Any => json!("required"),
            Choice::Named(name) => named(name),
        };
        set(sent, "tool_choice", value);
    }
    if let Some(parallel) = parallel {
        set(sent, "parallel_tool_calls", parallel.into());
    }
}

pub(super) fn write_error(error: &ApiError) -> Value {
    let kind = error.kind.as_deref().unwrap_or("server_error");
    json!({"error": {"message": error.message, "type": kind, "param": null, "code": error.code}})
}

/// OpenAI's usage, in either API's spelling. Its input includes the cached tokens.
#[derive(Deserialize)]
pub(crate) struct OpenAiUsage {
    prompt_tokens: Option<u64>,
    input_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    output_tokens: Option<u64>,
    total_tokens: Option<u64>,
    prompt_tokens_details: Option<InputDetails>,
    input_tokens_details: Option<InputDetails>,
}

#[derive(Default, Deserialize)]
struct InputDetails {
    cached_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
}

impl OpenAiUsage {
    pub(crate) fn into_usage(self, service_tier: &Value) -> Option<Usage> {
        // A server that reports no input tokens did not count them.
        let input = (self.prompt_tokens.or(self.input_tokens)).filter(|&input| input > 0)?;
        let details = self.prompt_tokens_details.or(self.input_tokens_details);
        let details = details.unwrap_or_default();
        let cache_read = details.cached_tokens.unwrap_or(0).min(input);
        let cache_write = (details.cache_write_tokens.unwrap_or(0)).min(input - cache_read);
        // Gemini bills its thinking, but counts it only in the total.
        let beyond_input = self.total_tokens.and_then(|total| total.checked_sub(input));
        Some(Usage {
            input: input - cache_read - cache_write,
            cache_read,
            cache_write,
            output: (self.completion_tokens.or(self.output_tokens)).max(beyond_input)?,
            surcharges: Surcharges {
                priority: service_tier == "priority",
                ..Surcharges::default()
            },
        })
    }
}
