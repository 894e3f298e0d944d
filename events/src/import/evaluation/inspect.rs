//! A sample of an Inspect log.

use serde_json::{Map, Value, json};

use super::ending::end_with_model;
use crate::event::INPUT_HASH;
use crate::import::list::Layout;
use crate::import::shapes::{Prompt, message_of};
use crate::import::value::{closing_answer, count, first, hash, is_given, items, text};

pub(super) const LAYOUT: Layout = Layout {
    list: &["samples"],
    header: &["eval", "plan"],
};

pub(super) fn event(header: &Value, mut sample: Value) -> Result<Value, String> {
    let id = text(&sample, &["id"]).ok_or("the sample has no id")?;
    let scores = scores(&sample["scores"]);
    if is_given(&sample["error"]) && scores.is_empty() {
        return Err("the sample ended in an error, so there is no answer".into());
    }
    let attachments = sample["attachments"].take();
    let model = header["eval"]["model"].as_str().unwrap_or_default();
    let calls = solver_calls(&sample["events"], model);
    let mut prompt = Prompt::read(&attached(&sample["messages"], &attachments))?;
    end_with_output(
        &mut prompt.messages,
        &attached(&sample["output"], &attachments),
    );
    let tools = calls
        .iter()
        .map(|call| &call["tools"])
        .rfind(|tools| is_given(tools));
    prompt.add_tools(&attached(tools.unwrap_or(&Value::Null), &attachments));
    let own = calls.first().map(|call| &call["config"]);
    for config in own.into_iter().chain([
        &header["plan"]["config"],
        &header["eval"]["model_generate_config"],
    ]) {
        prompt.add_settings(&settings(config));
    }
    let seconds: Option<f64> = calls
        .iter()
        .map(|call| call["output"]["time"].as_f64())
        .sum();
    Ok(json!({
        "id": format!("{id}:{}", count(&sample, &["epoch"]).unwrap_or(1)),
        "conversation": id,
        "model": model_name(model),
        "time": first(&sample, &["started_at"]).as_str().or(header["eval"]["created"].as_str()),
        "labels": {"task": header["eval"]["task"], INPUT_HASH: input_hash(&sample["input"])},
        "expected": sample["target"],
        "scores": scores,
        "params": prompt.params,
        "usage": usage(&calls, &sample["model_usage"][model]),
        "latency_ms": seconds.filter(|_| !calls.is_empty()).map(|seconds| seconds * 1e3),
        "tools": prompt.tools,
        "messages": prompt.messages,
        "metadata": sample["metadata"],
    }))
}

/// An input is text or messages, and a message has a new id in every log.
fn input_hash(input: &Value) -> Option<String> {
    let contents = items(input).iter().map(|message| &message["content"]);
    let texts = Vec::from_iter(contents.map(Value::to_string));
    let hash = hash(&[input.as_str().unwrap_or_default(), &texts.concat()].concat());
    is_given(input).then(|| format!("{hash:016x}"))
}

/// The calls to the model under test. A scorer may call the same model, but only after them.
fn solver_calls<'a>(events: &'a Value, model: &str) -> Vec<&'a Value> {
    let is_scoring = |event: &Value| event["type"] == "scorer" || event["type"] == "scorers";
    (items(events).iter())
        .take_while(|event| !is_scoring(event))
        .filter(|event| event["event"] == "model" && event["model"] == model)
        .collect()
}

/// A value with the long texts that the log keeps apart put back.
fn attached(value: &Value, attachments: &Value) -> Value {
    match value {
        Value::String(text) => (text.strip_prefix("attachment://"))
            .and_then(|key| attachments.get(key))
            .unwrap_or(value)
            .clone(),
        Value::Array(all) => all.iter().map(|item| attached(item, attachments)).collect(),
        Value::Object(all) => (all.iter())
            .map(|(key, field)| (key.clone(), attached(field, attachments)))
            .collect(),
        _ => value.clone(),
    }
}

/// Ends the messages with what was scored. An agent may submit its answer through a tool, or be
/// stopped by a limit in the middle of its calls.
fn end_with_output(messages: &mut Vec<Value>, output: &Value) {
    let reply = &output["choices"][0]["message"];
    let answer = match is_given(&reply["tool_calls"]) {
        true => text(output, &["completion"]).filter(|_| is_submitted(reply)),
        false => text(output, &["completion"])
            .or_else(|| closing_answer(&Prompt::read(&json!([reply])).ok()?.messages)),
    };
    let ends_in_result = messages.last().is_some_and(|last| last["role"] == "tool");
    if (ends_in_result && answer.is_some()) || !end_with_model(messages) {
        messages.push(message_of("assistant", answer.unwrap_or_default()));
    }
}

fn is_submitted(reply: &Value) -> bool {
    (items(&reply["tool_calls"]).iter()).any(|call| call["function"] == "submit")
}

/// Inspect's generation settings under their usual names.
fn settings(config: &Value) -> Value {
    let mut settings = Value::Object(config.as_object().cloned().unwrap_or_default());
    if let Some(budget) = count(config, &["reasoning_tokens"]) {
        settings["thinking"] = json!({"type": "enabled", "budget_tokens": budget});
    }
    let schema = &config["response_schema"];
    if schema.is_object() {
        let mut format = json!({"name": schema["name"], "schema": schema["json_schema"]});
        if schema["strict"].is_boolean() {
            format["strict"] = schema["strict"].clone();
        }
        settings["response_format"] = json!({"type": "json_schema", "json_schema": format});
    }
    settings
}

fn usage(calls: &[&Value], whole: &Value) -> Value {
    let mut parts: Vec<&Value> = calls.iter().map(|call| &call["output"]["usage"]).collect();
    parts.retain(|usage| usage.is_object());
    if parts.is_empty() {
        parts.push(whole);
    }
    let output = |usage: &Value| count(usage, &["output_tokens"]);
    // Some versions count cached tokens in `input_tokens` too, which the total shows.
    let input = |usage: &Value| {
        let cached = ["input_tokens_cache_read", "input_tokens_cache_write"];
        let sum = (cached.iter().filter_map(|key| count(usage, &[key])))
            .fold(count(usage, &["input_tokens"])?, u64::saturating_add);
        let most =
            count(usage, &["total_tokens"]).and_then(|total| total.checked_sub(output(usage)?));
        Some(sum.min(most.filter(|&most| most > 0).unwrap_or(sum)))
    };
    let total = |side: &dyn Fn(&Value) -> Option<u64>| {
        (parts.iter()).try_fold(0u64, |sum, usage| sum.checked_add(side(usage)?))
    };
    json!({"input_tokens": total(&input), "output_tokens": total(&output)})
}

/// Inspect puts its provider, and sometimes the cloud or the service, before a model's name.
fn model_name(model: &str) -> &str {
    match model.split_once('/') {
        Some(("openai-api", rest)) => rest.split_once('/').map_or(rest, |(_, name)| name),
        Some((_, rest)) => (["azure/", "bedrock/", "vertex/"].iter())
            .find_map(|cloud| rest.strip_prefix(cloud))
            .unwrap_or(rest),
        None => model,
    }
}

fn scores(by_scorer: &Value) -> Map<String, Value> {
    let mut scores = Map::new();
    for (scorer, score) in by_scorer.as_object().into_iter().flatten() {
        let named: Vec<_> = match &score["value"] {
            Value::Object(all) => (all.iter())
                .map(|(key, value)| (format!("{scorer}.{key}"), value))
                .collect(),
            value => vec![(scorer.clone(), value)],
        };
        scores.extend(
            (named.into_iter()).filter_map(|(name, value)| Some((name, number(value)?.into()))),
        );
    }
    scores
}

/// A score as Inspect's own metrics read it, except that an unknown word is no score and not 0.
fn number(value: &Value) -> Option<f64> {
    let Some(word) = value.as_str() else {
        return value.as_f64().or(value.as_bool().map(f64::from));
    };
    match (word, &*word.to_ascii_lowercase()) {
        ("C", _) | (_, "yes" | "true") => Some(1.0),
        ("P", _) => Some(0.5),
        ("I" | "N", _) | (_, "no" | "false") => Some(0.0),
        _ => word.parse().ok().filter(|number: &f64| number.is_finite()),
    }
}
