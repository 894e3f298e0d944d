//! Reads a reply.

use serde_json::Value;

use super::parts::read_parts;
use crate::json::items;
use crate::reply::{check, parse};
use crate::{Api, Block, Reasoning, Reply, ReplyError, Stop, Surcharges, Usage};

const REFUSALS: [&str; 11] = [
    "BLOCKLIST",
    "ESCALATION",
    "IMAGE_PROHIBITED_CONTENT",
    "IMAGE_RECITATION",
    "IMAGE_SAFETY",
    "LANGUAGE",
    "MODEL_ARMOR",
    "PROHIBITED_CONTENT",
    "RECITATION",
    "SAFETY",
    "SPII",
];

/// The model wrote something unusable. That is its own result, which trying again would hide.
const MODEL_FAULTS: [&str; 4] = [
    "MALFORMED_FUNCTION_CALL",
    "MALFORMED_RESPONSE",
    "TOO_MANY_TOOL_CALLS",
    "UNEXPECTED_TOOL_CALL",
];

pub(super) fn read_reply(bytes: &[u8]) -> Result<Reply, ReplyError> {
    let body: Value = parse(bytes)?;
    check(&body["error"])?;
    let candidate = &body["candidates"][0];
    let mut content = read_parts(items(&candidate["content"]["parts"]));
    let stop = match candidate["finishReason"].as_str() {
        _ if is_blocked(&body) => Some(Stop::Refusal),
        None if !candidate["content"].is_object() => {
            return Err(ReplyError::reported_or(bytes, "the reply has no candidate"));
        }
        None => {
            return Err(ReplyError::reported_or(
                bytes,
                "the reply has no finish reason",
            ));
        }
        Some("STOP") => None,
        Some("MAX_TOKENS" | "CONTINUATION") => Some(Stop::CutOff),
        Some(reason) if REFUSALS.contains(&reason) => Some(Stop::Refusal),
        Some(reason) if MODEL_FAULTS.contains(&reason) => {
            // The server withholds what was written, and this shows that something was.
            let raw = candidate["finishMessage"].as_str().unwrap_or(reason).into();
            content.push(Block::Reasoning(Reasoning {
                api: Api::Gemini,
                raw,
            }));
            None
        }
        Some(reason) => return Err(failure(reason)),
    };
    Ok(Reply::assemble(
        Api::Gemini,
        body["modelVersion"].as_str().map(String::from),
        content,
        stop,
        usage(&body["usageMetadata"]),
    ))
}

/// Whether a filter turned the prompt down, so that there is no candidate.
pub(super) fn is_blocked(body: &Value) -> bool {
    body["promptFeedback"]["blockReason"].is_string()
}

fn failure(reason: &str) -> ReplyError {
    match reason {
        "MISSING_THOUGHT_SIGNATURE" => ReplyError::failed(
            "invalid_request_error",
            "a call lacks its thought signature",
        ),
        "PUP_LIMITED_DISABLED" => {
            ReplyError::failed("permission_error", "the account is limited or disabled")
        }
        _ => ReplyError::failed(reason, "the server stopped the model"),
    }
}

/// The prompt's count includes the cached tokens. The answer's count leaves out the thoughts.
fn usage(counts: &Value) -> Option<Usage> {
    // A count of zero is left out.
    let count = |key: &str| counts[key].as_u64().unwrap_or(0);
    let prompt = Some(count("promptTokenCount")).filter(|&tokens| tokens > 0)?;
    let cache_read = count("cachedContentTokenCount").min(prompt);
    Some(Usage {
        input: (prompt - cache_read).saturating_add(count("toolUsePromptTokenCount")),
        cache_read,
        cache_write: 0,
        output: count("candidatesTokenCount").saturating_add(count("thoughtsTokenCount")),
        surcharges: Surcharges {
            priority: counts["trafficType"] == "ON_DEMAND_PRIORITY"
                || counts["serviceTier"] == "priority",
            ..Surcharges::default()
        },
    })
}
