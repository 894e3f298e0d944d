//! The official SDKs hold the same conversation with the mock as Reenact does.

use std::env;
use std::process::Command;

use reenact_wire::Api;
use serde_json::{Value, json};

use super::{on_cloud, thoughtful};
use crate::harness::{Call, Mock, Project, Response, sale};

const KEY: &str = "made-up-key-1";

fn event(api: Api) -> Value {
    let mut event = sale(1);
    event["tools"] = json!([event["tools"][1]]);
    event["messages"][1]["content"] = json!([
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,aW1hZ2U="}},
        {"type": "file", "file": {"file_data": "data:application/pdf;base64,ZmlsZQ=="}},
        {"type": "text", "text": "What is the cost of B-1?"},
    ]);
    let schema = json!({"type": "object", "properties": {"a": {"type": "string"}}, "additionalProperties": false});
    event["params"] = json!({
        "max_tokens": 100, "temperature": 0.5, "top_k": 5, "stop": ["END"], "reasoning_effort": "low",
        "response_format": {"type": "json_schema", "json_schema": {"name": "output", "schema": schema}},
        "tool_choice": "required",
    });
    if api.format() != Api::Gemini {
        event["params"]["thinking"] = json!({"type": "adaptive"});
    }
    event
}

/// Google's servers take both spellings of a key, and its SDK writes some in snake case.
fn in_camel_case(call: &Call) -> Value {
    let keys = [
        ("parameters_json_schema", "parametersJsonSchema"),
        ("thinking_level", "thinkingLevel"),
        ("mime_type", "mimeType"),
    ];
    let body = keys.iter().fold(call.body.clone(), |body, (snake, camel)| {
        body.replace(snake, camel)
    });
    // The SDK writes this whole number as a float.
    serde_json::from_str(&body.replace(r#""topK": 5.0"#, r#""topK": 5"#)).unwrap()
}

fn compare(api: Api, model: &str, stream: bool) {
    let mock = Mock::new(thoughtful);
    let variable = if api == Api::Bedrock {
        "AWS_ACCESS_KEY_ID"
    } else {
        "KEY"
    };
    let cloud = on_cloud(api, &["old"]);
    let settings =
        format!("models.old.id = '{model}'\n{cloud}api_key_env = '{variable}'\nstream = {stream}");
    let project = Project::new(&mock, &[event(api)], &settings)
        .with_variable(variable, KEY)
        .with_variable("AWS_SECRET_ACCESS_KEY", "made-up-secret-1")
        .with_variable("AWS_SESSION_TOKEN", "made-up-session-1");
    project.run().exits(0);
    let ours = mock.calls();
    assert_eq!(ours.len(), 2);

    mock.switch_to(|call| match call.model() {
        "missing" => {
            let error = reenact_wire::ApiError {
                kind: Some("ResourceNotFoundException".into()),
                code: Some("404".into()),
                message: "No such model.".into(),
            };
            Response::raw(
                404,
                &String::from_utf8(reenact_wire::write_error(call.api, &error)).unwrap(),
            )
        }
        _ => thoughtful(call),
    });
    let sent = ours.iter().map(|call| {
        let headers = call
            .headers
            .iter()
            .map(|(name, value)| (name.as_str(), value.to_str().unwrap()));
        json!({"path": call.path, "headers": headers.collect::<Value>(), "body": call.body})
    });
    let task = json!({"api": api, "origin": mock.origin, "model": model, "stream": stream, "sent": sent.collect::<Value>()});
    project.write("sdks.py", include_str!("sdks.py"));
    let python = env::var("REENACT_TEST_PYTHON")
        .expect("REENACT_TEST_PYTHON must name a Python with the clouds' SDKs");
    let mut command = Command::new(python);
    command
        .env_clear()
        .env("HOME", project.path("."))
        .env("AWS_EC2_METADATA_DISABLED", "true");
    let output = command
        .arg(project.path("sdks.py"))
        .arg(task.to_string())
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );

    let theirs = mock.calls_where(|call| call.number >= 2 && call.model() != "missing");
    assert_eq!(theirs.len(), 2);
    for (ours, theirs) in ours.iter().zip(theirs) {
        assert_eq!((&ours.path, &ours.query), (&theirs.path, &theirs.query));
        assert_eq!(ours.json(), in_camel_case(&theirs));
        for name in ["x-goog-api-key", "x-amz-security-token"]
            .into_iter()
            .chain((api != Api::Bedrock).then_some("authorization"))
        {
            assert_eq!(ours.headers.get(name), theirs.headers.get(name), "{name}");
        }
    }
}

#[test]
#[ignore = "needs REENACT_TEST_PYTHON"]
fn google_genai_sends_the_same_and_reads_the_replies() {
    for api in [Api::Gemini, Api::VertexGemini] {
        compare(api, "gemini-3.8-flash", false);
        compare(api, "gemini-3.8-flash", true);
    }
}

#[test]
#[ignore = "needs REENACT_TEST_PYTHON"]
fn botocore_sends_the_same_reads_the_replies_and_agrees_with_the_signature() {
    compare(
        Api::Bedrock,
        "us.anthropic.claude-haiku-4-5-20251001-v1:0",
        false,
    );
    compare(
        Api::Bedrock,
        "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc123",
        false,
    );
}

#[test]
#[ignore = "needs REENACT_TEST_PYTHON"]
fn anthropic_vertex_sends_the_same_and_reads_the_replies() {
    compare(Api::VertexAnthropic, "claude-haiku-4-5@20251001", false);
    compare(Api::VertexAnthropic, "claude-haiku-4-5@20251001", true);
}
