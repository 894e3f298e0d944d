//! Sorts a server's error into a cause.

use reenact_wire::ApiError;

use crate::Cause;
use crate::refused_setting::named_setting;

const MONEY_CODES: &[&str] = &[
    "billing_error",
    "billing_hard_limit_reached",
    "contract_spend_limit_reached",
    "credit_balance_exhausted",
    "enforced_spend_limit_reached",
    "insufficient_quota",
    "organization_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "project_spend_limit_exceeded",
];
const MONEY_WORDS: &[&str] = &[
    "you have reached your specified",
    "credit balance is too low",
    "prepayment credits are depleted",
];
const OVERFLOW_CODES: &[&str] = &["context_length_exceeded", "exceed_context_size_error"];
const OVERFLOW_WORDS: &[&str] = &[
    "prompt is too long",
    "maximum context length",
    "exceed context limit",
    "exceeds the available context size",
    "exceeds the context window",
    "exceeds the maximum number of tokens",
    "input is too long",
    "too many input tokens",
];
const NO_TOOLS_WORDS: &[&str] = &[
    "--enable-auto-tool-choice",
    "--tool-call-parser",
    "--jinja",
    "does not support tools",
    "support tool use",
];
const BAD_KEY_WORDS: &[&str] = &[
    "api key not valid",
    "valid api key",
    "incorrect api key",
    "api key expired",
    "user location is not supported",
];
const BAD_MODEL_WORDS: &[&str] = &[
    "not a valid model",
    "invalid model name",
    "model identifier is invalid",
    "on-demand throughput isn",
    "unexpected model name format",
];
const FILTER_CODES: &[&str] = &[
    "content_filter",
    "content_policy_violation",
    "invalid_prompt",
];
const SETTING_CODES: &[&str] = &[
    "unknown_parameter",
    "unsupported_parameter",
    "unsupported_value",
];

/// Signs that the fault is in one event, whose own text may mention a setting such as
/// "temperature".
const EVENT_WORDS: &[&str] = &[
    "messages.0",
    "messages[",
    "input[",
    "contents[",
    "function_declarations[",
    "toolconfig.tools",
    "tools[",
    ".content.",
    "input_schema",
    "schema for function",
    "signature",
    "output limit was reached",
];

/// Some servers repeat the whole request after their complaint.
const READ_CHARS: usize = 1000;

/// The cause of an error that came with this HTTP status, which may be 200.
pub(crate) fn classify(status: u16, error: &ApiError) -> Cause {
    let text = ErrorText::of(error);
    let status = if (200..300).contains(&status) {
        text.implied_status()
    } else {
        status
    };
    match status {
        300..=399 => Cause::Redirect,
        402 => Cause::NoMoney,
        _ if text.has_code(MONEY_CODES) || text.contains_any(MONEY_WORDS) => Cause::NoMoney,
        // One request that is larger than a minute's tokens can never pass.
        429 if text.contains_any(&["request too large"]) => Cause::RequestTooLarge,
        429 => Cause::RateLimited,
        _ if text.has_code(OVERFLOW_CODES) || text.contains_any(OVERFLOW_WORDS) => {
            Cause::ContextOverflow
        }
        _ if text.contains_any(NO_TOOLS_WORDS) => Cause::NoTools,
        _ if text.has_code(FILTER_CODES) => Cause::RejectedRequest,
        403 if text.contains_any(&["flagged"]) => Cause::RejectedRequest,
        401 | 403 => Cause::RejectedKey,
        404 | 405 | 410 | 501 => Cause::NotFound,
        407 => Cause::Unreachable,
        408 | 499 | 504 | 524 => Cause::Timeout,
        409 | 424 => Cause::ServerError,
        413 => Cause::RequestTooLarge,
        400..=499 => text.bad_request(),
        _ => Cause::ServerError,
    }
}

/// Whether the same request may succeed later.
pub(crate) fn is_transient(cause: Cause) -> bool {
    matches!(
        cause,
        Cause::RateLimited
            | Cause::Unreachable
            | Cause::ServerError
            | Cause::Timeout
            | Cause::Disconnected
            | Cause::MalformedReply
    )
}

struct ErrorText<'a> {
    codes: [Option<&'a str>; 2],
    message: String,
}

impl<'a> ErrorText<'a> {
    fn of(error: &'a ApiError) -> Self {
        let start = error.message.chars().take(READ_CHARS);
        Self {
            codes: [error.code.as_deref(), error.kind.as_deref()],
            message: start.map(|c| c.to_ascii_lowercase()).collect(),
        }
    }

    fn has_code(&self, codes: &[&str]) -> bool {
        self.codes.iter().flatten().any(|code| codes.contains(code))
    }

    fn contains_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.message.contains(phrase))
    }

    /// The status that an error inside a 200 would have had on its own.
    fn implied_status(&self) -> u16 {
        let by_code = self.codes.iter().flatten().find_map(|code| match *code {
            "invalid_request_error" => Some(400),
            "authentication_error" | "invalid_api_key" => Some(401),
            "permission_error" => Some(403),
            "not_found_error" | "model_not_found" => Some(404),
            "request_too_large" => Some(413),
            "rate_limit_error" | "rate_limit_exceeded" | "slow_down" => Some(429),
            "timeout_error" => Some(504),
            number => number
                .parse()
                .ok()
                .filter(|status| (400..600).contains(status)),
        });
        by_code.unwrap_or_else(|| {
            if self.contains_any(&["rate limit"]) {
                429
            } else {
                500
            }
        })
    }

    fn bad_request(&self) -> Cause {
        if self.has_code(&["invalid_api_key"]) || self.contains_any(BAD_KEY_WORDS) {
            Cause::RejectedKey
        } else if self.has_code(&["model_not_found"]) || self.contains_any(BAD_MODEL_WORDS) {
            Cause::NotFound
        } else if !self.contains_any(EVENT_WORDS) && self.names_a_setting() {
            Cause::RefusedSetting
        } else {
            Cause::RejectedRequest
        }
    }

    fn names_a_setting(&self) -> bool {
        self.has_code(SETTING_CODES)
            || self.contains_any(&["unrecognized request argument"])
            || named_setting(&self.message).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each row is: status | type | code | message | cause.
    const ROWS: &str = r#"
400 | invalid_request_error | | messages: text content blocks must be non-empty | RejectedRequest
422 | | | unprocessable | RejectedRequest
401 | authentication_error | | invalid x-api-key | RejectedKey
403 | permission_error | | not allowed | RejectedKey
400 | | 400 | API key not valid. Please pass a valid API key. | RejectedKey
403 | | 403 | Your input was flagged for violence | RejectedRequest
404 | not_found_error | | model: claude-x | NotFound
400 | invalid_request_error | model_not_found | no such model | NotFound
413 | request_too_large | | too big | RequestTooLarge
400 | ValidationException | | Input is too long for requested model. | ContextOverflow
400 | ValidationException | | The provided model identifier is invalid. | NotFound
400 | ValidationException | | Malformed input request: #: extraneous key [thinking] is not permitted | RefusedSetting
400 | ValidationException | | This model doesn't support the outputConfig field. | RefusedSetting
403 | ExpiredTokenException | | The security token included in the request is expired | RejectedKey
424 | ModelErrorException | | The model failed. | ServerError
400 | INVALID_ARGUMENT | 400 | Thinking level MINIMAL is not supported for this model. | RefusedSetting
400 | INVALID_ARGUMENT | 400 | API key expired. Please renew the API key. | RejectedKey
400 | INVALID_ARGUMENT | 400 | Function call is missing a thought_signature | RejectedRequest
429 | tokens | rate_limit_exceeded | Request too large for gpt on tokens per min | RequestTooLarge
402 | billing_error | | pay | NoMoney
429 | rate_limit_error | enforced_spend_limit_reached | | NoMoney
429 | rate_limit_error | contract_spend_limit_reached | | NoMoney
400 | invalid_request_error | | You have reached your specified API usage limits | NoMoney
429 | insufficient_quota | | | NoMoney
429 | | credit_balance_exhausted | | NoMoney
429 | | organization_spend_limit_exceeded | | NoMoney
429 | | project_spend_limit_exceeded | | NoMoney
429 | | organization_usage_limit_exceeded | | NoMoney
429 | rate_limit_error | | reduce the prompt length or max_tokens | RateLimited
429 | | slow_down | | RateLimited
429 | | 429 | You exceeded your current quota, retry in 20s | RateLimited
408 | | | | Timeout
409 | | | | ServerError
500 | api_error | | | ServerError
503 | unavailable_error | 503 | Loading model | ServerError
504 | timeout_error | | | Timeout
529 | overloaded_error | | | ServerError
400 | invalid_request_error | | prompt is too long: 9 tokens > 8 maximum | ContextOverflow
400 | | context_length_exceeded | | ContextOverflow
400 | exceed_context_size_error | 400 | request (5021 tokens) exceeds | ContextOverflow
400 | | | 'max_tokens' is too large. This model's maximum context length is 8 | ContextOverflow
400 | | | The input exceeds the maximum number of tokens allowed | ContextOverflow
400 | | | `temperature` is deprecated for this model. | RefusedSetting
400 | | | tool_choice: type "tool" is not supported for this model | RefusedSetting
400 | | | "thinking.type.enabled" is not supported for this model | RefusedSetting
400 | | unsupported_parameter | Unsupported parameter: 'prediction' | RefusedSetting
400 | | | "auto" tool choice requires --enable-auto-tool-choice | NoTools
500 | server_error | 500 | tools param requires --jinja flag | NoTools
400 | | | messages.1.content.0: Invalid `signature` in `thinking` block | RejectedRequest
400 | | | Invalid schema for function 'weather': 'temperature' has no type | RejectedRequest
400 | | | no tool named get_temperature, so stop | RejectedRequest
302 | | | | Redirect
200 | | | rate limit | RateLimited
200 | | 402 | no credit | NoMoney
200 | | 502 | upstream failed | ServerError
200 | overloaded_error | | Overloaded | ServerError
200 | invalid_request_error | invalid_api_key | | RejectedKey
200 | invalid_request_error | | bad | RejectedRequest
200 | | context_length_exceeded | | ContextOverflow
200 | | invalid_prompt | | RejectedRequest"#;

    #[test]
    fn sorts_each_known_error() {
        for row in ROWS.trim().lines() {
            let cells: Vec<&str> = row.split('|').map(str::trim).collect();
            let given = |cell: &str| (!cell.is_empty()).then(|| cell.to_owned());
            let error = ApiError {
                kind: given(cells[1]),
                code: given(cells[2]),
                message: cells[3].to_owned(),
            };
            let cause = classify(cells[0].parse().unwrap(), &error);
            assert_eq!(format!("{cause:?}"), cells[4], "{row}");
        }
    }
}
