//! Each cloud's errors, as it words them.

use reenact_wire::Api;
use serde_json::json;

use super::{on_cloud, thoughtful};
use crate::harness::{Mock, Project, Response, SWAP, assert_has, assert_near, sales};

fn google(code: u16, status: &str, message: &str) -> Response {
    let details =
        [json!({"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.001s"})];
    let error = json!({"code": code, "status": status, "message": message, "details": details});
    Response::raw(code, &json!({"error": error}).to_string())
}

fn aws(status: u16, kind: &str, message: &str) -> Response {
    Response::raw(status, &json!({"message": message}).to_string())
        .header(
            "x-amzn-errortype",
            &format!("{kind}:http://internal.amazon.com/coral/"),
        )
        .header("x-amz-retry-after", "1")
}

fn project(mock: &Mock, api: Api) -> Project {
    Project::new(
        mock,
        &sales(3),
        &format!("{SWAP}\n{}", on_cloud(api, &["old", "new"])),
    )
}

#[test]
fn passing_failures_are_tried_again() {
    for api in [Api::Gemini, Api::Bedrock] {
        let mock = Mock::new(move |call| match (api, call.number) {
            (Api::Gemini, 0) => google(429, "RESOURCE_EXHAUSTED", "Slow down."),
            (Api::Gemini, 1) => google(503, "UNAVAILABLE", "The model is overloaded."),
            (Api::Gemini, 2) => Response::raw(200, r#"{"candidates":[{"finishReason":"OTHER"}]}"#),
            (Api::Bedrock, 0) => aws(429, "ThrottlingException", "Too many requests."),
            (Api::Bedrock, 1) => aws(424, "ModelErrorException", "The model failed."),
            (Api::Bedrock, 2) => aws(408, "ModelTimeoutException", "Too slow."),
            _ => thoughtful(call),
        });
        let summary = project(&mock, api).run().exits(0).summary();
        assert_near(&summary.metric("swap", "recall")["mean"], 1.0);
        assert_eq!(mock.count(), 15, "{api}");
    }
}

#[test]
fn an_overflow_loses_only_its_trial() {
    for api in [Api::VertexGemini, Api::Bedrock] {
        let mock = Mock::new(move |call| match api {
            _ if !(call.is_about(2) && call.model() == "new") => thoughtful(call),
            Api::Bedrock => aws(
                400,
                "ValidationException",
                "Input is too long for requested model.",
            ),
            _ => google(
                400,
                "INVALID_ARGUMENT",
                "The input token count (9) exceeds the maximum number of tokens allowed (8).",
            ),
        });
        let output = project(&mock, api).run().says("context overflow");
        assert_eq!(output.summary().metric("swap", "recall")["n"], 2, "{api}");
        assert_eq!(mock.count(), 11, "{api}");
    }
}

#[test]
fn a_failure_that_every_call_would_meet_stops_the_run_with_advice() {
    for (status, kind, message, advice) in [
        (
            429,
            "ThrottlingException",
            "Too many tokens per day, please wait.",
            "once the limit has reset",
        ),
        (
            400,
            "ValidationException",
            "The provided model identifier is invalid.",
            "check the model's name",
        ),
        (
            400,
            "ValidationException",
            "This model doesn't support the stopSequences field.",
            "drop_params",
        ),
    ] {
        let mock = Mock::new(move |_| aws(status, kind, message));
        let output = project(&mock, Api::Bedrock).run().exits(3).says(advice);
        assert_has(&output.stderr, &format!("HTTP {status} ({kind})"));
        assert!(mock.count() <= 6);
    }
}

#[test]
fn a_malformed_call_and_a_blocked_prompt_count_against_the_model() {
    for mut body in [
        json!({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}),
        json!({"promptFeedback": {"blockReason": "SAFETY"}}),
    ] {
        body["usageMetadata"] = json!({"promptTokenCount": 200});
        let mock = Mock::new(move |call| match call.model() {
            "new" => Response::raw(200, &body.to_string()),
            _ => thoughtful(call),
        });
        let summary = project(&mock, Api::Gemini).run().summary();
        assert_eq!(summary.metric("swap", "recall")["n"], 3);
        assert_near(&summary.metric("swap", "recall")["mean"], 0.0);
        assert_eq!(mock.count(), 9);
    }
}

#[test]
fn a_malformed_call_and_a_guardrail_on_converse_count_against_the_model() {
    for (reason, input) in [("malformed_tool_use", 200), ("guardrail_intervened", 0)] {
        let usage = json!({"inputTokens": input, "outputTokens": 0});
        let body =
            json!({"output": {"message": {"content": []}}, "stopReason": reason, "usage": usage});
        let mock = Mock::new(move |call| match call.model() {
            "new" => Response::raw(200, &body.to_string()),
            _ => thoughtful(call),
        });
        let summary = project(&mock, Api::Bedrock).run().summary();
        assert_eq!(summary.metric("swap", "recall")["n"], 3, "{reason}");
        assert_near(&summary.metric("swap", "recall")["mean"], 0.0);
        assert_eq!(mock.count(), 9);
    }
}
