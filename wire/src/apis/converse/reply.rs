//! Reads a reply.

use serde_json::Value;

use super::blocks::read_block;
use crate::reply::{check, parse};
use crate::{Api, Block, Reasoning, Reply, ReplyError, Stop, Surcharges, Usage};

const GUARDRAIL: &str = "guardrail_intervened";

pub(super) fn read_reply(bytes: &[u8]) -> Result<Reply, ReplyError> {
    let body: Value = parse(bytes)?;
    check(&body["error"])?;
    let content = (body["output"]["message"]["content"].as_array())
        .ok_or_else(|| ReplyError::reported_or(bytes, "the reply has no message"))?;
    let mut content: Vec<_> = content.iter().filter_map(read_block).collect();
    let stop = match body["stopReason"].as_str() {
        Some("end_turn" | "tool_use" | "stop_sequence") => None,
        Some("max_tokens" | "model_context_window_exceeded") => Some(Stop::CutOff),
        Some(GUARDRAIL | "content_filtered" | "refusal") => Some(Stop::Refusal),
        // Malformed output is the model's own result, which trying again would hide.
        Some(reason @ ("malformed_tool_use" | "malformed_model_output")) => {
            // The server may withhold what was written, and this shows that something was.
            content.push(Block::Reasoning(Reasoning {
                api: Api::Bedrock,
                raw: reason.into(),
            }));
            None
        }
        Some(reason) => return Err(ReplyError::failed(reason, "the server stopped the model")),
        None => {
            return Err(ReplyError::reported_or(
                bytes,
                "the reply has no stop reason",
            ));
        }
    };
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
    // A server that reports no input tokens did not count them, unless the model was never asked.
    (usage.total_input() > 0 || body["stopReason"] == GUARDRAIL).then_some(usage)
}
