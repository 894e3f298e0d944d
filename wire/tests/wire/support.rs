use std::collections::HashSet;

use reenact_wire::*;
use serde_json::{Value, json};

pub const APIS: [Api; 3] = [Api::Anthropic, Api::OpenAiChat, Api::OpenAiResponses];

pub fn request(messages: Value) -> Request {
    Request {
        model: "m".into(),
        messages: read_messages(&messages).unwrap(),
        ..Request::default()
    }
}

/// A question, with one tool on offer.
pub fn question() -> Request {
    Request {
        tools: read_tools(&json!([{"name": "price"}])).unwrap(),
        ..request(json!([{"role": "user", "content": "Q"}]))
    }
}

pub fn params(value: Value) -> Params {
    serde_json::from_value(value).unwrap()
}

pub fn body_in(request: &Request, dialect: &Dialect, hints: Hints) -> Value {
    serde_json::from_slice(&write_request(request, dialect, hints)).unwrap()
}

pub fn body(request: &Request, api: Api) -> Value {
    body_in(request, &Dialect::new(api), Hints::default())
}

/// The request as a server of `api` reads it.
pub fn received(request: &Request, api: Api) -> Request {
    let bytes = write_request(request, &Dialect::new(api), Hints::default());
    read_request(api, &bytes).unwrap().0
}

pub fn reply(api: Api, body: Value) -> Result<Reply, ReplyError> {
    read_reply(api, body.to_string().as_bytes())
}

pub fn streamed(api: Api, stream: &[u8], piece_size: usize) -> Result<Reply, ReplyError> {
    let mut reader = StreamReader::new(api);
    for piece in stream.chunks(piece_size) {
        reader.feed(piece);
    }
    read_reply(api, &reader.finish()?)
}

pub fn call(id: &str, name: &str, arguments: &str) -> Block {
    Block::ToolCall(ToolCall {
        id: id.into(),
        name: name.into(),
        arguments: arguments.into(),
        extra: None,
    })
}

pub fn result(call_id: &str, text: &str) -> Block {
    Block::ToolResult(ToolResult {
        call_id: call_id.into(),
        text: text.into(),
        media: Vec::new(),
        is_error: false,
    })
}

pub fn message(role: Role, content: impl Into<Vec<Block>>) -> Message {
    let content = content.into();
    Message { role, content }
}

pub fn usage(input: u64, cache_read: u64, cache_write: u64, output: u64) -> Option<Usage> {
    Some(Usage {
        input,
        cache_read,
        cache_write,
        output,
        ..Usage::default()
    })
}

pub fn call_ids(request: &Request) -> Vec<String> {
    let calls = request.messages.iter().flat_map(Message::tool_calls);
    calls.map(|call| call.id.clone()).collect()
}

/// Asserts the rules that `api` documents for a conversation it has received.
pub fn assert_valid(received: &Request, api: Api) {
    let (mut seen, mut open) = (HashSet::new(), HashSet::new());
    for message in &received.messages {
        assert!(message.role == Role::Tool || open.is_empty(), "unanswered");
        for result in message.tool_results() {
            assert!(open.remove(&result.call_id), "a result without a call");
        }
        for call in message.tool_calls() {
            assert!(seen.insert(&call.id) && open.insert(&call.id), "reused id");
            let is_letter = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
            match api {
                Api::OpenAiChat => assert!((1..=40).contains(&call.id.len())),
                _ => assert!((1..=64).contains(&call.id.len()) && call.id.chars().all(is_letter)),
            }
            if api == Api::Anthropic {
                assert!(serde_json::from_str::<Params>(&call.arguments).is_ok());
            }
        }
        if api == Api::Anthropic {
            assert!(!message.content.is_empty());
            assert!(message.texts().all(|text| !text.trim().is_empty()));
        }
    }
    assert!(open.is_empty(), "unanswered");
}
