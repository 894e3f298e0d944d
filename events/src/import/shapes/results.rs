//! Tool results that do not name their call in the usual way.

use std::collections::VecDeque;

use serde_json::Value;

use super::part::is_part;
use crate::import::value::{decoded, is_given, items, unquoted};

/// Bounds the search for a result's call among those that were made together.
const MOST_COMPARED: usize = 1024;

/// A message's calls, whether they are blocks or under `tool_calls`.
pub(super) fn calls(message: &Value) -> impl Iterator<Item = &Value> {
    let blocks = items(&message["content"]).iter();
    (blocks.filter(|block| block["type"] == "tool_use")).chain(items(&message["tool_calls"]))
}

pub(super) fn call_name(call: &Value) -> &Value {
    &call.get("function").unwrap_or(call)["name"]
}

/// Gives each result of parallel calls its call's id. A result may carry that as its own `id`, or
/// have only its tool's name, and then results are in the order of that tool's calls.
pub(in crate::import) fn pair_results(messages: &mut [Value]) {
    let mut count = 0;
    for round in messages.chunk_by_mut(|one, next| one["role"] != "tool" || next["role"] == "tool")
    {
        let first_result = round.iter().position(|message| message["role"] == "tool");
        let (asking, results) = round.split_at_mut(first_result.unwrap_or(0));
        let asking = asking
            .iter_mut()
            .rev()
            .take_while(|message| message["role"] == "assistant");
        let asking: Vec<&mut Value> = asking.collect();
        let mut open: VecDeque<&mut Value> = asking.into_iter().rev().flat_map(calls_mut).collect();
        if open.len() < 2 {
            count += open.len();
            continue;
        }
        for result in results {
            count += 1;
            let find = |key: &str, of_call: fn(&Value) -> &Value| {
                let mut nearest = open.iter().take(MOST_COMPARED);
                nearest.position(|call| is_given(&result[key]) && *of_call(call) == result[key])
            };
            let found = match is_given(&result["tool_call_id"]) {
                true => find("tool_call_id", |call| &call["id"]),
                false => find("id", |call| &call["id"]).or_else(|| find("name", call_name)),
            };
            if let Some(call) = found.and_then(|index| open.remove(index)) {
                if !is_given(&call["id"]) {
                    call["id"] = format!("call_{count}").into();
                }
                result["tool_call_id"] = call["id"].clone();
            }
        }
    }
}

fn calls_mut(message: &mut Value) -> impl Iterator<Item = &mut Value> {
    let fields = message.as_object_mut().into_iter().flatten();
    fields.flat_map(|(key, list)| {
        let is_call = move |item: &&mut Value| {
            (key == "tool_calls" && item.is_object())
                || (key == "content" && item["type"] == "tool_use")
        };
        list.as_array_mut().into_iter().flatten().filter(is_call)
    })
}

/// What a tool's own span logged as its output, with the id of the call if that is there too.
pub(in crate::import) fn span_result(output: &Value) -> (Value, Option<String>) {
    let logged = decoded(output);
    let message = logged.get("kwargs").unwrap_or(&logged);
    let id = message["tool_call_id"].as_str().map(String::from);
    let content = &message["content"];
    match id.is_some() || items(content).first().is_some_and(is_part) {
        true => (content.clone(), id),
        false => (unquoted(output), None),
    }
}
