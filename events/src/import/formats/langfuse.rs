//! Langfuse's traces, observations and scores, from its API, its downloads or blob storage.

use std::collections::BTreeMap;

use serde_json::Value;

use super::parsed::{Exchange, Logged};
use super::spans;
use crate::import::node::{Metadata, Node};
use crate::import::score::Score;
use crate::import::shapes::{FAILED, Output, Prompt};
use crate::import::value::{count, decoded, first, hash, instant, is_given, text};
use crate::table::key;

const TRACE: &[&str] = &["traceId", "trace_id"];
const START: &[&str] = &["startTime", "start_time"];
const OBSERVATION: &[&str] = &["observationId", "observation_id"];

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
        ..Node::default()
    };
    Logged::step(node, &record["input"], &record["output"])
}

pub(super) fn observation(record: &Value) -> Logged {
    let node = Node {
        trace: text(record, TRACE),
        span: text(record, &["id"]),
        parent: text(record, &["parentObservationId", "parent_observation_id"]),
        start: instant(record, START),
        end: instant(record, &["endTime", "end_time"]),
        metadata: metadata(record),
        ..Node::default()
    };
    let kind = text(record, &["type"]).unwrap_or_default();
    match &*kind.trim().to_ascii_uppercase() {
        "GENERATION" => Logged::call(node, generation(record)),
        "TOOL" => {
            let name =
                text(record, &["name"]).map(|name| name.trim_start_matches("execute_tool ").into());
            Logged::tool(node, name, None, &record["output"])
        }
        _ => Logged::step(node, &record["input"], &record["output"]),
    }
}

fn generation(record: &Value) -> Exchange {
    let metadata = decoded(&record["metadata"]);
    let attributes = decoded(&metadata["attributes"]);
    let mut prompt = Prompt::traced(&record["input"]);
    // Langfuse does not always find the messages among a span's attributes.
    if !prompt
        .as_ref()
        .is_ok_and(|prompt| !prompt.messages.is_empty())
    {
        let inner = spans::prompt(&attributes).ok();
        prompt = inner
            .filter(|inner| !inner.messages.is_empty())
            .map_or(prompt, Ok);
    }
    if let Ok(prompt) = &mut prompt {
        prompt.add_traced(first(record, &["modelParameters", "model_parameters"]));
        prompt.add_tools(&metadata["tools"]);
        spans::add_beside_messages(prompt, &attributes);
        prompt.add_tools(first(record, &["toolDefinitions", "tool_definitions"]));
    }
    let output = match record["level"] == "ERROR" {
        true => Err(FAILED.into()),
        false if is_given(&record["output"]) => Output::traced(&record["output"]),
        false => spans::output(&attributes),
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
