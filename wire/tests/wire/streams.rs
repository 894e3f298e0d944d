use reenact_wire::*;
use serde_json::{Value, json};

use crate::support::*;

fn events(events: Value) -> String {
    let events = events.as_array().unwrap().iter();
    events.map(|event| format!("data: {event}\n\n")).collect()
}

fn chat_stream(deltas: Value) -> Reply {
    let chunk = |delta| json!({"choices": [{"delta": delta, "finish_reason": "stop"}]});
    let chunks = deltas.as_array().unwrap().iter().map(chunk).collect();
    streamed(
        Api::OpenAiChat,
        (events(chunks) + "data:[DONE]").as_bytes(),
        7,
    )
    .unwrap()
}

#[test]
fn an_error_event_fails_the_stream() {
    let error = json!({"code": "busy", "message": "m"});
    let cases = [
        (Api::Anthropic, json!({"type": "error", "error": error})),
        (Api::OpenAiChat, json!({"error": error})),
        (Api::OpenAiChat, json!({"choices": [{"error": error}]})),
        (
            Api::OpenAiResponses,
            json!({"type": "error", "code": "busy", "message": "m"}),
        ),
        (
            Api::OpenAiResponses,
            json!({"type": "response.failed", "response": {"error": error}}),
        ),
    ];
    for (api, event) in cases {
        let stream = events(json!([event])) + "data: [DONE]\n\n";
        let error = streamed(api, stream.as_bytes(), 5).unwrap_err();
        assert!(
            matches!(&error, ReplyError::Api(reported) if reported.to_string() == "m (busy)"),
            "{error}"
        );
    }
}

#[test]
fn an_end_without_a_stop_reason_is_incomplete() {
    let stream =
        events(json!([{"choices": [{"delta": {"content": "Half"}}]}])) + "data: [DONE]\n\n";
    let error = streamed(Api::OpenAiChat, stream.as_bytes(), 99).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the stream ended before the reply was complete"
    );
}

#[test]
fn a_server_that_does_not_stream_is_still_understood() {
    let body = br#"{"choices":[{"message":{"content":"A"}}]}"#;
    assert_eq!(
        &*streamed(Api::OpenAiChat, body, 3).unwrap().message.text(),
        "A"
    );
    let error = streamed(Api::Anthropic, br#"{"error":"busy"}"#, 3).unwrap_err();
    assert_eq!(error.to_string(), "busy");
}

#[test]
fn pieces_of_calls_join_by_index_and_whole_calls_stay_apart() {
    let piece = |index: Value, id: &str, name: Option<&str>, arguments: &str| json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]});
    let interleaved = chat_stream(json!([
        piece(json!(0), "a", Some("f"), "{"),
        piece(json!(1), "b", Some("g"), "["),
        piece(json!(0), "", None, "}"),
        piece(json!(1), "b", Some("g"), "]"),
    ]));
    assert_eq!(
        interleaved.message.content,
        [call("a", "f", "{}"), call("b", "g", "[]")]
    );
    for (index, ids) in [(json!(0), ["a", "b"]), (json!(null), ["", ""])] {
        let whole = chat_stream(json!(ids.map(|id| piece(
            index.clone(),
            id,
            Some("f"),
            "{}"
        ))));
        assert_eq!(whole.message.content, ids.map(|id| call(id, "f", "{}")));
    }
}

#[test]
fn reasoning_details_are_joined_with_their_signature() {
    let detail = |text, signature: Option<&str>| json!({"reasoning_details": [{"type": "reasoning.text", "index": 0, "text": text, "signature": signature}]});
    let reply = chat_stream(json!([
        detail("a", None),
        detail("b", None),
        detail("", Some("s"))
    ]));
    let (api, raw) = (Api::OpenAiChat, detail("ab", Some("s")));
    assert_eq!(
        reply.message.content,
        [Block::Reasoning(Reasoning { api, raw })]
    );
}

#[test]
fn a_call_that_was_cut_off_has_no_input() {
    let stream = events(json!([
        {"type": "message_start", "message": {"usage": {"input_tokens": 3, "output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "tool_use", "id": "a", "name": "f"}},
        {"type": "content_block_delta", "index": 0, "delta": {"partial_json": "{\"n\":"}},
        {"type": "message_delta", "delta": {"stop_reason": "max_tokens"},
            "usage": {"input_tokens": null, "output_tokens": 9}},
        {"type": "message_stop"},
    ]));
    let reply = streamed(Api::Anthropic, format!("\u{feff}{stream}").as_bytes(), 1).unwrap();
    assert_eq!(reply.message.content, [call("a", "f", "{}")]);
    assert_eq!((reply.stop, reply.usage), (Stop::CutOff, usage(3, 0, 0, 9)));
}
