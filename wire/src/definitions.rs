//! The tools that a request offers, as one API accepts them.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json};

use crate::{Dialect, Request, Structured};

const OUTPUT_TOOL_DESCRIPTION: &str = "Give your answer by calling this tool, exactly once.";

/// One tool. It serialises as OpenAI's function definition.
#[derive(Serialize)]
pub(crate) struct ToolDefinition<'a> {
    pub name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameters: Option<Cow<'a, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strict: Option<bool>,
}

/// The request's tools, then the tool that takes its structured output.
pub(crate) fn tool_definitions<'a>(
    request: &'a Request,
    dialect: &Dialect,
) -> Vec<ToolDefinition<'a>> {
    let rules = &dialect.api.spec().tools;
    let mut strict_tools = 0;
    let mut define = |name: &'a str, description, schema: Option<&'a Value>, strict| {
        let parameters = object_schema(schema, rules.needs_schema);
        let enforced = strict == Some(true)
            && parameters.as_deref().is_none_or(rules.can_enforce)
            && strict_tools < rules.max_strict;
        strict_tools += usize::from(enforced);
        let strict = (rules.strict)(strict, enforced);
        ToolDefinition {
            name,
            description,
            parameters,
            strict,
        }
    };
    let mut tools = Vec::new();
    for tool in &request.tools {
        let (description, schema) = (tool.description.as_deref(), tool.parameters.as_deref());
        tools.push(define(&tool.name, description, schema, tool.strict));
    }
    if let Some(output) = &request.output
        && output.via == Structured::Tool
    {
        let strict = (rules.is_forced_output_strict || !dialect.can_force_tools).then_some(true);
        let (description, schema) = (Some(OUTPUT_TOOL_DESCRIPTION), Some(&*output.schema));
        tools.push(define(&output.name, description, schema, strict));
    }
    tools
}

/// Every API wants `"type": "object"` at the top of a schema.
fn object_schema(schema: Option<&Value>, needs_schema: bool) -> Option<Cow<'_, Value>> {
    match schema {
        None if !needs_schema => None,
        Some(Value::Object(fields)) if !fields.is_empty() && !fields.contains_key("type") => {
            let mut fields = fields.clone();
            fields.insert("type".into(), "object".into());
            Some(Cow::Owned(fields.into()))
        }
        Some(schema) if schema.get("type").is_some() => Some(Cow::Borrowed(schema)),
        _ => Some(Cow::Owned(json!({"type": "object", "properties": {}}))),
    }
}
