//! Traffic that was recorded between real clients and providers.

use std::fs;
use std::path::Path;

use reenact_wire::Api;
use serde_json::{Value, json};

use super::app::{Log, serve};
use crate::canary::served::path_of;
use crate::harness::{Mock, Response};

/// Sends a sample's calls, which are one turn, and checks that every byte passes in each direction.
fn record(name: &str, api: Api) -> Log {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/reference/samples");
    let lines = fs::read_to_string(folder.join(format!("{name}.jsonl"))).unwrap();
    let read = |line| {
        let line: Value = serde_json::from_str(line).unwrap();
        let reply =
            (line["response"].as_str()).map_or(format!("{:#}", line["response"]), String::from);
        (format!("{:#}", line["request"]), reply)
    };
    let calls: Vec<(String, String)> = lines.lines().map(read).collect();
    let script = calls.clone();
    let mock = Mock::new(move |call| Response::raw(200, &script[call.number].1));
    let (project, served) = serve(&mock, api, "");
    for (number, (request, reply)) in calls.iter().enumerate() {
        assert_eq!(
            served.post(&path_of(api), &[], request.as_str()).text(),
            *reply
        );
        assert_eq!(mock.calls()[number].body, *request);
    }
    let log = Log::at_the_end(&project, served);
    assert_eq!(log.turns.len(), 1, "{name}");
    log
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn each_real_loop_is_one_event_with_the_providers_own_counts() {
    use reenact_wire::Api::{Anthropic, OpenAiChat, OpenAiResponses};
    for (name, api, tools, input, output, answer) in [
        (
            "anthropic-parallel-tools",
            Anthropic,
            4,
            423 + 771,
            202 + 77,
            "Based on the retrieved",
        ),
        (
            "anthropic-thinking-tools",
            Anthropic,
            1,
            398 + 566,
            155 + 126,
            "Based on the information",
        ),
        (
            "anthropic-stream-tools",
            Anthropic,
            2,
            506,
            153,
            "[tool call] get_time",
        ),
        (
            "openai-chat-parallel-tools",
            OpenAiChat,
            2,
            75 + 99,
            51 + 25,
            "Today, the weather",
        ),
        (
            "openai-chat-stream-tools",
            OpenAiChat,
            2,
            75,
            51,
            "[tool call] get_current_weather",
        ),
        (
            "openai-responses-tools",
            OpenAiResponses,
            1,
            40 + 67,
            18 + 11,
            "Potato City",
        ),
        (
            "gemini-compat-empty-call-id",
            OpenAiChat,
            1,
            35 + 66,
            74 + 34,
            "Noon",
        ),
    ] {
        let log = record(name, api);
        let (turn, event) = (&log.turns[0], &log.events[0]);
        let counts = json!([
            turn["tool_calls"],
            turn["input_tokens"],
            turn["output_tokens"]
        ]);
        assert_eq!(counts, json!([tools, input, output]), "{name}");
        assert_eq!(
            event.exchanges().count() + event.last_calls().count(),
            tools
        );
        assert!(event.answer().contains(answer), "{name}");
        assert!(event.undeclared_tools().is_empty(), "{name}");
    }
}

#[test]
#[ignore = "needs the public data in ../shared"]
fn a_real_error_inside_a_stream_is_no_event() {
    let log = record("openrouter-stream-error", Api::OpenAiChat);
    assert_eq!(
        (log.counts(), &log.turns[0]["outcome"]),
        ((1, 0), &json!("error"))
    );
}
