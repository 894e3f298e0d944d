//! The input and output files of OpenAI's and Anthropic's batches.

use serde_json::{Value, json};

use crate::import::value::{field, text};

fn request(record: &Value) -> Option<&Value> {
    Some(field(record, &["body", "params"])).filter(|body| body["model"].is_string())
}

fn has_result(record: &Value) -> bool {
    !field(&record["response"], &["status_code", "body"]).is_null()
        || record["result"]["type"].is_string()
        || record["error"].is_object()
}

/// The id of a record that is only a request or only a result, and whether it is the request.
pub(in crate::import) fn half(record: &Value) -> Option<(String, bool)> {
    let id = text(record, &["custom_id"])
        .filter(|_| field(record, &["request", "messages"]).is_null())?;
    let is_request = request(record).is_some();
    (is_request != has_result(record)).then_some((id, is_request))
}

pub(super) fn is_joined(record: &Value) -> bool {
    record.get("custom_id").is_some() && request(record).is_some() && has_result(record)
}

/// Rewrites a joined record as a request beside its response.
pub(super) fn rewrite(record: &mut Value) {
    record["request"] = json!(request(record));
    record["id"] = record["custom_id"].clone();
    match record["result"]["type"].as_str() {
        Some("succeeded") => record["response"] = record["result"]["message"].take(),
        Some(_) => record["error"] = true.into(),
        None => {}
    }
}
