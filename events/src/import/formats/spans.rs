//! OpenTelemetry spans: the GenAI conventions, OpenLLMetry's flattened form, and OpenInference.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::parsed::{Exchange, Logged, text_hashes};
use crate::import::chat::{FAILED, Output, Prompt, is_response};
use crate::import::node::{Node, ToolRun};
use crate::import::score::Score;
use crate::import::value::{count, decoded, first, hash, instant, is_given, items, text};
use crate::json::flatten;

const TRACE: &[&str] = &["traceId", "trace_id"];
const SPAN: &[&str] = &["spanId", "span_id"];
const CONVERSATION: &[&str] = &[
    "gen_ai.conversation.id",
    "session.id",
    "langfuse.session.id",
    "traceloop.association.properties.conversation_id",
    "traceloop.association.properties.session_id",
    "traceloop.association.properties.thread_id",
    "traceloop.association.properties.chat_id",
];
const DROPPED: &str = "the span lost some attributes; raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT";

/// The object that holds a span's ids. The Python SDK nests them under `context`.
fn ids(span: &Value) -> &Value {
    Some(&span["context"])
        .filter(|context| context.is_object())
        .unwrap_or(span)
}

pub(super) fn is_span(record: &Value) -> bool {
    let ids = ids(record);
    let is_timed = ["startTimeUnixNano", "attributes"].map(|key| record.get(key).is_some());
    is_given(first(ids, TRACE)) && is_given(first(ids, SPAN)) && is_timed.contains(&true)
}

/// Rewrites the attributes, with those of the event that holds a call's content, as one object.
pub(super) fn flatten_attributes(span: &mut Value) {
    let mut all = attributes(&span["attributes"]);
    for event in items(&span["events"]) {
        if event["name"] == "gen_ai.client.inference.operation.details" {
            all.extend(attributes(&event["attributes"]));
        }
    }
    span["attributes"] = all.into();
}

fn attributes(logged: &Value) -> Map<String, Value> {
    if let Some(nested) = logged.as_object() {
        return (flatten(nested)
            .into_iter()
            .map(|(key, value)| (key, value.clone())))
        .collect();
    }
    let entry = |attribute: &Value| {
        Some((
            attribute["key"].as_str()?.into(),
            any_value(&attribute["value"]),
        ))
    };
    items(logged).iter().filter_map(entry).collect()
}

fn any_value(wrapped: &Value) -> Value {
    let Some((kind, value)) = wrapped.as_object().and_then(|object| object.iter().next()) else {
        return Value::Null;
    };
    match &**kind {
        "arrayValue" | "array_value" => items(&value["values"]).iter().map(any_value).collect(),
        "kvlistValue" | "kvlist_value" => attributes(&value["values"]).into(),
        "intValue" | "int_value" => (value.as_str().and_then(|digits| digits.parse::<i64>().ok()))
            .map_or_else(|| value.clone(), Value::from),
        _ => value.clone(),
    }
}

/// Evaluations come from a program, so they are counted but never used as a user's feedback.
pub(super) fn scores(span: &Value) -> Vec<Score> {
    let events = items(&span["events"]).iter();
    let events: Vec<Value> =
        (events.map(|event| attributes(&event["attributes"]).into())).collect();
    let score = |attributes: &Value| {
        Some(Score {
            subject: hash(&text(span, SPAN)?),
            name: text(attributes, &["gen_ai.evaluation.name"])?,
            value: String::new(),
            is_boolean: false,
            is_automatic: true,
        })
    };
    events
        .iter()
        .chain([&span["attributes"]])
        .filter_map(score)
        .collect()
}

pub(super) fn read(span: &Value) -> Logged {
    let attributes = &span["attributes"];
    let ids = ids(span);
    let mut logged = Logged::of(Node {
        trace: text(ids, TRACE),
        span: text(ids, SPAN),
        parent: text(span, &["parentSpanId", "parent_span_id", "parent_id"]),
        start: instant(
            span,
            &["startTimeUnixNano", "start_time_unix_nano", "start_time"],
        ),
        end: instant(span, &["endTimeUnixNano", "end_time_unix_nano", "end_time"]),
        ..Node::default()
    });
    let node = &mut logged.node;
    node.metadata.conversation = text(attributes, CONVERSATION);
    // A log record carries the id of the span that it describes, so it is treated as that span's
    // child.
    if let Some(time) = instant(span, &["timeUnixNano", "observedTimeUnixNano"]) {
        node.start = Some(time);
        node.parent = node.span.take();
    }
    let kinds = [
        "openinference.span.kind",
        "gen_ai.operation.name",
        "llm.request.type",
    ];
    match &*text(attributes, &kinds)
        .unwrap_or_default()
        .to_ascii_lowercase()
    {
        "llm" | "chat" | "completion" | "generate_content" | "text_completion" => {
            logged.exchange = Some(exchange(span));
        }
        "tool" | "execute_tool" => {
            node.tool = Some(ToolRun {
                call_id: text(attributes, &["gen_ai.tool.call.id", "tool.id"]),
                name: text(attributes, &["gen_ai.tool.name", "tool.name"]).unwrap_or_default(),
            });
            let result = first(attributes, &["gen_ai.tool.call.result", "output.value"]);
            logged.result = Some(result.clone()).filter(is_given);
        }
        _ if node.parent.is_none() => {
            let keys = [
                "output.value",
                "gen_ai.output.messages",
                "traceloop.entity.output",
            ];
            node.outputs = text_hashes(first(attributes, &keys));
            let keys = [
                "input.value",
                "gen_ai.input.messages",
                "traceloop.entity.input",
            ];
            node.inputs = text_hashes(first(attributes, &keys));
        }
        _ => {}
    }
    logged
}

fn exchange(span: &Value) -> Exchange {
    let attributes = &span["attributes"];
    let status = first(&span["status"], &["code", "status_code"]);
    let mut output = if *status == 2 || status.as_str().is_some_and(|code| code.ends_with("ERROR"))
    {
        Err(FAILED.into())
    } else if count(span, &["droppedAttributesCount"]).is_some_and(|dropped| dropped > 0) {
        Err(DROPPED.into())
    } else {
        output(attributes)
    };
    if let Ok(output) = &mut output {
        let served = text(attributes, &["gen_ai.response.model", "llm.model_name"]);
        output.model = served.or(output.model.take());
        output.id = text(attributes, &["gen_ai.response.id"]).or(output.id.take());
    }
    let tokens = |side: &str, old: &str| {
        let keys = [
            format!("gen_ai.usage.{side}_tokens"),
            format!("gen_ai.usage.{old}_tokens"),
            format!("llm.token_count.{old}"),
        ];
        count(attributes, &keys.each_ref().map(String::as_str))
    };
    Exchange {
        prompt: prompt(attributes),
        output,
        requested: text(attributes, &["gen_ai.request.model"]),
        tokens: (tokens("input", "prompt"), tokens("output", "completion")),
    }
}

fn prompt(attributes: &Value) -> Result<Prompt, String> {
    let raw = decoded(&attributes["input.value"]);
    let current = &attributes["gen_ai.input.messages"];
    let is_request = raw["model"].is_string() && is_given(first(&raw, &["messages", "input"]));
    let mut prompt = match (is_request, is_given(current)) {
        (true, _) => Prompt::read(&raw)?,
        (_, true) => Prompt::read(listed(current)?.as_ref())?,
        _ => Prompt::read(
            &flat_messages(attributes, "gen_ai.prompt.", "llm.input_messages.")?.into(),
        )?,
    };
    if !prompt
        .messages
        .iter()
        .any(|message| message["role"] == "system")
    {
        prompt.prepend_system(&decoded(&attributes["gen_ai.system_instructions"]));
    }
    prompt.add_tools(&attributes["gen_ai.tool.definitions"]);
    prompt.add_tools(&indexed(attributes, "llm.request.functions.")?.into());
    let schemas = indexed(attributes, "llm.tools.")?;
    prompt.add_tools(
        &schemas
            .iter()
            .map(|tool| tool["tool.json_schema"].clone())
            .collect(),
    );
    let invocation = decoded(&attributes["llm.invocation_parameters"]);
    prompt.add_settings(&invocation);
    prompt.model = prompt.model.or_else(|| text(&invocation, &["model"]));
    let entries = attributes.as_object().into_iter().flatten();
    let settings = entries
        .filter_map(|(key, value)| Some((key.strip_prefix("gen_ai.request.")?, value.clone())));
    prompt.add_settings(&settings.collect());
    Ok(prompt)
}

/// An attribute over the SDK's length limit is cut, and is then no longer JSON.
fn listed(messages: &Value) -> Result<std::borrow::Cow<'_, Value>, String> {
    Some(decoded(messages))
        .filter(|value| !value.is_string())
        .ok_or_else(|| {
            "the messages are cut short; raise OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT".into()
        })
}

fn output(attributes: &Value) -> Result<Output, String> {
    let (raw, current) = (
        &attributes["output.value"],
        &attributes["gen_ai.output.messages"],
    );
    if is_response(raw) {
        return Output::read(raw);
    }
    let mut messages = match is_given(current) {
        true => items(listed(current)?.as_ref()).to_vec(),
        false => flat_messages(attributes, "gen_ai.completion.", "llm.output_messages.")?,
    };
    // Each message that has finished is one choice, and users see the first.
    let finished = messages
        .iter()
        .position(|message| is_given(&message["finish_reason"]));
    if !messages.iter().any(|message| message["role"] == "tool") {
        messages.truncate(finished.map_or(usize::MAX, |at| at + 1));
    }
    match messages.is_empty() {
        true => Ok(Output::default()),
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
    let kinds = [
        "text",
        "image",
        "image_url",
        "document",
        "tool_use",
        "tool_result",
        "thinking",
    ];
    let is_block = |block: &Value| kinds.iter().any(|kind| block["type"] == *kind);
    let content = match indexed(flat, "contents.")? {
        parts if !parts.is_empty() => parts.iter().filter_map(part).collect(),
        _ if items(&blocks).first().is_some_and(is_block) => blocks.into_owned(),
        _ => flat["content"].clone(),
    };
    Ok(json!({
        "role": flat["role"].as_str().unwrap_or("assistant"),
        "content": content,
        "tool_call_id": flat["tool_call_id"],
        "tool_calls": indexed(flat, "tool_calls.")?.iter().map(call).collect::<Value>(),
        "finish_reason": flat["finish_reason"],
    }))
}
