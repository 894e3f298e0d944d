//! Langfuse's traces, observations and scores, from its API, its downloads or blob storage.

use std::collections::BTreeMap;

use serde_json::Value;

use super::parsed::{Exchange, Logged, text_hashes};
use crate::import::chat::{FAILED, Output, Prompt};
use crate::import::node::{Metadata, Node, ToolRun};
use crate::import::score::Score;
use crate::import::value::{count, decoded, first, hash, instant, is_given, text};
use crate::table::key;

const TRACE: &[&str] = &["traceId", "trace_id"];
const START: &[&str] = &["startTime", "start_time"];
const OBSERVATION: &[&str] = &["observationId", "observation_id"];

/// What Langfuse's OpenAI wrapper logs for each of these that the caller did not set.
const DEFAULTS: [(&str, f64); 4] = [
    ("temperature", 1.0),
    ("top_p", 1.0),
    ("frequency_penalty", 0.0),
    ("presence_penalty", 0.0),
];
const DEFAULTS_DROPPED: &str = "settings that Langfuse logs when none was sent were left out";

fn has(record: &Value, keys: &[&str]) -> bool {
    keys.iter().any(|key| record.get(key).is_some())
}

pub(super) fn is_observation(record: &Value) -> bool {
    has(record, TRACE) && has(record, START) && record["type"].is_string()
}

pub(super) fn is_trace(record: &Value) -> bool {
    let trace = record.get("trace").unwrap_or(record);
    let marks = [
        "projectId",
        "project_id",
        "htmlPath",
        "bookmarked",
        "scores",
    ];
    let is_turn = has(record, &["messages", "question", "request"]);
    has(trace, &["id"]) && has(trace, &["timestamp"]) && has(trace, &marks) && !is_turn
}

pub(in crate::import) fn is_score(record: &Value) -> bool {
    has(record, &["name"])
        && has(record, &["value", "stringValue", "string_value"])
        && (has(record, TRACE) || has(record, OBSERVATION) || has(record, &["subject"]))
}

pub(in crate::import) fn score(record: &Value) -> Option<Score> {
    let subject = (text(record, OBSERVATION).or_else(|| text(record, TRACE)))
        .or_else(|| text(&record["subject"], &["id"]))?;
    Some(Score {
        subject: hash(&subject),
        name: text(record, &["name"])?,
        value: text(record, &["stringValue", "string_value", "value"]).unwrap_or_default(),
        is_boolean: first(record, &["dataType", "data_type"]) == "BOOLEAN",
        is_automatic: record["source"] == "EVAL",
    })
}

fn metadata(record: &Value) -> Metadata {
    let labels = [
        ("environment", ["environment"; 2]),
        ("release", ["release"; 2]),
        ("version", ["version"; 2]),
        ("prompt", ["promptName", "prompt_name"]),
        ("prompt_version", ["promptVersion", "prompt_version"]),
    ];
    let label = |(name, keys): &(&str, [&str; 2])| Some(((*name).into(), text(record, keys)?));
    Metadata {
        conversation: text(record, &["sessionId", "session_id"]),
        labels: (labels.iter().filter_map(label))
            .filter(|(_, value)| value != "default")
            .collect(),
        ..Metadata::default()
    }
}

pub(super) fn trace(record: &Value) -> Logged {
    let node = Node {
        trace: text(record, &["id"]),
        metadata: metadata(record),
        outputs: text_hashes(&record["output"]),
        inputs: text_hashes(&record["input"]),
        ..Node::default()
    };
    Logged::of(node)
}

pub(super) fn observation(record: &Value) -> Logged {
    let mut logged = Logged::of(Node {
        trace: text(record, TRACE),
        span: text(record, &["id"]),
        parent: text(record, &["parentObservationId", "parent_observation_id"]),
        start: instant(record, START),
        end: instant(record, &["endTime", "end_time"]),
        metadata: metadata(record),
        ..Node::default()
    });
    match &*text(record, &["type"])
        .unwrap_or_default()
        .trim()
        .to_ascii_uppercase()
    {
        "GENERATION" => logged.exchange = Some(generation(record)),
        "TOOL" => {
            let name = text(record, &["name"]).unwrap_or_default();
            logged.node.tool = Some(ToolRun {
                call_id: None,
                name: name.trim_start_matches("execute_tool ").into(),
            });
            logged.result = Some(record["output"].clone()).filter(is_given);
        }
        _ if logged.node.parent.is_none() => {
            logged.node.outputs = text_hashes(&record["output"]);
            logged.node.inputs = text_hashes(&record["input"]);
        }
        _ => {}
    }
    logged
}

fn generation(record: &Value) -> Exchange {
    let mut prompt = Prompt::read(&record["input"]);
    if let Ok(prompt) = &mut prompt {
        let logged = decoded(first(record, &["modelParameters", "model_parameters"]));
        let sent = without_defaults(&logged);
        prompt.repair = (sent != *logged).then(|| DEFAULTS_DROPPED.into());
        prompt.add_settings(&sent);
        prompt.add_tools(&decoded(&record["metadata"])["tools"]);
        prompt.add_tools(&definitions(record));
    }
    let output = match record["level"] == "ERROR" {
        true => Err(FAILED.into()),
        false => Output::read(&unquoted(first(record, &["output"]))),
    };
    Exchange {
        prompt,
        output,
        requested: text(
            record,
            &["model", "providedModelName", "provided_model_name"],
        ),
        tokens: (
            tokens(record, ["input", "prompt"], &["inputUsage", "promptTokens"]),
            tokens(
                record,
                ["output", "completion"],
                &["outputUsage", "completionTokens"],
            ),
        ),
    }
}

/// A server's own defaults may differ from these, and some models refuse them.
fn without_defaults(logged: &Value) -> Value {
    let is_wrappers = DEFAULTS.iter().all(|(name, _)| logged.get(name).is_some());
    let is_default = |name: &str, number: f64| match name {
        "max_tokens" | "max_completion_tokens" | "max_output_tokens" => {
            number == -1.0 || number.is_infinite()
        }
        _ => is_wrappers && DEFAULTS.contains(&(name, number)),
    };
    let mut sent = logged.clone();
    if let Some(settings) = sent.as_object_mut() {
        settings.retain(|name, value| {
            let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
            !number.is_some_and(|number| is_default(name, number))
        });
    }
    sent
}

/// The API gives a plain answer as a JSON string inside a string.
fn unquoted(output: &Value) -> Value {
    let inner = output.as_str().filter(|text| text.starts_with('"'));
    (inner.and_then(|text| serde_json::from_str(text).ok())).unwrap_or_else(|| output.clone())
}

/// Tool definitions are kept by name, each as JSON text.
fn definitions(record: &Value) -> Value {
    let logged = decoded(first(record, &["toolDefinitions", "tool_definitions"]));
    let Some(by_name) = logged.as_object() else {
        return logged.into_owned();
    };
    let named = by_name.iter().filter_map(|(name, definition)| {
        let mut definition = decoded(definition).as_object()?.clone();
        definition.insert("name".into(), name.as_str().into());
        Some(Value::Object(definition))
    });
    named.collect()
}

/// Sums Langfuse's kinds of usage, such as `input_cache_read`, which do not overlap. Integrations
/// may log one kind under several names, and OpenAI's names hold the total.
fn tokens(record: &Value, [side, whole]: [&str; 2], totals: &[&str]) -> Option<u64> {
    let details = decoded(first(record, &["usageDetails", "usage_details"]));
    let mut kinds = BTreeMap::new();
    for name in details
        .as_object()
        .into_iter()
        .flat_map(|object| object.keys())
    {
        let kind = key(name).replace("tokens", "");
        let kind = (kind.replace("cached", "cacheread")).replace("cachecreation", "cachewrite");
        if let Some(count) = count(&details, &[name])
            && (kind.contains(side) || kind == whole)
        {
            let known = kinds.entry(kind.replace(side, "")).or_insert(count);
            *known = if name == side { count } else { *known };
        }
    }
    let (total, whole) = (kinds.remove("total"), kinds.remove(whole));
    let sum = kinds.values().copied().reduce(u64::saturating_add);
    (total.or(sum.filter(|_| kinds.contains_key(""))).or(whole))
        .or_else(|| count(record, totals))
        .or_else(|| count(&record["usage"], &[side]))
        .or(sum)
}
