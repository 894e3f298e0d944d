use reenact_wire::*;
use serde_json::{Value, json};

use crate::support::*;

fn chat(message: Value, finish_reason: &str) -> Result<Reply, ReplyError> {
    let choice = json!({"message": message, "finish_reason": finish_reason});
    reply(Api::OpenAiChat, json!({"choices": [choice]}))
}

#[test]
fn usage_is_in_disjoint_buckets() {
    let details = json!({"cached_tokens": 100, "cache_write_tokens": 20});
    let bodies = [
        json!({"content": [], "usage": {"input_tokens": 5, "output_tokens": 7,
            "cache_read_input_tokens": 100, "cache_creation_input_tokens": 20}}),
        json!({"choices": [{"message": {}}], "usage": {"prompt_tokens": 125, "completion_tokens": 2,
            "total_tokens": 132, "prompt_tokens_details": details}}),
        json!({"output": [], "usage": {"input_tokens": 125, "output_tokens": 7,
            "input_tokens_details": details}}),
    ];
    for (api, mut body) in APIS.into_iter().zip(bodies) {
        assert_eq!(
            reply(api, body.clone()).unwrap().usage,
            usage(5, 100, 20, 7)
        );
        for unknown in [
            json!(null),
            json!({}),
            json!({"input_tokens": 0, "output_tokens": 0}),
        ] {
            body["usage"] = unknown;
            assert_eq!(reply(api, body.clone()).unwrap().usage, None);
        }
    }
}

#[test]
fn reasoning_is_never_text() {
    let text = |message| chat(message, "stop").unwrap().message.text().to_string();
    assert_eq!(
        text(json!({"content": "A", "reasoning_content": "hm"})),
        "A"
    );
    assert_eq!(text(json!({"content": "\n<think>hm</think>\n\nA"})), "A");
    assert_eq!(text(json!({"content": "<think>cut o"})), "");
    assert_eq!(
        text(json!({"content": "Use <think>x</think>"})),
        "Use <think>x</think>"
    );
    let parts = json!([{"type": "thinking", "text": "hm"}, {"type": "text", "text": "A"}]);
    assert_eq!(text(json!({"content": parts})), "A");
}

#[test]
fn the_stop_follows_the_content_unless_the_model_was_stopped() {
    let calls =
        json!({"content": "x", "tool_calls": [{"function": {"name": "f", "arguments": "{"}}]});
    let stop = |message: &Value, reason| chat(message.clone(), reason).unwrap().stop;
    assert_eq!(stop(&calls, "stop"), Stop::ToolCalls);
    assert_eq!(stop(&calls, "length"), Stop::CutOff);
    assert_eq!(stop(&json!({"content": "A"}), "tool_calls"), Stop::End);
    assert_eq!(stop(&json!(null), "content_filter"), Stop::Refusal);
    let refusal = chat(json!({"refusal": "No"}), "stop").unwrap();
    assert_eq!(
        (refusal.stop, &*refusal.message.text()),
        (Stop::Refusal, "No")
    );
}

#[test]
fn a_failure_inside_a_200_is_an_error() {
    let shown = |result: Result<Reply, ReplyError>| match result.unwrap_err() {
        ReplyError::Api(error) => error.code.unwrap_or(error.message),
        ReplyError::Malformed(problem) => format!("malformed: {problem}"),
    };
    for api in APIS {
        assert_eq!(
            shown(reply(api, json!({"error": "rate limit"}))),
            "rate limit"
        );
        assert_eq!(
            shown(reply(
                api,
                json!([{"error": {"code": 429, "message": "m"}}])
            )),
            "429"
        );
        assert!(shown(reply(api, json!({}))).starts_with("malformed: the reply has no "));
        assert!(!shown(reply(api, json!({"usage": "secret"}))).contains("secret"));
        assert_eq!(
            shown(read_reply(api, b"<html>")),
            "malformed: the reply is not JSON (line 1, column 1)"
        );
    }
    assert_eq!(shown(chat(json!({"content": "Half"}), "error")), "error");
    let unenforced = json!({"content": [], "stop_reason": "schema_enforcement_failed"});
    assert_eq!(
        shown(reply(Api::Anthropic, unenforced)),
        "schema_enforcement_failed"
    );
    for status in ["failed", "cancelled", "in_progress"] {
        let body = json!({"status": status, "output": [], "error": null});
        assert_eq!(shown(reply(Api::OpenAiResponses, body)), status);
    }
}

#[test]
fn every_error_shape_is_read() {
    let cases = [
        (
            json!({"type": "error", "error": {"type": "rate_limit_error", "message": "m",
                "details": {"error_code": "enforced_spend_limit_reached"}}}),
            Some("m (rate_limit_error, enforced_spend_limit_reached)"),
        ),
        (
            json!({"error": {"message": "m", "type": "t", "param": null, "code": null}}),
            Some("m (t)"),
        ),
        (
            json!({"error": {"code": 402, "message": "m", "metadata": {"raw": "r"}}}),
            Some("m: r (402)"),
        ),
        (
            json!([{"error": {"code": 400, "message": "m", "status": "INVALID_ARGUMENT", "details": []}}]),
            Some("m (INVALID_ARGUMENT, 400)"),
        ),
        (
            json!({"object": "error", "message": "m", "type": "t", "code": 400}),
            Some("m (t, 400)"),
        ),
        (
            json!({"type": "error", "code": "c", "message": "m"}),
            Some("m (c)"),
        ),
        (json!({"detail": "Not Found"}), Some("Not Found")),
        (json!({"error": null, "output": []}), None),
    ];
    for (body, expected) in cases {
        let error = read_error(body.to_string().as_bytes());
        assert_eq!(error.map(|error| error.to_string()).as_deref(), expected);
    }
    let error = ApiError {
        kind: Some("k".into()),
        code: Some("c".into()),
        message: "m".into(),
    };
    for api in APIS {
        assert_eq!(read_error(&write_error(api, &error)), Some(error.clone()));
    }
}
