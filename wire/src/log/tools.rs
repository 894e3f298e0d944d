//! Reads and writes logged tool definitions.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::json::without_nulls;
use crate::shape::{ShapeResult, boolean, each, field, object, optional, string};
use crate::{ShapeError, Text, Tool};

/// Reads a logged array of tools: nested under `function`, flat, or with an `input_schema`.
pub fn read_tools(tools: &Value) -> Result<Vec<Tool>, ShapeError> {
    if tools.is_null() {
        return Ok(Vec::new());
    }
    each(tools, read_tool).map_err(|error| error.under("tools"))
}

fn read_tool(tool: &Value) -> ShapeResult<Tool> {
    let kind = optional(object(tool)?, "type", string)?;
    let is_function = kind.is_none_or(|kind| kind.eq_ignore_ascii_case("function"));
    if let Some(tool) = kind.and_then(|kind| provider_run(kind, tool)) {
        return Ok(tool);
    }
    if !is_function && tool["input_schema"].is_null() {
        return Err(ShapeError::new(
            "only function tools can be replayed, not built-in or free-form ones; \
             define it as a function with a name and parameters",
        ));
    }
    optional(tool, "function", read_function)?.map_or_else(|| read_function(tool), Ok)
}

/// A tool that Anthropic runs, as a function that a replay answers from the log. Its type ends in
/// a date.
fn provider_run(kind: &str, tool: &Value) -> Option<Tool> {
    let (description, argument) = match kind.rsplit_once("_20")?.0 {
        "web_search" => ("Searches the web.", "query"),
        "web_fetch" => ("Fetches a web page.", "url"),
        "code_execution" => ("Runs code.", "code"),
        _ => return None,
    };
    let schema = json!({"type": "object", "properties": {argument: {"type": "string"}}});
    Some(Tool {
        name: tool["name"].as_str()?.into(),
        description: Some(description.into()),
        parameters: Some(Arc::new(schema)),
        strict: None,
    })
}

fn read_function(function: &Value) -> ShapeResult<Tool> {
    let schema_key = ["input_schema", "inputSchema"]
        .into_iter()
        .find(|key| !function[key].is_null())
        .unwrap_or("parameters");
    Ok(Tool {
        name: field(object(function)?, "name", string)?.into(),
        description: optional(function, "description", string)?.map(Text::from),
        parameters: optional(function, schema_key, object)?.map(|schema| Arc::new(schema.clone())),
        strict: optional(function, "strict", boolean)?,
    })
}

/// Writes tools in Chat's form, which [`read_tools`] reads back without loss.
pub fn write_tools(tools: &[Tool]) -> Value {
    let write = |tool: &Tool| {
        let function = without_nulls(json!({
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.parameters,
            "strict": tool.strict,
        }));
        json!({"type": "function", "function": function})
    };
    tools.iter().map(write).collect()
}
