//! Reads a reply.

use serde_json::Value;

use super::blocks::read_block;
use crate::reply::{check, parse};
use crate::{Api, Reply, ReplyError, Stop, Surcharges, Usage};

pub(super) fn read_reply(bytes: &[u8]) -> Result<Reply, ReplyError> {
    let body: Value = parse(bytes)?;
    check(&body["error"])?;
    let content = (body["output"]["message"]["content"].as_array())
        .ok_or_else(|| ReplyError::reported_or(bytes, "the reply has no message"))?;
    let stop = match body["stopReason"].as_str() {
        Some("max_tokens" | "model_context_window_exceeded") => Some(Stop::CutOff),
        Some("guardrail_intervened" | "content_filtered" | "refusal") => Some(Stop::Refusal),
        // Malformed output is the model's own result, which trying again would hide.
        _ => None,
    };
    let content = content.iter().filter_map(read_block).collect();
    Ok(Reply::assemble(
        Api::Bedrock,
        None,
        content,
        stop,
        usage(&body),
    ))
}

/// The input's count leaves out the cached tokens.
fn usage(body: &Value) -> Option<Usage> {
    let count = |key: &str| body["usage"][key].as_u64();
    let usage = Usage {
        input: count("inputTokens")?,
        cache_read: count("cacheReadInputTokens").unwrap_or(0),
        cache_write: count("cacheWriteInputTokens").unwrap_or(0),
        output: count("outputTokens")?,
        surcharges: Surcharges {
            priority: body["serviceTier"]["type"] == "priority",
            ..Surcharges::default()
        },
    };
    // A server that reports no input tokens did not count them.
    (usage.total_input() > 0).then_some(usage)
}
