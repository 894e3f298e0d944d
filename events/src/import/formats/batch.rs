//! The input and output files of OpenAI's, Anthropic's and Gemini's batches.

use serde_json::{Value, json};

use crate::import::value::{field, first, is_given, text};

fn request(record: &Value) -> Option<&Value> {
    Some(field(record, &["body", "params"])).filter(|body| body["model"].is_string())
}

fn has_result(record: &Value) -> bool {
    !field(&record["response"], &["status_code", "body"]).is_null()
        || record["result"]["type"].is_string()
        || record["error"].is_object()
}

/// The `key` of a line in one of Gemini's files. Other logs may mean something else by that name.
fn gemini_key(record: &Value) -> Option<String> {
    let names = [
        "key",
        "request",
        "response",
        "error",
        "status",
        "id",
        "metadata",
        "processed_time",
    ];
    let is_bare = record
        .as_object()?
        .keys()
        .all(|name| names.contains(&&**name));
    let is_gemini = match record.get("request") {
        Some(request) => request.get("contents").is_some(),
        None => has_gemini_result(record),
    };
    text(record, &["key"]).filter(|_| is_bare && is_gemini)
}

fn has_gemini_result(record: &Value) -> bool {
    record["response"].is_object() || is_given(first(record, &["error", "status"]))
}

/// The id of a record that is only a request or only a result, and whether it is the request.
pub(in crate::import) fn half(record: &Value) -> Option<(String, bool)> {
    if let Some(key) = gemini_key(record) {
        let is_request = record.get("request").is_some();
        return (is_request != has_gemini_result(record)).then_some((key, is_request));
    }
    let id = text(record, &["custom_id"])
        .filter(|_| field(record, &["request", "messages"]).is_null())?;
    let is_request = request(record).is_some();
    (is_request != has_result(record)).then_some((id, is_request))
}

pub(super) fn is_joined(record: &Value) -> bool {
    match gemini_key(record) {
        Some(_) => record.get("request").is_some() && has_gemini_result(record),
        None => {
            record.get("custom_id").is_some() && request(record).is_some() && has_result(record)
        }
    }
}

/// Rewrites a joined record as a request beside its response.
pub(super) fn rewrite(record: &mut Value) {
    if let Some(key) = gemini_key(record) {
        record["id"] = key.into();
        return;
    }
    record["request"] = json!(request(record));
    record["id"] = record["custom_id"].clone();
    match record["result"]["type"].as_str() {
        Some("succeeded") => record["response"] = record["result"]["message"].take(),
        Some(_) => record["error"] = true.into(),
        None => {}
    }
}
