//! Finds a call's prompt and reply among a span's attributes.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::import::shapes::{CUT_SHORT, Output, Prompt, is_part, is_request, is_response};
use crate::import::value::{decoded, first, is_given, items};

pub(super) const DROPPED: &str =
    "the span lost some attributes; raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT";
/// Where conventions keep a call's input and output as the application had them.
const RAW_INPUT: &[&str] = &[
    "gcp.vertex.agent.llm_request",
    "input.value",
    "gen_ai.prompt",
];
const RAW_OUTPUT: &[&str] = &[
    "gcp.vertex.agent.llm_response",
    "output.value",
    "gen_ai.completion",
];

pub(in crate::import) fn prompt(attributes: &Value) -> Result<Prompt, String> {
    let raw = first(attributes, RAW_INPUT);
    let request = decoded(raw);
    if request["model"].is_string() && is_request(&request) {
        return Prompt::read(&request);
    }
    let list = first(attributes, &["gen_ai.input.messages", "ai.prompt.messages"]);
    if is_given(list) {
        return Prompt::read(listed(list)?.as_ref());
    }
    match flat_messages(attributes, "gen_ai.prompt.", "llm.input_messages.")? {
        flat if flat.is_empty() => Prompt::traced(raw),
        flat => Prompt::read(&flat.into()),
    }
}

/// Adds the system prompt, the tools and the settings, where the prompt lacks them.
pub(in crate::import) fn add_beside_messages(prompt: &mut Prompt, attributes: &Value) {
    prompt.fill_system(&attributes["gen_ai.system_instructions"]);
    prompt.add_tools(first(
        attributes,
        &["gen_ai.tool.definitions", "ai.prompt.tools"],
    ));
    prompt.add_tools(&decoded(&attributes["model_request_parameters"])["function_tools"]);
    prompt.add_tools(
        &indexed(attributes, "llm.request.functions.")
            .unwrap_or_default()
            .into(),
    );
    let schemas = indexed(attributes, "llm.tools.").unwrap_or_default();
    prompt.add_tools(
        &schemas
            .iter()
            .map(|tool| tool["tool.json_schema"].clone())
            .collect(),
    );
    prompt.add_traced(&attributes["llm.invocation_parameters"]);
    let entries = attributes.as_object().into_iter().flatten();
    let setting = |(key, value): (&String, &Value)| match key.strip_prefix("gen_ai.request.")? {
        "stop_sequences" => Some(("stop".to_owned(), value.clone())),
        name => Some((name.to_owned(), value.clone())),
    };
    prompt.add_traced(&entries.filter_map(setting).collect());
    let request = decoded(first(attributes, RAW_INPUT));
    if is_request(&request) {
        prompt.add_request(&request);
    }
    if attributes["gen_ai.output.type"] == "json" && !prompt.asks_for_json() {
        prompt.add_settings(&json!({"response_format": {"type": "json_object"}}));
    }
}

/// Whether a list of tools has a gap, because the span was over its limit of attributes.
pub(super) fn lacks_tools(attributes: &Value) -> bool {
    ["llm.request.functions.", "llm.tools."]
        .iter()
        .any(|prefix| indexed(attributes, prefix).is_err())
}

/// An attribute over the SDK's length limit is cut, and is then no longer JSON.
fn listed(messages: &Value) -> Result<Cow<'_, Value>, String> {
    Some(decoded(messages))
        .filter(|value| !value.is_string())
        .ok_or_else(|| CUT_SHORT.into())
}

pub(in crate::import) fn output(attributes: &Value) -> Result<Output, String> {
    let (raw, list) = (
        first(attributes, RAW_OUTPUT),
        &attributes["gen_ai.output.messages"],
    );
    if is_response(raw) {
        return Output::read(raw);
    }
    let (words, calls) = (
        first(attributes, &["ai.response.text", "ai.response.object"]),
        &attributes["ai.response.toolCalls"],
    );
    let mut messages = if is_given(list) {
        items(listed(list)?.as_ref()).to_vec()
    } else if is_given(words) || is_given(calls) {
        vec![json!({"role": "assistant", "content": words, "tool_calls": calls})]
    } else {
        flat_messages(attributes, "gen_ai.completion.", "llm.output_messages.")?
    };
    // Each message that has finished is one choice, and users see the first.
    let finished = messages
        .iter()
        .position(|message| is_given(&message["finish_reason"]));
    if !messages.iter().any(|message| message["role"] == "tool") {
        messages.truncate(finished.map_or(usize::MAX, |at| at + 1));
    }
    match messages.is_empty() {
        true => Output::traced(raw),
        false => Output::read(&messages.into()),
    }
}

/// The attributes under `PREFIX.N.`, as an object for each N in order.
fn indexed(attributes: &Value, prefix: &str) -> Result<Vec<Value>, String> {
    let mut groups: BTreeMap<usize, Map<String, Value>> = BTreeMap::new();
    for (key, value) in attributes.as_object().into_iter().flatten() {
        if let Some((index, rest)) = key
            .strip_prefix(prefix)
            .and_then(|rest| rest.split_once('.'))
            && let Ok(index) = index.parse()
        {
            let rest = rest.strip_prefix("message.").unwrap_or(rest);
            groups
                .entry(index)
                .or_default()
                .insert(rest.into(), value.clone());
        }
    }
    let has_gap = groups.keys().enumerate().any(|(at, &index)| at != index);
    if has_gap && !prefix.starts_with("tool_calls") {
        return Err(DROPPED.into());
    }
    Ok(groups.into_values().map(Value::Object).collect())
}

fn flat_messages(attributes: &Value, prefix: &str, other: &str) -> Result<Vec<Value>, String> {
    let mut messages = indexed(attributes, prefix)?;
    if messages.is_empty() {
        messages = indexed(attributes, other)?;
    }
    messages.iter().map(flat_message).collect()
}

fn flat_message(flat: &Value) -> Result<Value, String> {
    let call = |call: &Value| {
        let name = first(call, &["name", "tool_call.function.name"]);
        let arguments = first(call, &["arguments", "tool_call.function.arguments"]);
        json!({"id": first(call, &["id", "tool_call.id"]), "name": name, "arguments": arguments})
    };
    let part = |part: &Value| match part["message_content.type"].as_str() {
        Some("reasoning" | "tool_use") => None,
        Some("image") => {
            Some(json!({"type": "image", "url": part["message_content.image.image.url"]}))
        }
        kind => Some(json!({"type": kind.unwrap_or("text"), "text": part["message_content.text"]})),
    };
    let blocks = decoded(&flat["content"]);
    let content = match indexed(flat, "contents.")? {
        parts if !parts.is_empty() => parts.iter().filter_map(part).collect(),
        _ if items(&blocks).first().is_some_and(is_part) => blocks.into_owned(),
        _ => flat["content"].clone(),
    };
    let mut calls: Vec<Value> = indexed(flat, "tool_calls.")?.iter().map(call).collect();
    if is_given(&flat["function_call_name"]) && calls.is_empty() {
        calls.push(json!({"name": flat["function_call_name"], "arguments": flat["function_call_arguments_json"]}));
    }
    Ok(json!({
        "name": flat["name"],
        "role": flat["role"].as_str().unwrap_or("assistant"),
        "content": content,
        "tool_call_id": flat["tool_call_id"],
        "tool_calls": calls,
        "finish_reason": flat["finish_reason"],
    }))
}
