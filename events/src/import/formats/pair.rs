//! A request beside its response, in a team's own envelope or LiteLLM's.

use std::borrow::Cow;

use serde_json::Value;

use super::parsed::{Exchange, Logged};
use crate::import::node::Node;
use crate::import::shapes::{FAILED, Output, Prompt, is_request, is_response};
use crate::import::value::{count, decoded, first, instant, is_given, text};
use crate::json::{json_flag, scalar_text};
use crate::table::key;

const REQUESTS: &[&str] = &[
    "request",
    "request_body",
    "requestBody",
    "req",
    "modelInput",
    "full_request",
];
const RESPONSES: &[&str] = &[
    "response",
    "response_body",
    "responseBody",
    "res",
    "resp",
    "modelOutput",
    "full_response",
];

pub(super) fn is_pair(record: &Value) -> bool {
    is_request(&body(first(record, REQUESTS)))
        || (first(record, &["messages", "contents"]).is_array()
            && is_response(first(record, RESPONSES)))
}

/// A logged HTTP message keeps its JSON under `body`.
fn body(message: &Value) -> Cow<'_, Value> {
    match decoded(message) {
        Cow::Borrowed(message) => message.get("body").map_or(Cow::Borrowed(message), decoded),
        Cow::Owned(inner) if inner.get("body").is_some() => {
            Cow::Owned(decoded(&inner["body"]).into_owned())
        }
        whole => whole,
    }
}

/// Gemini and Converse name the model in the address, and not in the body.
fn model_in_address(record: &Value) -> Option<String> {
    let keys = ["url", "path", "endpoint"];
    let address = text(first(record, REQUESTS), &keys).or_else(|| text(record, &keys))?;
    let name = match address.rsplit_once("/models/") {
        Some((_, rest)) => rest.split([':', '?']).next(),
        None => address.rsplit_once("/model/")?.1.split('/').next(),
    };
    Some(name?.replace("%3A", ":").replace("%2F", "/"))
}

pub(super) fn read(record: &Value) -> Logged {
    let request = body(first(record, REQUESTS));
    let is_apart = !request.is_null();
    let request = if is_apart { &*request } else { record };
    let response = first(record, RESPONSES);
    let status = [record, response].map(|object| count(object, &["status", "status_code"]));
    let output = match status.iter().flatten().any(|&status| status >= 400) {
        true => Err(FAILED.into()),
        false if response.is_null() && is_given(&record["error"]) => Err(FAILED.into()),
        false => Output::of_own_layout(response.get("body").unwrap_or(response)),
    };
    let mut prompt = Prompt::read(request);
    if let (Ok(prompt), true) = (&mut prompt, is_apart) {
        prompt.add_unknown_settings(request);
    }
    let is_named = prompt.as_ref().is_ok_and(|prompt| prompt.model.is_some());
    Logged {
        node: Node {
            trace: trace(record),
            start: instant(record, &["time", "timestamp", "ts", "start_time"]),
            end: instant(record, &["end_time"]),
            ..Node::default()
        },
        exchange: Some(Exchange {
            prompt,
            output,
            requested: (text(record, &["model", "modelId", "model_id"])
                .or_else(|| model_in_address(record)))
            .filter(|_| !is_named),
            tokens: (None, None),
        }),
        result: None,
    }
}

fn trace(record: &Value) -> Option<String> {
    let mut fields = record.as_object()?.iter();
    let (_, id) = fields.find(|(name, id)| key(name) == "traceid" && is_given(id))?;
    scalar_text(id)
}

pub(super) fn is_litellm(record: &Value) -> bool {
    record.get("call_type").is_some()
        && ["messages", "proxy_server_request"]
            .iter()
            .any(|key| record.get(key).is_some())
}

/// LiteLLM's `trace_id` is shared by retries and not by a tool loop, so it is not used to join
/// calls.
pub(super) fn read_litellm(record: &Value) -> Logged {
    let mut node = Node {
        start: instant(record, &["startTime"]),
        end: instant(record, &["endTime"]),
        ..Node::default()
    };
    node.metadata.conversation = text(record, &["session_id"]);
    // The proxy's spend logs leave `messages` empty, and keep the whole request.
    let request = body(&record["proxy_server_request"]);
    let mut prompt = Prompt::read(if is_request(&request) {
        &request
    } else {
        &record["messages"]
    });
    if let Ok(prompt) = &mut prompt {
        let settings = decoded(&record["model_parameters"]);
        prompt.add_settings(&settings);
        prompt.fill_system(first(&settings, &["instructions", "system"]));
        prompt.previous = prompt
            .previous
            .take()
            .or_else(|| text(&settings, &["previous_response_id"]));
    }
    let kind = text(record, &["call_type"])
        .unwrap_or_default()
        .to_lowercase();
    let is_chat = [
        "completion",
        "responses",
        "messages",
        "generate_content",
        "pass_through",
    ];
    let output = if !is_chat.iter().any(|name| kind.contains(name)) {
        Err("the call is not a chat, but an embedding or the like".into())
    } else if record["status"] == "failure" {
        Err(FAILED.into())
    } else if json_flag(&record["cache_hit"]) == Some(true) {
        Err("LiteLLM answered from its own cache, so no model was called".into())
    } else {
        Output::read(&record["response"])
    };
    let exchange = Exchange {
        prompt,
        output,
        requested: text(record, &["model"]),
        tokens: (
            count(record, &["prompt_tokens"]),
            count(record, &["completion_tokens"]),
        ),
    };
    Logged::call(node, exchange)
}
