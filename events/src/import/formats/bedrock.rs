//! Amazon Bedrock's model invocation logs.

use serde_json::Value;

use super::parsed::{Exchange, Logged};
use crate::import::node::Node;
use crate::import::shapes::{FAILED, Output, Prompt};
use crate::import::value::{count, decoded, instant, is_given, text};

const ELSEWHERE: &str = "the body is not in the log; Bedrock puts one of over 100 KB in S3, and \
    logs none unless text delivery is on";

pub(super) fn is_invocation(record: &Value) -> bool {
    record["schemaType"] == "ModelInvocationLog" || record["input"].get("inputBodyJson").is_some()
}

/// CloudWatch keeps each record as the text of a `message`.
pub(super) fn from_cloudwatch(record: &Value) -> Option<Value> {
    let message = record.get("message").or(record.get("@message"))?;
    Some(decoded(message).into_owned()).filter(is_invocation)
}

pub(super) fn read(record: &Value) -> Logged {
    let (input, output) = (decoded(&record["input"]), decoded(&record["output"]));
    let (request, response) = (&input["inputBodyJson"], &output["outputBodyJson"]);
    let reply = if is_given(&record["errorCode"]) {
        Err(FAILED.into())
    } else if request.is_null() || response.is_null() {
        Err(ELSEWHERE.into())
    } else {
        Output::of_body(response)
    };
    // A body's own counts include the cache, which the log's do not.
    let tokens = match reply.as_ref().is_ok_and(|reply| reply.tokens.0.is_some()) {
        true => (None, None),
        false => (
            count(&input, &["inputTokenCount"]),
            count(&output, &["outputTokenCount"]),
        ),
    };
    let node = Node {
        start: instant(record, &["timestamp"]),
        ..Node::default()
    };
    Logged::call(
        node,
        Exchange {
            prompt: Prompt::read(request),
            output: reply,
            requested: text(record, &["modelId"]),
            tokens,
        },
    )
}
