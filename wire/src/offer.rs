//! The tools that a request offers, as one API accepts them.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json};

use crate::schema::can_enforce;
use crate::{Api, Dialect, Request, Structured};

const OUTPUT_TOOL_DESCRIPTION: &str = "Give your answer by calling this tool, exactly once.";
const ANTHROPIC_MAX_STRICT_TOOLS: usize = 20;

/// One tool. It serialises as OpenAI's function definition.
#[derive(Serialize)]
pub(crate) struct Offer<'a> {
    pub name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameters: Option<Cow<'a, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strict: Option<bool>,
}

/// The request's tools, then the tool that takes its structured output.
pub(crate) fn offers<'a>(request: &'a Request, dialect: &Dialect) -> Vec<Offer<'a>> {
    let api = dialect.api;
    let tools = request.tools.iter().map(|tool| {
        let description = tool.description.as_deref();
        (
            &tool.name,
            description,
            tool.parameters.as_ref(),
            tool.strict,
        )
    });
    let output = request
        .output
        .iter()
        .filter(|it| it.via == Structured::Tool);
    // Older Claude models refuse `strict`; those that cannot be forced are new, and need it.
    let strict = (api != Api::Anthropic || !dialect.can_force_tools).then_some(true);
    let description = Some(OUTPUT_TOOL_DESCRIPTION);
    let output = output.map(|it| (&it.name, description, Some(&it.schema), strict));

    let mut strict_tools = 0;
    let offer = |(name, description, schema, strict): (&'a String, _, _, Option<bool>)| {
        let parameters = object_schema(Option::map(schema, AsRef::as_ref), api);
        let enforced = strict == Some(true)
            && parameters.as_ref().is_none_or(|it| can_enforce(it, api))
            && (api != Api::Anthropic || strict_tools < ANTHROPIC_MAX_STRICT_TOOLS);
        strict_tools += usize::from(enforced);
        let strict = match api {
            Api::Anthropic => enforced.then_some(true),
            Api::OpenAiChat => strict.map(|_| enforced),
            // Left out, it would mean true.
            Api::OpenAiResponses => Some(enforced),
        };
        Offer {
            name,
            description,
            parameters,
            strict,
        }
    };
    tools.chain(output).map(offer).collect()
}

/// Every API wants `"type": "object"` at the top, and only Chat lets the schema be left out.
fn object_schema(schema: Option<&Value>, api: Api) -> Option<Cow<'_, Value>> {
    match schema {
        None if api == Api::OpenAiChat => None,
        Some(Value::Object(fields)) if !fields.is_empty() && !fields.contains_key("type") => {
            let mut fields = fields.clone();
            fields.insert("type".into(), "object".into());
            Some(Cow::Owned(fields.into()))
        }
        Some(schema) if schema.get("type").is_some() => Some(Cow::Borrowed(schema)),
        _ => Some(Cow::Owned(json!({"type": "object", "properties": {}}))),
    }
}
