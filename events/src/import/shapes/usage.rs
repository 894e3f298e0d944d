//! Token counts, as each API and framework reports them.

use serde_json::Value;

use crate::import::value::field;
use crate::json::scalar_text;

/// The tokens in, cached ones included, and out, thinking included.
pub(in crate::import) fn tokens(usage: &Value) -> (Option<u64>, Option<u64>) {
    let count = |names: &[&str]| {
        let logged = field(usage, names);
        scalar_text(logged.get("total").unwrap_or(logged))?
            .parse::<u64>()
            .ok()
    };
    let sum = |first: Option<u64>, more: &[&str]| {
        let more = more.iter().filter_map(|name| count(&[name]));
        Some(more.fold(first?, u64::saturating_add))
    };
    // Anthropic and Converse count the cache apart, and the others do not.
    let cached = [
        "cache_read_input_tokens",
        "cache_creation_input_tokens",
        "cache_write_input_tokens",
    ];
    let input = count(&["prompt_tokens", "prompt_token_count", "prompt_eval_count"])
        .or_else(|| sum(count(&["input_tokens"]), &cached));
    let output = count(&[
        "completion_tokens",
        "output_tokens",
        "eval_count",
        "generation_token_count",
    ])
    .or_else(|| {
        sum(
            count(&["candidates_token_count"]),
            &["thoughts_token_count"],
        )
    });
    (input, output)
}
